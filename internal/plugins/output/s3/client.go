package s3

import (
	"cmp"
	"context"
	"errors"
	"io"
	"net/http"
	"net/url"
	"os"
	"strings"
	"time"

	"github.com/sluice/sluice/internal/net/aws"
	"github.com/sluice/sluice/internal/net/httpclient"
	"github.com/sluice/sluice/internal/net/tlsconfig"
	"github.com/sluice/sluice/plugin"
)

// connect returns the bucket that the options describe, and its transport. It opens no connection.
func (o Options) connect(env *plugin.Env) (*aws.Bucket, *http.Transport) {
	if o.Bucket == "" || strings.ContainsAny(o.Bucket, "/: ") {
		env.Errorf(plugin.CodeInvalidOption, env.At("bucket"), "bucket takes the name of a bucket").Hintf("a folder within it goes in prefix")
	}
	if !aws.IsLabel(o.Region) && o.Endpoint == "" {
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
	b := &aws.Bucket{
		Name: o.Bucket, Region: o.Region, ACL: o.CannedACL, StorageClass: o.StorageClass,
		Endpoint:  parseURL(env, "endpoint", cmp.Or(o.Endpoint, os.Getenv("AWS_ENDPOINT_URL_S3"), os.Getenv("AWS_ENDPOINT_URL"))),
		PathStyle: s.pathStyle, DualStack: s.dualstack, Accelerate: s.accelerate, FIPS: s.fips, Checksum: s.checksum,
		Credentials: o.Credentials(env, s.profile, o.Region, transport), Transport: transport,
	}
	if o.Encrypt {
		b.Encryption = o.EncryptAlgorithm
	}
	if o.EncryptAlgorithm == "aws:kms" {
		b.KMSKey = o.KMSKey
	}
	return b, transport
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

// Probe implements plugin.Prober.
func (o *output) Probe(ctx context.Context) error { return o.bucket.Probe(ctx) }

// store uploads an object, and calls progress as its bytes leave.
func (o *output) store(ctx context.Context, b *body, progress func()) error {
	object := aws.Object{Key: b.key, Size: b.size, SHA256: b.sha256, Content: watched{b.reader(), progress}}
	if b.gzip {
		object.ContentEncoding = "gzip"
	}
	return o.bucket.Put(ctx, object)
}

type watched struct {
	io.Reader
	progress func()
}

func (w watched) Read(p []byte) (int, error) {
	w.progress()
	return w.Reader.Read(p)
}
