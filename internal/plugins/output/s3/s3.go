// Package s3 is the output that gathers events into objects, and uploads them to S3.
package s3

import (
	"context"
	_ "embed"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"path/filepath"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	"github.com/sluice/sluice/event"
	"github.com/sluice/sluice/internal/delivery"
	"github.com/sluice/sluice/internal/lang/record"
	"github.com/sluice/sluice/internal/net/aws"
	"github.com/sluice/sluice/internal/store"
	"github.com/sluice/sluice/internal/text/stream"
	"github.com/sluice/sluice/plugin"
)

//go:embed doc.md
var doc string

// Spec describes the plugin.
func Spec() plugin.Spec { return spec(store.OS{}) }

func spec(fs store.FS) plugin.Spec {
	return plugin.DefineOutput("s3", doc, func(o Options, env *plugin.Env) (plugin.Output, error) { return newOutput(o, env, fs) })
}

type output struct {
	Options
	log       *slog.Logger
	bucket    *aws.Bucket
	transport *http.Transport
	spool     *spool
	uploads   *delivery.Uploads
	hurried   context.Context // ends when the process is about to
	hurry     context.CancelFunc
	dir       string
	siblings  map[string]bool // the spool folders of this pipeline's outputs
	validated atomic.Bool
}

type siblingsKey struct{}

func newOutput(o Options, env *plugin.Env, fs store.FS) (plugin.Output, error) {
	env.Sets()
	if o.Prefix.IsStatic() && strings.ContainsAny(o.Prefix.String(), forbidden) {
		env.Errorf(plugin.CodeInvalidOption, env.At("prefix"), "prefix may not hold any of %s", forbidden)
	}
	o.checkKeyFormat(env)
	out := &output{
		Options: o, log: env.Log,
		dir:      filepath.Join(env.DataDir, "s3", store.Name(env.PipelineID), store.Name(o.Bucket), store.Name(env.ID)),
		siblings: plugin.Share(env, siblingsKey{}, func() map[string]bool { return map[string]bool{} }),
	}
	out.bucket, out.transport = o.connect(env)
	out.siblings[out.dir] = true
	out.validated.Store(!o.Validate)
	out.spool = newSpool(fs, out.dir, o.limits(env), out.key)
	out.hurried, out.hurry = context.WithCancel(context.Background())
	out.uploads = out.newUploads()
	return out, nil
}

func (o *output) Start(context.Context) error {
	if err := o.spool.open(o.Restore, o.siblings, o.log); err != nil {
		return fmt.Errorf("opening the spool: %w", err)
	}
	return nil
}

// Close leaves what is not uploaded in the spool. That is not lost, and so is no error.
func (o *output) Close() error {
	o.spool.finish()
	o.hurry()
	o.transport.CloseIdleConnections()
	if left := o.spool.waiting(); left > 0 {
		o.log.Error("objects could not be uploaded; the next start will upload them", "bytes", left, "spool", o.dir, "error", o.spool.trouble())
	}
	return o.spool.close()
}

func (o *output) Send(ctx context.Context, events []*event.Event, r *plugin.Results) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	if !o.validated.Load() {
		if err := o.validate(ctx); err != nil {
			return err
		}
	}
	var full error
	for _, p := range o.encode(events, r) {
		err := full
		if err == nil && len(p.Bytes) > 0 {
			batch := pack(p.Bytes, o.Encoding == "gzip")
			batch.Time = p.first.UnixNano()
			if err = o.spool.add(ctx, p.prefix, batch); errors.Is(err, errFull) {
				full = err
			}
		}
		if err != nil {
			p.Fail(r, 0, err)
		}
		p.Release()
	}
	return nil
}

func (o *output) validate(ctx context.Context) error {
	key := "logstash-programmatic-access-test-object-" + strconv.FormatInt(time.Now().UnixNano(), 10)
	if err := o.store(ctx, textBody(key, "Logstash permission check"), func() {}); err != nil {
		return fmt.Errorf("writing the test object of validate_credentials_on_root_bucket: %w", err)
	}
	o.validated.Store(true)
	if err := o.bucket.Delete(ctx, key); err != nil {
		o.log.Debug("the test object stays", "key", key, "error", err) // the right to delete is not needed
	}
	return nil
}

// part is the events of one batch that share a prefix.
type part struct {
	prefix string
	first  time.Time
	*stream.Buffer
}

func (o *output) encode(events []*event.Event, r *plugin.Results) (parts []part) {
	var text []byte
	byText := map[string]*stream.Buffer{}
	for i, e := range events {
		var err error
		if o.KeyFormat != "" {
			text = append(text[:0], record.Tag(e)...)
		} else {
			text, err = o.Prefix.Append(text[:0], e)
		}
		if err == nil && byText[string(text)] == nil {
			p := part{first: timeOf(e)}
			if p.prefix, err = o.prefix(string(text), p.first); err == nil {
				p.Buffer = stream.NewBuffer()
				parts = append(parts, p)
				byText[string(text)] = p.Buffer
			}
		}
		if err != nil {
			r.Set(i, plugin.Rejected(err))
			continue
		}
		byText[string(text)].Add(o.Codec, e, i, r)
	}
	return parts
}
