package graph

import (
	"slices"
	"strconv"
	"strings"

	"github.com/sluice/sluice/plugin"
)

// MemoryQueue is the component of a queue that no config has written.
const MemoryQueue = "queue-memory"

// WithQueues returns a copy in which every input leads only to queues. The other targets of an
// input move behind a generated queue-memory, which inputs with the same targets share, and which
// is named after the first of them: "parse-queue". Options, arms and shards are not copied.
func (g *Graph) WithQueues() *Graph {
	index := g.Index()
	implicit := map[string]*Vertex{}
	out := g.WithVertices(nil)
	for _, original := range g.Vertices {
		v := *original
		out.Vertices = append(out.Vertices, &v)
		if v.Kind() != plugin.KindInput {
			continue
		}
		var direct, behind []Ref
		var ids []string
		for _, edge := range v.To {
			if target := index[edge.ID]; target == nil || target.Kind() == plugin.KindQueue {
				direct = append(direct, edge)
			} else {
				behind, ids = append(behind, edge), append(ids, edge.ID)
			}
		}
		if behind == nil {
			continue
		}
		slices.Sort(ids)
		key := strings.Join(ids, "\x00")
		queue := implicit[key]
		if queue == nil {
			queue = &Vertex{ID: ids[0] + "-queue", Generated: true, Implicit: true, Component: MemoryQueue, To: behind, Pos: v.Pos}
			for n := 2; index[queue.ID] != nil; n++ {
				queue.ID = ids[0] + "-queue-" + strconv.Itoa(n)
			}
			implicit[key], index[queue.ID] = queue, queue
			out.Vertices = append(out.Vertices, queue)
		}
		direct = append(direct, Ref{ID: queue.ID, Pos: behind[0].Pos})
		v.To = direct
	}
	return out
}
