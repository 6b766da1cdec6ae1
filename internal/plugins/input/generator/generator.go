// Package generator is the input that repeats given text, for tests and benchmarks.
package generator

import (
	"context"
	_ "embed"
	"errors"
	"fmt"
	"io"
	"sync"

	"github.com/sluice/sluice/event"
	"github.com/sluice/sluice/internal/text/message"
	"github.com/sluice/sluice/internal/text/stream"
	"github.com/sluice/sluice/plugin"
)

// Options are the input's options.
type Options struct {
	Message string       `opt:"message" default:"Hello world!" help:"The text to repeat. The word stdin stands for the first line of standard input."`
	Lines   []string     `opt:"lines" help:"Texts to repeat in turn, in place of message."`
	Count   int64        `opt:"count" default:"0" help:"How many times each thread repeats them; 0 is for ever."`
	Threads int          `opt:"threads" default:"1" min:"1" max:"1024" help:"How many generators to run, each with its own count and sequence."`
	Codec   plugin.Codec `opt:"codec" default:"plain" help:"How each text becomes events."`
}

//go:embed doc.md
var doc string

// Spec describes the plugin.
func Spec() plugin.Spec { return plugin.DefineInput("generator", doc, newInput).With(plugin.Finite) }

// A push holds about this much.
const (
	pushEvents = 250
	pushBytes  = 256 << 10
)

type input struct {
	Options
	*message.Host
	sequence event.Path
	stdin    io.Reader
	limit    int
}

func newInput(o Options, env *plugin.Env) (plugin.Input, error) {
	in := &input{Options: o, Host: message.NewHost(env, "name"), sequence: event.MustPath(env.Pick("sequence", "[event][sequence]"))}
	env.Sets(in.sequence)
	if !env.IsSet("lines") {
		in.Lines = []string{o.Message}
		if o.Message == "stdin" {
			in.stdin, in.limit = env.Stdin, env.Limits.EventBytes+1 // the codec cuts and tags it
		}
	}
	return in, nil
}

func (in *input) Run(ctx context.Context, sink plugin.Sink) error {
	lines := in.Lines
	if in.stdin != nil {
		line, err := stream.ReadLine(ctx, in.stdin, in.limit)
		if err != nil {
			return fmt.Errorf("reading the message from standard input: %w", err)
		}
		lines = []string{line}
	}
	var threads sync.WaitGroup
	errs := make([]error, in.Threads)
	for i := range errs {
		threads.Go(func() { errs[i] = in.generate(ctx, sink, lines) })
	}
	threads.Wait()
	return errors.Join(errs...)
}

func (in *input) generate(ctx context.Context, sink plugin.Sink, lines []string) error {
	var b event.Batch
	d, bytes := in.Codec.NewDecoder(), 0
	for n := int64(0); len(lines) > 0 && (in.Count <= 0 || n < in.Count) && ctx.Err() == nil; n++ {
		for _, line := range lines {
			before := len(b.Events)
			d.Decode(&b, line)
			for _, e := range b.Events[before:] {
				_ = e.Set(in.sequence, event.Int(n)) // an [event] that is not an object stays
			}
			bytes += len(line)
			if len(b.Events) >= pushEvents || bytes >= pushBytes {
				if err := stream.Push(&b, sink.Push); err != nil {
					return err
				}
				bytes = 0
			}
		}
	}
	d.Flush(&b)
	return stream.Push(&b, sink.Push)
}
