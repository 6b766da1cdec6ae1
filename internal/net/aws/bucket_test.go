package aws

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"testing"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/credentials"
)

// recorder answers requests itself, so none of them leaves the process.
type recorder struct {
	requests []*http.Request
	status   int
	header   http.Header
	body     string
}

func (r *recorder) RoundTrip(request *http.Request) (*http.Response, error) {
	r.requests = append(r.requests, request)
	return &http.Response{StatusCode: r.status, Header: r.header, Body: io.NopCloser(strings.NewReader(r.body))}, nil
}

func put(t *testing.T, b *Bucket, r *recorder) error {
	b.Transport = r
	b.Credentials = &Credentials{aws.NewCredentialsCache(credentials.NewStaticCredentialsProvider("id", "secret", ""))}
	return b.Put(t.Context(), Object{Key: "a b//c+", Size: 1, SHA256: sha256.Sum256([]byte("x")), Content: io.MultiReader(strings.NewReader("x"))})
}

func TestAddressesAndSignatures(t *testing.T) {
	at := func(host string) *url.URL { return &url.URL{Scheme: "http", Host: host, Path: "/"} }
	for want, b := range map[string]*Bucket{
		"https://logs.s3.eu-west-1.amazonaws.com":                {Name: "logs", Region: "eu-west-1"},
		"https://s3.cn-north-1.amazonaws.com.cn/b.c":             {Name: "b.c", Region: "cn-north-1"},
		"https://logs.s3-fips.dualstack.us-east-1.amazonaws.com": {Name: "logs", Region: "us-east-1", FIPS: true, DualStack: true},
		"https://logs.s3-accelerate.amazonaws.com":               {Name: "logs", Region: "us-east-1", Accelerate: true},
		"http://s3.example:9000/logs":                            {Name: "logs", Region: "my_region", Endpoint: at("s3.example:9000"), PathStyle: true, FIPS: true},
		"http://logs.s3.example":                                 {Name: "logs", Region: "auto", Endpoint: at("s3.example")},
		"http://localhost:9000/logs":                             {Name: "logs", Region: "auto", Endpoint: at("localhost:9000")},
	} {
		r := &recorder{status: http.StatusOK}
		if err := put(t, b, r); err != nil {
			t.Fatal(want, err)
		}
		request := r.requests[0]
		if got, _, _ := strings.Cut(request.URL.String(), "?"); got != want+"/a%20b//c%2B" {
			t.Errorf("got %s, want %s", got, want)
		}
		signature := request.Header.Get("Authorization")
		covered := request.Header.Get("X-Amz-Content-Sha256") == fmt.Sprintf("%x", sha256.Sum256([]byte("x")))
		if !covered || !strings.Contains(signature, "/"+b.Region+"/s3/") || strings.Contains(signature, "accept-encoding") {
			t.Errorf("%s: %v", want, request.Header)
		}
	}
}

func TestARefusalIsOneRequest(t *testing.T) {
	for body, want := range map[string]string{
		"<Error><Code>SlowDown</Code><Message>Wait</Message></Error>": "HTTP 503 SlowDown Wait",
		"<html><p>not XML</html>":                                     "HTTP 503",
	} {
		r := &recorder{status: http.StatusServiceUnavailable, body: body}
		refusal, ok := errors.AsType[*Refusal](put(t, &Bucket{Name: "logs", Region: "us-east-1"}, r))
		if !ok || !strings.HasPrefix(refusal.Error(), want) || len(r.requests) != 1 {
			t.Errorf("%v after %d requests, want %s", refusal, len(r.requests), want)
		}
	}
}

func TestTheNextAttemptGoesToTheBucketsRegion(t *testing.T) {
	b := &Bucket{Name: "logs", Region: "us-east-1"}
	r := &recorder{status: http.StatusMovedPermanently, header: http.Header{"X-Amz-Bucket-Region": {"eu-west-1"}}}
	if put(t, b, r) == nil {
		t.Error("a redirect was taken for success")
	}
	r.status = http.StatusOK
	if err := put(t, b, r); err != nil || r.requests[1].URL.Host != "logs.s3.eu-west-1.amazonaws.com" {
		t.Error(err, r.requests[1].URL)
	}
}

func TestProbe(t *testing.T) {
	for status, well := range map[int]bool{200: true, 403: true, 301: true, 404: false, 503: false} {
		r := &recorder{status: status}
		err := (&Bucket{Name: "logs", Region: "us-east-1", Transport: r}).Probe(t.Context())
		if (err == nil) != well || r.requests[0].Header.Get("Authorization") != "" {
			t.Errorf("%d: %v, %v", status, err, r.requests[0].Header)
		}
	}
}
