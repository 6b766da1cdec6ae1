// Package engine runs a graph.
//
// Each queue starts a stage: its workers run the vertices below it, up to the next queues and the
// outputs. A worker takes a batch and visits the vertices in topological order, so each is called
// once with all the events that reach it, and one that none reaches costs nothing.
//
// Invariants:
//   - Every share of an acknowledgement is released exactly once: by a filter or predicate that
//     drops the event, by an output's Sender, by a durable queue, or by Pipeline.setAside.
//   - An event that can still be changed is in one place. Branches share an event only if none of
//     them can change it; otherwise each gets a copy.
//   - Outputs start first and inputs last. A queue is sealed when all that feed it have ended, so
//     a stop runs down the graph and leaves nothing behind.
//   - An event that is set aside is stored with the vertex that it was to enter next, and so never
//     skips a filter.
package engine

import (
	"context"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"github.com/sluice/sluice/internal/budget"
	"github.com/sluice/sluice/internal/config/settings"
	"github.com/sluice/sluice/internal/delivery"
	"github.com/sluice/sluice/internal/delivery/dlq"
	"github.com/sluice/sluice/internal/graph"
	"github.com/sluice/sluice/internal/load"
	"github.com/sluice/sluice/internal/monitor"
	"github.com/sluice/sluice/internal/notice"
	"github.com/sluice/sluice/internal/queue"
	"github.com/sluice/sluice/plugin"
)

// Pipeline is a graph that has been checked and built. It runs at most once.
type Pipeline struct {
	// Graph is the graph that runs, with its implicit queues.
	Graph    *graph.Graph
	Settings settings.Settings
	// Nodes are the vertices in topological order.
	Nodes []*Node
	// Stages are the queues with their workers, in the same order.
	Stages []*Stage

	// deciders are those of the predicates, and choices the number of their routes.
	deciders []*decider
	choices  int

	log       *slog.Logger
	variables graph.Variables

	// working ends when the pipeline is abandoned, and stopping when the inputs are to stop.
	working, stopping context.Context
	abandon, stop     context.CancelFunc
	// filtering outlasts working, so that an output's outage does not fail the lookups above it.
	filtering context.Context
	cutOff    context.CancelFunc
	// hurried says that the caller has abandoned the pipeline, and not its own deadline.
	hurried atomic.Bool

	// retiring says that another pipeline is taking over. It and closing change under mu.
	mu       sync.Mutex
	retiring atomic.Bool
	closing  bool

	memory      *budget.Budget
	crew        crew
	leftovers   leftovers
	deadLetters *dlq.Writer // nil if the store is off
}

// Node is a vertex of a built pipeline. Its exported fields do not change once it has started.
type Node struct {
	*load.Instance
	Counters monitor.Vertex
	// Sender is set for an output, from the start of the pipeline.
	Sender *delivery.Sender
	// Sharded is set for an output that spreads its events over others.
	Sharded monitor.Sharded
	// Stage is set for a queue.
	Stage *Stage

	index int
	kind  plugin.Kind
	// routes has one route for each arm of a predicate, and otherwise one, or none for an output.
	routes []route
	// readOnly says that no vertex from here on changes events.
	readOnly bool
	// inOrder is a filter from here on that needs events in input order, if there is one.
	inOrder  *Node
	decider  *decider // of a predicate
	above    []*Stage // whose workers run this node, or push to it
	failures notice.Limiter
	flush    *flushTimer
	// givingUp keeps later events out of an output's spill until those it had in flight are in it.
	givingUp sync.Mutex
	taps     atomic.Pointer[[]*Tap] // nil while nobody watches
	// source runs an input. inherited says that it came running from the pipeline before this one,
	// and bequeathed that it goes on to the next.
	source     *source
	inherited  bool
	bequeathed atomic.Bool
}

// route is the targets of one `to`.
type route struct {
	targets []*Node
	// edge is the index of the first target in the node's edge counters.
	edge int
	// from and arm say whose route it is, if it is a predicate's. The arm is noArm for the events
	// that a predicate without __ELSE__ ends.
	from *Node
	arm  int
	// id numbers the routes of the pipeline's predicates.
	id int
	// next decides for the only target, if that is a predicate.
	next *decider
}

// Stage is a queue and the part of the graph that its workers run.
type Stage struct {
	Node  *Node
	Queue queue.Queue
	// Durable, Remote and elastic are the queue, if it is such a one.
	Durable queue.Durable
	Remote  queue.Remote
	elastic queue.Elastic
	// quickEvent is 0 if the stage is never quick: its queue's batches cannot grow, or the user has
	// chosen their size.
	quickEvent time.Duration
	// Nodes are those below the queue, up to and including the next queues and the outputs.
	Nodes              []*Node
	Workers, BatchSize int
	Ordered            bool
	// Busy is the time that the workers spent on batches.
	Busy monitor.Stopwatch

	// filtered counts the events that came through the filters here, and go to no further queue.
	filtered atomic.Int64
	// returned counts the events that a remote queue took and then had to set aside.
	returned atomic.Int64
	unfed    bool // the graph starts here

	// memory is charged for the batches that the workers hold. batchBytes bounds a batch, what one
	// filter may add to it at a time, and what an output gets at once.
	memory     *budget.Account
	batchBytes int

	forgets   bool // all its nodes have the trait Forgets
	oneByOne  bool // filters share state across vertices, and must see input order
	producers atomic.Int32
	sealed    chan struct{}
	// turn keeps a timed flush from overtaking the worker of an ordered stage.
	turn sync.Mutex
	// behind holds an ordered stage's worker back while older, spilled events are handed on, and
	// refilling its inputs while such events go back into its queue.
	behind, refilling sync.WaitGroup
	running           sync.WaitGroup
}

// Kind returns the kind of the node's component.
func (n *Node) Kind() plugin.Kind { return n.kind }

// Remote reports whether the node is a queue that other processes share.
func (n *Node) Remote() bool { return n.Stage != nil && n.Stage.Remote != nil }

// Totals counts the events of a whole pipeline.
type Totals struct {
	// In counts what the inputs pushed. Out counts deliveries, so an event with two outputs twice.
	In, Out int64
	// Dropped counts what the config ended, Failed the failure tags, Dead the dead letters.
	Dropped, Failed, Dead int64
	// Spilled counts what a shutdown stored for the next start, and Lost what it could not.
	Spilled, Lost int64
}

// Totals returns the counts so far.
func (p *Pipeline) Totals() Totals {
	t := Totals{Spilled: p.leftovers.spilled.Load(), Lost: p.leftovers.lost.Load()}
	for _, n := range p.Nodes {
		c := &n.Counters
		switch n.kind {
		case plugin.KindInput:
			t.In += c.Out.Load()
		case plugin.KindOutput:
			t.Out, t.Dead = t.Out+c.Out.Load(), t.Dead+c.Failed.Load()
		case plugin.KindQueue:
			in, out := n.crossed()
			t.In, t.Out, t.Dead = t.In+in, t.Out+out, t.Dead+c.Failed.Load()
		default:
			t.Dropped, t.Failed = t.Dropped+c.Dropped.Load(), t.Failed+c.Failed.Load()
		}
	}
	return t
}

// Plus returns the sum of two counts.
func (t Totals) Plus(u Totals) Totals {
	return Totals{t.In + u.In, t.Out + u.Out, t.Dropped + u.Dropped, t.Failed + u.Failed, t.Dead + u.Dead, t.Spilled + u.Spilled, t.Lost + u.Lost}
}
