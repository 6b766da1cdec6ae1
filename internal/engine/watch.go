package engine

import (
	"context"
	"fmt"
	"sync"
	"time"

	"github.com/sluice/sluice/internal/delivery/dlq"
	"github.com/sluice/sluice/internal/monitor"
)

// Watch samples a pipeline, judges its queues and logs each change of its health. It is safe for
// concurrent use.
type Watch struct {
	pipeline *Pipeline
	cpu      *monitor.CPU
	layout   *monitor.Layout
	process  *Process
	identity func() identity

	deadLetters *dlq.Gauge // nil if the store is off
	// Only the sampler uses these: the store's colour as last logged, what to say of a queue that
	// the store holds up, and when old letters were last looked for.
	deadLetterStatus monitor.Status
	deadLetterAdvice string
	expired          time.Time
	log              healthLog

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
	w := &Watch{pipeline: p, cpu: cpu, process: new(Process), secrets: sync.OnceValue(p.newRedactor), identity: sync.OnceValue(p.newIdentity)}
	w.layout = p.layout()
	if p.deadLetters != nil {
		w.deadLetters = dlq.NewGauge(p.deadLetters, p.Settings.HealthWindow, dlq.CommandsFor(p.Settings.DeadLetterDir, p.Settings.PipelineID, p.Settings.PathConfig))
	}
	w.last = &monitor.Sample{
		Vertices: make([]monitor.VertexSample, len(p.Nodes)), Queues: make([]monitor.QueueSample, len(p.Stages)),
		Outputs: make([]monitor.OutputSample, len(p.Nodes)),
	}
	first := w.sample()
	w.flow, w.judge = monitor.NewFlow(first), monitor.NewJudge(w.layout, p.Settings.HealthWindow, first)
	return w
}

// Join lets the Watch follow a cause into the other pipelines of the process. It comes before Run.
func (w *Watch) Join(process *Process) {
	w.process, w.judge.Links = process, &process.links
}

// Run is Pipeline.Run, with sampling beside it.
func (w *Watch) Run() error {
	var sampler sync.WaitGroup
	done := make(chan struct{})
	sampler.Go(func() {
		ticker := time.NewTicker(w.interval())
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

// interval returns the time between two samples.
func (w *Watch) interval() time.Duration {
	return min(max(w.pipeline.Settings.HealthWindow/30, 50*time.Millisecond), time.Second)
}

// End records how the pipeline ended. Run calls it; so does whoever could not start the pipeline.
func (w *Watch) End(err error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.process.links.Forget(w.layout)
	w.ended = Finished
	if err != nil {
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
	s := w.sample()
	s.DeadLetters = w.deadLetterAdvice
	w.flow.Add(s)
	w.judge.Add(s)
	health := w.judge.Health()
	w.mu.Unlock()
	w.logQueues(health, s.At)
	w.logFindings(monitor.Findings(w.layout, s, health, w.pipeline.Settings.HealthWindow))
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
