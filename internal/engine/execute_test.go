package engine

import (
	"context"
	"fmt"
	"math/rand/v2"
	"runtime"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/sluice/sluice/event"
	"github.com/sluice/sluice/internal/graph"
	"github.com/sluice/sluice/plugin"
	"github.com/sluice/sluice/plugin/plugintest"
)

const oneWorker = "pipeline.workers=1"

func TestBranchesAreIsolated(t *testing.T) {
	r := newRig(t, 2)
	r.run(`
	in: {component: input-numbers, to: [a, plain, b, test]}
	a: {component: filter-mutate, options: {add_tag: a}, to: [both]}
	b: {component: filter-mutate, options: {add_tag: b}, to: [both]}
	test: {component: predicate-ifelse, to: [["[n] > 'text'", [both]], [__ELSE__, [tested]]]}
	plain: {component: output-record}
	tested: {component: output-record}
	both: {component: output-record}`, oneWorker)
	r.want("plain", "0", "1")
	r.want("tested", "0 _conditionalfailure", "1 _conditionalfailure")
	r.want("both", "0 a", "0 b", "1 a", "1 b")
}

func TestCountersAndDrops(t *testing.T) {
	r := newRig(t, 100)
	p := r.run(`
	in: {component: input-numbers, to: [route]}
	route: {component: predicate-ifelse, to: [["[n] < 10", [out]], ["[n] < 40", [drop]]]}
	drop: {component: filter-drop, to: [out]}
	out: {component: output-record}`)
	route := &p.node("route").Counters
	got := []int64{route.In.Load(), route.Edges[0].Load(), route.Edges[1].Load(), route.Dropped.Load(), p.node("drop").Counters.Dropped.Load()}
	if want := []int64{100, 10, 30, 60, 30}; !slices.Equal(got, want) || p.Totals() != (Totals{In: 100, Out: 10, Dropped: 90}) {
		t.Errorf("counted %v and %+v", got, p.Totals())
	}
}

func TestChildrenKeepTheirPlaceAcrossBranches(t *testing.T) {
	r := newRig(t, 2)
	r.hook = func(id string, b *plugin.Batch, e *event.Event) {
		for _, suffix := range []string{"1", "2"} {
			child := e.Clone(b.Arena)
			child.Tag(id + suffix)
			b.Emit(child)
		}
		b.Replace()
	}
	r.run(`
	in: {component: input-numbers, to: [x]}
	x: {component: filter-hook, to: [route]}
	route: {component: predicate-ifelse, to: [["'x1' in [tags]", [y]], [__ELSE__, [out]]]}
	y: {component: filter-hook, to: [out]}
	out: {component: output-record}`, oneWorker)
	r.want("out", "0 x1 y1", "0 x1 y2", "0 x2", "1 x1 y1", "1 x1 y2", "1 x2")
}

func TestSharedStateSeesInputOrder(t *testing.T) {
	r := newRig(t, 30)
	var seen []string
	r.hook = func(_ string, _ *plugin.Batch, e *event.Event) { seen = append(seen, fmt.Sprint(number(e))) }
	r.run(`
	in: {component: input-numbers, to: [route]}
	route: {component: predicate-ifelse, to: [["[n] in [1, 4, 17]", [a]], [__ELSE__, [b]]]}
	a: {component: filter-hook, options: {on: true}, to: [out]}
	b: {component: filter-hook, options: {on: true}, to: [out]}
	out: {component: output-record}`, oneWorker)
	if r.want("out", sequence(30)...); !slices.Equal(seen, sequence(30)) {
		t.Errorf("the filters saw %v", seen)
	}
}

