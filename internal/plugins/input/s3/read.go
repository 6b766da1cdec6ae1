package s3

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/klauspost/compress/gzip"

	"github.com/sluice/sluice/event"
	"github.com/sluice/sluice/internal/net/aws"
	"github.com/sluice/sluice/internal/text/record"
	"github.com/sluice/sluice/internal/text/stream"
)

// tagUnreadable marks the event that stands for a damaged object, or for a message that is no notification.
const tagUnreadable = "_s3unreadable"

// object is one that has been read.
type object struct {
	aws.Stored
	bucket *aws.Bucket
	// kept says that it is neither backed up nor deleted, since it is damaged or was left out.
	kept bool
}

// reading is the state of one object that is being read.
type reading struct {
	*input
	push func([]*event.Event) error
	// properties is the frozen value of [@metadata][s3].
	properties event.Value
	// cloudfrontVersion and cloudfrontFields are from the latest of those header lines.
	cloudfrontVersion, cloudfrontFields string
}

// read pushes the events of an object. After an error some may have been pushed.
func (in *input) read(ctx context.Context, bucket *aws.Bucket, stored aws.Stored, push func([]*event.Event) error) (object, error) {
	o := object{Stored: stored, bucket: bucket}
	d, err := in.open(ctx, bucket, stored)
	if err != nil {
		return o, o.explain("reading", err)
	}
	defer d.close()
	o.Stored = d.Stored
	r := reading{input: in, push: push, properties: in.properties(bucket.Name, d.Content)}
	b := event.Batch{Drain: r.drain}
	damage := r.decode(ctx, &b, d)
	err = errors.Join(d.err, b.Finish())
	if err == nil && damage != nil {
		err = ctx.Err()
	}
	if err == nil && damage != nil {
		o.kept = true
		damage = o.explain("unpacking", damage)
		in.log.Error("an object is damaged; it stays in its bucket, and an event says so", "error", damage, "tag", tagUnreadable)
		record.Fail(&b, damage.Error(), tagUnreadable)
		err = b.Finish()
	}
	return o, o.explain("reading", err)
}

// explain adds to an error, if there is one, what was being done to which object.
func (o object) explain(doing string, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%s s3://%s/%s: %w", doing, o.bucket.Name, o.Key, err)
}

// decode makes events of the download. It returns why it ended early, unless a push failed.
func (r *reading) decode(ctx context.Context, b *event.Batch, d *download) error {
	var content io.Reader = d
	if matches(r.gzip, d.Key) || strings.EqualFold(d.Encoding, "gzip") {
		unpacked, err := gzip.NewReader(bufio.NewReaderSize(d, 64<<10))
		if errors.Is(err, io.EOF) { // the object is empty
			return nil
		}
		if err != nil {
			return err
		}
		content = unpacked
	}
	var chunks stream.Chunks
	decoder := r.Codec.NewDecoder()
	charged := 0
	defer func() { r.memory.Release(charged) }()
	for ctx.Err() == nil {
		data, err := chunks.Next(content)
		if data != "" {
			decoder.Decode(b, data)
		}
		charged = r.memory.Settle(charged, len(data)+min(decoder.Held(), r.limits.EventBytes))
		if err != nil && d.err == nil { // half a line is an event only if no more of it will ever come
			decoder.Flush(b)
		}
		if errors.Is(err, io.EOF) {
			return nil
		}
		if b.Finish() != nil || err != nil {
			return err
		}
	}
	return ctx.Err()
}

// drain takes out CloudFront's header lines, and pushes the other events with their metadata.
func (r *reading) drain(events []*event.Event) error {
	kept := events[:0]
	for _, e := range events {
		if !r.noteHeader(e) {
			r.describe(e)
			kept = append(kept, e)
		}
	}
	if len(kept) == 0 {
		return nil
	}
	return r.push(kept)
}

// describe sets fields at the top or in @metadata, which cannot fail.
func (r *reading) describe(e *event.Event) {
	_ = e.Set(r.metadata, r.properties)
	if r.cloudfrontVersion != "" {
		_ = e.Set(r.version, event.String(r.cloudfrontVersion))
	}
	if r.cloudfrontFields != "" {
		_ = e.Set(r.fields, event.String(r.cloudfrontFields))
	}
}

// noteHeader reports whether the event is one of CloudFront's header lines, and keeps its value.
func (r *reading) noteHeader(e *event.Event) bool {
	message, _ := e.Root().Get("message")
	line, _ := message.Str()
	if version, is := strings.CutPrefix(line, "#Version: "); is {
		r.cloudfrontVersion = strings.Clone(strings.TrimSpace(version))
		return true
	}
	if fields, is := strings.CutPrefix(line, "#Fields: "); is {
		r.cloudfrontFields = strings.Clone(strings.TrimSpace(fields))
		return true
	}
	return false
}

func (in *input) properties(bucket string, c *aws.Content) event.Value {
	a := new(event.Arena)
	o := a.Object(12)
	setText := func(to *event.Object, key, text string) {
		if text != "" {
			to.Set(a, key, event.String(strings.ToValidUTF8(text, "\uFFFD")))
		}
	}
	setText(o, "bucket", bucket)
	setText(o, "key", c.Key)
	if in.Properties {
		o.Set(a, "last_modified", event.Time(c.Modified))
		o.Set(a, "content_length", event.Int(c.Size))
		setText(o, "etag", c.ETag)
		setText(o, "version_id", c.Version)
		setText(o, "content_type", c.Type)
		setText(o, "content_encoding", c.Encoding)
		setText(o, "storage_class", c.StorageClass)
		setText(o, "server_side_encryption", c.Encryption)
		own := a.Object(len(c.Metadata))
		for _, key := range slices.Sorted(maps.Keys(c.Metadata)) {
			setText(own, key, c.Metadata[key])
		}
		o.Set(a, "metadata", own.Value())
	}
	return o.Value().Detach().Freeze()
}
