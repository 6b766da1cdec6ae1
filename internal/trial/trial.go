// Package trial runs single events through a graph and records what each vertex does. The walk is
// the engine's own, on an engine.Stepper. A trial builds the graph anew, so it shares no state with
// a running pipeline, and touches no real input, queue or output. Unless it is Live, it changes
// nothing outside the process.
package trial

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/sluice/sluice/event"
	"github.com/sluice/sluice/internal/config/settings"
	"github.com/sluice/sluice/internal/engine"
	"github.com/sluice/sluice/internal/graph"
	"github.com/sluice/sluice/internal/load"
	"github.com/sluice/sluice/internal/spelling"
	"github.com/sluice/sluice/plugin"
)

// Config is what a Trial needs besides its graph.
type Config struct {
	Settings settings.Settings
	Catalog  load.Catalog
	// Host gives the variables and the log, which may be nil.
	Host load.Host
	// Others are the other pipelines of the process. Events follow links into them.
	Others []Pipeline
	// Context, unless it is nil, cancels the trial when it ends.
	Context context.Context
	// Origin is where lines seem to come from.
	Origin Origin
	// Sandbox is for a config that is not the operator's own. It gets no environment, file, network
	// or Ruby child: a vertex that needs one is skipped, and events pass it unchanged.
	Sandbox bool
	// Live runs the filters that may change the world too: those that call other systems, and code
	// on a real Ruby. Without it they are skipped. It has no effect in a Sandbox.
	Live bool
	// Hosted is for a trial inside a running process, which gets little memory.
	Hosted bool
}

// Pipeline is a graph with its settings.
type Pipeline struct {
	Graph    *graph.Graph
	Settings settings.Settings
}

// Trial is a built graph, with those that it links to. It belongs to one goroutine at a time.
type Trial struct {
	// Graph is the trial's own graph, with its implicit queues.
	Graph *graph.Graph
	// Undecoded says that lines are bytes in the charset that their codec declares. Otherwise they
	// are UTF-8 already. Set it before the first line.
	Undecoded bool
	// Quick records only where events end, and sets no limit on a line's work. It may change
	// between lines.
	Quick bool

	config Config
	// parts has each pipeline before those that it sends to, and so the trial's own first.
	parts     []*part
	readers   map[place]*reader
	limits    limits
	held      int  // bytes, against limits.heldBytes
	withholds bool // the skipped filters would run if it were Live
	built     time.Time
	routes    uint64 // the sum of all routes so far
	unwatch   func() bool
}

// New checks and builds the graph, and opens nothing. It returns nil if there is an error. The
// files and variables of inputs and outputs need not exist.
func New(g *graph.Graph, c Config) (*Trial, plugin.Problems) {
	if c.Context == nil {
		c.Context = context.Background()
	}
	t := &Trial{config: c, readers: map[place]*reader{}, limits: trusted, built: time.Now().Truncate(time.Microsecond)}
	switch {
	case c.Sandbox:
		t.limits = sandboxed
	case c.Hosted:
		t.limits = hosted
	}
	t.withholds = !c.Sandbox && !c.Live
	var problems plugin.Problems
	if !t.buildParts(g, &problems) {
		return nil, problems
	}
	t.Graph = t.parts[0].stepper.Graph
	t.unwatch = context.AfterFunc(c.Context, func() {
		for _, p := range t.parts {
			p.stepper.Cancel()
		}
	})
	return t, problems
}

// Start starts the filters. After it, even if it fails, the caller must call Close.
func (t *Trial) Start() error {
	for _, p := range t.parts {
		if err := p.stepper.Start(); err != nil {
			return err
		}
	}
	return nil
}

// Close closes the filters and codecs.
func (t *Trial) Close() (err error) {
	t.unwatch()
	for _, p := range t.parts {
		err = errors.Join(err, p.stepper.Close())
	}
	for _, r := range t.readers {
		err = errors.Join(err, r.codecs.Close())
	}
	return err
}

// Inputs returns the ids of the vertices where events can enter, in written order.
func (t *Trial) Inputs() []string { return t.parts[0].inputs }

