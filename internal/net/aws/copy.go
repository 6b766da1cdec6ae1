package aws

import (
	"context"
	"fmt"
	"net/url"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/aws-sdk-go-v2/service/s3/types"
)

const (
	// maxCopyBytes is the most that S3 copies in one request. It takes at most maxParts for one object.
	maxCopyBytes int64 = 5 << 30
	partBytes    int64 = 1 << 30
	maxParts           = 10_000
	// copyTimeout bounds each request of a copy, and abortTimeout the one that gives up its parts.
	copyTimeout, abortTimeout = 15 * time.Minute, 5 * time.Second
)

// Copy stores under key a copy of an object of another bucket, or of this one. It refuses, as Get
// does, an object that has changed. One of over 5 GiB is copied in parts, and without its tags.
func (b *Bucket) Copy(ctx context.Context, key string, from *Bucket, o Stored) error {
	source := from.Name + "/" + strings.NewReplacer("+", "%20", "%2F", "/").Replace(url.QueryEscape(o.Key))
	if o.Version != "" {
		source += "?versionId=" + url.QueryEscape(o.Version)
	}
	if o.Size > maxCopyBytes {
		return b.copyInParts(ctx, key, source, from, o)
	}
	return b.copyStep(ctx, func(ctx context.Context, client *s3.Client) error {
		_, err := client.CopyObject(ctx, &s3.CopyObjectInput{Bucket: &b.Name, Key: &key, CopySource: &source, CopySourceIfMatch: optional(o.ETag)})
		return err
	})
}

// copyStep makes one request of a copy.
func (b *Bucket) copyStep(ctx context.Context, request func(context.Context, *s3.Client) error) error {
	ctx, cancel := context.WithTimeout(ctx, copyTimeout)
	defer cancel()
	client, err := b.signing(ctx)
	if err != nil {
		return err
	}
	return b.Credentials.explain(request(ctx, client))
}

func (b *Bucket) copyInParts(ctx context.Context, key, source string, from *Bucket, o Stored) error {
	upload, err := b.beginCopy(ctx, key, from, o)
	if err != nil {
		return err
	}
	var parts []types.CompletedPart
	size := max(partBytes, o.Size/maxParts+1)
	for start := int64(0); start < o.Size && err == nil; start += size {
		err = b.copyStep(ctx, func(ctx context.Context, client *s3.Client) error {
			number := aws.Int32(int32(len(parts) + 1))
			part, err := client.UploadPartCopy(ctx, &s3.UploadPartCopyInput{
				Bucket: &b.Name, Key: &key, UploadId: upload, PartNumber: number, CopySource: &source, CopySourceIfMatch: optional(o.ETag),
				CopySourceRange: aws.String(fmt.Sprintf("bytes=%d-%d", start, min(start+size, o.Size)-1)),
			})
			if err == nil && part.CopyPartResult != nil {
				parts = append(parts, types.CompletedPart{PartNumber: number, ETag: part.CopyPartResult.ETag})
			} else if err == nil {
				err = fmt.Errorf("the server gave no result for part %d of the copy", *number)
			}
			return err
		})
	}
	if err == nil {
		err = b.copyStep(ctx, func(ctx context.Context, client *s3.Client) error {
			_, err := client.CompleteMultipartUpload(ctx, &s3.CompleteMultipartUploadInput{
				Bucket: &b.Name, Key: &key, UploadId: upload, MultipartUpload: &types.CompletedMultipartUpload{Parts: parts},
			})
			return err
		})
	}
	if err != nil {
		b.abortCopy(ctx, key, upload)
	}
	return err
}

// beginCopy starts an upload with the headers and metadata that a plain copy would keep, and returns its id.
func (b *Bucket) beginCopy(ctx context.Context, key string, from *Bucket, o Stored) (upload *string, err error) {
	asking, cancel := context.WithTimeout(ctx, copyTimeout)
	defer cancel()
	content, err := from.Get(asking, o, 0) // the refusal of a HEAD would not say whether the object is gone
	if err != nil {
		return nil, err
	}
	content.Body.Close()
	err = b.copyStep(ctx, func(ctx context.Context, client *s3.Client) error {
		begun, err := client.CreateMultipartUpload(ctx, &s3.CreateMultipartUploadInput{
			Bucket: &b.Name, Key: &key, ContentType: optional(content.Type), ContentEncoding: optional(content.Encoding), Metadata: content.Metadata,
		})
		if err == nil {
			upload = begun.UploadId
		}
		return err
	})
	return upload, err
}

// abortCopy frees the parts, which are paid for until then, even if ctx has ended.
func (b *Bucket) abortCopy(ctx context.Context, key string, upload *string) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), abortTimeout)
	defer cancel()
	_ = b.copyStep(ctx, func(ctx context.Context, client *s3.Client) error { // the copy's own error is the one to tell
		_, err := client.AbortMultipartUpload(ctx, &s3.AbortMultipartUploadInput{Bucket: &b.Name, Key: &key, UploadId: upload})
		return err
	})
}
