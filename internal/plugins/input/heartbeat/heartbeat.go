// Package heartbeat is the input that makes an event at a fixed interval.
package heartbeat

import (
	"context"
	_ "embed"
	"time"

	"github.com/sluice/sluice/event"
	"github.com/sluice/sluice/plugin"
)

// Options are the input's options.
type Options struct {
	Message  string        `opt:"message" default:"ok" help:"The message. Without ECS and sequence, epoch and sequence stand for those values of sequence."`
	Interval time.Duration `opt:"interval" default:"60" min:"0" help:"The time between events."`
	Count    int64         `opt:"count" default:"-1" help:"How many events to make; -1 for no end."`
	Sequence string        `opt:"sequence" enum:"none,epoch,sequence" help:"Adds the seconds since 1970, or a counter, as clock or with ECS [event][sequence]."`
	Threads  int           `opt:"threads" default:"1" min:"1" max:"1024" help:"How many copies of each event to make."`
}

//go:embed doc.md
var doc string

// Spec describes the plugin.
func Spec() plugin.Spec { return plugin.DefineInput("heartbeat", doc, newInput).With(plugin.Local) }

type input struct {
	Options
	// fixed holds what every event has.
	fixed *event.Object
	clock event.Path
}

func newInput(o Options, env *plugin.Env) (plugin.Input, error) {
	in := &input{Options: o, fixed: new(event.Object), clock: event.MustPath(env.Pick("clock", "[event][sequence]"))}
	if !env.ECS() && o.Sequence == "" && (o.Message == "epoch" || o.Message == "sequence") {
		in.Sequence = o.Message
	} else {
		in.fixed.Set(nil, "message", event.String(o.Message))
	}
	host := event.String(env.Hostname)
	if env.ECS() {
		named := new(event.Object)
		named.Set(nil, "name", host)
		host = named.Value().Freeze()
	}
	in.fixed.Set(nil, "host", host)
	env.Sets(in.clock, event.MustPath("message"), event.MustPath("host"))
	return in, nil
}

func (in *input) Run(ctx context.Context, sink plugin.Sink) error {
	var b event.Batch
	for n := int64(1); ctx.Err() == nil; n++ {
		next := time.After(in.Interval)
		for range in.Threads {
			e := b.FromObject(in.fixed.Value().Clone(&b.Arena).Object())
			switch in.Sequence { // neither can fail on a new event
			case "epoch":
				_ = e.Set(in.clock, event.Int(time.Now().Unix()))
			case "sequence":
				_ = e.Set(in.clock, event.Int(n))
			}
		}
		if err := sink.Push(b.Take()); err != nil || n == in.Count {
			return err
		}
		select {
		case <-next:
		case <-ctx.Done():
		}
	}
	return nil
}
