// Package ratelimit is Fluent Bit's throttle filter, which drops records above an average rate.
package ratelimit

import (
	"context"
	_ "embed"
	"log/slog"
	"sync"
	"time"

	"github.com/sluice/sluice/plugin"
)

// Options are the filter's options.
type Options struct {
	Rate        float64       `opt:"rate" default:"1" min:"1" help:"How many events may pass in an interval, on average."`
	Window      int           `opt:"window" default:"5" min:"1" max:"1000000" help:"How many intervals the average covers."`
	Interval    time.Duration `opt:"interval" default:"1s" min:"0.001" help:"The length of an interval."`
	PrintStatus bool          `opt:"print_status" default:"false" help:"Log the limit and the rate once in each interval that has events."`
}

//go:embed doc.md
var doc string

// Spec describes the plugin.
func Spec() plugin.Spec { return plugin.DefineFilter("rate_limit", doc, newFilter).With(plugin.Pure) }

type filter struct {
	Options
	log   *slog.Logger
	start time.Time

	mu sync.Mutex
	// passed is a ring of the counts of the intervals up to the current one, and total their sum.
	passed  []int
	total   int
	current int
}

func newFilter(o Options, env *plugin.Env) (plugin.Filter, error) {
	return &filter{Options: o, log: env.Log, start: time.Now(), passed: make([]int, o.Window)}, nil
}

func (f *filter) Process(_ context.Context, b *plugin.Batch) error {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.slide(int(time.Since(f.start) / f.Interval))
	for e := range b.All() {
		if float64(f.total) >= f.Rate*float64(f.Window) {
			b.Drop()
			continue
		}
		f.passed[f.current%f.Window]++
		f.total++
		b.Matched(e)
	}
	return nil
}

// slide forgets the intervals that have left the window.
func (f *filter) slide(now int) {
	if f.PrintStatus && now > f.current {
		f.log.Info("the rate in each interval", "limit", f.Rate, "rate", f.total/f.Window)
	}
	for i := max(f.current, now-f.Window) + 1; i <= now; i++ {
		f.total -= f.passed[i%f.Window]
		f.passed[i%f.Window] = 0
	}
	f.current = now
}
