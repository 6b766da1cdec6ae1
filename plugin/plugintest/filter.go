package plugintest

import (
	"slices"
	"testing"

	"github.com/sluice/sluice/event"
	"github.com/sluice/sluice/internal/eventops"
	"github.com/sluice/sluice/internal/load"
	"github.com/sluice/sluice/internal/private"
	"github.com/sluice/sluice/plugin"
)

// Worker runs a filter as one of the engine's workers would.
type Worker struct {
	t        testing.TB
	instance *Instance
	filter   plugin.Filter
	batch    load.Runner
	// Matched, Failed and Dropped count the events of the last Run or Flush.
	Matched, Failed, Dropped int
	// Err is the cause of its last failure, if the filter gave one.
	Err error
}

// NewWorker returns a worker for a started filter.
func NewWorker(t testing.TB, in *Instance) *Worker {
	w := &Worker{t: t, instance: in, filter: in.Plugin.(plugin.Filter), batch: load.NewRunner(new(event.Arena), true, 0)}
	if f, ok := in.Plugin.(plugin.Forker); ok {
		w.filter = f.Fork()
	}
	return w
}

// Run passes one batch through the filter. The result is valid until the next call.
func (w *Worker) Run(events []*event.Event) []*event.Event {
	w.batch.Memory().Reset()
	eventops.Adopt(w.batch.Memory(), events)
	return w.count(w.batch.Run(w.t.Context(), w.filter, w.instance.decorate, events))
}

// Flush returns what the filter, which must be a Flusher, emits.
func (w *Worker) Flush(final bool) []*event.Event {
	return w.count(w.batch.RunFlush(w.t.Context(), w.filter.(plugin.Flusher), w.instance.decorate, final))
}

func (w *Worker) count(events []*event.Event, tally private.Tally) []*event.Event {
	w.Matched, w.Failed, w.Dropped, w.Err = tally.Matched, tally.Failed, tally.Dropped, tally.Err
	return events
}

// Case is a filter's options, the events that go in and those that must come out.
type Case struct {
	Name, Options string
	In, Want      []string
}

// One is the Case in which one event goes in and one comes out.
func One(name, options, in, want string) Case {
	return Case{name, options, []string{in}, []string{want}}
}

// Filter runs each case as a subtest. It also holds the filter to its contract: every
// acknowledgement ends exactly when its events do, and a frozen value is never written to.
func Filter(t *testing.T, spec plugin.Spec, cases ...Case) {
	t.Helper()
	for _, c := range cases {
		t.Run(c.Name, func(t *testing.T) {
			for _, frozen := range []bool{false, true} {
				events := Events(t, c.In...)
				for i, e := range events {
					if frozen {
						events[i] = event.Restore(nil, e.Root().Value().Freeze().Object(), e.Metadata())
					}
				}
				acked := false
				event.Bind(events, false, func(error) { acked = true })
				w := NewWorker(t, Start(t, NewLoader(t, spec), c.Options))
				out := slices.Clone(w.Run(events))
				if _, ok := w.filter.(plugin.Flusher); ok {
					out = append(out, w.Flush(true)...)
				}
				WantEvents(t, out, c.Want...)
				Ack(out, nil)
				if !acked {
					t.Error("the events were never acknowledged")
				}
			}
		})
	}
}
