package engine

import (
	"slices"

	"github.com/sluice/sluice/internal/config/logstash"
	"github.com/sluice/sluice/internal/config/settings"
	"github.com/sluice/sluice/internal/graph"
)

// withQueueSettings returns g with the queue of a Logstash config made as the queue.* settings
// say, and with path.queue as the default folder of every disk queue.
func withQueueSettings(g *graph.Graph, s *settings.Settings, _ *graph.Problems) *graph.Graph {
	g = &graph.Graph{Vertices: slices.Clone(g.Vertices), Incomplete: g.Incomplete}
	for i, written := range g.Vertices {
		v := *written
		inherit := func(option, setting string) {
			if entry := s.Written(setting); entry != nil && graph.Find(v.Options, option) == nil {
				v.Options = append(slices.Clip(v.Options), graph.Entry{Key: option, Value: entry.Value, Pos: entry.Pos})
			}
		}
		if v.ID == logstash.MainQueue && v.Pos.Line == 0 && s.QueueType == "persisted" {
			v.Component = "queue-persisted"
		}
		if v.Component == "queue-persisted" {
			inherit("path", "path.queue")
			for _, option := range []string{"max_bytes", "max_events", "page_capacity", "drain", "compression"} {
				inherit(option, "queue."+option)
			}
			g.Vertices[i] = &v
		}
	}
	return g
}
