// Package dummy is the input that repeats a record at a steady rate, as Fluent Bit's does.
package dummy

import (
	"context"
	_ "embed"
	"time"

	"github.com/sluice/sluice/event"
	"github.com/sluice/sluice/internal/lang/record"
	"github.com/sluice/sluice/plugin"
)

// Options are the input's options.
type Options struct {
	Dummy          string        `opt:"dummy" default:"{\"message\":\"dummy\"}" help:"The text of each sample."`
	Codec          plugin.Codec  `opt:"codec" default:"record" help:"How that text becomes events."`
	Metadata       string        `opt:"metadata" default:"{}" help:"A JSON object for [@metadata][attributes]."`
	Samples        int64         `opt:"samples" default:"0" min:"0" help:"How many samples to make; 0 is for ever."`
	Copies         int           `opt:"copies" default:"1" min:"1" help:"How many times each sample is repeated."`
	Interval       time.Duration `opt:"interval" default:"1" min:"0" help:"The time between samples."`
	StartSeconds   int64         `opt:"start_time_sec" default:"-1" help:"The time of the first sample, in seconds since 1970; -1 is the clock's."`
	StartNanos     int64         `opt:"start_time_nsec" default:"-1" help:"The nanoseconds of that time."`
	FixedTimestamp bool          `opt:"fixed_timestamp" help:"Gives every sample the time of the first."`
}

//go:embed doc.md
var doc string

// Spec describes the plugin.
func Spec() plugin.Spec { return plugin.DefineInput("dummy", doc, newInput).With(plugin.Finite) }

type input struct {
	Options
	metadata event.Value
}

func newInput(o Options, env *plugin.Env) (plugin.Input, error) {
	metadata, err := env.Limits.JSON(false).Parse(nil, o.Metadata)
	if err != nil || metadata.Kind() != event.KindObject {
		env.Errorf(plugin.CodeInvalidOption, env.At("metadata"), "metadata takes a JSON object")
	}
	return &input{o, metadata}, nil
}

func (in *input) Run(ctx context.Context, sink plugin.Sink) error {
	began := time.Now()
	first := began
	if in.StartSeconds >= 0 || in.StartNanos >= 0 {
		first = time.Unix(max(in.StartSeconds, 0), max(in.StartNanos, 0))
	}
	ticks := time.NewTicker(max(in.Interval, time.Nanosecond))
	defer ticks.Stop()
	at := first
	for n := int64(1); ; n++ {
		if err := in.sample(at, sink); err != nil || n == in.Samples {
			return err
		}
		select {
		case <-ticks.C:
		case <-ctx.Done():
			return nil
		}
		if !in.FixedTimestamp {
			at = first.Add(time.Since(began))
		}
	}
}

// sample pushes the copies of one sample.
func (in *input) sample(at time.Time, sink plugin.Sink) error {
	b := event.Batch{Drain: func(events []*event.Event) error {
		for _, e := range events {
			record.SetTime(e, event.Time(at))
			record.SetAttributes(e, in.metadata.Clone(e.Arena()))
		}
		return sink.Push(events)
	}}
	d := in.Codec.NewDecoder()
	for range in.Copies {
		d.Decode(&b, in.Dummy)
		d.Flush(&b)
	}
	return b.Finish()
}
