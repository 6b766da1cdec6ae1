package engine

import (
	"slices"
	"strconv"

	"github.com/sluice/sluice/event"
	"github.com/sluice/sluice/internal/eventops"
	"github.com/sluice/sluice/internal/load"
)

// ladder is a run of conditions that an event meets one after another while they are false: the
// arms of an else-if chain, and predicates in a row. It finds the first that can hold without
// testing the others. Either they all select on one field, or each needs a field to exist.
type ladder struct {
	rungs []rung

	// texts and numbers give, in rising order, the rungs that can hold for a value of field.
	field   event.Path
	texts   map[string][]int32
	numbers map[int64][]int32

	needed eventops.Sieve // of each rung, if field is zero
}

// rung is one condition.
type rung struct {
	decider *decider
	arm     int
}

// minLeap is the fewest quick conditions that are worth a look-up in their ladder.
const minLeap = 3

// raiseLadder makes the longest ladder that starts at d, unless d is on one already.
func raiseLadder(d *decider) {
	l := &ladder{field: selection(d)}
	var outlines []load.Outline
	for ; d != nil && d.ladder == nil && l.fits(d); d = d.otherwise().next {
		d.ladder, d.rung = l, len(l.rungs)
		outlines = append(outlines, d.outlines()...)
		for arm := range d.conditions {
			l.rungs = append(l.rungs, rung{d, arm})
		}
	}
	if len(l.rungs) == 0 {
		return
	}
	for _, r := range l.rungs {
		r.decider.far = len(l.rungs)-r.decider.rung >= minLeap || r.decider.quick == nil
	}
	if l.field.IsZero() {
		l.sift(outlines)
	} else {
		l.tabulate(outlines)
	}
}

func (d *decider) selectsOn() event.Path {
	return common(d.outlines(), func(o load.Outline) event.Path { return o.Field })
}

// selection returns the field on which several conditions from d on select, or the zero Path.
func selection(d *decider) event.Path {
	field, next := d.selectsOn(), d.otherwise().next
	if d.conditions > 1 || d.quick == nil || next != nil && next.selectsOn().Equal(field) {
		return field
	}
	return event.Path{}
}

func (l *ladder) fits(d *decider) bool {
	if !l.field.IsZero() {
		return d.selectsOn().Equal(l.field)
	}
	outlines := d.outlines()
	return len(outlines) > 0 && selection(d).IsZero() && !slices.ContainsFunc(outlines, func(o load.Outline) bool { return o.Needs.IsZero() })
}

func (l *ladder) sift(outlines []load.Outline) {
	fields := make([]event.Path, len(outlines))
	for i, o := range outlines {
		fields[i] = o.Needs
	}
	l.needed = eventops.NewSieve(fields)
}

func (l *ladder) tabulate(outlines []load.Outline) {
	l.texts, l.numbers = map[string][]int32{}, map[int64][]int32{}
	for i, o := range outlines {
		for _, text := range o.Texts {
			l.texts[text] = append(l.texts[text], int32(i))
			number, err := strconv.ParseInt(text, 10, 64)
			if err == nil {
				l.numbers[number] = append(l.numbers[number], int32(i))
			}
		}
	}
}

// descend returns the first rung, from the given one on, that can hold for e, or the number of rungs.
func (l *ladder) descend(from int, e *event.Event) int {
	if l.needed != nil {
		return l.needed.Next(e, from)
	}
	v, exists := e.Get(l.field)
	var rungs []int32
	if text, ok := v.Str(); ok {
		rungs = l.texts[text]
	} else if number, ok := v.Int(); ok {
		rungs = l.numbers[number]
	} else if exists {
		return from
	}
	for _, i := range rungs {
		if int(i) >= from {
			return int(i)
		}
	}
	return len(l.rungs)
}
