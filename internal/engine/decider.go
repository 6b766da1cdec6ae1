package engine

import (
	"slices"

	"github.com/sluice/sluice/event"
	"github.com/sluice/sluice/internal/graph"
	"github.com/sluice/sluice/internal/load"
)

// decider is what the router knows about a predicate. It does not change once the pipeline is built.
type decider struct {
	node       *Node
	id         int
	conditions int
	// routes has the route of each condition, and then that of the events for which none holds.
	routes []*route
	// quick has the test of each condition, if all of them are quick.
	quick []func(*event.Event) (bool, error)
	// sole, unless it is zero, is the only field on which the choice depends.
	sole event.Path
	// ladder, unless it is nil, has the conditions. rung is the place of the first in it.
	ladder *ladder
	rung   int
	// far says that a leap from here is likely to be cheaper than testing.
	far bool
}

// noArm is the arm of the events that a predicate without __ELSE__ ends.
const noArm = -1

func (d *decider) otherwise() *route { return d.routes[d.conditions] }

// addDecider describes a predicate that has its routes, as have all the nodes below it.
func (p *Pipeline) addDecider(n *Node) {
	d := &decider{node: n, id: len(p.deciders), conditions: len(n.routes)}
	for i := range n.routes {
		r := &n.routes[i]
		r.arm = i
		if len(r.targets) == 1 {
			r.next = r.targets[0].decider
		}
		d.routes = append(d.routes, r)
	}
	if n.Vertex.Arms[d.conditions-1].Condition == graph.Else {
		d.conditions--
	} else {
		d.routes = append(d.routes, &route{arm: noArm})
	}
	for _, r := range d.routes {
		r.from, r.id = n, p.choices
		p.choices++
	}
	n.decider, p.deciders = d, append(p.deciders, d)
	outlines := d.outlines()
	if len(outlines) == 0 {
		return
	}
	if slices.ContainsFunc(outlines, func(o load.Outline) bool { return o.Quick == nil }) {
		d.sole = common(outlines, func(o load.Outline) event.Path { return o.Sole })
		return
	}
	for _, o := range outlines {
		d.quick = append(d.quick, o.Quick)
	}
}

// outlines returns those of the conditions, or nil if the predicate has none.
func (d *decider) outlines() (all []load.Outline) {
	if d.node.Outline != nil {
		for arm := range d.conditions {
			all = append(all, d.node.Outline(arm))
		}
	}
	return all
}

// common returns the field that all the outlines agree on, or the zero Path.
func common(outlines []load.Outline, of func(load.Outline) event.Path) (field event.Path) {
	for i, o := range outlines {
		if i > 0 && !of(o).Equal(field) {
			return event.Path{}
		}
		field = of(o)
	}
	return field
}
