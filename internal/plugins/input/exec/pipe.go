package exec

import (
	"context"
	_ "embed"
	"fmt"
	"net"
	"time"

	"github.com/sluice/sluice/event"
	"github.com/sluice/sluice/internal/load"
	"github.com/sluice/sluice/internal/net/dial"
	"github.com/sluice/sluice/internal/net/listen"
	"github.com/sluice/sluice/internal/text/charset"
	"github.com/sluice/sluice/internal/text/framing"
	"github.com/sluice/sluice/internal/text/sample"
	"github.com/sluice/sluice/internal/text/stream"
	"github.com/sluice/sluice/plugin"
)

// PipeOptions are the pipe input's options.
type PipeOptions struct {
	Command string       `opt:"command,required" help:"The command, which the shell runs."`
	Codec   plugin.Codec `opt:"codec" default:"plain" help:"How each line becomes events."`
}

//go:embed pipe.md
var pipeDoc string

// PipeSpec describes the pipe input.
func PipeSpec() plugin.Spec { return plugin.DefineInput("pipe", pipeDoc, newPipe) }

type pipeInput struct {
	*command
	lines   *framing.Format
	streams listen.Streams
	// pause is the time between the end of the command and its next start.
	pause time.Duration
}

func newPipe(o PipeOptions, env *plugin.Env) (plugin.Input, error) {
	in := &pipeInput{command: newCommand(o.Command, o.Codec, env), lines: framing.Raw(env, charset.Charset{}, "\n"), pause: 10 * time.Second}
	in.streams.Claims, in.streams.Log = in.claims, env.Log
	load.SiteOf(env).Hooks.Decoder = func() plugin.Decoder {
		return &sample.Decoder{Decoder: sample.Lines(in.newDecoder()), Annotate: in.Annotate}
	}
	return in, nil
}

// newDecoder cuts lines for a codec that does not do so itself.
func (in *pipeInput) newDecoder() plugin.Decoder {
	d := in.codec.NewDecoder()
	if framing.AsCutter(d) != nil || framing.AsJoiner(d) != nil {
		return d
	}
	return in.lines.Lines(func(b *event.Batch, line framing.Frame) {
		d.Decode(b, line.Text)
		d.Flush(b)
	})
}

func (in *pipeInput) Run(ctx context.Context, sink plugin.Sink) error {
	return dial.Readers(ctx, sink, 1, in.keepRunning)
}

func (in *pipeInput) keepRunning(ctx context.Context, push func([]*event.Event) error) {
	for ctx.Err() == nil {
		in.SetTrouble(nil)
		state, err := in.run(ctx, func(from net.Conn) error {
			return in.streams.Read(ctx, from, in.newDecoder(), stream.Route{Push: push})
		})
		if err == nil && !state.Success() {
			err = fmt.Errorf("the command ended with %s", state)
		}
		if err != nil && ctx.Err() == nil {
			in.SetTrouble(err)
			in.log.Error("the command failed, and will be started again", "error", err, "in", in.pause.String())
		}
		select {
		case <-time.After(in.pause):
		case <-ctx.Done():
		}
	}
}
