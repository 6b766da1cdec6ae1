package supervisor

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/sluice/sluice/internal/config/setup"
	"github.com/sluice/sluice/internal/engine"
	"github.com/sluice/sluice/internal/load"
	"github.com/sluice/sluice/plugin"
)

// reload brings the pipelines in line with their configs. A forced one tries again what an
// earlier one refused.
func (s *Supervisor) reload(signals Signals, forced bool) {
	definitions, ok := s.read(forced)
	if !ok || !forced && !s.settled(definitions) {
		return
	}
	r := round{Supervisor: s, signals: signals, forced: forced, definitions: definitions, visited: map[*slot]bool{}}
	for _, sl := range slices.Clone(s.slots) {
		if r.definition(sl) == nil {
			r.visit(sl)
		}
	}
	for _, d := range definitions {
		if sl := s.find(d); sl != nil {
			r.visit(sl)
		} else if signals.Stop.Err() == nil {
			r.changed = true
			s.add(d)
		}
	}
	for _, sl := range r.failed[:r.overtaken] {
		if signals.Stop.Err() == nil {
			s.record(sl, s.replace(signals, sl, r.definition(sl)))
		}
	}
	if forced && !r.changed && signals.Stop.Err() == nil {
		s.Host.Log.Info("no config has changed, so nothing is reloaded")
	}
}

// round is one reload.
type round struct {
	*Supervisor
	signals     Signals
	forced      bool
	definitions []*setup.Pipeline

	visited map[*slot]bool
	changed bool
	// failed are the slots whose new config loaded and could not start. The first few, which are
	// overtaken, get a second try: a pipeline reloaded after them may have let go of their port or
	// address.
	failed    []*slot
	overtaken int
}

// definition returns what the slot is to run, or nil if its pipeline is no longer listed.
func (r *round) definition(sl *slot) *setup.Pipeline {
	if i := slices.IndexFunc(r.definitions, func(d *setup.Pipeline) bool { return d.Settings.PipelineID == sl.id() }); i >= 0 {
		return r.definitions[i]
	}
	return nil
}

// visit brings a slot in line, once. One that goes waits for its senders, which drain into it.
func (r *round) visit(sl *slot) {
	if r.visited[sl] || r.signals.Stop.Err() != nil {
		return
	}
	r.visited[sl] = true
	switch d := r.definition(sl); {
	case d == nil:
		for _, sender := range r.upstream(sl) {
			r.visit(sender)
		}
		r.changed = true
		r.remove(r.signals, sl, r.forced)
		r.overtaken = len(r.failed)
	case r.isDue(sl, d):
		r.changed = true
		if r.forced {
			sl.tried = version{} // so that its problems are shown again
		}
		err := r.replace(r.signals, sl, d)
		r.record(sl, err)
		if err == nil {
			r.overtaken = len(r.failed)
		} else if _, loaded := errors.AsType[startError](err); loaded {
			r.failed = append(r.failed, sl)
		}
	default:
		sl.noteUnchanged(d)
		r.noteRestored(sl, d)
		r.refresh(sl)
	}
}

// startError is why a config without errors could not start.
type startError struct{ error }

