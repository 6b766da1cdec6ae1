package ruby

import (
	"context"
	"errors"

	"github.com/sluice/sluice/event"
	"github.com/sluice/sluice/internal/lang/ruby"
	"github.com/sluice/sluice/internal/lang/ruby/child"
	"github.com/sluice/sluice/internal/plugins/filter/ruby/rubycode"
	"github.com/sluice/sluice/plugin"
)

// filter runs code on the built-in evaluator, or on a real ruby.
type filter struct {
	code       *rubycode.Filter
	machine    *ruby.Machine // a worker's own, if the code runs in-process
	tag        string
	tagMessage bool
}

// Fork gives each worker a machine of its own.
func (f *filter) Fork() plugin.Filter {
	fork := *f
	if f.code.Program != nil {
		fork.machine = f.code.Program.NewMachine()
	}
	return &fork
}

// Serial reports whether the workers have to take turns at the code.
func (f *filter) Serial() bool {
	if f.code.Program != nil {
		return f.code.Program.Serial()
	}
	return f.code.Script != nil && f.code.Script.State != child.Stateless
}

func (f *filter) Start(ctx context.Context) error {
	if f.code.Script != nil {
		return f.code.Pool.Open(ctx)
	}
	if f.code.State != nil {
		f.code.State.Open()
	}
	return nil
}

func (f *filter) Close() error {
	if f.code.Script != nil {
		f.code.Pool.Close()
	}
	if f.code.State != nil {
		f.code.State.Close()
	}
	return nil
}

// runBytes is what a run may keep beyond what it is seen to ask for, such as an entry of a hash.
const runBytes = 128

// Process lets in-process code finish the event that it is on, which the limit on its steps bounds.
func (f *filter) Process(ctx context.Context, b *plugin.Batch) error {
	if f.machine == nil {
		f.processInChild(ctx, b)
		return nil
	}
	allocated := 0
	for e := range b.All() {
		result, err := f.machine.Run(b.Arena, e, nil)
		allocated += runBytes + result.Allocated
		f.conclude(ctx, b, e, result, f.code.Locate(err))
	}
	f.code.State.Allocated(allocated)
	return nil
}

func (f *filter) processInChild(ctx context.Context, b *plugin.Batch) {
	jobs := make([]child.Job, len(b.Peek()))
	for i, e := range b.Peek() {
		jobs[i] = child.Job{Script: f.code.Script, Event: e}
	}
	f.code.Pool.Run(ctx, b.Arena, jobs)
	for e := range b.All() {
		job := &jobs[0]
		jobs = jobs[1:]
		job.Apply(b.Arena)
		f.conclude(ctx, b, e, ruby.Result{Cancelled: job.Cancelled, Emitted: job.Emitted}, job.Err)
	}
}

// conclude carries out on e, which is being visited, what the code came to.
func (f *filter) conclude(ctx context.Context, b *plugin.Batch, e *event.Event, result ruby.Result, err error) {
	if err == nil {
		err = b.Decorate(e)
	}
	if err != nil {
		rubycode.Fail(ctx, b, e, err, f.tags(err)...)
	}
	for _, made := range result.Emitted {
		made.Inherit(e)
		b.Emit(made)
	}
	if result.Cancelled && len(result.Emitted) > 0 {
		b.Replace()
	} else if result.Cancelled {
		b.Drop()
	}
}

func (f *filter) tags(err error) []string {
	if !f.tagMessage {
		return []string{f.tag}
	}
	message := err.Error()
	if raised, ok := errors.AsType[*child.Exception](err); ok {
		message = raised.Message
	} else if raised, ok := errors.AsType[*ruby.Exception](err); ok {
		message = raised.Message
	}
	return []string{f.tag + ": " + message, f.tag}
}
