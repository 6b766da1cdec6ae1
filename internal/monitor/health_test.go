package monitor

import (
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/sluice/sluice/internal/load"
	"github.com/sluice/sluice/plugin"
)

// The vertices of the simulated pipeline: first → parse → lookup → second → search.
const (
	first = iota
	parse
	lookup
	second
	search
)

// sim drives a judge with a window of a minute, a second at a time.
type sim struct {
	t      *testing.T
	layout *Layout
	judge  *Judge
	s      Sample
}

func newSim(t *testing.T, workers, cores int) *sim {
	m := &sim{t: t, s: Sample{
		At: time.Unix(1e9, 0), Vertices: make([]VertexSample, 5), Outputs: make([]OutputSample, 1), Queues: make([]QueueSample, 2),
		CPU: CPUSample{Cores: float64(cores)},
	}}
	m.layout = &Layout{
		Vertices: []VertexLayout{
			{ID: "first", Name: "memory", Kind: plugin.KindQueue},
			{ID: "parse", Name: "grok", Kind: plugin.KindFilter, Parts: func() []load.Part {
				n := int64(m.s.Vertices[parse].Busy)
				return []load.Part{{Name: "the cheap pattern", Cost: n / 10}, {Name: "the dear pattern", Cost: n, Wasted: n}}
			}},
			{ID: "lookup", Name: "ruby", Kind: plugin.KindFilter},
			{ID: "second", Name: "persisted", Kind: plugin.KindQueue, Slot: 1},
			{ID: "search", Name: "http", Kind: plugin.KindOutput, Remote: true, Destination: "http://db:9200"},
		},
		Queues: []QueueLayout{
			{Vertex: first, Below: []int{parse, lookup, second}, Workers: workers, BatchSize: 125, WorkersSetting: "pipeline.workers"},
			{Vertex: second, Below: []int{search}, Workers: workers, BatchSize: 125, WorkersSetting: "pipeline.workers", Durable: true},
		},
	}
	m.s.Outputs[0].Tuning.Limit = ByDestination
	m.judge = NewJudge(m.layout, time.Minute, m.copy())
	return m
}

func (m *sim) copy() *Sample {
	s := m.s
	s.Vertices, s.Outputs, s.Queues = slices.Clone(s.Vertices), slices.Clone(s.Outputs), slices.Clone(s.Queues)
	return &s
}

type step func(s *Sample)

func (m *sim) run(seconds int, steps ...step) {
	for range seconds {
		m.s.At = m.s.At.Add(time.Second)
		for _, step := range steps {
			step(&m.s)
		}
		m.judge.Add(m.copy())
	}
}

func seconds(x float64) time.Duration { return time.Duration(x * float64(time.Second)) }

func blocked(queue int, share float64) step {
	return func(s *Sample) { s.Queues[queue].Blocked += seconds(share) }
}

// flow pushes and acknowledges events; the oldest has waited for as long as the backlog takes.
func flow(queue int, in, out int64) step {
	return func(s *Sample) {
		q := &s.Queues[queue]
		s.Vertices[[]int{first, second}[queue]].In += in
		q.Backlog, q.Acked = q.Backlog+in-out, q.Acked+out
		switch q.Bytes = 100 * q.Backlog; {
		case q.Backlog == 0:
			q.Oldest = time.Time{}
		case out > 0:
			q.Oldest = s.At.Add(-seconds(float64(q.Backlog) / float64(out)))
		case q.Oldest.IsZero():
			q.Oldest = s.At
		}
	}
}

func busy(vertex int, workers float64) step {
	return func(s *Sample) {
		s.Vertices[vertex].Busy += seconds(workers)
		s.Queues[vertex/search].Busy += seconds(workers)
		if vertex == search {
			s.Outputs[0].Sending += seconds(workers)
		} else if vertex != second {
			s.CPU.Work += seconds(workers)
		}
	}
}

func cpu(used, denied float64) step {
	return func(s *Sample) { s.CPU.Used, s.CPU.Denied = s.CPU.Used+seconds(used), s.CPU.Denied+seconds(denied) }
}

func refused(s *Sample) {
	o := &s.Outputs[0]
	if o.Failures, o.LastError = o.Failures+1, "connection refused"; o.FailingSince.IsZero() {
		o.FailingSince = s.At
	}
}

func (m *sim) want(queue int, status Status, reason string) Health {
	m.t.Helper()
	h := m.judge.Health()[queue]
	if h.Status != status || h.Reason != reason {
		m.t.Fatalf("got %+v, want %s (%s)", h, status, reason)
	}
	return h
}

