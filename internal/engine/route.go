package engine

import (
	"slices"

	"github.com/sluice/sluice/event"
	"github.com/sluice/sluice/internal/eventops"
	"github.com/sluice/sluice/internal/load"
	"github.com/sluice/sluice/internal/private"
	"github.com/sluice/sluice/plugin"
)

// forward sends events along one of n's routes. It keeps no reference to the slice.
func (w *worker) forward(n *Node, arm int, events []*event.Event) {
	if len(events) == 0 {
		return
	}
	r := &n.routes[arm]
	if w.outcome != nil {
		w.outcome.Out, w.outcome.Arm, w.outcome.To = slices.Clone(events), arm, r.targets
	}
	if len(r.targets) == 0 {
		w.drop(n, events)
		return
	}
	n.sample(r.targets, events)
	shared := false
	for i, t := range r.targets {
		n.Counters.Edges[r.edge+i].Add(int64(len(events)))
		switch {
		case t.readOnly:
			if shared {
				eventops.Retain(events)
			}
			shared = true
			w.post(t, events)
		case !shared && i == len(r.targets)-1: // no other branch has the events themselves
			w.post(t, events)
		default:
			w.alive += len(events)
			w.post(t, cloneAll(&w.arena, events))
		}
	}
}

func cloneAll(a *event.Arena, events []*event.Event) []*event.Event {
	copies := make([]*event.Event, len(events))
	for i, e := range events {
		copies[i] = e.Clone(a)
	}
	return copies
}

func (w *worker) drop(n *Node, events []*event.Event) {
	n.Counters.Dropped.Add(int64(len(events)))
	eventops.Release(events, nil)
}

// post adds events to a node's inbox. In an ordered stage, branches that join are merged back
// into input order.
func (w *worker) post(n *Node, events []*event.Event) {
	if w.observer == nil && (n.kind == plugin.KindQueue || n.kind == plugin.KindOutput) {
		w.exits.add(n.index)
	} else {
		w.pending.add(n.index)
	}
	i := len(w.inbox[n.index]) - 1
	inbox := append(w.inbox[n.index], events...)
	w.inbox[n.index] = inbox
	if !w.stage.Ordered {
		return
	}
	for j := len(events) - 1; i >= 0 && j >= 0; {
		if eventops.CompareOrder(inbox[i], events[j]) > 0 {
			inbox[i+j+1] = inbox[i]
			i--
		} else {
			inbox[i+j+1] = events[j]
			j--
		}
		if i < 0 {
			copy(inbox, events[:j+1])
		}
	}
}

// split sends each event down the first arm of the predicate that is true for it. It reports
// false if the worker was relieved meanwhile.
func (w *worker) split(n *Node, events []*event.Event) bool {
	w.inside.Store(n)
	for rest := events; len(rest) > 0; {
		rest = w.choose(n.decider, rest)
	}
	if !w.leave() {
		return false
	}
	for _, r := range w.router.used {
		chosen := w.router.groups[r.id]
		if r.arm == noArm {
			w.drop(r.from, chosen)
		} else {
			r.from.Counters.Out.Add(int64(len(chosen)))
			w.forward(r.from, r.arm, chosen)
		}
		clear(chosen)
		w.router.groups[r.id] = chosen[:0]
	}
	w.router.used = w.router.used[:0]
	return true
}

// choose sorts events into the router's groups. If the predicate panics, that event takes the
// __ELSE__ arm or none, and choose returns the events after it.
func (w *worker) choose(d *decider, events []*event.Event) (rest []*event.Event) {
	n, router, arm := d.node, &w.router, 0
	plain := w.observer != nil || n.taps.Load() != nil
	panicked, err := private.Guard(func() error {
		for ; len(events) > 0; events = events[1:] {
			e := events[0]
			var r *route
			if !plain {
				r = router.foresee(d, e)
			}
			if r == nil {
				sure := true
				for arm = 0; arm < d.conditions; arm++ {
					holds, err := n.Predicate.Test(arm, e)
					if err != nil {
						e, sure = w.undecided(n, arm, e, err), false
						events[0] = e
					} else if holds {
						break
					}
				}
				r = d.routes[arm]
				if sure && !plain {
					router.remember(d, e, r)
				}
			}
			if !plain {
				r = router.follow(r, e)
			}
			router.add(r, e)
		}
		return nil
	})
	if !panicked {
		return nil
	}
	router.add(d.otherwise(), w.undecided(n, arm, events[0], err))
	return events[1:]
}

// undecided returns e with the tag for a condition that failed.
func (w *worker) undecided(n *Node, arm int, e *event.Event, err error) *event.Event {
	if w.inside.Load() == nil { // the worker was relieved, and e is no longer its own
		return e
	}
	n.Counters.Failed.Add(1)
	w.noteFailure(err)
	if count := n.failures.Allow(1); count > 0 {
		w.pipeline.log.Warn("a condition cannot be decided, so it is false and the event is tagged "+load.ConditionalFailureTag,
			"vertex", n.ID, "at", n.Vertex.Arms[arm].Pos.String(), "events", count, "error", err)
	}
	if n.readOnly { // other branches may be reading e
		shared := e
		e = e.Clone(&w.arena)
		eventops.Release([]*event.Event{shared}, nil)
	}
	e.Tag(load.ConditionalFailureTag)
	return e
}
