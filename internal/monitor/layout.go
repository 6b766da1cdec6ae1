package monitor

import (
	"fmt"

	"github.com/sluice/sluice/internal/load"
	"github.com/sluice/sluice/plugin"
)

// Layout is what does not change about a pipeline. Both lists are in topological order, and the
// lists of a Sample follow them.
type Layout struct {
	// Pipeline is the pipeline's id.
	Pipeline string
	Vertices []VertexLayout
	Queues   []QueueLayout
	// DeadLetterDir is the folder of the dead letters, or empty if they are not kept.
	DeadLetterDir string
}

// VertexLayout describes a vertex.
type VertexLayout struct {
	ID, Name string
	Kind     plugin.Kind
	Traits   plugin.Traits
	// Remote marks an output whose attempts run beside the workers, and Destination says where to.
	Remote      bool
	Destination string
	// Addresses are those on which an input, an output or its shards join other pipelines.
	Addresses []string
	// Serial is the filter, if it is such a one.
	Serial load.Serial
	// Pool names the options that bound a filter's look-ups over all workers, if it has any.
	Pool string
	// Parts is set for a filter that only computes, and can say on what.
	Parts func() []load.Part
	// Slot is a queue's index among the queues, or an output's among the outputs.
	Slot int
}

// String returns the vertex as advice calls it: "search (elasticsearch output, http://es:9200)".
func (l *VertexLayout) String() string {
	if l.Destination != "" {
		return fmt.Sprintf("%s (%s %s, %s)", l.ID, l.Name, l.Kind, l.Destination)
	}
	return fmt.Sprintf("%s (%s %s)", l.ID, l.Name, l.Kind)
}

// QueueLayout describes a queue and its workers.
type QueueLayout struct {
	// Vertex is the queue's own index. Inputs are the inputs that feed it. Below are the vertices
	// that its workers run, up to and including the next queues and the outputs.
	Vertex             int
	Inputs, Below      []int
	Workers, BatchSize int
	Ordered, Durable   bool
	// Remote says that its store is on brokers, and that its backlog is that of a group of nodes.
	Remote bool
	// Written says that the config has the queue as a vertex, which queue.type then does not change.
	Written bool
	// WorkersSetting names what sets Workers: a setting of the pipeline, or an option of the queue.
	// OrderSetting names what demands order, if anything does.
	WorkersSetting, OrderSetting string
	// Greedy says that its inputs have no pace of their own: they read as fast as they are let.
	Greedy bool
}
