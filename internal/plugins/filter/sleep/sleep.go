// Package sleep is the filter that slows events down.
package sleep

import (
	"context"
	_ "embed"
	"math"
	"sync"
	"time"

	"github.com/sluice/sluice/event"
	"github.com/sluice/sluice/plugin"
)

// Options are the filter's options.
type Options struct {
	Time   *event.Template `opt:"time" help:"The seconds to sleep. With replay, how many times faster than the original to go (default 1)."`
	Every  float64         `opt:"every" default:"1" help:"Sleep once for this many events."`
	Replay bool            `opt:"replay" default:"false" help:"Sleep for the time between the @timestamp of an event and that of the one before."`
}

//go:embed doc.md
var doc string

// Spec describes the plugin.
func Spec() plugin.Spec { return plugin.DefineFilter("sleep", doc, newFilter).With(plugin.ReadOnly) }

type filter struct {
	Options
	mu    sync.Mutex
	count float64
	last  time.Time
}

func newFilter(o Options, env *plugin.Env) (plugin.Filter, error) {
	env.Sets()
	if o.Time == nil {
		o.Time = new(event.ParseTemplate("1"))
		if !o.Replay {
			env.Errorf(plugin.CodeMissingOption, env.At("time"), "sleep needs the option time, or replay").Hintf("give the seconds to sleep")
		}
	}
	return &filter{Options: o}, nil
}

func (f *filter) Process(ctx context.Context, b *plugin.Batch) error {
	for e := range b.All() {
		text, err := f.Time.Text(e)
		if err != nil {
			b.Fail(e, err, plugin.FilterFailureTag)
			continue
		}
		if seconds := f.seconds(e, event.ToFloat(text)); seconds > 0 && seconds < math.MaxInt32 {
			select {
			case <-time.After(time.Duration(seconds * float64(time.Second))):
			case <-ctx.Done():
				b.Fail(e, ctx.Err())
				continue
			}
		}
		b.Matched(e)
	}
	return nil
}

func (f *filter) seconds(e *event.Event, given float64) float64 {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.Replay {
		before := f.last
		f.last, _ = e.Timestamp()
		if before.IsZero() {
			return 0
		}
		return f.last.Sub(before).Seconds() / given
	}
	f.count++
	if f.count < f.Every {
		return 0
	}
	f.count = 0
	return given
}
