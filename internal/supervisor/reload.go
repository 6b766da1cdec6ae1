package supervisor

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/sluice/sluice/internal/config/setup"
	"github.com/sluice/sluice/internal/engine"
	"github.com/sluice/sluice/internal/graph"
	"github.com/sluice/sluice/internal/queue"
)

// settleTime is how long a changed config must stay the same before a reload that nobody asked
// for, since a half-written file can be a valid config that lacks its outputs.
const settleTime = 200 * time.Millisecond

// reload brings the pipelines in line with their configs. A forced one tries again what an
// earlier one refused.
func (s *Supervisor) reload(signals Signals, forced bool) {
	definitions, ok := s.read(forced)
	if !ok || !forced && !s.settled(definitions) {
		return
	}
	changed := false
	for _, sl := range slices.Clone(s.slots) {
		if !slices.ContainsFunc(definitions, func(d *setup.Pipeline) bool { return d.Settings.PipelineID == sl.id() }) {
			changed = true
			s.remove(signals, sl, forced)
		}
	}
	for _, d := range definitions {
		switch sl := s.find(d); {
		case signals.Stop.Err() != nil:
			return
		case sl == nil:
			changed = true
			s.add(d, forced)
		case sl.run.over() && sl.run.err != nil && (forced || d.Fingerprint == sl.definition.Fingerprint),
			d.Fingerprint != sl.definition.Fingerprint && (forced || d.Fingerprint != sl.tried):
			changed, sl.tried = true, d.Fingerprint
			s.record(sl, s.replace(signals, sl, d))
		default:
			sl.tried = d.Fingerprint
		}
	}
	if forced && !changed {
		s.Host.Log.Info("no config has changed, so nothing is reloaded")
	}
}

func (s *Supervisor) read(forced bool) ([]*setup.Pipeline, bool) {
	definitions, report, _ := s.Process.Pipelines() // its error is about the flags, which Load passed
	said := s.refused
	if s.refused = ""; report.Problems.Errors() == 0 {
		return definitions, true
	}
	if s.refused = fmt.Sprint(report.Problems); forced || s.refused != said {
		s.Show(report)
		s.Host.Log.Error("pipelines.yml has errors, so the pipelines run on as they are")
	}
	return nil, false
}

func (s *Supervisor) find(d *setup.Pipeline) *slot {
	if i := slices.IndexFunc(s.slots, func(sl *slot) bool { return sl.id() == d.Settings.PipelineID }); i >= 0 {
		return s.slots[i]
	}
	return nil
}

func (s *Supervisor) settled(definitions []*setup.Pipeline) bool {
	if len(definitions) == len(s.slots) && !slices.ContainsFunc(definitions, func(d *setup.Pipeline) bool {
		return s.find(d) == nil || s.find(d).tried != d.Fingerprint
	}) {
		return true
	}
	time.Sleep(settleTime)
	again, _, _ := s.Process.Pipelines()
	return slices.EqualFunc(definitions, again, func(a, b *setup.Pipeline) bool { return a.Fingerprint == b.Fingerprint })
}

// prepare builds a pipeline and checks that it may start.
func (s *Supervisor) prepare(d *setup.Pipeline, show bool) (*engine.Pipeline, error) {
	p, report := s.build(d)
	if show {
		s.Show(report)
	}
	for _, problem := range report.Problems.Sorted() {
		if problem.Severity == graph.Error {
			return nil, fmt.Errorf("%s: %s", problem.Pos, problem.Message)
		}
	}
	return p, p.CheckStoredQueues()
}

func (s *Supervisor) add(d *setup.Pipeline, forced bool) {
	id := d.Settings.PipelineID
	if !forced && s.rejected[id] == d.Fingerprint {
		return
	}
	p, err := s.prepare(d, true)
	if err != nil {
		s.rejected[id] = d.Fingerprint
		s.Host.Log.Error("the new pipeline is not started", "pipeline", id, "error", err)
		return
	}
	delete(s.rejected, id)
	sl := &slot{definition: d, tried: d.Fingerprint, run: &run{pipeline: p}}
	s.Host.Log.Info("starting a new pipeline", "pipeline", id)
	s.launch(sl, p, p.Start())
	s.locked(func() { s.slots = append(s.slots, sl) })
}

func (s *Supervisor) remove(signals Signals, sl *slot, forced bool) {
	for _, st := range sl.run.pipeline.Stages {
		_, remote := st.Queue.(queue.Remote)
		if _, durable := st.Queue.(queue.Durable); durable && !remote && !sl.run.over() && st.Queue.Stats().Backlog > 0 {
			if removal := [32]byte{}; forced || sl.tried != removal {
				sl.tried = removal
				s.record(sl, fmt.Errorf("removing the pipeline would orphan the events in %s; reload again once it is empty", st.Node.ID))
			}
			return
		}
	}
	sl.run.pipeline.Stop()
	await(signals.Abandon, sl.run)
	s.locked(func() { s.slots = slices.DeleteFunc(s.slots, func(other *slot) bool { return other == sl }) })
	s.Host.Log.Info("the pipeline is removed", "pipeline", sl.id(), "error", sl.run.err)
}

// await waits for a run to end, and abandons it if ctx ends first.
func await(ctx context.Context, r *run) {
	defer context.AfterFunc(ctx, r.pipeline.Abandon)()
	<-r.done
}

// replace puts a pipeline built from d in the slot. After an error the old config runs on.
func (s *Supervisor) replace(signals Signals, sl *slot, d *setup.Pipeline) error {
	old, retry := sl.run, d.Fingerprint == sl.definition.Fingerprint
	if !sl.definition.Settings.Reloadable && !retry {
		return errors.New("pipeline.reloadable is false")
	}
	next, err := s.prepare(d, !retry)
	if err != nil {
		return err
	}
	wasRunning := !old.over()
	estate := old.pipeline.Retire(next)
	await(signals.Stop, old)
	if old.err != nil && wasRunning {
		s.Host.Log.Error("the pipeline did not stop cleanly", "pipeline", sl.id(), "error", old.err)
	}
	next.Inherit(estate)
	if err = next.Start(); err == nil || !wasRunning {
		s.locked(func() { sl.definition = d })
		s.launch(sl, next, err)
		return err
	}
	previous, failure := s.prepare(sl.definition, false)
	if failure == nil {
		previous.Inherit(estate)
		if failure = previous.Start(); failure == nil {
			s.launch(sl, previous, nil)
			return err
		}
	}
	s.launch(sl, next, errors.Join(err, failure, estate.Close()))
	return err
}

func (s *Supervisor) record(sl *slot, err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	r := &sl.reloads
	if err == nil {
		r.Successes, r.LastSuccess, r.LastError = r.Successes+1, time.Now(), ""
		s.Host.Log.Info("the pipeline is reloaded", "pipeline", sl.id())
		return
	}
	r.Failures, r.LastFailure, r.LastError = r.Failures+1, time.Now(), sl.run.watch.Redact(err.Error())
	if !sl.run.over() {
		s.Host.Log.Error("the reload failed, so the old config runs on", "pipeline", sl.id(), "error", err)
	}
}
