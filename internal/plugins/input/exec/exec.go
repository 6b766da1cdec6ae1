package exec

import (
	"context"
	_ "embed"
	"errors"
	"io"
	"net"
	"strings"
	"time"

	"github.com/sluice/sluice/event"
	"github.com/sluice/sluice/internal/budget"
	"github.com/sluice/sluice/internal/load"
	"github.com/sluice/sluice/internal/schedule"
	"github.com/sluice/sluice/internal/text/framing"
	"github.com/sluice/sluice/internal/text/sample"
	"github.com/sluice/sluice/plugin"
)

// Options are the exec input's options.
type Options struct {
	Command  string        `opt:"command,required" help:"The command, which the shell runs."`
	Interval time.Duration `opt:"interval" min:"0" help:"The time from the start of one run to the start of the next. The first is at once."`
	Schedule string        `opt:"schedule" help:"A cron line, with optional seconds and time zone, in place of interval."`
	Codec    plugin.Codec  `opt:"codec" default:"plain" help:"How the output of a run becomes events. With plain, all of it is one event."`
}

//go:embed doc.md
var doc string

// Spec describes the exec input.
func Spec() plugin.Spec { return plugin.DefineInput("exec", doc, newExec) }

type execInput struct {
	*command
	interval         time.Duration
	when             *schedule.Schedule // nil with an interval
	exitCode, timing event.Path
	ecs              bool
	limit            int
}

func newExec(o Options, env *plugin.Env) (plugin.Input, error) {
	if env.IsSet("interval") == env.IsSet("schedule") {
		return nil, errors.New("exec needs exactly one of interval and schedule")
	}
	in := &execInput{
		command: newCommand(o.Command, o.Codec, env), interval: o.Interval, ecs: env.ECS(), limit: env.Limits.DecompressedBytes,
		exitCode: event.MustPath(env.Pick("[@metadata][exit_status]", "[process][exit_code]")),
		timing:   event.MustPath(env.Pick("[@metadata][duration]", "[@metadata][input][exec][process][elapsed_time]")),
	}
	env.Sets(in.exitCode, in.timing)
	load.SiteOf(env).Hooks.Decoder = func() plugin.Decoder {
		return &sample.Decoder{Decoder: sample.Messages(o.Codec.NewDecoder()), Annotate: in.Annotate}
	}
	if env.IsSet("schedule") {
		when, err := schedule.Parse("cron", o.Schedule)
		if err != nil {
			env.Errorf(plugin.CodeInvalidOption, env.At("schedule"), "schedule: %v", err)
		}
		in.when = &when
	}
	return in, nil
}

func (in *execInput) Run(ctx context.Context, sink plugin.Sink) error {
	if in.when != nil {
		return in.when.Run(ctx, func() error { return in.once(ctx, sink) })
	}
	for ctx.Err() == nil {
		next := time.After(in.interval)
		if err := in.once(ctx, sink); err != nil {
			return err
		}
		select {
		case <-next:
		case <-ctx.Done():
		}
	}
	return nil
}

var errTooLong = errors.New("the command wrote more than limits.decompressed_bytes, so it was ended; the pipe input has no such limit")

// once runs the command and pushes its events. It fails only if the pipeline refuses them.
func (in *execInput) once(ctx context.Context, sink plugin.Sink) error {
	output := chargedText{claim: in.claims.New()}
	defer output.claim.Shrink(0)
	began := time.Now()
	state, err := in.run(ctx, func(from net.Conn) error {
		n, err := io.Copy(&output, io.LimitReader(from, int64(in.limit)+1))
		if n > int64(in.limit) {
			return errTooLong
		}
		return err
	})
	took := time.Since(began)
	if ctx.Err() != nil && (state == nil || !state.Success()) {
		return nil // a stop has cut the run short, and half an output would mislead
	}
	in.SetTrouble(err)
	if err != nil {
		in.log.Error("the run failed", "error", err)
	}
	if state == nil {
		return nil
	}
	exitCode, timing := event.Null(), event.Float(took.Seconds())
	if state.Exited() {
		exitCode = event.Int(int64(state.ExitCode()))
	}
	if in.ecs {
		timing = event.Int(took.Microseconds())
	}
	b := event.Batch{Drain: func(events []*event.Event) error {
		for _, e := range events {
			// Neither can be set below a field that the output made a scalar, which then stays.
			_, _, _ = e.SetNew(in.exitCode, exitCode)
			_ = e.Set(in.timing, timing)
			if errors.Is(err, errTooLong) {
				e.Tag(framing.TagTooLong)
			}
		}
		return sink.Push(events)
	}}
	d := in.codec.NewDecoder()
	d.Decode(&b, output.text.String())
	d.Flush(&b)
	return b.Finish()
}

// chargedText gathers text, and charges its memory.
type chargedText struct {
	text  strings.Builder
	claim *budget.Claim
}

func (c *chargedText) Write(p []byte) (int, error) {
	c.text.Write(p)
	c.claim.TryGrow(c.text.Cap()) // the only claim is never refused
	return len(p), nil
}
