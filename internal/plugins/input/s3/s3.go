// Package s3 is the input that reads the objects of S3 buckets, which it finds by listing or from
// the notifications in an SQS queue.
//
// An object is first read, then its events become safe, and only then is it backed up, deleted and
// noted as done. The steps after the first go on while the pipeline drains, until Close.
package s3

import (
	"context"
	_ "embed"
	"errors"
	"log/slog"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/sluice/sluice/event"
	"github.com/sluice/sluice/internal/lang/regex"
	"github.com/sluice/sluice/internal/load"
	"github.com/sluice/sluice/internal/net/aws"
	"github.com/sluice/sluice/internal/notice"
	"github.com/sluice/sluice/plugin"
)

//go:embed doc.md
var doc string

// Spec describes the plugin.
func Spec() plugin.Spec { return plugin.DefineInput("s3", doc, newInput) }

// finder is one of the two ways to learn of objects.
type finder interface {
	plugin.Input
	plugin.Starter
	plugin.Troubled
	Close() error
}

type input struct {
	Options
	finder
	link          *aws.Link
	log           *slog.Logger
	limits        plugin.Limits
	memory        *plugin.Account
	exclude, gzip *regex.Regexp
	// metadata, version and fields are where the object's key and CloudFront's two headers go.
	metadata, version, fields event.Path

	// buckets has a *aws.Bucket by name, since each learns its region.
	buckets sync.Map
	sequels sequels
	// naming is held while a backup takes its name in the folder.
	naming sync.Mutex
	// failure is why the latest object that failed did so, until things go well again.
	failure plugin.LastTrouble
	// stall is why a download cannot go on just now.
	stall    plugin.LastTrouble
	notices  notice.Limiter
	vanished atomic.Int64
}

func newInput(o Options, env *plugin.Env) (plugin.Input, error) {
	o.check(env)
	in := &input{
		Options: o, link: o.Open(env, "S3"), log: env.Log, limits: env.Limits, memory: env.Memory(plugin.Reading),
		gzip:     compile(env, "gzip_pattern", o.Gzip),
		metadata: event.MustPath("[@metadata][s3]"),
		version:  event.MustPath(env.Pick("cloudfront_version", "[@metadata][s3][cloudfront][version]")),
		fields:   event.MustPath(env.Pick("cloudfront_fields", "[@metadata][s3][cloudfront][fields]")),
	}
	env.Sets(in.metadata, in.version, in.fields, event.PathOf("message"))
	load.SiteOf(env).Hooks.Decoder = in.sampleDecoder
	if o.Exclude != nil {
		in.exclude = compile(env, "exclude_pattern", *o.Exclude)
	}
	if o.Queue == "" {
		in.finder = in.newLister(env)
	} else {
		in.finder = in.newSubscriber(env)
	}
	return in, nil
}

func (in *input) Start(ctx context.Context) error {
	if err := in.finder.Start(ctx); err != nil {
		return err
	}
	in.sequels.start(2 * in.Threads)
	return nil
}

func (in *input) Close() error {
	defer in.link.Transport.CloseIdleConnections()
	in.sequels.finish()
	return in.finder.Close()
}

func (in *input) Trouble() error {
	return errors.Join(in.finder.Trouble(), in.failure.Trouble(), in.stall.Trouble())
}

// Drops implements plugin.Dropping. It counts objects that were deleted or replaced before they were read whole.
func (in *input) Drops() map[string]int64 { return map[string]int64{"vanished": in.vanished.Load()} }

func (in *input) bucket(name string) *aws.Bucket {
	bucket, known := in.buckets.Load(name)
	if !known {
		bucket, _ = in.buckets.LoadOrStore(name, in.link.Bucket(name))
	}
	return bucket.(*aws.Bucket)
}

// wants reports whether the options choose an object.
func (in *input) wants(bucket, key string) bool {
	switch {
	case in.Bucket != "" && bucket != in.Bucket:
		return false
	case !strings.HasPrefix(key, in.Prefix) || strings.HasSuffix(key, "/"):
		return false
	case bucket == in.BackupBucket && strings.HasPrefix(key, in.BackupPrefix):
		return false
	}
	return !matches(in.exclude, key)
}

// fail reports an object that will be tried again.
func (in *input) fail(err error) {
	if errors.Is(err, context.Canceled) {
		return
	}
	in.failure.SetTrouble(err)
	in.notices.Warn(in.log, "an object will be tried again", "error", err)
}

// lose reports an object that is gone.
func (in *input) lose(err error) {
	in.vanished.Add(1)
	in.log.Warn("an object was deleted or replaced before it was read", "error", err)
}
