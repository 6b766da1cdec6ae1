package engine

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/sluice/sluice/event"
	"github.com/sluice/sluice/internal/budget"
	"github.com/sluice/sluice/internal/eventops"
	"github.com/sluice/sluice/internal/monitor"
	"github.com/sluice/sluice/plugin/plugintest"
)

func TestASampleKnowsTheEventAsItsInputMadeIt(t *testing.T) {
	for _, queues := range [][2]string{{"memory", "memory"}, {"persisted", "memory"}, {"persisted", "persisted"}} {
		t.Run(fmt.Sprint(queues), func(t *testing.T) {
			r := newRig(t, 20)
			r.stay, r.memory = true, budget.New(64<<20)
			p, problems := r.build(fmt.Sprintf(`
	a: {component: input-numbers, options: {type: a}, to: [first]}
	b: {component: input-numbers, options: {type: b}, to: [first]}
	first: {component: queue-%s, to: [wipe, other]}
	other: {component: filter-mutate, options: {add_tag: x}, to: [rest]}
	rest: {component: output-record}
	wipe: {component: filter-mutate, options: {add_field: {was: "%%{type}%%{n}"}, remove_field: [type, "n"]}, to: [second]}
	second: {component: queue-%s, to: [twice]}
	twice: {component: filter-clone, options: {clones: [copy]}, to: [out]}
	out: {component: output-record}`, queues[0], queues[1]))
			if p == nil {
				t.Fatal(problems)
			}
			if err := p.Start(); err != nil {
				t.Fatal(err)
			}
			w := p.Watch(new(monitor.CPU))
			tap, err := w.TapWithOrigins("out", "", 200)
			if err != nil {
				t.Fatal(err)
			}
			tap.Keep(func(e *event.Event) bool {
				was, _ := e.Text(event.MustPath("was"))
				return was == "b7"
			})
			ended := make(chan error)
			go func() { ended <- w.Run() }()
			for range 2 { // the event and its clone
				origin := (<-tap.Events).Origin
				events, err := eventops.DecodeBinary(nil, nil, origin.Record)
				if err != nil {
					t.Fatal(err)
				}
				kind, _ := events[0].Text(event.MustPath("type"))
				if origin.From() != "b" || origin.To != "" || kind != "b" || number(events[0]) != 7 {
					t.Errorf("the origin is %s from %s", events[0].AppendJSON(nil), origin.From())
				}
			}
			p.Stop()
			if err := <-ended; err != nil {
				t.Fatal(err)
			}
			r.wantAcks(4, nil)
			tap.Close()
			report := r.memory.Report()
			charged := slices.ContainsFunc(report.Holdings, func(h budget.Holding) bool { return h.Vertex == "tap" })
			if !charged || report.Held != 0 {
				t.Errorf("the copies were not charged, or not released: %+v", report)
			}
			for _, n := range p.Nodes {
				if n.taps.Load() != nil {
					t.Errorf("%s is still watched", n.ID)
				}
			}
		})
	}
}

func TestABacklogKnowsItsInputs(t *testing.T) {
	p, _ := newRig(t, 0).build(`
	a: {component: input-numbers, to: [shared]}
	b: {component: input-numbers, to: [shared]}
	shared: {component: queue-memory, to: [out]}
	out: {component: output-record}`)
	queue := p.Stages[0].Node
	queue.Stage.producers.Store(2)
	for _, input := range p.Nodes[:2] {
		events := plugintest.Events(t, "{}", "{}")
		input.sign(input.targets(), events)
		k := newOriginKeeper(p)
		k.record(queue, events)
		if got := k.originOf(events[1]).From(); got != input.ID {
			t.Errorf("an event of %s is said to come from %s", input.ID, got)
		}
	}
}

func TestOriginsAreRationedUnlessTheTapWaits(t *testing.T) {
	p, _ := newRig(t, 0).build(`
	in: {component: input-numbers, to: [out]}
	out: {component: output-record}`)
	k := newOriginKeeper(p)
	recorded := func() bool {
		events := plugintest.Events(t, "{}")
		k.record(p.Nodes[0], events)
		defer eventops.Release(events, nil)
		return len(k.prefer(events, time.Duration(k.skipped.Load()))) > 0
	}
	k.due.Store(int64(monitor.Clock() + time.Hour))
	if !recorded() {
		t.Error("a trickle is not recorded")
	}
	k.admits(3600 * steadyRecords)
	if recorded() {
		t.Error("a flood is recorded though the tap wants nothing")
	}
	k.due.Store(0)
	if !recorded() {
		t.Error("a flood is not recorded though the tap waits")
	}
	if held := k.held.Load(); held != 0 {
		t.Errorf("%d bytes are held for events that have ended", held)
	}
}