// Vertex is a vertex of one of the trial's pipelines.
type Vertex struct {
	*graph.Vertex
	// Pipeline is empty for the trial's own.
	Pipeline string
	// End says that events can end here: it is an output or a last queue, and not only a link.
	End bool
	// Link says that it is an output that sends to a pipeline of the trial, or an input sent to.
	Link bool
	// Withheld says that it is skipped only because the trial is not Live, and Reached that it is a
	// filter or predicate to which an event has come.
	Withheld, Reached bool
}

// Name returns the vertex as results spell it.
func (v Vertex) Name() string { return Name(v.Pipeline, v.ID) }

// Vertices returns those of all the trial's pipelines, in written order.
func (t *Trial) Vertices() (all []Vertex) {
	linked := map[*engine.Node]bool{}
	for _, p := range t.parts {
		for output, l := range p.links {
			for _, input := range l.inputs {
				linked[output], linked[input.Node] = true, true
			}
		}
	}
	for _, p := range t.parts {
		for _, v := range p.stepper.Graph.Vertices {
			n := p.nodes[v.ID]
			last := v.Kind() == plugin.KindOutput || v.Kind() == plugin.KindQueue && len(v.To) == 0
			all = append(all, Vertex{
				Vertex: v, Pipeline: p.label, End: last && p.links[n].isEnd(), Link: linked[n],
				Withheld: t.withholds && n.Skipped != "" && (v.Kind() == plugin.KindFilter || v.Kind() == plugin.KindPredicate),
				Reached:  n.Counters.In.Load() > 0,
			})
		}
	}
	return all
}

// Pipelines returns the trial's own pipeline, and then those that it links to.
func (t *Trial) Pipelines() (all []Pipeline) {
	for _, p := range t.parts {
		all = append(all, p.Pipeline)
	}
	return all
}

// entry returns the input with the given id, or the first if that is empty.
func (t *Trial) entry(input string) (place, error) {
	own := t.parts[0]
	return place{own, own.nodes[cmp.Or(input, own.inputs[0])]}, t.CheckInput(input)
}

// CheckInput returns an error unless id is empty or among Inputs.
func (t *Trial) CheckInput(id string) error {
	ids := t.Inputs()
	if id != "" && !slices.Contains(ids, id) {
		return fmt.Errorf("there is no input %q; %s", id, spelling.Hint(id, ids, "there are "+strings.Join(ids, ", ")))
	}
	return nil
}

// Feed sends one line of a stream through the input with the given id, or the first if that is
// empty. A multiline codec may hold it, and the result is then that of the lines before it, or empty.
func (t *Trial) Feed(input, text string) Result {
	at, r, err := t.readerOf(input)
	if err != nil {
		return Result{Line: text, Error: err.Error()}
	}
	if len(text) > t.limits.eventBytes {
		return Result{Error: t.limitError(at)}
	}
	r.Decode(&r.batch, text)
	return t.send(text, at, r)
}

// send takes the events that a reader has made through the pipelines.
func (t *Trial) send(line string, at place, r *reader) Result {
	w := t.newWay(line)
	if events := r.take(); len(events) > 0 {
		t.setClock(events)
		r.reading = true
		w.walk(at, events)
		r.reading = false
	}
	return w.finish()
}

// Event sends an event, which it takes ownership of, as if the input had made it.
func (t *Trial) Event(input string, e *event.Event) Result {
	at, err := t.entry(input)
	if err != nil {
		return Result{Error: err.Error()}
	}
	w, events := t.newWay(""), []*event.Event{e}
	t.setClock(events)
	w.walk(at, events)
	return w.finish()
}

// Finish returns the ways of what codecs and filters still hold, as at the end of the input.
func (t *Trial) Finish() (results []Result) {
	for _, p := range t.parts {
		for _, n := range p.stepper.Nodes {
			at := place{p, n}
			if r := t.readers[at]; r != nil {
				r.Flush(&r.batch)
				if len(r.batch.Events) > 0 {
					results = append(results, t.send("", at, r))
				}
			} else if events := at.flush(); len(events) > 0 {
				w := t.newWay("")
				w.walk(at, events)
				results = append(results, w.finish())
			}
		}
	}
	return results
}
