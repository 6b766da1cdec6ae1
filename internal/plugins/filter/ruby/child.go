package ruby

import (
	"context"
	"errors"

	"github.com/sluice/sluice/internal/lang/ruby/child"
	"github.com/sluice/sluice/internal/plugins/filter/ruby/rubycode"
	"github.com/sluice/sluice/plugin"
)

// childFilter runs code on a real ruby.
type childFilter struct {
	scripts    *rubycode.Scripts
	script     *child.Script
	tag        string
	tagMessage bool
}

func newChildFilter(o Options, env *plugin.Env, kind child.Kind) *childFilter {
	return &childFilter{rubycode.Of(env), &child.Script{Kind: kind, Timeout: o.CodeTimeout}, o.TagOnException, o.TagWithMessage}
}

// declareSharing follows Scripts.Add, whose check finds out what state the code has.
func (f *childFilter) declareSharing(env *plugin.Env) {
	env.Later(func(*plugin.Problems) {
		if f.script.State == child.Global {
			env.Declare(plugin.SharesState)
		}
	})
}

func (f *childFilter) Start(ctx context.Context) error { return f.scripts.Open(ctx) }

func (f *childFilter) Close() error {
	f.scripts.Close()
	return nil
}

func (f *childFilter) Process(ctx context.Context, b *plugin.Batch) error {
	jobs := make([]child.Job, len(b.Peek()))
	for i, e := range b.Peek() {
		jobs[i] = child.Job{Script: f.script, Event: e}
	}
	f.scripts.Run(ctx, b.Arena, jobs)
	for e := range b.All() {
		job := &jobs[0]
		jobs = jobs[1:]
		job.Apply(b.Arena)
		if job.Err == nil {
			job.Err = b.Decorate(e)
		}
		if job.Err != nil {
			rubycode.Fail(ctx, b, e, job.Err, f.tags(job.Err)...)
		}
		for _, made := range job.Emitted {
			made.Inherit(e)
			b.Emit(made)
		}
		if job.Cancelled && len(job.Emitted) > 0 {
			b.Replace()
		} else if job.Cancelled {
			b.Drop()
		}
	}
	return nil
}

func (f *childFilter) tags(err error) []string {
	if !f.tagMessage {
		return []string{f.tag}
	}
	message := err.Error()
	if raised, ok := errors.AsType[*child.Exception](err); ok {
		message = raised.Message
	}
	return []string{f.tag + ": " + message, f.tag}
}
