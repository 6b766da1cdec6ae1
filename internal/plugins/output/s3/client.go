package s3

import (
	"context"
	"io"
	"net/http"

	"github.com/sluice/sluice/internal/net/aws"
	"github.com/sluice/sluice/plugin"
)

// connect returns the bucket that the options describe, and its transport. It opens no connection.
func (o Options) connect(env *plugin.Env) (*aws.Bucket, *http.Transport) {
	aws.CheckBucket(env, "bucket", o.Bucket)
	link := o.Open(env, "S3")
	b := link.Bucket(o.Bucket)
	if o.CannedACL != "none" {
		b.ACL = o.CannedACL
	}
	b.ContentType = o.ContentType
	b.StorageClass = o.StorageClass
	if o.Encrypt {
		b.Encryption = o.EncryptAlgorithm
	}
	if o.EncryptAlgorithm == "aws:kms" {
		b.KMSKey = o.KMSKey
	}
	return b, link.Transport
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
