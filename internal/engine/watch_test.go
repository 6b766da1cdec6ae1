package engine

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/sluice/sluice/event"
	"github.com/sluice/sluice/internal/graph"
	"github.com/sluice/sluice/internal/load"
	"github.com/sluice/sluice/internal/monitor"
	"github.com/sluice/sluice/plugin"
)

func (r *rig) watch(vertices string) (*Pipeline, *Watch) {
	p, problems := r.build(vertices)
	if p == nil {
		r.t.Fatalf("%+v", problems)
	}
	if err := p.Start(); err != nil {
		r.t.Fatal(err)
	}
	return p, p.Watch(new(monitor.CPU))
}

func TestEventsAreCountedAsLogstashDoes(t *testing.T) {
	r := newRig(t, 100)
	r.hook = func(_ string, b *plugin.Batch, e *event.Event) {
		if number(e) < 30 {
			b.Drop()
		}
	}
	_, w := r.watch(`
	in: {component: input-numbers, to: thin}
	thin: {component: filter-hook, to: next}
	next: {component: queue-memory, to: [a, b]}
	a: {component: output-record}
	b: {component: output-record}`)
	if err := w.Run(); err != nil {
		t.Fatal(err)
	}
	s := w.Snapshot()
	if e := s.Sample.Events; e.In != 100 || e.Filtered != 70 || e.Out != 70 || s.State != Finished {
		t.Errorf("got %+v in state %d, want 100 in, and 70 filtered and out", e, s.State)
	}
}

func TestEachChangeOfColourIsLoggedOnce(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var up atomic.Bool
		r := newRig(t, 5000)
		r.stay, r.send = true, func(context.Context, string, []*event.Event, *plugin.Results) error {
			if up.Load() {
				return nil
			}
			return errors.New(`Post "https://bob:hunter2@db:9200/x?token=abc": refused`)
		}
		p, w := r.watch(`
		in: {component: input-numbers, to: out}
		out: {component: output-record}`)
		var log strings.Builder
		p.log = slog.New(slog.NewTextHandler(&log, nil))
		done := make(chan error)
		go func() { done <- w.Run() }()
		time.Sleep(5 * time.Minute)
		if out := w.Snapshot().Sample.Events.Out; out != 0 {
			t.Errorf("%d events are out through a dead output", out)
		}
		up.Store(true)
		time.Sleep(5 * time.Minute)
		p.Stop()
		if err := <-done; err != nil {
			t.Fatal(err)
		}
		lines := strings.Split(strings.TrimSpace(log.String()), "\n")
		want := []string{`WARN msg="the queue is red"`, `WARN msg="the pipeline is red"`, `INFO msg="the pipeline's inputs and outputs work again"`, `INFO msg="the queue is yellow"`, `INFO msg="the queue is green"`}
		if len(lines) != len(want) || !strings.Contains(lines[0], `Post \"https://db:9200\": refused`) {
			t.Fatal(&log)
		}
		for i, line := range lines {
			if !strings.Contains(line, want[i]) || strings.Contains(line, "queue=") && !strings.Contains(line, "advice=") {
				t.Errorf("got %s, want %s", line, want[i])
			}
		}
	})
}

func TestSecretsAreTakenOutOfErrorsAndDestinations(t *testing.T) {
	type options struct {
		Key     plugin.Secret              `opt:"key"`
		Headers plugin.Map[string, string] `opt:"headers"`
	}
	text := func(s string) graph.Value { return graph.Value{Kind: graph.String, Text: s} }
	v := &graph.Vertex{Options: []graph.Entry{
		{Key: "key", Value: text("${KEY}")},
		{Key: "headers", Value: graph.Value{Entries: []graph.Entry{{Key: "Authorization", Value: text("Bearer xyz")}}}},
		{Key: "hosts", Value: graph.Value{Items: []graph.Value{text("https://u:p/w@a:1/hook/T0K3N"), text("u:${KEY}@b:2"), text("${HOST}")}}},
	}}
	spec := plugin.DefineOutput("x", "", func(options, *plugin.Env) (plugin.Output, error) { return nil, nil })
	p := &Pipeline{Nodes: []*Node{{Instance: &load.Instance{Spec: spec, Vertex: v}}}, variables: func(name string) (string, bool) {
		return map[string]string{"KEY": "hunter2", "HOST": "u:p@c"}[name], true
	}}
	got := p.newRedactor().clean("amqp://u:p@q/v, http://h?sig=1: bad hunter2 or Bearer xyz")
	if want := "amqp://q, http://h: bad <hidden> or <hidden>"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
	if got, want := destination(p.Nodes[0].Instance, p.variables), "https://a:1 b:2 c"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

// BenchmarkSample is the cost of a second's health in a busy pipeline of 2,000 vertices.
func BenchmarkSample(b *testing.B) {
	var vertices strings.Builder
	vertices.WriteString(" in: {component: input-numbers, to: f0}\n f2000: {component: output-null}\n")
	for i := range 2000 {
		fmt.Fprintf(&vertices, " f%d: {component: filter-hook, to: f%d}\n", i, i+1)
	}
	p, w := (&rig{t: b, data: b.TempDir()}).watch(vertices.String())
	for b.Loop() {
		p.node("f0").Counters.In.Add(1)
		w.tick()
	}
}
