package aws

import (
	"context"
	"crypto/sha256"
	"encoding/base64"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"sync/atomic"

	"github.com/aws/aws-sdk-go-v2/aws"
	v4 "github.com/aws/aws-sdk-go-v2/aws/signer/v4"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/aws-sdk-go-v2/service/s3/types"
	"github.com/aws/smithy-go/middleware"
	smithyhttp "github.com/aws/smithy-go/transport/http"
)

// Bucket makes single requests to one S3 bucket. It is safe for concurrent use once its fields are set.
type Bucket struct {
	Name, Region string
	// Endpoint is nil for Amazon's own, which alone has the variants DualStack, Accelerate and FIPS.
	Endpoint                               *url.URL
	PathStyle, DualStack, Accelerate, FIPS bool
	// Checksum sends each object's SHA-256 in a header of its own, which Object Lock needs.
	Checksum bool
	// These go with each object, unless they are empty.
	ACL, StorageClass, Encryption, KMSKey, ContentType string

	Credentials *Credentials
	Transport   http.RoundTripper

	// home is the region in which Amazon has said that the bucket is.
	home atomic.Pointer[string]
}

// Object is what Put stores.
type Object struct {
	Key, ContentEncoding string
	Size                 int64
	SHA256               [sha256.Size]byte
	Content              io.Reader
}

// Put stores an object. It reads the content once, and the signature covers it.
func (b *Bucket) Put(ctx context.Context, o Object) error {
	input := &s3.PutObjectInput{
		Bucket: &b.Name, Key: &o.Key, Body: o.Content, ContentLength: &o.Size, ContentEncoding: optional(o.ContentEncoding),
		ContentType: optional(b.ContentType), ACL: types.ObjectCannedACL(b.ACL), StorageClass: types.StorageClass(b.StorageClass),
		ServerSideEncryption: types.ServerSideEncryption(b.Encryption), SSEKMSKeyId: optional(b.KMSKey),
	}
	if b.Checksum {
		input.ChecksumSHA256 = aws.String(base64.StdEncoding.EncodeToString(o.SHA256[:]))
	}
	client, err := b.signing(ctx)
	if err != nil {
		return err
	}
	_, err = client.PutObject(ctx, input, s3.WithAPIOptions(payloadHash(hex.EncodeToString(o.SHA256[:]))))
	return b.Credentials.explain(err)
}

// Delete removes an object.
func (b *Bucket) Delete(ctx context.Context, key string) error {
	client, err := b.signing(ctx)
	if err != nil {
		return err
	}
	_, err = client.DeleteObject(ctx, &s3.DeleteObjectInput{Bucket: &b.Name, Key: &key})
	return b.Credentials.explain(err)
}

// Probe asks for the bucket without credentials, so a denial is a good answer: it shows that the
// service is up and has the bucket.
func (b *Bucket) Probe(ctx context.Context) error {
	_, err := b.client(aws.AnonymousCredentials{}).HeadBucket(ctx, &s3.HeadBucketInput{Bucket: &b.Name})
	err = b.Credentials.explain(err)
	if r, ok := errors.AsType[*Refusal](err); ok && r.Status != http.StatusNotFound && r.Status < http.StatusInternalServerError {
		return nil
	}
	return err
}

func (b *Bucket) signing(ctx context.Context) (*s3.Client, error) {
	keys, err := b.Credentials.fixed(ctx)
	return b.client(keys), err
}

// client returns a client for one request. The connections belong to the transport.
func (b *Bucket) client(keys aws.CredentialsProvider) *s3.Client {
	o := s3.Options{
		Region: b.Region, Credentials: keys, HTTPClient: smithyhttp.ClientDoFunc(b.exchange), Retryer: aws.NopRetryer{},
		UsePathStyle: b.PathStyle || !IsLabel(b.Name), ContinueHeaderThresholdBytes: -1, DisableS3ExpressSessionAuth: aws.Bool(true),
		RequestChecksumCalculation: aws.RequestChecksumCalculationWhenRequired, // Put gives its own
		APIOptions:                 []func(*middleware.Stack) error{leaveAcceptEncoding},
	}
	if b.Endpoint != nil {
		o.BaseEndpoint = aws.String(b.Endpoint.String())
		o.UsePathStyle = o.UsePathStyle || b.Endpoint.Hostname() == "localhost"
		o.Region = "custom" // another server's region need not be fit for a host name
		return s3.New(o, s3.WithSigV4SigningRegion(b.Region))
	}
	if home := b.home.Load(); home != nil {
		o.Region = *home
	}
	o.UseAccelerate = b.Accelerate
	if b.DualStack {
		o.EndpointOptions.UseDualStackEndpoint = aws.DualStackEndpointStateEnabled
	}
	if b.FIPS {
		o.EndpointOptions.UseFIPSEndpoint = aws.FIPSEndpointStateEnabled
	}
	return s3.New(o)
}

// exchange follows no redirect, and bounds every reply but the content of an object.
func (b *Bucket) exchange(r *http.Request) (*http.Response, error) {
	response, err := b.Transport.RoundTrip(r)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", r.URL.Host, err)
	}
	if home := response.Header.Get("X-Amz-Bucket-Region"); IsLabel(home) {
		b.home.Store(&home) // for the next request
	}
	switch {
	case r.Method != http.MethodGet || response.StatusCode >= http.StatusMultipleChoices:
		response.Body = http.MaxBytesReader(nil, response.Body, 64<<10)
	case r.URL.Query().Has("list-type"):
		response.Body = http.MaxBytesReader(nil, response.Body, maxReply)
	}
	return response, nil
}

// payloadHash has the signature cover content whose hash is known, without reading it twice.
func payloadHash(hash string) func(*middleware.Stack) error {
	set := func(ctx context.Context, in middleware.InitializeInput, next middleware.InitializeHandler) (middleware.InitializeOutput, middleware.Metadata, error) {
		return next.HandleInitialize(v4.SetPayloadHash(ctx, hash), in)
	}
	return func(stack *middleware.Stack) error {
		return stack.Initialize.Add(middleware.InitializeMiddlewareFunc("PayloadHash", set), middleware.Before)
	}
}

// leaveAcceptEncoding keeps that header out of the signature, since proxies and Google's servers rewrite it.
func leaveAcceptEncoding(stack *middleware.Stack) error {
	_, _ = stack.Finalize.Remove("DisableAcceptEncodingGzip") // fails only if the SDK has not added it
	return nil
}

// IsLabel reports whether name can be one part of a host name.
func IsLabel(name string) bool {
	return name != "" && strings.Trim(name, "abcdefghijklmnopqrstuvwxyz0123456789-") == ""
}

func optional(text string) *string {
	if text == "" {
		return nil
	}
	return &text
}
