package engine

import (
	"strconv"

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
	// ladder is set if every condition selects on one field. rung is the place of the first in it.
	ladder *ladder
	rung   int
}

// noArm is the arm of the events that a predicate without __ELSE__ ends.
const noArm = -1

func (d *decider) otherwise() *route { return d.routes[d.conditions] }

// ladder is a run of conditions that select on one field, and that an event meets one after
// another while they are false: the arms of an else-if chain, and predicates in a row. One look-up
// finds the first that can hold.
type ladder struct {
	field event.Path
	// rungs has an entry for each condition. The last condition of the run comes first.
	rungs []rung
	// texts and numbers give the rungs that can hold for a value, in rising order.
	texts   map[string][]int32
	numbers map[int64][]int32
}

type rung struct {
	decider *decider
	arm     int
}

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

	outliner, ok := n.Predicate.(load.Outliner)
	if !ok || d.conditions == 0 {
		return
	}
	outlines := make([]load.Outline, d.conditions)
	for arm := range outlines {
		outlines[arm] = outliner.Outline(arm)
	}
	d.learn(outlines)
}

// learn keeps what the outlines of all the conditions agree on.
func (d *decider) learn(outlines []load.Outline) {
	quick, field, sole := true, outlines[0].Field, outlines[0].Sole
	for _, o := range outlines {
		d.quick = append(d.quick, o.Quick)
		quick = quick && o.Quick != nil
		if !o.Field.Equal(field) {
			field = event.Path{}
		}
		if !o.Sole.Equal(sole) {
			sole = event.Path{}
		}
	}
	if !quick {
		d.quick, d.sole = nil, sole
	}
	if !field.IsZero() {
		d.climb(field, outlines)
	}
}

// climb puts the conditions on top of the ladder that d's __ELSE__ leads to, or of a new one.
func (d *decider) climb(field event.Path, outlines []load.Outline) {
	var l *ladder
	if next := d.otherwise().next; next != nil && next.ladder != nil && next.rung == len(next.ladder.rungs)-1 {
		l = next.ladder
	}
	if l == nil || !l.field.Equal(field) {
		l = &ladder{field: field, texts: map[string][]int32{}, numbers: map[int64][]int32{}}
	}
	for arm := len(outlines) - 1; arm >= 0; arm-- {
		d.ladder, d.rung = l, len(l.rungs)
		l.rungs = append(l.rungs, rung{d, arm})
		for _, text := range outlines[arm].Texts {
			l.texts[text] = append(l.texts[text], int32(d.rung))
			number, err := strconv.ParseInt(text, 10, 64)
			if err == nil {
				l.numbers[number] = append(l.numbers[number], int32(d.rung))
			}
		}
	}
}

// descend returns the highest rung, from top down, that can hold for e, or -1.
func (l *ladder) descend(top int, e *event.Event) int {
	v, exists := e.Get(l.field)
	var rungs []int32
	if text, ok := v.Str(); ok {
		rungs = l.texts[text]
	} else if number, ok := v.Int(); ok {
		rungs = l.numbers[number]
	} else if exists {
		return top
	}
	for i := len(rungs) - 1; i >= 0; i-- {
		if int(rungs[i]) <= top {
			return int(rungs[i])
		}
	}
	return -1
}
