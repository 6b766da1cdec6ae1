package engine

import (
	"context"
	"fmt"
	"log/slog"
	"slices"
	"sync"
	"time"

	"github.com/sluice/sluice/internal/delivery/dlq"
	"github.com/sluice/sluice/internal/monitor"
	"github.com/sluice/sluice/plugin"
)

// Watch samples a pipeline, judges its queues and logs each change of colour. It is safe for
// concurrent use.
type Watch struct {
	pipeline *Pipeline
	cpu      *monitor.CPU
	layout   *monitor.Layout
	identity func() identity

	deadLetters *dlq.Gauge // nil if the store is off
	// Only the sampler uses these: the store's colour as last logged, what to say of a queue that
	// the store holds up, and when old letters were last looked for.
	deadLetterStatus monitor.Status
	deadLetterAdvice string
	expired          time.Time

	mu      sync.Mutex
	last    *monitor.Sample
	scratch []monitor.VertexSample
	flow    *monitor.Flow
	judge   *monitor.Judge
	ended   State
	failure string
	secrets func() redactor
}

// Watch starts to measure a pipeline that has started. cpu is shared by all in the process. The
// caller then uses the Watch's Run in place of the pipeline's.
func (p *Pipeline) Watch(cpu *monitor.CPU) *Watch {
	w := &Watch{pipeline: p, cpu: cpu, secrets: sync.OnceValue(p.newRedactor), identity: sync.OnceValue(p.newIdentity)}
	w.layout = w.describe()
	if p.deadLetters != nil {
		w.deadLetters = dlq.NewGauge(p.deadLetters, p.Settings.HealthWindow, dlq.CommandsFor(p.Settings.DeadLetterDir, p.Settings.PipelineID, p.Settings.PathConfig))
	}
	w.last = &monitor.Sample{
		Vertices: make([]monitor.VertexSample, len(p.Nodes)), Queues: make([]monitor.QueueSample, len(p.Stages)),
	}
	first := w.sample()
	w.flow, w.judge = monitor.NewFlow(first), monitor.NewJudge(w.layout, p.Settings.HealthWindow, first)
	return w
}

// Run is Pipeline.Run, with sampling beside it.
func (w *Watch) Run() error {
	var sampler sync.WaitGroup
	done := make(chan struct{})
	sampler.Go(func() {
		ticker := time.NewTicker(min(max(w.pipeline.Settings.HealthWindow/30, 50*time.Millisecond), time.Second))
		defer ticker.Stop()
		for {
			select {
			case <-ticker.C:
				w.tickDeadLetters()
				w.tick()
			case <-done:
				return
			}
		}
	})
	err := w.pipeline.Run()
	close(done)
	sampler.Wait()
	w.End(err)
	return err
}

// End records how the pipeline ended. Run calls it; so does whoever could not start the pipeline.
func (w *Watch) End(err error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.ended = Finished; err != nil {
		w.ended, w.failure = Terminated, w.secrets().clean(err.Error())
	}
}

// Events returns the pipeline's event counts as they are now.
func (w *Watch) Events() monitor.Events {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.sample().Events
}

func (w *Watch) tick() {
	w.mu.Lock()
	before, s := w.judge.Health(), w.sample()
	s.DeadLetters = w.deadLetterAdvice
	w.flow.Add(s)
	w.judge.Add(s)
	after := w.judge.Health()
	w.mu.Unlock()
	for i, h := range after {
		if h.Status == before[i].Status {
			continue
		}
		level := slog.LevelWarn
		if h.Status < before[i].Status || h.Routine {
			level = slog.LevelInfo
		}
		attrs := []any{"queue", w.pipeline.Stages[i].Node.ID, "reason", h.Reason, "bottleneck", h.Bottleneck}
		if h.Vertex != "" {
			attrs = append(attrs, "vertex", h.Vertex)
		}
		w.pipeline.log.Log(context.Background(), level, "the queue is "+h.Status.String(), append(attrs, "advice", h.Advice)...)
	}
}

// expiryInterval is how often dead letters are checked against dead_letter_queue.retain.age.
const expiryInterval = 10 * time.Second

