package supervisor

import (
	"slices"
	"time"

	"github.com/sluice/sluice/internal/config/setup"
	"github.com/sluice/sluice/internal/load"
)

// settleTime is how long a changed config must stay the same before a reload that nobody asked
// for, since a half-written file can be a valid config that lacks its outputs.
const settleTime = 200 * time.Millisecond

// isDue reports whether the slot's pipeline is to be built again from d.
func (r *round) isDue(sl *slot, d *setup.Pipeline) bool {
	same := d.Fingerprint == sl.definition.Fingerprint
	switch {
	case sl.run.over() && sl.run.err != nil && (r.forced || same):
		return true
	case same && sl.run.over(): // it has finished, and a file is no reason to read its input again
		return false
	case r.forced:
		return !same || len(sl.files.with(load.ReadAtLoad, load.Refreshed, load.ClientTrust).changed()) > 0
	}
	return (!same || len(sl.files.with(load.ReadAtLoad).changed()) > 0) && !sl.wasTried(d)
}

// wasTried reports whether the latest reload had the same config, and the same files.
func (sl *slot) wasTried(d *setup.Pipeline) bool {
	return sl.tried.Pipeline != nil && sl.tried.Fingerprint == d.Fingerprint && len(sl.tried.files.changed()) == 0
}

// noteUnchanged records a look that found nothing to reload, so that a change that was refused and
// then undone counts as new if it comes again.
func (sl *slot) noteUnchanged(d *setup.Pipeline) {
	if d.Fingerprint != sl.definition.Fingerprint || sl.wasTried(d) {
		return
	}
	now := sl.files.now()
	if sl.run.over() || slices.Equal(now.with(load.ReadAtLoad), sl.files.with(load.ReadAtLoad)) {
		sl.tried = version{d, now}
	}
}

// noteRestored clears a failed reload once the config and its files are again those that run.
func (r *round) noteRestored(sl *slot, d *setup.Pipeline) {
	if !sl.reloads.Failing() || sl.run.over() || d.Fingerprint != sl.definition.Fingerprint {
		return
	}
	if len(sl.files.with(load.ReadAtLoad, load.ClientTrust).changed()) > 0 {
		return
	}
	r.locked(func() { sl.reloads.LastError = "" })
	r.Host.Log.Info("the config is again the one that runs", "pipeline", sl.id())
}

// refresh has the plugins that can do so read their changed files again. That spares the pipeline a
// reload each time that a dictionary is written.
func (r *round) refresh(sl *slot) {
	changed := sl.files.with(load.Refreshed).changed()
	if len(changed) == 0 || sl.run.over() {
		return
	}
	sl.files.update(changed)
	for _, n := range sl.run.pipeline.Nodes {
		if n.Refresher != nil && slices.Contains(changed.vertices(), n.ID) {
			r.Host.Log.Info("reading a changed file again", "pipeline", sl.id(), "vertex", n.ID)
			n.Refresher.Refresh()
		}
	}
}

// renewTrust reloads, with the config that it has, each pipeline whose clients' authorities have changed.
func (s *Supervisor) renewTrust(signals Signals) {
	for _, sl := range s.slots {
		changed := sl.files.with(load.ClientTrust).changed()
		if len(changed) == 0 || slices.Equal(changed, sl.triedTrust) || sl.run.over() || signals.Stop.Err() != nil {
			continue
		}
		time.Sleep(settleTime)
		if len(changed.changed()) > 0 {
			continue
		}
		sl.triedTrust = changed
		tried := sl.tried
		s.record(sl, s.replace(signals, sl, sl.definition))
		sl.tried = tried // so that a config that was refused is not reported again
	}
}

// settled reports whether the configs and their files are as they were last tried, or else stay as
// they are for a moment.
func (s *Supervisor) settled(definitions []*setup.Pipeline) bool {
	if len(definitions) == len(s.slots) && !slices.ContainsFunc(definitions, func(d *setup.Pipeline) bool {
		return s.find(d) == nil || !s.find(d).wasTried(d)
	}) {
		return true
	}
	var named files
	for _, sl := range s.slots {
		named = slices.Concat(named, sl.files, sl.tried.files)
	}
	named = named.now()
	time.Sleep(settleTime)
	again, _, _ := s.Process.Pipelines()
	return len(named.changed()) == 0 && slices.EqualFunc(definitions, again, func(a, b *setup.Pipeline) bool { return a.Fingerprint == b.Fingerprint })
}
