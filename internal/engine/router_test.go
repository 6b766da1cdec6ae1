package engine

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/sluice/sluice/event"
	"github.com/sluice/sluice/internal/monitor"
	"github.com/sluice/sluice/plugin"
	"github.com/sluice/sluice/plugin/plugintest"
)

// opaque spells a condition so that the router can foresee nothing about it.
const opaque = `(%s) xor ([@version] < "0")`

// predicatesInARow returns a graph of predicates, most on the field k, whose branches change k,
// skip ahead, fork or end. form is how each condition is spelled.
func predicatesInARow(rnd *rand.Rand, form string) string {
	const count = 12
	conditions := []string{
		`[k] == "a"`, `[k] == "b" and [n] > 3`, `[k] in ["7", "z"]`, `[k] == "z" or [k] == "b"`, `[k] == 7`, `[k] == 7.0`,
		`[k] == "z"`, `[k] == "y"`, `[k] in ["", "true"]`, `[k] == "a" and [k] =~ /b/`, `[k] == "b" and "m1" in [tags]`,
		`[k] == "z" or [n] == 5`, `[k] =~ /^[ab]/`, `[k] !~ /7/`, `[k] > "a"`, `![k]`, `"m2" in [tags]`, `[n] == 9`,
		`[k]`, `[j]`, `[k][0]`, `[k][x] == 1`, `[k][y] or [k][y] == ""`, `"a" in [k]`, `[tags] and [k] < "b"`, `[j] =~ /^/`, `"m3" in [tags]`,
	}
	conditions = [][]string{conditions, conditions[:11], conditions[16:]}[rnd.IntN(3)] // the last two make long ladders
	text := fmt.Sprintf(" in: {component: input-numbers, to: [set]}\n set: {component: filter-hook, to: [p0]}\n p%d: {component: output-record}\n", count)
	for v := range count {
		var arms []string
		for arm := range 1 + rnd.IntN(2)*rnd.IntN(4) {
			to := fmt.Sprint("m", v)
			if later := fmt.Sprint("p", v+1+rnd.IntN(count-v)); arm > 0 {
				to = []string{later, to + ", " + later}[rnd.IntN(2)]
			}
			arms = append(arms, fmt.Sprintf("['%s', [%s]]", fmt.Sprintf(form, conditions[rnd.IntN(len(conditions))]), to))
		}
		next := v + 1
		if rnd.IntN(20) > 0 {
			arms = append(arms, fmt.Sprintf("[__ELSE__, [p%d]]", next))
			next += rnd.IntN(2) * rnd.IntN(count-v)
		}
		text += fmt.Sprintf(" p%d: {component: predicate-ifelse, to: [%s]}\n", v, strings.Join(arms, ", "))
		text += fmt.Sprintf(" m%d: {component: filter-mutate, options: {add_tag: m%[1]d, replace: {k: %q}}, to: [p%d]}\n", v, "abz"[rnd.IntN(3):][:1], next)
	}
	return text
}

func TestTheRouterGivesTheEventsAndCountsOfThePlainWay(t *testing.T) {
	values := []event.Value{
		event.String("a"), event.String("b"), event.String("7"), event.String("q"), event.Int(7), event.Int(8),
		event.Float(7), event.Bool(true), event.Null(), event.Strings("a"), plugintest.Events(t, `{"x": 1}`)[0].Root().Value().Freeze(),
	}
	for seed := range uint64(120) {
		var results [2][]string
		for i, form := range []string{"%s", opaque} {
			r := newRig(t, 60)
			r.hook = func(_ string, b *plugin.Batch, e *event.Event) {
				if k := number(e) * 5 % (len(values) + 1); k < len(values) {
					e.Root().Set(b.Arena, "k", values[k].Clone(b.Arena))
				}
			}
			p := r.run(predicatesInARow(rand.New(rand.NewPCG(seed, 1)), form), oneWorker, "pipeline.batch.size=10")
			got := r.got("p12")
			if !slices.IsSortedFunc(r.recorded["p12"], func(a, b *event.Event) int { return number(a) - number(b) }) {
				t.Errorf("seed %d: out of order: %q", seed, got)
			}
			slices.Sort(got) // the copies of one event have no order
			for _, n := range p.Nodes {
				got = append(got, counts(n))
			}
			results[i] = got
		}
		if !slices.Equal(results[0], results[1]) {
			t.Errorf("seed %d: got %q, want %q", seed, results[0], results[1])
		}
	}
}

func counts(n *Node) string {
	c := &n.Counters
	text := fmt.Sprint(n.ID, " in ", c.In.Load(), " out ", c.Out.Load(), " failed ", c.Failed.Load(), " dropped ", c.Dropped.Load())
	for i := range c.Edges {
		text += fmt.Sprint(" ", c.Edges[i].Load())
	}
	return text
}

func TestATapSeesTheEventsThatOnlyPassAPredicate(t *testing.T) {
	text := " in: {component: input-numbers, to: [p0]}\n p6: {component: output-record}\n"
	for v := range 6 {
		text += fmt.Sprintf(" p%d: {component: predicate-ifelse, to: [['[n] == %[1]d', [p6]], [__ELSE__, [p%d]]]}\n", v, v+1)
	}
	text = strings.Replace(text, "[__ELSE__, [p6]]", "[__ELSE__, [rest]]", 1) + " rest: {component: output-record}\n"
	p, _ := newRig(t, 8).build(text)
	if err := p.Start(); err != nil {
		t.Fatal(err)
	}
	w := p.Watch(new(monitor.CPU))
	tap, err := w.Tap("p3", "p4", 100)
	if err != nil {
		t.Fatal(err)
	}
	if err := w.Run(); err != nil {
		t.Fatal(err)
	}
	samples := 0
	for range tap.Events {
		samples++
	}
	if samples != 4 {
		t.Errorf("the tap gave %d of the events 4 to 7", samples)
	}
}