// In a random graph, each output must get what a walk of one event at a time gives it.
func TestRandomGraphsAgainstAModel(t *testing.T) {
	for seed := range uint64(60) {
		rnd := rand.New(rand.NewPCG(seed, 0))
		const size, count = 9, 60
		type vertex struct {
			kind, below int
			to          [2]int
		}
		vertices := make([]vertex, size)
		text := " in: {component: input-numbers, to: [v0]}\n v9: {component: output-record}\n"
		queues := seed%2 == 0
		for i := range vertices {
			v := vertex{rnd.IntN(4), rnd.IntN(count), [2]int{i + 1, i + 1 + rnd.IntN(size-i)}}
			if v.kind == 3 && !queues || v.kind == 2 && v.to[0] == v.to[1] {
				v.kind = 0
			}
			vertices[i] = v
			text += fmt.Sprintf([]string{
				" v%[1]d: {component: filter-mutate, options: {add_tag: v%[1]d}, to: [v%[2]d]}\n",
				" v%[1]d: {component: predicate-ifelse, to: [['[n] < %[4]d', [v%[2]d]], [__ELSE__, [v%[3]d]]]}\n",
				" v%[1]d: {component: filter-mutate, options: {add_tag: v%[1]d}, to: [v%[2]d, v%[3]d]}\n",
				" v%[1]d: {component: queue-" + []string{"memory", "synchronous"}[i%2] + ", options: {workers: 2}, to: [v%[2]d]}\n",
			}[v.kind], i, v.to[0], v.to[1], v.below)
		}
		var want []string
		var walk func(at, n int, line string)
		walk = func(at, n int, line string) {
			if at == size {
				want = append(want, line)
				return
			}
			switch v := vertices[at]; {
			case v.kind == 1 && n >= v.below:
				walk(v.to[1], n, line)
			case v.kind == 1 || v.kind == 3:
				walk(v.to[0], n, line)
			default:
				for _, next := range v.to[:1+v.kind/2] {
					walk(next, n, fmt.Sprint(line, " v", at))
				}
			}
		}
		for n := range count {
			walk(0, n, fmt.Sprint(n))
		}
		r := newRig(t, count)
		r.run(text, oneWorker, "pipeline.batch.size=7")
		if !queues && !slices.IsSortedFunc(r.recorded["v9"], func(a, b *event.Event) int { return number(a) - number(b) }) {
			t.Errorf("seed %d: out of order: %q\n%s", seed, r.got("v9"), text)
		}
		if !slices.Equal(slices.Sorted(slices.Values(r.got("v9"))), slices.Sorted(slices.Values(want))) {
			t.Errorf("seed %d: got %q, want %q\n%s", seed, r.got("v9"), want, text)
		}
	}
}

func TestAPanicCostsOnlyItsEvent(t *testing.T) {
	r := newRig(t, 5)
	r.hook = func(_ string, _ *plugin.Batch, e *event.Event) {
		if number(e) == 1 {
			panic("filter")
		}
		e.Tag("seen")
	}
	r.send = func(_ context.Context, _ string, events []*event.Event, _ *plugin.Results) error {
		if slices.ContainsFunc(events, func(e *event.Event) bool { return number(e) == 3 }) {
			panic("output")
		}
		return nil
	}
	p := r.run(`
	in: {component: input-numbers, to: [f]}
	f: {component: filter-hook, to: [out]}
	out: {component: output-record}`, oneWorker)
	if r.want("out", "0 seen", "1 _filterfailure", "2 seen", "4 seen"); p.Totals().Dead != 1 {
		t.Errorf("%+v", p.Totals())
	}
}

func TestHeldEventsAreFlushedOnTheTimerAndAtTheEnd(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t, 3)
		r.stay = true
		p, wait := r.start(`
		in: {component: input-numbers, to: [first]}
		first: {component: filter-hold, to: [early, next]}
		next: {component: queue-memory, to: [second]}
		second: {component: filter-hold, to: [third]}
		third: {component: filter-hold, to: [late]}
		early: {component: output-record}
		late: {component: output-record}`, oneWorker)
		synctest.Wait()
		r.want("early")
		time.Sleep(61 * time.Second)
		r.want("early", "0", "1", "2")
		if p.Stop(); wait() != nil {
			t.Error("the pipeline failed")
		}
		r.want("late", "0", "1", "2")
		r.wantAcks(1, nil)
	})
}