// tickDeadLetters measures the dead-letter store, and logs each change of its colour.
func (w *Watch) tickDeadLetters() {
	p, now := w.pipeline, time.Now()
	if p.deadLetters == nil {
		return
	}
	if now.Sub(w.expired) >= expiryInterval {
		w.expired = now
		ctx, cancel := context.WithTimeout(p.working, time.Second)
		_ = p.deadLetters.Expire(ctx) // a store that cannot be written shows once a letter needs it
		cancel()
	}
	stats := p.deadLetters.Stats()
	w.deadLetters.Add(stats.Bytes, now)
	h := w.deadLetters.Judge(stats, now)
	w.deadLetterAdvice = ""
	if stats.Held > 0 {
		w.deadLetterAdvice = fmt.Sprintf("More workers will not help: %s. To go on, %s.", h.Cause, h.Action)
	}
	if h.Status == w.deadLetterStatus {
		return
	}
	w.deadLetterStatus = h.Status
	switch h.Status {
	case monitor.Green:
		p.log.Info("the dead-letter store is green")
	case monitor.Yellow:
		p.log.Warn("the dead-letter store is yellow", "cause", h.Cause, "advice", h.Action)
	default:
		p.log.Error("the dead-letter store is red", "cause", h.Cause, "advice", h.Action)
	}
}

// sample reads every counter. No total is less than in the sample before.
func (w *Watch) sample() *monitor.Sample {
	p, last := w.pipeline, w.last
	s := &monitor.Sample{At: time.Now(), Queues: make([]monitor.QueueSample, len(p.Stages))}
	for i, st := range p.Stages {
		s.Queues[i] = w.sampleQueue(st, &last.Queues[i])
		in, out := st.Node.crossed()
		s.Events.In, s.Events.Filtered = s.Events.In+in, s.Events.Filtered+st.filtered.Load()+out
		s.Events.Working += s.Queues[i].Busy
	}
	var work time.Duration
	var unsent int64
	w.scratch = w.scratch[:0]
	for i, n := range p.Nodes {
		c, old := &n.Counters, &last.Vertices[i]
		v := monitor.VertexSample{Out: c.Out.Load(), Busy: max(c.Busy.Total(), old.Busy)}
		v.In = c.In.Load()
		spent := v.Busy - old.Busy
		switch {
		case n.kind == plugin.KindInput:
			s.Events.In, s.Events.Pushing = s.Events.In+v.Out, s.Events.Pushing+v.Busy
		case n.kind != plugin.KindQueue && !w.layout.Vertices[i].Remote:
			work += spent
		}
		if n.kind == plugin.KindOutput {
			o := w.sampleOutput(n)
			if slot := len(s.Outputs); slot < len(last.Outputs) {
				spent = max(spent, o.Sending-last.Outputs[slot].Sending) // workers wait while attempts run
			}
			s.Outputs, unsent = append(s.Outputs, o), unsent+v.In-v.Out-c.Failed.Load()
		}
		v.Spent = old.Spent + spent
		w.scratch = append(w.scratch, v)
	}
	if s.Vertices = last.Vertices; !slices.Equal(w.scratch, last.Vertices) { // idle samples share one list
		s.Vertices = slices.Clone(w.scratch)
	}
	s.Events.Filtered = max(s.Events.Filtered, last.Events.Filtered)
	s.Events.Out = max(s.Events.Filtered-max(unsent, 0), last.Events.Out)
	s.CPU = w.cpu.Read(work)
	w.last = s
	return s
}

func (w *Watch) sampleQueue(st *Stage, last *monitor.QueueSample) monitor.QueueSample {
	stats, pressure := st.Queue.Stats(), &st.Queue.Base().Pressure
	if stats.Backlog == 0 && stats.Err == nil {
		pressure.Refused(false) // a refusal may have been noted just after the workers went idle
	}
	return monitor.QueueSample{
		Blocked: pressure.Blocked(), Busy: max(st.Busy.Total(), last.Busy),
		Backlog: stats.Backlog, Acked: stats.Acked, Oldest: stats.Oldest, MaxEvents: stats.MaxEvents, Damaged: stats.Damaged, Expired: stats.Expired,
		Bytes: stats.Bytes, MaxBytes: stats.MaxBytes, FreeBytes: stats.FreeBytes, SegmentBytes: stats.SegmentBytes,
		Path: stats.Path, Err: w.errorText(stats.Err),
	}
}

func (w *Watch) sampleOutput(n *Node) monitor.OutputSample {
	h := n.Sender.Health()
	return monitor.OutputSample{Sending: n.Sender.Sending.Total(), Failures: h.Failures, FailingSince: h.FailingSince, LastError: w.errorText(h.LastError)}
}

func (w *Watch) errorText(err error) string {
	if err == nil {
		return ""
	}
	return w.secrets().clean(err.Error())
}