func wantCause(t *testing.T, h Health, bottleneck, vertex string, phrases ...string) {
	t.Helper()
	if h.Bottleneck != bottleneck || h.Vertex != vertex {
		t.Errorf("got %+v, want %s and the vertex %q", h.Cause, bottleneck, vertex)
	}
	for _, phrase := range phrases {
		if text, absent := strings.CutPrefix(phrase, "!"); strings.Contains(h.Advice, text) == absent {
			t.Errorf("the advice %q does not fit %q", h.Advice, phrase)
		}
	}
}

func TestKeepingUpAndShortBurstsAreGreen(t *testing.T) {
	m := newSim(t, 2, 2)
	m.run(70)
	wantCause(t, m.want(0, Green, "idle"), Inputs, "", "idle 100%", "upstream")
	m.run(60, flow(0, 100, 100), busy(parse, 0.5))
	wantCause(t, m.want(0, Green, "keeping_up"), Inputs, "parse", "idle 75%")
	m.run(5, flow(0, 200, 100), blocked(0, 1))
	m.run(5, flow(0, 0, 100))
	if h := m.want(0, Green, "keeping_up"); h.Since != time.Unix(1e9, 0) {
		t.Errorf("the colour changed at %s", h.Since)
	}
}

func TestTheFirstSixthOfTheWindowIsGreen(t *testing.T) {
	m := newSim(t, 2, 2)
	m.run(9, flow(0, 1, 1), blocked(0, 1))
	m.want(0, Green, "keeping_up")
	m.run(1, flow(0, 1, 1), blocked(0, 1))
	m.want(0, Red, "blocked")
}

func TestTheColourWorsensAtOnceAndImprovesAfterHalfAWindow(t *testing.T) {
	m := newSim(t, 2, 2)
	m.run(60)
	var changes []int
	for i := 1; i <= 200; i++ {
		m.run(1, flow(0, 1, 1), blocked(0, map[bool]float64{true: 1}[i <= 60]))
		if m.judge.Health()[0].Since.Equal(m.s.At) {
			changes = append(changes, i)
		}
		if i == 130 {
			m.want(0, Yellow, "backpressure")
		}
	}
	// Above 0.1 from second 7 to 113, and above 0.5 from 31 to 89.
	if want := []int{7, 31, 89 + 30, 113 + 30}; !slices.Equal(changes, want) {
		t.Errorf("the colour changed at %v, want %v", changes, want)
	}
}

func TestABacklogHasATrend(t *testing.T) {
	m := newSim(t, 2, 2)
	m.s.Queues[1].MaxBytes = 100 * 10_000
	m.run(60, flow(1, 200, 100))
	if h := m.want(1, Yellow, "growing"); h.ToFull != 40*time.Second || h.Backlog != 6000 || h.Age != time.Minute {
		t.Errorf("got %+v", h)
	}
	m.run(60, flow(1, 100, 100))
	m.want(1, Yellow, "behind")
	m.run(20, flow(1, 50, 100))
	if h := m.want(1, Yellow, "draining"); h.ToFull >= 0 {
		t.Errorf("a draining queue is full in %s", h.ToFull)
	}
	m.run(30, flow(1, 10, 0))
	m.want(1, Yellow, "stalled")
}

func TestOneOldEventAmongManyIsAStall(t *testing.T) {
	m := newSim(t, 2, 2)
	m.layout.Vertices[lookup].Traits, m.s.Vertices[lookup].In = plugin.Holds, 1
	m.run(1, flow(0, 1, 0))
	pass := func(s *Sample) { s.Queues[0].Acked += 1000 }
	m.run(60, pass, busy(parse, 0.1))
	m.want(0, Green, "keeping_up")
	m.run(1, pass)
	wantCause(t, m.want(0, Yellow, "stalled"), Workers, "lookup", "holding")
}

func TestTheLastCauseIsNamedBehindChainedQueues(t *testing.T) {
	m := newSim(t, 2, 2)
	m.run(40, flow(0, 100, 100), flow(1, 100, 0), refused)
	wantCause(t, m.want(0, Green, "keeping_up"), Workers, "search", "!upstream")
	m.want(1, Yellow, "stalled")
	wantCause(t, Worst(m.judge.Health()), Workers, "search", "http://db:9200", "connection refused")
	m.run(40, blocked(0, 1), blocked(1, 1), busy(second, 2), refused)
	wantCause(t, m.want(0, Red, "blocked"), Workers, "search", "connection refused", "!Raise")
	if h := m.want(1, Red, "blocked"); !h.Refusing || h.ToFull != 0 {
		t.Errorf("a full queue is %+v", h)
	}
}

func TestAnOutputThatHangsIsNamedThoughWorkersAreIdle(t *testing.T) {
	m := newSim(t, 2, 2)
	m.run(40, flow(1, 1, 0), func(s *Sample) { s.Outputs[0].Sending += time.Second })
	wantCause(t, m.want(1, Yellow, "stalled"), Workers, "search", "waiting on search")
}

