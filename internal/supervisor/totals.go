package supervisor

import "github.com/sluice/sluice/internal/monitor"

// Totals counts what the whole process has done, pipelines that were replaced or removed included.
type Totals struct {
	Events                          monitor.Events
	ReloadSuccesses, ReloadFailures int64
}

// Totals returns the counts so far, none of which ever falls.
func (s *Supervisor) Totals() Totals {
	s.mu.Lock()
	defer s.mu.Unlock()
	t := s.past
	for _, sl := range s.slots {
		t.Events = t.Events.Plus(sl.run.events())
	}
	return t
}

// keepEvents takes over the counts of a run that leaves its slot. It needs mu.
func (s *Supervisor) keepEvents(r *run) { s.past.Events = s.past.Events.Plus(r.events()) }

func (r *run) events() monitor.Events {
	if r.watch == nil {
		return monitor.Events{}
	}
	return r.watch.Events()
}