func (s *Supervisor) read(forced bool) ([]*setup.Pipeline, bool) {
	definitions, report, _ := s.Process.Pipelines() // its error is about the flags, which Load passed
	said := s.refused
	s.refused = ""
	if report.Problems.Errors() == 0 {
		return definitions, true
	}
	s.refused = fmt.Sprint(report.Problems)
	if forced || s.refused != said {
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

// prepare builds a pipeline for the slot and checks that it may take the place of the one there. It
// shows the config's problems if they are news.
func (s *Supervisor) prepare(sl *slot, d *setup.Pipeline) (*engine.Pipeline, error) {
	news := !sl.wasTried(d)
	p, v, report := s.build(d)
	sl.tried = v
	if news {
		s.Show(report)
	}
	if err := s.firstError(report); err != nil {
		return nil, err
	}
	var clashes setup.Report
	s.checkAddresses(sl, p, &clashes.Problems)
	if err := s.firstError(clashes); err != nil {
		return nil, startError{err}
	}
	return p, p.CheckStoredQueues(sl.run.pipeline)
}

// rebuild builds the slot's own config once more.
func (s *Supervisor) rebuild(sl *slot) (*engine.Pipeline, error) {
	p, v, report := s.build(sl.definition)
	if err := s.firstError(report); err != nil {
		return nil, err
	}
	sl.files = v.files
	return p, p.CheckStoredQueues(nil)
}

func (s *Supervisor) add(d *setup.Pipeline) {
	sl := &slot{definition: d, run: new(run)}
	p, err := s.prepare(sl, d)
	sl.run, sl.files = &run{pipeline: p, err: err}, slices.Clone(sl.tried.files)
	if err == nil {
		s.Host.Log.Info("starting a new pipeline", "pipeline", sl.id())
	}
	s.start(sl)
	s.locked(func() { s.slots = append(s.slots, sl) })
}

func (s *Supervisor) remove(signals Signals, sl *slot, forced bool) {
	old := sl.run
	held := !old.over() && !emptiesSoon(signals.Stop, old.pipeline) || old.over() && old.pipeline.LeavesStoredEvents()
	if !held && !old.over() {
		old.pipeline.Stop()
		await(signals.Abandon, old)
		if held = old.pipeline.HoldsStoredEvents(); held { // its inputs pushed until they were stopped
			again, err := s.rebuild(sl)
			if err == nil {
				s.launch(sl, again, again.Start())
			} else {
				s.launch(sl, old.pipeline, err)
			}
		}
	}
	if held {
		if forced || sl.tried.Pipeline != nil {
			sl.tried = version{}
			err := errors.New("removing the pipeline would orphan the events in its disk queue; reload again once that is empty")
			if sl.run.over() {
				s.Host.Log.Error("the pipeline is not removed", "pipeline", sl.id(), "error", err)
			}
			s.record(sl, err)
		}
		return
	}
	s.locked(func() {
		s.keepEvents(sl.run)
		s.slots = slices.DeleteFunc(s.slots, func(other *slot) bool { return other == sl })
	})
	s.Host.Log.Info("the pipeline is removed", "pipeline", sl.id(), "error", sl.run.err)
}

// emptiesSoon gives a running pipeline's disk queues a moment to pass on what its senders, which
// may have just been removed, left in them.
func emptiesSoon(ctx context.Context, p *engine.Pipeline) bool {
	ctx, cancel := context.WithTimeout(ctx, time.Second)
	defer cancel()
	for slices.ContainsFunc(p.Stages, func(st *engine.Stage) bool { stats := st.Queue.Stats(); return stats.Path != "" && stats.Backlog > 0 }) {
		if ctx.Err() != nil {
			return false
		}
		time.Sleep(10 * time.Millisecond)
	}
	return true
}

// await waits for a run to end, and abandons it if ctx ends first.
func await(ctx context.Context, r *run) {
	defer context.AfterFunc(ctx, r.pipeline.Abandon)()
	<-r.done
}

// replace puts a pipeline built from d in the slot. After an error the old config runs on.
func (s *Supervisor) replace(signals Signals, sl *slot, d *setup.Pipeline) error {
	old, retry := sl.run, d.Fingerprint == sl.definition.Fingerprint
	restart := retry && old.over() || old.pipeline.IsPlaceholder()
	if !sl.definition.Settings.Reloadable && !restart {
		sl.tried = version{d, sl.files.now()}
		return errors.New("pipeline.reloadable is false")
	}
	next, err := s.prepare(sl, d)
	if err != nil && old.pipeline.IsPlaceholder() && (!retry || err.Error() != old.err.Error()) {
		s.locked(func() { sl.definition = d })
		s.launch(sl, engine.Placeholder(d.Settings, s.Catalog, s.Host), err)
	}
	if err != nil {
		return err
	}
	if !old.over() && !slices.ContainsFunc(next.Nodes, isSource) {
		return errors.New("the new config has no input")
	}
	wasRunning := !old.over()
	estate := old.pipeline.RetireExcept(next, sl.files.with(load.ReadAtLoad, load.ClientTrust).changed().vertices())
	await(signals.Stop, old)
	if old.err != nil && wasRunning {
		s.Host.Log.Error("the pipeline did not stop cleanly", "pipeline", sl.id(), "error", old.err)
	}
	next.Inherit(estate)
	if wasRunning {
		err = next.CheckStoredQueues(old.pipeline) // the inputs have pushed more since the first look
	}
	if err == nil {
		if err = next.Start(); err != nil {
			err = startError{err}
		}
	}
	if err == nil || !wasRunning {
		s.locked(func() { sl.definition = d })
		sl.files, sl.triedTrust = slices.Clone(sl.tried.files), nil
		s.launch(sl, next, err)
		return err
	}
	previous, failure := s.rebuild(sl)
	if failure == nil {
		previous.Inherit(estate)
		if failure = previous.Start(); failure == nil {
			s.launch(sl, previous, nil)
			return err
		}
	}
	s.launch(sl, old.pipeline, errors.Join(err, failure, estate.Close()))
	return err
}

func isSource(n *engine.Node) bool {
	return n.Remote() || n.Kind() == plugin.KindInput
}

func (s *Supervisor) record(sl *slot, err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	r := &sl.reloads
	if err == nil {
		s.past.ReloadSuccesses++
		r.Successes, r.LastSuccess, r.LastError = r.Successes+1, time.Now(), ""
		s.Host.Log.Info("the pipeline is reloaded", "pipeline", sl.id())
		return
	}
	s.past.ReloadFailures++
	r.Failures, r.LastFailure, r.LastError = r.Failures+1, time.Now(), sl.run.watch.Redact(err.Error())
	if !sl.run.over() {
		s.Host.Log.Error("the reload failed, so the old config runs on", "pipeline", sl.id(), "error", r.LastError)
	}
}
