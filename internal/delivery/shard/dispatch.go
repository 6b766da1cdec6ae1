package shard

import (
	"cmp"
	"context"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/sluice/sluice/internal/delivery"
)

// request asks for room on a shard. It is answered once, with a lease.
type request struct {
	size int
	// only is the shard that the events' keys chose; otherwise any that is not in tried will do.
	only   *member
	tried  []*member
	luck   float64 // for Random
	answer chan lease
	// onWorker asks only for a shard that will not keep a worker long.
	onWorker bool
}

// lease is room for one attempt. Its member is nil if no shard can take the events.
type lease struct {
	member *member
	epoch  int
	start  time.Time
	turn   *delivery.Turn
}

// acquire waits for room. New batches are served in the order that they ask, after those that are
// being sent again; turn is passed as soon as the request has its place.
func (g *Group) acquire(ctx context.Context, r *request, turn *delivery.Turn) lease {
	r.luck, r.answer = rand.Float64(), make(chan lease, 1)
	g.mu.Lock()
	if len(r.tried) > 0 {
		g.waiting = slices.Insert(g.waiting, 0, r)
	} else {
		g.waiting = append(g.waiting, r)
	}
	g.dispatch(time.Now())
	g.mu.Unlock()
	turn.Pass()
	var l lease
	select {
	case l = <-r.answer:
	case <-ctx.Done():
		if g.withdraw(r) {
			return lease{}
		}
		l = <-r.answer
	}
	if l.member != nil && ctx.Err() != nil {
		g.release(l, report{})
		return lease{}
	}
	return l
}

// acquireNow is acquire for a new batch on a worker. It never waits.
func (g *Group) acquireNow(size int) lease {
	g.mu.Lock()
	defer g.mu.Unlock()
	if len(g.waiting) > 0 {
		return lease{}
	}
	now := time.Now()
	g.refresh(now)
	m, _ := g.choose(&request{size: size, luck: rand.Float64(), onWorker: true}, now)
	return g.grant(m, now)
}

// brisk reports whether a worker may make an attempt on m itself. Should m hang, it then holds at
// most half of the workers.
func (g *Group) brisk(m *member, others []candidate) bool {
	return m.inFlight < g.room/2 && m.state == healthy && !slices.ContainsFunc(others, func(c candidate) bool {
		return c.successes > warmUp && m.latency > 4*slowFactor*c.latency
	})
}

// withdraw reports false if the request has been answered.
func (g *Group) withdraw(r *request) bool {
	g.mu.Lock()
	defer g.mu.Unlock()
	i := slices.Index(g.waiting, r)
	if i >= 0 {
		g.waiting = slices.Delete(g.waiting, i, i+1)
		g.dispatch(time.Now())
	}
	return i >= 0
}

func (g *Group) release(l lease, r report) {
	l.turn.Pass()
	g.mu.Lock()
	defer g.mu.Unlock()
	now := time.Now()
	g.judge(l, r, now)
	g.dispatch(now)
}

// recheck is how often waiting requests look for a probe that is due or a pause that has ended.
const recheck = 250 * time.Millisecond

// dispatch answers the requests that can be answered.
func (g *Group) dispatch(now time.Time) {
	g.refresh(now)
	next, blocked := recheck, false
	g.waiting = slices.DeleteFunc(g.waiting, func(r *request) bool {
		fresh := r.only == nil && len(r.tried) == 0
		if fresh && blocked {
			return false
		}
		m, wait := g.choose(r, now)
		if wait > 0 {
			next, blocked = min(next, wait), blocked || fresh
			return false
		}
		r.answer <- g.grant(m, now)
		return true
	})
	switch {
	case len(g.waiting) == 0 && g.timer != nil:
		g.timer.Stop()
	case g.timer != nil:
		g.timer.Reset(next)
	case len(g.waiting) > 0:
		g.timer = time.AfterFunc(next, func() {
			g.mu.Lock()
			defer g.mu.Unlock()
			g.dispatch(time.Now())
		})
	}
}

func (g *Group) grant(m *member, now time.Time) lease {
	if m == nil {
		return lease{}
	}
	if m.state == ejected {
		m.state = probing
	}
	m.inFlight++
	if m.inFlight == 1 {
		m.progress = now
	}
	l := lease{member: m, epoch: m.epoch, start: now}
	if g.ordered && m.Policy.InFlight > 0 {
		l.turn = m.line.Join()
	}
	return l
}

// candidate is a shard that could take a batch.
type candidate struct {
	*member
	weight, gain float64
}

