package ui

import (
	"fmt"
	"slices"

	"github.com/sluice/sluice/internal/graph/layout"
)

const maxBoxes, maxEdges, maxExtent = 20_000, 50_000, 10_000

// shapes is what a page shows of a graph, once it has been folded.
type shapes struct {
	Boxes []layout.Size `json:"boxes"`
	Edges []layout.Edge `json:"edges"`
}

func arrange(_ request, s shapes) (any, error) {
	if len(s.Boxes) > maxBoxes || len(s.Edges) > maxEdges {
		return nil, fmt.Errorf("a drawing has at most %d boxes and %d edges; fold some of the graph", maxBoxes, maxEdges)
	}
	absurd := func(s layout.Size) bool { return min(s.W, s.H) < 0 || max(s.W, s.H) > maxExtent }
	if i := slices.IndexFunc(s.Boxes, absurd); i >= 0 {
		return nil, fmt.Errorf("box %d has a size outside 0 to %d", i, maxExtent)
	}
	for i, e := range s.Edges {
		if min(e.From, e.To) < 0 || max(e.From, e.To) >= len(s.Boxes) || absurd(e.Size) {
			return nil, fmt.Errorf("edge %d names a box that is not there, or has a size outside 0 to %d", i, maxExtent)
		}
	}
	return layout.Arrange(s.Boxes, s.Edges), nil
}
