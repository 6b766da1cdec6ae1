package shard

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/sluice/sluice/event"
	"github.com/sluice/sluice/internal/backoff"
	"github.com/sluice/sluice/internal/delivery"
	"github.com/sluice/sluice/plugin"
)

// Send offers each event to one shard after another, until one resolves it or all have failed.
func (g *Group) Send(ctx context.Context, events []*event.Event, r *plugin.Results) error {
	if len(events) == 0 {
		return nil
	}
	j := &job{group: g, ctx: ctx, passage: delivery.PassageOf(r), results: r}
	switch all := (part{events: events}); {
	case g.options.Strategy == Hash:
		j.byKey(all, j.avoided())
	case j.passage.OnWorker:
		l := g.acquireNow(len(events))
		if l.member == nil {
			return delivery.ErrWouldBlock
		}
		if left := j.attempt(l, all); len(left.events) > 0 {
			j.byBatch(left, []*member{l.member})
		}
	default:
		j.byBatch(all, j.avoided())
	}
	j.others.Wait()
	return nil
}

// job is one call of Send.
type job struct {
	group   *Group
	ctx     context.Context
	passage delivery.Passage
	others  sync.WaitGroup // the parts that go side by side with the first

	mu      sync.Mutex
	results *plugin.Results
}

// part is some of a job's events.
type part struct {
	events []*event.Event
	places []int // of each in the job; nil if they are the job's own
	// cause is why they are still unresolved, and tries the most that one has had on that shard.
	cause error
	tries int
}

func (p *part) place(i int) int {
	if p.places == nil {
		return i
	}
	return p.places[i]
}

// take adds the event at index i of from.
func (p *part) take(from *part, i int) {
	p.events, p.places = append(p.events, from.events[i]), append(p.places, from.place(i))
}

// cut removes the events from index n on, and returns them.
func (p *part) cut(n int) part {
	rest := part{events: p.events[n:], places: make([]int, len(p.events)-n), cause: p.cause, tries: p.tries}
	for i := range rest.places {
		rest.places[i] = p.place(n + i)
	}
	p.events = p.events[:n]
	return rest
}

func (j *job) set(p *part, i int, outcome error) {
	j.mu.Lock()
	defer j.mu.Unlock()
	j.results.Set(p.place(i), outcome)
}

func (j *job) byBatch(p part, tried []*member) {
	g, turn := j.group, j.passage.Turn
	if g.options.OneDestination {
		turn = nil
	}
	for len(p.events) > 0 {
		var l lease
		if j.ctx.Err() == nil {
			l = g.acquire(j.ctx, &request{size: len(p.events), tried: tried}, turn)
		}
		if l.member == nil {
			j.postpone(p, g.members, tried)
			return
		}
		if n := g.portion(l.member, len(p.events), j.retries(l.member, p.events[0])); n < len(p.events) {
			rest, tried := p.cut(n), tried
			j.others.Go(func() { j.byBatch(rest, tried) })
		}
		if p = j.attempt(l, p); len(p.events) > 0 {
			tried = append(slices.Clip(tried), l.member)
		}
	}
}

// byKey sends each shard its keys, side by side. It never passes its turn: every batch has a part
// for nearly every shard, and going one batch at a time keeps a key's order even through failures.
func (j *job) byKey(p part, tried []*member) {
	g := j.group
	seats := g.seats(tried)
	var owners []*member
	var parts []part
	var key, buffer []byte
	for i, e := range p.events {
		var err error
		if key, err = g.options.Key.Append(key[:0], e); err != nil {
			j.set(&p, i, plugin.Rejected(fmt.Errorf("key: %w", err)))
			continue
		}
		m := g.place(seats, key, &buffer)
		n := slices.Index(owners, m)
		if n < 0 {
			n, owners = len(owners), append(owners, m)
			size := min(len(p.events), len(p.events)/len(seats)*5/4+8)
			parts = append(parts, part{make([]*event.Event, 0, size), make([]int, 0, size), p.cause, p.tries})
		}
		parts[n].take(&p, i)
	}
	for n, m := range owners {
		if n < len(owners)-1 {
			j.others.Go(func() { j.toOwner(m, parts[n], tried) })
		} else {
			j.toOwner(m, parts[n], tried)
		}
	}
}

func (j *job) toOwner(m *member, p part, tried []*member) {
	g := j.group
	if m == nil || j.ctx.Err() != nil {
		j.postpone(p, g.members, tried)
		return
	}
	if l := g.acquire(j.ctx, &request{only: m}, nil); l.member != nil {
		if n := g.portion(m, len(p.events), j.retries(m, p.events[0])); n < len(p.events) {
			rest, tried := p.cut(n), tried
			j.others.Go(func() { j.toOwner(m, rest, tried) })
		}
		if p = j.attempt(l, p); len(p.events) == 0 {
			return
		}
		tried = append(slices.Clip(tried), m)
	}
	// A shard that only asks for less is healthy, and keeps its keys until they are out of attempts.
	g.mu.Lock()
	_, throttled := errors.AsType[*plugin.ThrottledError](p.cause)
	busy := m.usable(time.Now()) && m.paused(time.Now()) || throttled && slices.Contains(tried, m)
	g.mu.Unlock()
	if busy && !j.spentOn(m) || g.options.KeepAffinity {
		j.postpone(p, []*member{m}, tried)
	} else {
		j.byKey(p, append(slices.Clip(tried), m))
	}
}

// postpone gives events back to the Sender, until the first of the shards is worth another try.
func (j *job) postpone(p part, shards, tried []*member) {
	g := j.group
	g.mu.Lock()
	now, soonest := time.Now(), delivery.MaxThrottleWait
	for _, m := range shards {
		wait := m.pausedTo.Sub(now)
		switch {
		case m.state == probing || m.cutOff:
			wait = recheck
		case m.state == ejected: // events that have failed more let the others make the probe
			wait = max(wait, m.probeAt.Sub(now)) + time.Duration(min(p.tries, 10))*time.Millisecond
		case slices.Contains(tried, m):
			wait = max(wait, backoff.Delay(m.Policy.FirstBackoff, m.Policy.MaxBackoff, p.tries))
		}
		soonest = min(soonest, wait)
		if p.cause == nil && m.lastError != nil {
			p.cause = fmt.Errorf("%s: %w", m.ID, m.lastError)
		}
	}
	g.mu.Unlock()
	outcome := &delivery.PostponedError{
		Err:  fmt.Errorf("no shard can take the events: %w", cmp.Or(p.cause, j.ctx.Err())),
		Wait: max(soonest, time.Millisecond),
	}
	for i := range p.events {
		j.set(&p, i, outcome)
	}
}
