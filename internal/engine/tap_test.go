package engine

import (
	"strings"
	"testing"

	"github.com/sluice/sluice/internal/monitor"
	"github.com/sluice/sluice/plugin/plugintest"
)

func TestATapSamplesItsEdgeAndNeverBlocks(t *testing.T) {
	r := newRig(t, 5000)
	p, _ := r.build(`
	in: {component: input-numbers, to: [route]}
	route: {component: predicate-ifelse, to: [["[n] == 77", [mark]], [__ELSE__, [out]]]}
	mark: {component: filter-mutate, options: {add_field: {"[@metadata][seen]": yes}}, to: [out]}
	out: {component: output-record}`)
	if err := p.Start(); err != nil {
		t.Fatal(err)
	}
	w := p.Watch(new(monitor.CPU))
	taps := map[string]*Tap{}
	for _, edge := range [][2]string{{"route", "mark"}, {"mark", ""}, {"out", ""}} {
		var err error
		if taps[edge[0]], err = w.Tap(edge[0], edge[1], 10); err != nil {
			t.Fatal(err)
		}
	}
	if _, err := w.Tap("routes", "", 1); err == nil || !strings.Contains(err.Error(), `did you mean "route"`) {
		t.Error(err)
	}
	if err := w.Run(); err != nil || len(r.got("out")) != 5000 { // with nobody reading the taps
		t.Fatal(err)
	}
	for id, want := range map[string]struct {
		samples int
		ending  string
	}{"route": {1, `"n":77}`}, "mark": {1, `"n":77,"@metadata":{"seen":"yes"}}`}, "out": {10, "}"}} {
		samples := 0
		for sample := range taps[id].Events {
			if samples++; sample.From != id || !strings.HasSuffix(string(sample.JSON), want.ending) {
				t.Errorf("%s: %s from %s", id, sample.JSON, sample.From)
			}
		}
		if samples != want.samples {
			t.Errorf("%s gave %d samples", id, samples)
		}
	}
}

func TestTheEdgesOfATappedVertexTakeTurns(t *testing.T) {
	p, _ := newRig(t, 0).build(`
	in: {component: input-numbers, to: [out]}
	out: {component: output-record}`)
	tap := &Tap{node: p.Nodes[0], rate: 1, bytes: maxTapBytes, filled: monitor.Clock(), events: make(chan Tapped, 1)}
	var got string
	for range 6 {
		tap.allowed = 1
		for _, to := range []string{"a", "b", "c"} {
			tap.offer(to, plugintest.Events(t, "{}", "{}"))
		}
		got += (<-tap.events).To
	}
	if got != "abcabc" {
		t.Errorf("the samples went to %s", got)
	}
}