func TestAGreedyInputIsRoutineOnlyWhileEventsFlow(t *testing.T) {
	m := newSim(t, 2, 2)
	m.layout.Queues[1].Greedy = true
	m.run(20, flow(1, 9, 9), blocked(1, 1), busy(search, 2))
	if h := m.want(1, Red, "blocked"); !h.Routine || h.Refusing {
		t.Errorf("got %+v", h)
	}
	m.run(2, blocked(1, 1), busy(search, 2), refused)
	if h := m.want(1, Red, "blocked"); h.Routine {
		t.Errorf("an outage is routine: %+v", h)
	}
}

func TestAdviceFollowsTheCPU(t *testing.T) {
	for name, c := range map[string]struct {
		workers, cores, vertex int
		used, denied, others   float64
		phrases                []string
	}{
		"grok on all cores":        {2, 2, parse, 1.9, 0, 0, []string{"CPU-bound", "the dear pattern", "anchor", "add cores", "!Raise"}},
		"more workers than cores":  {16, 2, lookup, 2, 0, 0, []string{"CPU-bound", "!Raise"}},
		"one worker on many cores": {1, 32, lookup, 1, 0, 0, []string{"CPU-bound", "Raise pipeline.workers (now 1)"}},
		"a crowded machine":        {2, 2, lookup, 0.4, 1.6, 0, []string{"CPU-bound", "Other processes", "!Raise"}},
		"a filter that waits":      {2, 2, lookup, 0.05, 0.2, 0, []string{"waiting on lookup", "Raise pipeline.workers", "!CPU-bound"}},
		"a slow server":            {4, 2, search, 0.1, 0.3, 0, []string{"100% of their time waiting on search", "add shards", "!pipeline.workers"}},
		"a slow server, busy twin": {1, 4, search, 1.1, 0, 1, []string{"waiting on search", "!CPU-bound"}},
		"a slow server, no CPU":    {2, 2, search, 2, 0, 2, []string{"waiting on search", "!pipeline.workers"}},
		"a costly encoder":         {1, 8, search, 1, 0, 0, []string{"CPU-bound", "Raise"}},
		"a slow disk":              {2, 2, second, 0.1, 0, 0, []string{"waiting on second", "faster storage"}},
	} {
		t.Run(name, func(t *testing.T) {
			m, queue := newSim(t, c.workers, c.cores), c.vertex/search
			m.run(200, flow(queue, 9, 9), blocked(queue, 1), busy(c.vertex, float64(c.workers)), cpu(c.used, c.denied),
				func(s *Sample) { s.CPU.Work += seconds(c.others) })
			wantCause(t, m.want(queue, Red, "blocked"), Workers, m.layout.Vertices[c.vertex].ID, c.phrases...)
		})
	}
}

func TestAdviceUnderACPUQuota(t *testing.T) {
	for quota, phrases := range map[float64][]string{
		0.25: {"of 0.25 cores", "raise the CPU limit", "!pipeline.workers"},
		1:    {"1.0 of 1 cores", "raise the CPU limit", "!pipeline.workers"},
		1.5:  {"1.0 of 1.5 cores", "Raise pipeline.workers (now 1)"},
	} {
		m, used := newSim(t, 1, 2), min(quota, 1)
		m.s.CPU.Cores, m.s.CPU.Limited = quota, true
		m.run(200, flow(0, 9, 9), blocked(0, 1), busy(lookup, 1), cpu(used, 1-used))
		wantCause(t, m.want(0, Red, "blocked"), Workers, "lookup", phrases...)
	}
}

func TestFlowWindowsAppearAsTheyFill(t *testing.T) {
	now := &Sample{At: time.Unix(1e9, 0)}
	f := NewFlow(now)
	advance := func(seconds int, rate int64) Rates {
		for range seconds {
			now = &Sample{At: now.At.Add(time.Second), Events: Events{In: now.Events.In + rate}}
			f.Add(now)
		}
		return f.Until(now).PerSecond(func(s *Sample) float64 { return float64(s.Events.In) })
	}
	if got, want := advance(3, 10), (Rates{"current": 10, "lifetime": 10}); !maps.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
	advance(47, 10)
	if got, want := advance(40, 20), (Rates{"current": 20, "last_1_minute": 16.67, "lifetime": 14.44}); !maps.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
	if got := advance(25*3600, 7); len(got) != 7 || got["last_24_hours"] != 7 {
		t.Errorf("got %v", got)
	}
	for _, w := range f.windows {
		if len(w.samples) > 120 {
			t.Errorf("%s keeps %d samples", w.name, len(w.samples))
		}
	}
}
