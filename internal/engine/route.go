package engine

import (
	"slices"

	"github.com/sluice/sluice/event"
	"github.com/sluice/sluice/internal/eventops"
	"github.com/sluice/sluice/internal/graph"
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
	if w.census.node == n {
		w.census.node = nil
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
	if w.bypass(n, events) {
		return true
	}
	arms := n.Vertex.Arms
	for len(w.arms) <= len(arms) {
		w.arms = append(w.arms, nil)
	}
	w.inside.Store(n)
	for rest := events; len(rest) > 0; {
		rest = w.choose(n, rest)
	}
	if !w.leave() {
		return false
	}
	for arm, chosen := range w.arms[:len(arms)+1] {
		if len(chosen) == 0 {
			continue
		}
		if arm == len(arms) {
			w.drop(n, chosen)
		} else {
			n.Counters.Out.Add(int64(len(chosen)))
			w.forward(n, arm, chosen)
		}
		clear(chosen)
		w.arms[arm] = chosen[:0]
	}
	return true
}

// choose sorts events into w.arms, whose entry past the last arm is for "none". If the predicate
// panics, that event takes the __ELSE__ arm or none, and choose returns the events after it.
func (w *worker) choose(n *Node, events []*event.Event) (rest []*event.Event) {
	predicate, arms := n.Predicate, n.Vertex.Arms
	conditions, arm := len(arms), 0
	if arms[conditions-1].Condition == graph.Else {
		conditions--
	}
	panicked, err := private.Guard(func() error {
		for ; len(events) > 0; events = events[1:] {
			for arm = 0; arm < conditions; arm++ {
				if holds, err := predicate.Test(arm, events[0]); err != nil {
					events[0] = w.undecided(n, arm, events[0], err)
				} else if holds {
					break
				}
			}
			w.arms[arm] = append(w.arms[arm], events[0])
		}
		return nil
	})
	if !panicked {
		return nil
	}
	w.arms[conditions] = append(w.arms[conditions], w.undecided(n, arm, events[0], err))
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
