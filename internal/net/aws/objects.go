package aws

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/aws-sdk-go-v2/service/s3/types"
)

// Stored names an object of a bucket. Only Key is always known.
type Stored struct {
	Key, Version, ETag string
	Size               int64
	Modified           time.Time
}

// List returns one page of the objects under a prefix, and the token of the next page, which is
// empty after the last. The token of the first page is empty too.
func (b *Bucket) List(ctx context.Context, prefix, token string) (objects []Stored, next string, err error) {
	client, err := b.signing(ctx)
	if err != nil {
		return nil, "", err
	}
	page, err := client.ListObjectsV2(ctx, &s3.ListObjectsV2Input{
		Bucket: &b.Name, Prefix: optional(prefix), ContinuationToken: optional(token),
		EncodingType: types.EncodingTypeUrl, // XML cannot carry every key
	})
	if err != nil {
		return nil, "", b.Credentials.explain(err)
	}
	for _, o := range page.Contents {
		key := aws.ToString(o.Key)
		if page.EncodingType == types.EncodingTypeUrl {
			if key, err = url.QueryUnescape(key); err != nil {
				return nil, "", fmt.Errorf("a key of the listing: %w", err)
			}
		}
		objects = append(objects, Stored{Key: key, ETag: aws.ToString(o.ETag), Size: aws.ToInt64(o.Size), Modified: aws.ToTime(o.LastModified)})
	}
	if !aws.ToBool(page.IsTruncated) {
		return objects, "", nil
	}
	next = aws.ToString(page.NextContinuationToken)
	if next == "" || next == token {
		return nil, "", errors.New("the listing is cut short, and has no token for its next page")
	}
	return objects, next, nil
}

// Content is an object that is being downloaded. Its reader closes Body.
type Content struct {
	Stored
	Body                                     io.ReadCloser
	Type, Encoding, StorageClass, Encryption string
	Metadata                                 map[string]string
}

// Get starts to download an object at an offset. If o has an ETag and the object now has another,
// the refusal has the status 412.
func (b *Bucket) Get(ctx context.Context, o Stored, offset int64) (*Content, error) {
	client, err := b.signing(ctx)
	if err != nil {
		return nil, err
	}
	input := &s3.GetObjectInput{Bucket: &b.Name, Key: &o.Key, VersionId: optional(o.Version), IfMatch: optional(o.ETag)}
	if offset > 0 {
		input.Range = aws.String(fmt.Sprintf("bytes=%d-", offset))
	}
	got, err := client.GetObject(ctx, input)
	if err != nil {
		return nil, b.Credentials.explain(err)
	}
	if offset > 0 && got.ContentRange == nil {
		if _, err := io.CopyN(io.Discard, got.Body, offset); err != nil { // the server has ignored the range
			return nil, errors.Join(err, got.Body.Close())
		}
	}
	o.ETag = aws.ToString(got.ETag)
	o.Size = aws.ToInt64(got.ContentLength)
	o.Modified = aws.ToTime(got.LastModified)
	return &Content{
		Stored: o, Body: got.Body, Type: aws.ToString(got.ContentType), Encoding: aws.ToString(got.ContentEncoding),
		StorageClass: string(got.StorageClass), Encryption: string(got.ServerSideEncryption), Metadata: got.Metadata,
	}, nil
}

// Create makes the bucket.
func (b *Bucket) Create(ctx context.Context) error {
	client, err := b.signing(ctx)
	if err != nil {
		return err
	}
	input := &s3.CreateBucketInput{Bucket: &b.Name}
	if b.Region != "us-east-1" { // the one region that must not be named
		input.CreateBucketConfiguration = &types.CreateBucketConfiguration{LocationConstraint: types.BucketLocationConstraint(b.Region)}
	}
	_, err = client.CreateBucket(ctx, input)
	return b.Credentials.explain(err)
}

// DeleteUnchanged removes an object, but refuses, as Get does, one that has changed. It looks first,
// since some servers ignore the condition on a deletion, and others refuse it.
func (b *Bucket) DeleteUnchanged(ctx context.Context, o Stored) error {
	client, err := b.signing(ctx)
	if err != nil {
		return err
	}
	_, err = client.HeadObject(ctx, &s3.HeadObjectInput{Bucket: &b.Name, Key: &o.Key, IfMatch: optional(o.ETag)})
	if err == nil {
		_, err = client.DeleteObject(ctx, &s3.DeleteObjectInput{Bucket: &b.Name, Key: &o.Key, IfMatch: optional(o.ETag)})
	}
	err = b.Credentials.explain(err)
	if RefusalOf(err).Status == http.StatusNotImplemented {
		return b.Delete(ctx, o.Key)
	}
	return err
}