// candidates lists the shards in the slots, or if none of those will do, the first spare that will.
func (g *Group) candidates(tried []*member, now time.Time) []candidate {
	open := func(m *member) bool { return m != nil && m.usable(now) && !m.paused(now) && !slices.Contains(tried, m) }
	list, vacancy := g.scratch[:0], false
	if g.options.Strategy == Failover {
		for i, rest := 0, 1.0; i < len(g.members) && rest > 0; i++ {
			if m := g.members[i]; open(m) {
				list = append(list, candidate{member: m, weight: rest * m.share(now)})
				if m.up() {
					rest *= 1 - m.share(now)
				}
			}
		}
		return list
	}
	for _, s := range g.slots {
		rest := 1.0
		if open(s.owner) {
			list = append(list, candidate{member: s.owner, weight: s.weight * s.owner.share(now)})
			rest -= s.owner.share(now)
		}
		if rest > 0 && open(s.standIn) {
			list = append(list, candidate{member: s.standIn, weight: s.weight * rest})
		}
		vacancy = vacancy || s.owner.state != healthy && s.standIn == nil
	}
	for _, m := range g.spares {
		if m.slot == nil && open(m) && (len(list) == 0 || vacancy && m.probeDue(now)) {
			list = append(list, candidate{member: m, weight: 1})
		}
	}
	g.scratch = list
	return list
}

// choose returns the shard for a request, or how long to wait at most before asking again, or
// neither if no shard can take it.
func (g *Group) choose(r *request, now time.Time) (*member, time.Duration) {
	if m := r.only; m != nil {
		if !m.usable(now) || m.paused(now) {
			return nil, 0
		} else if m.hasRoom() {
			return m, 0
		}
		return nil, recheck
	}
	list := g.candidates(r.tried, now)
	if len(list) == 0 {
		return nil, 0
	}
	fresh := len(r.tried) == 0
	down := func(c candidate) bool { return !c.up() }
	// Events that have failed already make the probe only if no shard is up.
	if i := slices.IndexFunc(list, down); i >= 0 {
		probe := list[i].member
		list = slices.DeleteFunc(list, down)
		if r.onWorker {
			return nil, 0
		} else if fresh || len(list) == 0 {
			return probe, 0
		}
	}
	g.apportion(list, r)
	slices.SortStableFunc(list, func(a, b candidate) int {
		if g.options.Strategy == LeastLoaded {
			if c := cmp.Compare(float64(a.inFlight)/a.weight, float64(b.inFlight)/b.weight); c != 0 {
				return c
			}
		}
		return cmp.Compare(b.credit+b.gain, a.credit+a.gain)
	})
	i := slices.IndexFunc(list, func(c candidate) bool { return c.hasRoom() })
	if i < 0 || r.onWorker && !g.brisk(list[i].member, list) {
		return nil, recheck
	}
	if !fresh {
		return list[i].member, 0
	}
	for _, full := range list[:i] {
		if g.options.Strategy == Random && full.credit-list[i].credit < float64(streak*r.size) {
			continue
		}
		if wait := g.patience(full, list[i], now); wait > 0 {
			return nil, wait
		}
	}
	taken := float64(g.portion(list[i].member, r.size, 0))
	for _, c := range list {
		c.credit += c.gain * (taken / float64(r.size))
	}
	list[i].credit -= taken
	return list[i].member, 0
}

// A shard that was skipped later makes up for at most creditEvents, or creditBatches if that is more.
const creditEvents, creditBatches = 20_000, 8

// apportion sets what each candidate is owed of a batch: a part by weight, or under Random the
// whole of it by chance. Always choosing the one that is owed most keeps the weights, in events.
func (g *Group) apportion(list []candidate, r *request) {
	maxCredit := float64(max(creditEvents, creditBatches*r.size))
	all := !slices.ContainsFunc(list, func(c candidate) bool { return c.credit < maxCredit })
	total := 0.0
	for _, c := range list {
		if all || c.credit < maxCredit {
			total += c.weight
		}
	}
	mark := r.luck * total
	for i := range list {
		switch c := &list[i]; {
		case !all && c.credit >= maxCredit:
		case g.options.Strategy != Random:
			c.gain = float64(r.size) * c.weight / total
		default:
			if mark >= 0 && mark < c.weight {
				c.gain = float64(r.size)
			}
			mark -= c.weight
		}
	}
}

const (
	// A shard is slow when its attempts take slowFactor times as long as another's, or more if its
	// weight is greater. Its first warmUp attempts open connections, and prove nothing.
	slowFactor = 2
	warmUp     = 4
	// streak is the lead, in batches, that chance may give a shard before it is worth waiting for.
	streak = 32
	// hiccup is the silence that any shard is allowed.
	hiccup = 20 * time.Millisecond
)

// patience returns how long to wait for a shard that has no room, rather than skip it for other.
// When the outputs are the bottleneck every shard is full, and skipping at once would spread events
// by room instead of by weight. So only a shard that is slow, silent or throttled is skipped.
func (g *Group) patience(full, other candidate, now time.Time) time.Duration {
	usual := time.Duration(float64(other.latency) * slowFactor * max(1, full.weight/other.weight))
	slow := min(full.successes, other.successes) > warmUp && full.latency > usual
	if slow || full.limit > 0 || full.PushedBack() || g.options.Strategy == LeastLoaded {
		return 0
	}
	return full.progress.Add(usual + hiccup).Sub(now)
}
