// Package deadletterqueue is the input that reads a pipeline's dead letters.
package deadletterqueue

import (
	"context"
	"crypto/sha256"
	_ "embed"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"log/slog"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/sluice/sluice/event"
	"github.com/sluice/sluice/internal/delivery/dlq"
	"github.com/sluice/sluice/internal/notice"
	"github.com/sluice/sluice/internal/store"
	"github.com/sluice/sluice/plugin"
)

// Options are the input's options.
type Options struct {
	Path           string `opt:"path,required" help:"The folder that holds each pipeline's dead letters: path.dead_letter_queue."`
	PipelineID     string `opt:"pipeline_id" default:"main" help:"The pipeline whose dead letters to read."`
	CommitOffsets  bool   `opt:"commit_offsets" default:"true" help:"Remember what was acknowledged, and go on from there after a restart."`
	SincedbPath    string `opt:"sincedb_path" help:"The file that remembers it. Default: one below path.data."`
	StartTimestamp string `opt:"start_timestamp" help:"Pass over letters stored before this ISO 8601 time."`
	CleanConsumed  bool   `opt:"clean_consumed" default:"false" help:"Remove letters from the store once they are acknowledged."`
}

//go:embed doc.md
var doc string

// Spec describes the plugin.
func Spec() plugin.Spec { return plugin.DefineInput("dead_letter_queue", doc, newInput) }

const (
	checkpointVersion = 1
	pollInterval      = 100 * time.Millisecond
	lettersPerPush    = 500
)

type input struct {
	Options
	reader dlq.Reader
	since  time.Time
	// own says that letters which fail here again come back to the store being read.
	own  bool
	lock io.Closer
	log  *slog.Logger

	mu     sync.Mutex
	pushes []*push // not yet in the checkpoint, oldest first
}

// push is some letters on their way. One that is given up never ends, and holds the checkpoint back.
type push struct {
	ids     []uint64
	through uint64
	ended   atomic.Bool
}

func newInput(o Options, env *plugin.Env) (plugin.Input, error) {
	in := &input{Options: o, own: o.PipelineID == env.PipelineID, log: env.Log}
	in.reader = dlq.Reader{Store: dlq.At(o.Path, o.PipelineID), Damaged: func(err error) {
		in.log.Error("passing over damaged dead letters", "error", err)
	}}
	if o.CleanConsumed && !o.CommitOffsets {
		env.Errorf(plugin.CodeInvalidOption, env.At("clean_consumed"), "clean_consumed needs commit_offsets").Hintf("remove commit_offsets => false")
	}
	var ok bool
	if in.since, ok = event.ParseTime(o.StartTimestamp); !ok && o.StartTimestamp != "" {
		env.Errorf(plugin.CodeInvalidOption, env.At("start_timestamp"), "start_timestamp is not an ISO 8601 time").Hintf("write it like 2024-03-01T10:00:00Z")
	}
	if o.SincedbPath == "" {
		source, err := filepath.Abs(in.reader.Store.Dir)
		if err != nil {
			return nil, err
		}
		in.SincedbPath = filepath.Join(env.DataDir, "dead_letter_input", store.Name(env.PipelineID), fmt.Sprintf("%x", sha256.Sum256([]byte(source)))[:16], "checkpoint")
	}
	return in, nil
}

// Start locks and reads the checkpoint.
func (in *input) Start(context.Context) (err error) {
	if foreign, _ := filepath.Glob(filepath.Join(in.reader.Store.Dir, "[0-9]*.log")); foreign != nil {
		in.log.Warn("the folder holds Logstash's own dead letters, which only Logstash can read", "folder", in.reader.Store.Dir)
	}
	if !in.CommitOffsets {
		return nil
	}
	if in.lock, err = store.Acquire(store.OS{}, in.SincedbPath+".lock"); err != nil {
		return err
	}
	data, err := store.ReadFile(store.OS{}, in.SincedbPath)
	switch frame, ok := store.ParseFrame(data, 0); {
	case errors.Is(err, fs.ErrNotExist):
	case err != nil:
		return errors.Join(err, in.lock.Close())
	case !ok || frame.Version != checkpointVersion:
		in.log.Warn("the checkpoint cannot be read, so every stored letter is read again", "file", in.SincedbPath)
	default:
		in.reader.After = frame.Seq
	}
	// A store that was deleted numbers its letters from 1 again.
	if last, err := in.reader.Store.Last(); err == nil && last < in.reader.After {
		in.reader.After = 0
	}
	return nil
}

