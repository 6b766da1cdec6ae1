package engine

import (
	"github.com/sluice/sluice/internal/config"
	"github.com/sluice/sluice/internal/config/settings"
	"github.com/sluice/sluice/internal/graph"
	"github.com/sluice/sluice/plugin"
)

// withQueueSettings returns g with its queues as the queue.* settings make them.
func withQueueSettings(g *graph.Graph, s *settings.Settings, problems *plugin.Problems) *graph.Graph {
	if problems.Errors() == 0 && !g.Incomplete {
		config.CheckQueueType(g, s, problems)
	}
	return config.WithQueueSettings(g, s)
}
