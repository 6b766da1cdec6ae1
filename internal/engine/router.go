package engine

import (
	"slices"
	"strings"

	"github.com/sluice/sluice/event"
)

// A large config is mostly predicates, and most events only pass through them. So when a worker has
// decided an event at one predicate, it goes on through those that follow for as long as it can
// tell their choice at next to no cost, and only then puts the event in an inbox. It tallies the
// routes that it followed, and adds them to the counters afterwards. A predicate that is tapped,
// and every one in a Stepper, is still visited in the plain way.

// router holds a worker's part of that.
type router struct {
	// groups has, by route, the events of one visit that leave the predicates there. used lists
	// the routes that have any.
	groups [][]*event.Event
	used   []*route

	// followed counts, by route, the events that went along it to a further predicate.
	followed []int32
	// leaps has, by decider, the events that leapt from it down a ladder, less those that landed on it.
	leaps     []int32
	unsettled nodeSet
	// tapped says that some predicate had a tap when the batch began, so that none may be leapt.
	tapped bool

	memos []memo // by decider
}

// memo holds the routes that the values of a decider's sole field have taken.
type memo struct {
	texts   map[string]*route
	missing *route
	misses  int
}

// A memo is for a field with a few short values, such as the name of a program.
const (
	maxMemoTexts, maxMemoBytes = 64, 64
	maxMemoMisses              = 1 << 14 // after which a full memo starts again
)

func (p *Pipeline) newRouter() router {
	return router{
		groups: make([][]*event.Event, p.choices), followed: make([]int32, p.choices),
		leaps: make([]int32, len(p.deciders)), memos: make([]memo, len(p.deciders)), unsettled: make(nodeSet, len(p.Nodes)/64+1),
	}
}

func (t *router) lookForTaps(deciders []*decider) {
	t.tapped = slices.ContainsFunc(deciders, func(d *decider) bool { return d.node.taps.Load() != nil })
}

func (t *router) add(r *route, e *event.Event) {
	if len(t.groups[r.id]) == 0 {
		t.used = append(t.used, r)
	}
	t.groups[r.id] = append(t.groups[r.id], e)
}

// follow takes e from the route r through the predicates whose choice it can foresee, and returns
// the last route.
func (t *router) follow(r *route, e *event.Event) *route {
	for r.next != nil && (!t.tapped || r.next.node.taps.Load() == nil) {
		chosen := t.foresee(r.next, e)
		if chosen == nil {
			break
		}
		if t.followed[r.id] == 0 {
			t.unsettled.add(r.from.index)
		}
		t.followed[r.id]++
		r = chosen
	}
	return r
}

// foresee returns the route that e takes at d, or further down d's ladder. It returns nil if
// the predicate has to be asked.
func (t *router) foresee(d *decider, e *event.Event) *route {
	arm := 0
	if d.far && !t.tapped {
		d, arm = t.leap(d, e)
	}
	switch {
	case arm == d.conditions:
		return d.otherwise()
	case d.quick != nil:
		for ; arm < d.conditions; arm++ {
			if holds, _ := d.quick[arm](e); holds {
				break
			}
		}
		return d.routes[arm]
	case d.sole.IsZero():
		return nil
	}
	v, exists := e.Get(d.sole)
	if !exists {
		return t.memos[d.id].missing
	}
	if text, ok := v.Str(); ok && len(text) <= maxMemoBytes {
		return t.memos[d.id].texts[text]
	}
	return nil
}

// leap takes e past the conditions of a ladder that cannot hold, and returns the first that is left
// to test. It leaves a predicate only for one whose choice is then certain to be foreseen.
func (t *router) leap(from *decider, e *event.Event) (to *decider, arm int) {
	rungs := from.ladder.rungs
	at := from.ladder.descend(from.rung, e)
	if at < len(rungs) && (rungs[at].decider == from || rungs[at].decider.quick != nil) {
		to, arm = rungs[at].decider, rungs[at].arm
	} else {
		if at < len(rungs) {
			at = rungs[at].decider.rung
		}
		to = rungs[at-1].decider // the last one before it
		arm = to.conditions
	}
	if to != from {
		t.leaps[from.id]++
		t.leaps[to.id]--
		t.unsettled.add(from.node.index)
	}
	return to, arm
}

// remember notes the route that the predicate has chosen for e, where it can be foreseen next time.
func (t *router) remember(d *decider, e *event.Event, r *route) {
	if d.sole.IsZero() {
		return
	}
	m := &t.memos[d.id]
	v, exists := e.Get(d.sole)
	text, isText := v.Str()
	switch {
	case !exists:
		m.missing = r
	case !isText || len(text) > maxMemoBytes:
	case m.texts == nil || m.misses == maxMemoMisses:
		m.texts, m.misses = map[string]*route{strings.Clone(text): r}, 0
	case len(m.texts) == maxMemoTexts:
		m.misses++
	default:
		m.texts[strings.Clone(text)] = r
	}
}

// settle adds the tallies to the counters of the nodes.
func (t *router) settle(nodes []*Node) {
	for i := range t.unsettled.drain {
		d := nodes[i].decider
		if passed := t.leaps[d.id]; passed != 0 {
			r := d.otherwise()
			t.leaps[d.id] = 0
			t.leaps[r.next.id] += passed
			t.followed[r.id] += passed
			t.unsettled.add(r.next.node.index)
		}
		for _, r := range d.routes {
			if count := int64(t.followed[r.id]); count != 0 {
				t.followed[r.id] = 0
				d.node.Counters.Out.Add(count)
				d.node.Counters.Edges[r.edge].Add(count)
				r.next.node.Counters.In.Add(count)
			}
		}
	}
}
