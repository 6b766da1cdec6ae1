package s3

import (
	"cmp"
	"context"
	"encoding/base64"
	"encoding/hex"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"os"
	"strings"
	"sync/atomic"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	sigv4 "github.com/aws/aws-sdk-go-v2/aws/signer/v4"
	"github.com/aws/smithy-go/encoding/httpbinding"

	"github.com/sluice/sluice/internal/net/tlsconfig"
	"github.com/sluice/sluice/plugin"
)

// client makes single, signed requests to one bucket. It is safe for concurrent use.
type client struct {
	settings
	http        *http.Client
	signer      *sigv4.Signer
	credentials *aws.CredentialsCache
	bucket      string
	endpoint    *url.URL // nil for Amazon's
	region      atomic.Pointer[string]
	header      http.Header
}

func newClient(o Options, env *plugin.Env) *client {
	c := &client{settings: o.settings(env), bucket: o.Bucket, header: o.header(), signer: sigv4.NewSigner()}
	c.region.Store(&o.Region)
	if o.Bucket == "" || strings.ContainsAny(o.Bucket, "/: ") {
		env.Errorf(plugin.CodeInvalidOption, env.At("bucket"), "bucket takes the name of a bucket").Hintf("a folder within it goes in prefix")
	}
	if !isLabel(o.Region) && o.Endpoint == "" {
		env.Errorf(plugin.CodeInvalidOption, env.At("region"), "region takes a name such as eu-west-1")
	}
	c.endpoint = parseURL(env, "endpoint", cmp.Or(o.Endpoint, os.Getenv("AWS_ENDPOINT_URL_S3"), os.Getenv("AWS_ENDPOINT_URL")))
	transport := &http.Transport{
		DialContext: (&net.Dialer{Timeout: 15 * time.Second}).DialContext, Proxy: http.ProxyFromEnvironment,
		IdleConnTimeout: 15 * time.Second, MaxIdleConnsPerHost: o.UploadWorkers, WriteBufferSize: 64 << 10, DisableCompression: true,
	}
	if proxy := parseURL(env, "proxy_uri", string(o.ProxyURI)); proxy != nil {
		transport.Proxy = http.ProxyURL(proxy)
	}
	var trust tlsconfig.Settings
	if bundle := cmp.Or(c.authorities, os.Getenv("AWS_CA_BUNDLE")); bundle != "" {
		trust.Authorities = []string{bundle}
	}
	if !c.verify {
		trust.Verification = "none"
	}
	var err error
	if transport.TLSClientConfig, err = trust.Client(); err != nil {
		env.Errorf(plugin.CodeInvalidOption, env.Within("additional_settings", "ssl_ca_bundle"), "ssl_ca_bundle: %v", errors.Unwrap(err))
	}
	c.http = &http.Client{Transport: transport, CheckRedirect: stayPut}
	c.credentials = o.provider(env, c.profile, &sts{http: c.http, signer: c.signer, region: o.Region})
	return c
}

func stayPut(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }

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

// isLabel reports whether name can be one part of a host name.
func isLabel(name string) bool {
	return name != "" && strings.Trim(name, "abcdefghijklmnopqrstuvwxyz0123456789-") == ""
}

func amazonHost(service, region string) string {
	if strings.HasPrefix(region, "cn-") {
		return service + "." + region + ".amazonaws.com.cn"
	}
	return service + "." + region + ".amazonaws.com"
}

func (c *client) url(region, key string) string {
	u := url.URL{Scheme: "https"}
	if c.endpoint != nil {
		u = *c.endpoint
	} else {
		service := "s3"
		if c.accelerate {
			service += "-accelerate"
		} else if c.fips {
			service += "-fips"
		}
		if c.dualstack {
			service += ".dualstack"
		}
		if u.Host = amazonHost(service, region); c.accelerate {
			u.Host = service + ".amazonaws.com"
		}
	}
	if c.pathStyle || !isLabel(c.bucket) || net.ParseIP(u.Hostname()) != nil || u.Hostname() == "localhost" {
		key = c.bucket + "/" + key
	} else {
		u.Host = c.bucket + "." + u.Host
	}
	return u.Scheme + "://" + u.Host + httpbinding.EscapePath(strings.TrimSuffix(u.Path, "/")+"/"+key, false)
}

// put stores an object, and calls progress as its bytes leave.
func (c *client) put(ctx context.Context, b *body, progress func()) error {
	header := c.header.Clone()
	if c.checksum { // Object Lock asks for one
		header.Set("X-Amz-Checksum-Sha256", base64.StdEncoding.EncodeToString(b.sha256[:]))
	}
	if b.gzip {
		header.Set("Content-Encoding", "gzip")
	}
	return c.do(ctx, http.MethodPut, header, b, watched{b.reader(), progress})
}

func (c *client) remove(ctx context.Context, key string) error {
	return c.do(ctx, http.MethodDelete, http.Header{}, textBody(key, ""), nil)
}

type watched struct {
	io.Reader
	progress func()
}

func (w watched) Read(p []byte) (int, error) {
	w.progress()
	return w.Reader.Read(p)
}

func (c *client) do(ctx context.Context, method string, header http.Header, b *body, content io.Reader) error {
	credentials, err := c.credentials.Retrieve(ctx)
	if err != nil {
		return err
	}
	region, digest := *c.region.Load(), hex.EncodeToString(b.sha256[:])
	request, err := http.NewRequestWithContext(ctx, method, c.url(region, b.key), content)
	if err != nil {
		return err
	}
	request.Header, request.ContentLength = header, b.size
	header.Set("X-Amz-Content-Sha256", digest)
	err = c.signer.SignHTTP(ctx, credentials, request, digest, "s3", region, time.Now(), func(o *sigv4.SignerOptions) { o.DisableURIPathEscaping = true })
	if err != nil {
		return err
	}
	_, replied, err := exchange(c.http, request)
	if home := replied.Get("X-Amz-Bucket-Region"); err != nil && c.endpoint == nil && isLabel(home) {
		c.region.Store(&home) // for the next attempt
	}
	if refusal, ok := errors.AsType[*refusal](err); ok && refusal.Code == "ExpiredToken" {
		c.credentials.Invalidate()
	}
	return err
}

// refusal is an answer other than success.
type refusal struct {
	status        int
	Code, Message string
}

func (r *refusal) Error() string {
	return strings.TrimSpace(fmt.Sprintf("HTTP %d %.100s %.300s", r.status, r.Code, r.Message))
}

// exchange returns the start of the response's body, and its headers.
func exchange(c *http.Client, request *http.Request) ([]byte, http.Header, error) {
	response, err := c.Do(request)
	if failed, ok := errors.AsType[*url.Error](err); ok {
		return nil, nil, fmt.Errorf("%s: %w", request.URL.Host, failed.Err)
	} else if err != nil {
		return nil, nil, err
	}
	defer response.Body.Close()
	text, err := io.ReadAll(io.LimitReader(response.Body, 64<<10))
	if response.StatusCode/100 == 2 {
		return text, response.Header, err
	}
	var reply struct { // S3 gives the cause at the top, and STS below Error
		Code, Message string
		Error         struct{ Code, Message string }
	}
	_ = xml.Unmarshal(text, &reply) // the status alone will do
	return nil, response.Header, &refusal{response.StatusCode, cmp.Or(reply.Code, reply.Error.Code), cmp.Or(reply.Message, reply.Error.Message)}
}