func (in *input) Run(ctx context.Context, sink plugin.Sink) error {
	ctx, cancel := context.WithCancel(ctx)
	var committing sync.WaitGroup
	defer committing.Wait()
	defer cancel()
	committing.Go(func() { in.keepCommitting(ctx) })
	for ctx.Err() == nil {
		letters, err := in.reader.Read(lettersPerPush)
		if len(letters) > 0 {
			err = errors.Join(err, sink.Push(in.events(letters)))
		}
		if err != nil {
			return err
		}
		if len(letters) == 0 {
			select {
			case <-time.After(pollInterval):
			case <-ctx.Done():
			}
		}
	}
	return nil
}

// keepCommitting runs beside Run, whose Push may be waiting for the very room that a commit makes
// in the store. A commit that fails, as on a full disk, is tried again.
func (in *input) keepCommitting(ctx context.Context) {
	var failures notice.Limiter
	for {
		select {
		case <-time.After(pollInterval):
		case <-ctx.Done():
			return
		}
		if err := in.commit(); err != nil {
			failures.Warn(in.log, "cannot record which dead letters were read; trying again", "error", err)
		}
	}
}

// Recycles implements dlq.Recycler.
func (in *input) Recycles(e *event.Event) bool {
	return in.own && in.CleanConsumed && e.Has(metadataPath)
}

var metadataPath = event.MustPath("[@metadata][dead_letter_queue]")

// events binds the letters that are to be sent as one push.
func (in *input) events(letters []dlq.Letter) (events []*event.Event) {
	p := &push{through: in.reader.After}
	for _, l := range letters {
		if l.Time.Before(in.since) || in.own && l.Event.Has(metadataPath) {
			continue
		}
		_, name, _ := strings.Cut(l.Component, "-")
		about := new(event.Object)
		about.Set(nil, "plugin_type", event.String(name))
		about.Set(nil, "plugin_id", event.String(l.Vertex))
		about.Set(nil, "reason", event.String(l.Reason))
		about.Set(nil, "entry_time", event.Time(l.Time))
		_ = l.Event.Set(metadataPath, about.Value()) // a key directly in @metadata can always be set
		events, p.ids = append(events, l.Event), append(p.ids, l.ID)
	}
	in.mu.Lock()
	in.pushes = append(in.pushes, p)
	in.mu.Unlock()
	if events == nil {
		p.ended.Store(true)
	} else {
		event.Bind(events, true, func(err error) { p.ended.Store(err == nil) })
	}
	return events
}

// commit moves the checkpoint past the pushes that have ended, up to the first that has not.
func (in *input) commit() error {
	in.mu.Lock()
	ended := in.pushes
	in.mu.Unlock()
	if open := slices.IndexFunc(ended, func(p *push) bool { return !p.ended.Load() }); open >= 0 {
		ended = ended[:open]
	}
	if len(ended) > 0 && in.CommitOffsets {
		if err := in.save(ended); err != nil {
			return err
		}
	}
	in.mu.Lock()
	defer in.mu.Unlock()
	in.pushes = in.pushes[len(ended):]
	return nil
}

func (in *input) save(ended []*push) error {
	var ids []uint64
	for _, p := range ended {
		ids = append(ids, p.ids...)
	}
	through := ended[len(ended)-1].through
	if in.CleanConsumed {
		if err := in.reader.Store.Remove(context.Background(), ids); err != nil {
			return err
		}
	}
	return store.WriteFile(store.OS{}, in.SincedbPath, store.AppendFrame(nil, 0, store.Frame{Version: checkpointVersion, Seq: through}))
}

// Close saves the last checkpoint.
func (in *input) Close() error {
	if in.lock == nil {
		return nil
	}
	return errors.Join(in.commit(), in.lock.Close())
}
