// Package hoststats is the input that measures a Linux machine, as Fluent Bit's cpu, mem, disk and netif do.
package hoststats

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
	Measure  string        `opt:"measure,required" enum:"cpu,mem,disk,netif" help:"What is measured."`
	Device   string        `opt:"device" help:"For netif, the interface. For disk, text that a device's name must hold."`
	Verbose  bool          `opt:"verbose" help:"For netif, gives every counter of the interface."`
	Interval time.Duration `opt:"interval" default:"1" min:"0.001" help:"The time between records."`
	Tag      string        `opt:"tag" help:"The tag of the records."`
	Proc     string        `opt:"proc,advanced" default:"/proc" help:"Where the proc filesystem is."`
}

//go:embed doc.md
var doc string

// Spec describes the plugin.
func Spec() plugin.Spec { return plugin.DefineInput("host_stats", doc, newInput).With(plugin.Local) }

type input struct {
	Options
	plugin.LastTrouble
}

func newInput(o Options, env *plugin.Env) (plugin.Input, error) {
	if o.Measure == "netif" && o.Device == "" {
		env.Errorf(plugin.CodeMissingOption, env.At("measure"), "netif needs the name of an interface")
	}
	return &input{Options: o}, nil
}

func (in *input) Run(ctx context.Context, sink plugin.Sink) error {
	ticks := time.NewTicker(in.Interval)
	defer ticks.Stop()
	var last reading
	for {
		now, err := in.read()
		in.SetTrouble(err)
		if err == nil && last.counters != nil {
			e := record.New(nil, in.fields(now, last), event.Time(now.at), event.String(in.Tag))
			if err := sink.Push([]*event.Event{e}); err != nil {
				return err
			}
		}
		if err == nil {
			last = now
		}
		select {
		case <-ticks.C:
		case <-ctx.Done():
			return nil
		}
	}
}

// fields returns a record's fields. All but those of memory tell what happened since the last reading.
func (in *input) fields(now, last reading) *event.Object {
	before := map[string]int64{}
	for _, c := range last.counters {
		before[c.key] = c.value
	}
	fields := new(event.Object)
	for _, c := range now.counters {
		earlier, known := before[c.key]
		if !known {
			earlier = c.value
		}
		rise := max(c.value-earlier, 0) // a device that is added again starts from 0
		switch in.Measure {
		case "mem":
			fields.Set(nil, c.key, event.Int(c.value))
		case "cpu":
			// A tick is a hundredth of a second, so the ticks in a second are a percentage.
			fields.Set(nil, c.key, event.Float(float64(rise)/now.at.Sub(last.at).Seconds()/float64(c.cores)))
		default:
			fields.Set(nil, c.key, event.Int(rise))
		}
	}
	return fields
}
