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
	instance *load.Instance
	filter   plugin.Filter
	batch    load.Runner
	// Tally is what the last run counted.
	Tally private.Tally
}

// NewWorker returns a worker for a started filter.
func NewWorker(t testing.TB, in *load.Instance) *Worker {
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
	events, w.Tally = w.batch.Run(w.t.Context(), w.filter, w.instance.Decorate, events)
	return events
}

// Flush returns what the filter, which must be a Flusher, emits.
func (w *Worker) Flush(final bool) (events []*event.Event) {
	events, w.Tally = w.batch.RunFlush(w.t.Context(), w.filter.(plugin.Flusher), w.instance.Decorate, final)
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
				w := NewWorker(t, Start(t, Loader(t, spec), c.Options))
				out := slices.Clone(w.Run(events))
				if _, ok := w.filter.(plugin.Flusher); ok {
					out = append(out, w.Flush(true)...)
				}
				WantEvents(t, out, c.Want...)
				if eventops.Release(out, nil); !acked {
					t.Error("the events were never acknowledged")
				}
			}
		})
	}
}
