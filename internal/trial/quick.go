package trial

import (
	"github.com/sluice/sluice/event"
	"github.com/sluice/sluice/internal/engine"
	"github.com/sluice/sluice/plugin"
)

// run is walk for a Quick trial.
func (w *way) run(from place, events []*event.Event) {
	from.part.stepper.Run(from.Node, events, func(end *engine.Node, events []*event.Event) {
		for _, e := range events {
			w.arrive(place{from.part, end}, e)
		}
	})
}

// route returns a checksum of how many events each filter has been given since the last call.
func (t *Trial) route() uint64 {
	const multiplier = 0x9E3779B97F4A7C15
	var sum uint64
	for _, p := range t.parts {
		for _, n := range p.stepper.Nodes {
			if n.Kind() == plugin.KindFilter {
				sum = sum*multiplier + uint64(n.Counters.In.Load())
			}
		}
	}
	route := sum - t.routes
	t.routes = sum
	return route
}
