package aws

import (
	"cmp"
	"errors"
	"net/http"
	"net/url"
	"os"
	"strings"
	"time"

	"github.com/sluice/sluice/internal/net/httpclient"
	"github.com/sluice/sluice/internal/net/tlsconfig"
	"github.com/sluice/sluice/plugin"
)

// Connection are Logstash's options for reaching a service of Amazon's.
type Connection struct {
	Region             string                     `opt:"region" default:"us-east-1" help:"The region."`
	Endpoint           string                     `opt:"endpoint" help:"The URL of a server other than Amazon's."`
	ProxyURI           plugin.Secret              `opt:"proxy_uri" help:"The URL of an HTTP proxy."`
	AdditionalSettings plugin.Map[string, string] `opt:"additional_settings" help:"Any of force_path_style, use_dualstack_endpoint, use_accelerate_endpoint, use_fips_endpoint, request_checksum_calculation, ssl_verify_peer, ssl_ca_bundle and profile."`
	Identity

	UseAWSBundledCA struct{} `opt:"use_aws_bundled_ca" ignored:"the system's authorities are used, or ssl_ca_bundle in additional_settings"`
}

// Link is the way to one service. Its owner closes the transport's idle connections at the end.
type Link struct {
	Region string
	// Endpoint is nil for Amazon's own.
	Endpoint    *url.URL
	Transport   *http.Transport
	Credentials *Credentials
	settings    settings
}

// Open returns the link that the options describe, and reports what is wrong to env. It opens no
// connection. The service is named as in the variable AWS_ENDPOINT_URL_S3.
func (o Connection) Open(env *plugin.Env, service string) *Link {
	if !IsLabel(o.Region) && o.Endpoint == "" {
		env.Errorf(plugin.CodeInvalidOption, env.At("region"), "region takes a name such as eu-west-1")
	}
	s := o.settings(env)
	var trust tlsconfig.Settings
	if bundle := cmp.Or(s.authorities, os.Getenv("AWS_CA_BUNDLE")); bundle != "" {
		trust.Authorities = []string{bundle}
	}
	if !s.verify {
		trust.Verification = "none"
	}
	secure, err := trust.Client()
	if err != nil {
		env.Errorf(plugin.CodeInvalidOption, env.Within("additional_settings", "ssl_ca_bundle"), "ssl_ca_bundle: %v", errors.Unwrap(err))
	}
	transport := httpclient.Transport{Proxy: parseURL(env, "proxy_uri", string(o.ProxyURI)), TLS: secure, ConnectTimeout: 15 * time.Second, Bulk: true}.New()
	transport.IdleConnTimeout = 15 * time.Second // S3 closes a connection that is idle for 20
	link := Link{Region: o.Region, Transport: transport, Credentials: o.Credentials(env, s.profile, o.Region, transport), settings: s}
	return link.To(env, service, "endpoint", o.Endpoint)
}

// To returns a link to another service, with the same transport and credentials. endpoint is the
// value of the named option, and may be empty.
func (l *Link) To(env *plugin.Env, service, option, endpoint string) *Link {
	other := *l
	other.Endpoint = parseURL(env, option, cmp.Or(endpoint, os.Getenv("AWS_ENDPOINT_URL_"+service), os.Getenv("AWS_ENDPOINT_URL")))
	return &other
}

// Bucket returns a bucket of the link's service.
func (l *Link) Bucket(name string) *Bucket {
	s := l.settings
	return &Bucket{
		Name: name, Region: l.Region, Endpoint: l.Endpoint, Credentials: l.Credentials, Transport: l.Transport,
		PathStyle: s.pathStyle, DualStack: s.dualstack, Accelerate: s.accelerate, FIPS: s.fips, Checksum: s.checksum,
	}
}

// IsBucket reports whether name can be that of a bucket, rather than a path, a URL or an ARN.
func IsBucket(name string) bool { return name != "" && !strings.ContainsAny(name, "/: ") }

// CheckBucket reports the value of an option that cannot be the name of a bucket.
func CheckBucket(env *plugin.Env, option, name string) {
	if !IsBucket(name) {
		env.Errorf(plugin.CodeInvalidOption, env.At(option), "%s takes the name of a bucket", option).Hintf("a folder within it goes in prefix")
	}
}

// parseURL returns nil for empty text. It never shows the text, which may hold a password.
func parseURL(env *plugin.Env, option, text string) *url.URL {
	if text == "" {
		return nil
	}
	u, err := url.Parse(text)
	if err != nil || u.Host == "" || u.Scheme != "http" && u.Scheme != "https" {
		env.Errorf(plugin.CodeInvalidOption, env.At(option), "%s takes a URL that starts with http:// or https://", option)
		return nil
	}
	return u
}

// settings are the additional_settings.
type settings struct {
	pathStyle, dualstack, accelerate, fips, verify bool
	authorities, profile                           string
	// checksum is off for servers that refuse the header X-Amz-Checksum-Sha256.
	checksum bool
}

func (o Connection) settings(env *plugin.Env) settings {
	s := settings{verify: true, checksum: !strings.EqualFold(os.Getenv("AWS_REQUEST_CHECKSUM_CALCULATION"), "when_required")}
	flags := map[string]*bool{
		"force_path_style": &s.pathStyle, "use_dualstack_endpoint": &s.dualstack, "use_accelerate_endpoint": &s.accelerate,
		"use_fips_endpoint": &s.fips, "ssl_verify_peer": &s.verify,
	}
	for _, setting := range o.AdditionalSettings {
		at := env.Within("additional_settings", setting.Key)
		switch setting.Key {
		case "ssl_ca_bundle":
			s.authorities = setting.Value
		case "profile":
			s.profile = setting.Value
		case "request_checksum_calculation":
			mode := strings.ToLower(setting.Value)
			if mode != "when_supported" && mode != "when_required" {
				env.Errorf(plugin.CodeInvalidOption, at, "request_checksum_calculation takes when_supported or when_required")
			}
			s.checksum = mode == "when_supported"
		case "follow_redirects", "retry_limit", "retry_mode", "max_attempts", "http_open_timeout", "http_read_timeout", "http_idle_timeout",
			"http_continue_timeout", "http_wire_trace", "compute_checksums", "response_checksum_validation":
			env.Warnf(plugin.CodeIgnored, at, "%s is ignored: it tunes Amazon's Ruby client", setting.Key)
		default:
			if flag := flags[setting.Key]; flag == nil {
				env.Errorf(plugin.CodeUnsupported, at, "the setting %s is not supported", setting.Key)
			} else if *flag = setting.Value == "true"; !*flag && setting.Value != "false" {
				env.Errorf(plugin.CodeInvalidOption, at, "%s takes true or false", setting.Key)
			}
		}
	}
	return s
}