func TestAFailedInputStopsTheOthersAfterADrain(t *testing.T) {
	r := newRig(t, 20)
	r.stay = true
	_, wait := r.start(`
	in: {component: input-numbers, to: [out]}
	bad: {component: input-broken, to: [out]}
	out: {component: output-record}`, oneWorker)
	if err := wait(); err == nil || !strings.Contains(err.Error(), "test.yaml:4:2: bad: the source vanished") {
		t.Errorf("got %v", err)
	}
	r.want("out", sequence(20)...)
}

func TestUnsetFieldWarning(t *testing.T) {
	const text = `
	in: {component: input-numbers, to: [route]}
	route: {component: predicate-ifelse, to: [["[n] > 1", [above]], [__ELSE__, [read]]]}
	above: {component: %s, to: [read]}
	read: {component: filter-json, options: {source: "[doc][body]"}, to: [out]}
	out: {component: output-record}`
	for above, warns := range map[string]bool{
		`filter-mutate, options: {add_field: {"[doc][bod]": x}}`:        true,
		`filter-mutate, options: {add_field: {"[doc][body]": x}}`:       false,
		`filter-mutate, options: {add_field: {"%{n}": x}}`:              false,
		`filter-mutate, options: {rename: {"n": doc}}`:                  false,
		`filter-json, options: {source: "n"}`:                           false,
		`filter-json, options: {source: "n", target: "[doc][another]"}`: true,
	} {
		p, problems := newRig(t, 0).build(fmt.Sprintf(text, above))
		if p == nil || (len(problems) > 0) != warns {
			t.Errorf("%s: %+v", above, problems)
		} else if warns {
			plugintest.WantProblem(t, problems, graph.CodeUnsetField, "no vertex above sets the field [doc][body]")
		}
	}
}

func TestOrderNeedsOneWorker(t *testing.T) {
	const text = " in: {component: input-numbers, to: [q]}\n q: {component: queue-memory, options: {%s}, to: [out]}\n out: {component: output-record}"
	_, problems := newRig(t, 0).build(fmt.Sprintf(text, "ordered: true, workers: 3"))
	plugintest.WantProblem(t, problems, plugin.CodeInvalidOption, "3 workers")
	if p, problems := newRig(t, 0).build(fmt.Sprintf(text, "ordered: true")); p == nil || p.Stages[0].Workers != 1 || !p.Stages[0].Ordered {
		t.Errorf("ordered alone must mean one worker: %+v", problems)
	}
}

func TestAFilterThatNeedsOrderGetsOneWorkerByDefault(t *testing.T) {
	const vertices = `
	in: {component: input-numbers, to: [first, other]}
	first: {component: queue-memory, to: [second]}
	second: {component: queue-memory, to: [csv]}
	csv: {component: filter-csv, options: {source: n, autodetect_column_names: true}, to: [out]}
	other: {component: queue-memory, to: [out]}
	out: {component: output-record}`
	cpus := runtime.GOMAXPROCS(0)
	for flags, want := range map[string][3]int{
		"pipeline.workers=": {1, 1, cpus}, "pipeline.workers=3": {3, 3, 3}, "pipeline.workers= pipeline.ordered=false": {cpus, cpus, cpus},
	} {
		p, problems := newRig(t, 0).build(vertices, strings.Fields(flags)...)
		if got := [3]int{p.node("first").Stage.Workers, p.node("second").Stage.Workers, p.node("other").Stage.Workers}; got != want {
			t.Errorf("%s: the workers are %v, want %v", flags, got, want)
		}
		warned := slices.ContainsFunc(problems, func(p plugin.Problem) bool { return p.Code == graph.CodeOrder && p.Severity == plugin.SeverityWarning })
		if warned != (want[0] == 3 && flags == "pipeline.workers=3") {
			t.Errorf("%s: %v", flags, problems)
		}
	}
}
