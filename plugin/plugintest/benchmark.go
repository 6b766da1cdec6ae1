package plugintest

import (
	"testing"

	"github.com/sluice/sluice/event"
	"github.com/sluice/sluice/plugin"
)

// BenchmarkFilter times a filter on batches of copies of the given events. One operation is one
// event, and includes making its copy.
func BenchmarkFilter(b *testing.B, spec plugin.Spec, options string, objects ...string) {
	b.Helper()
	w := NewWorker(b, Start(b, NewLoader(b, spec), options))
	originals := Events(b, objects...)
	var arena event.Arena
	batch := make([]*event.Event, 0, 125)
	b.ReportAllocs()
	for i := 0; b.Loop(); i++ {
		batch = append(batch, originals[i%len(originals)].Clone(&arena))
		if len(batch) == cap(batch) {
			w.Run(batch)
			batch = batch[:0]
			arena.Reset()
		}
	}
}
