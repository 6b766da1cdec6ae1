package aggregate

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/sluice/sluice/event"
	"github.com/sluice/sluice/internal/plugins/filter/ruby/rubycode"
	"github.com/sluice/sluice/plugin"
)

func (f *filter) Process(ctx context.Context, b *plugin.Batch) error {
	g := f.group
	g.Lock()
	defer g.Unlock()
	f.resend(b)
	p, now := plan{ctx: ctx, arena: b.Arena, group: g}, time.Now()
	if g.scripts == nil {
		for e := range b.All() {
			f.visit(&p, e, now)
			p.perform()
			f.conclude(ctx, b, e, p.steps)
			p.reset()
		}
	} else {
		f.processRemote(&p, b, now)
	}
	f.makeRoom(&p)
	g.expire(&p, b, false)
	if len(g.holds) > 0 {
		g.store.keeper.nudge()
	}
	return nil
}

// processRemote plans the whole batch first, so that it takes one round trip.
func (f *filter) processRemote(p *plan, b *plugin.Batch, now time.Time) {
	if p.ctx.Err() != nil {
		return
	}
	for _, e := range b.Peek() {
		f.visit(p, e, now)
	}
	p.perform()
	steps := p.steps
	for e := range b.All() {
		own := 0
		for own < len(steps) && steps[own].cause == e {
			own++
		}
		f.conclude(p.ctx, b, e, steps[:own])
		steps = steps[own:]
	}
	// A forced stop leaves steps whose events will be filtered again.
	for i := range steps {
		steps[i].cause = nil
		if !f.group.takeBack(p.ctx, &steps[i]) && steps[i].verb != verbRun {
			f.group.settle(b, &steps[i])
		}
	}
	f.group.measureRemote(p)
	p.reset()
}

// conclude carries out on e, which is being visited, what its steps came to.
func (f *filter) conclude(ctx context.Context, b *plugin.Batch, e *event.Event, steps []step) {
	cancelled := false
	for i := range steps {
		if s := &steps[i]; s.verb == verbRun {
			f.concludeRun(ctx, b, s)
			cancelled = s.Cancelled
		}
	}
	for i := range steps {
		f.group.settle(b, &steps[i])
	}
	if cancelled {
		b.Drop()
	}
}

func (f *filter) concludeRun(ctx context.Context, b *plugin.Batch, s *step) {
	e, t := s.cause, s.task
	s.Apply(b.Arena)
	if s.Err != nil {
		rubycode.Fail(ctx, b, e, s.Err, exceptionTag)
	} else {
		b.Matched(e)
	}
	for _, made := range s.Emitted {
		made.Inherit(e)
		b.Emit(made)
	}
	if t == nil {
		return
	}
	t.begun, t.changed = true, true
	if e.Replayable() && !s.ends && f.store.keeper != nil {
		f.group.owe(t, e)
	}
}

// settle tells the keeper of a step that saved a map or ended a task, and emits a pushed map.
func (g *group) settle(b *plugin.Batch, s *step) {
	t, k := s.task, g.store.keeper
	switch {
	case s.verb == verbSave:
		s.keep()
	case !s.ends:
	case s.verb == verbPush && len(s.Emitted) > 0:
		g.push(b, s)
	case s.verb == verbPush && s.Err != nil:
		s.filter.log.Error("a map could not become an event", "task", t.id, "error", s.Err)
		fallthrough
	case s.cause == nil:
		if t.stored {
			k.put(t.number, nil)
		}
	case t.stored:
		k.forgetAfter(s.cause, t.number)
	}
}

// push emits the event that a step made of a map. If anyone was promised that the map is safe, the
// event takes its place in the store until it has ended.
func (g *group) push(b *plugin.Batch, s *step) {
	e, t, k := s.Emitted[0], s.task, g.store.keeper
	if s.Err != nil {
		b.Fail(e, fmt.Errorf("timeout_code: %w", s.Err), exceptionTag)
	}
	if s.final {
		e.Tag(finalFlushTag)
	}
	if s.cause != nil && s.cause.Replayable() && k != nil {
		g.owe(t, s.cause) // repeating the cause would not bring the map back
	}
	if t.stored || t.owed {
		k.put(t.number, pushedRecord(g.pattern, e))
		g.emitStored(b, pushed{t.number, e})
		return
	}
	if s.cause != nil {
		e.Inherit(s.cause)
	}
	b.Emit(e)
}

func (g *group) emitStored(b *plugin.Batch, p pushed) {
	event.Bind([]*event.Event{p.event}, true, func(err error) {
		if err == nil {
			g.store.keeper.put(p.key, nil)
		}
	})
	b.Emit(p.event)
}

// resend emits the maps that an earlier run pushed and did not deliver.
func (f *filter) resend(b *plugin.Batch) {
	if g := f.group; f == g.timer {
		for _, p := range g.unsent {
			g.emitStored(b, p)
		}
		g.unsent = nil
	}
}

// takeBack undoes the planning of a step if a forced stop kept it from being performed, and
// reports whether it did.
func (g *group) takeBack(ctx context.Context, s *step) bool {
	t := s.task
	switch {
	case t == nil:
		return true
	case ctx.Err() == nil || !errors.Is(s.Err, ctx.Err()):
		t.begun, t.changed = true, true
		return false
	case !t.begun:
		g.remove(t)
	case t.place == nil:
		g.add(t)
	}
	return true
}

// expire performs a plan that only ends tasks, and emits the maps that it pushes.
func (g *group) expire(p *plan, b *plugin.Batch, final bool) {
	p.perform()
	for i := range p.steps {
		s := &p.steps[i]
		s.final = final
		if !g.takeBack(p.ctx, s) {
			g.settle(b, s)
		}
	}
	g.settleAccount(g.bytes)
}

// FlushEvery is how often tasks are checked for expiry.
func (f *filter) FlushEvery() time.Duration { return time.Second }

func (f *filter) Flush(ctx context.Context, b *plugin.Batch, final bool) {
	if f.group.timer == f {
		f.flush(ctx, b, final)
	}
	if k := f.store.keeper; final && k != nil {
		f.store.finished.Store(f.store.running.Err() == nil)
		k.collect()
		_ = k.commit() // so that the inputs save their last checkpoints; Close reports a failure
	}
}

func (f *filter) flush(ctx context.Context, b *plugin.Batch, final bool) {
	g := f.group
	g.Lock()
	defer g.Unlock()
	f.resend(b)
	p, now := plan{ctx: ctx, arena: b.Arena, group: g}, time.Now()
	for t := range g.all() {
		if f.expired(t, now.Add(-t.createdLag), now.Add(-t.seenLag)) {
			p.end(t, nil, f.pushes())
		}
	}
	if t := g.oldest(); final && f.PushPrevious && t != nil {
		p.end(t, nil, true)
	}
	if !final {
		f.makeRoom(&p)
	}
	g.expire(&p, b, final)
}
