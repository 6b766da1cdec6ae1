// Package trial runs single events through a graph and records what each vertex does. The walk is the
// engine's own, on an engine.Stepper. It builds
// the graph anew, so it shares no state with a running pipeline, and touches no real input, queue
// or output. Unless it is Live, it changes nothing outside the process.
package trial

import (
	"fmt"
	"io"
	"log/slog"
	"slices"
	"strings"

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
	// Sandbox is for a config that is not the operator's own. It gets no environment, file, network
	// or Ruby child: a vertex that needs one is skipped, and events pass it unchanged.
	Sandbox bool
	// Live runs the filters that may change the world too: those that call other systems, and code
	// on a real Ruby. Without it they are skipped. It has no effect in a Sandbox.
	Live bool
	// Hosted is for a trial inside a running process, which gets little memory.
	Hosted bool
}

// Trial is a built graph. It belongs to one goroutine at a time.
type Trial struct {
	// Graph is the graph with its implicit queues.
	Graph *graph.Graph

	stepper   *engine.Stepper
	decoders  map[*engine.Node]plugin.Decoder
	limits    limits
	held      int  // bytes, against limits.heldBytes
	withholds bool // the skipped filters would run if it were Live
}

// New checks and builds the graph, and opens nothing. It returns nil if there is an error. The
// files and variables of inputs and outputs need not exist.
func New(g *graph.Graph, c Config) (*Trial, plugin.Problems) {
	host := load.Host{Host: plugin.Host{Stdin: strings.NewReader(""), Stdout: io.Discard, Log: c.Host.Log, Sandbox: c.Sandbox}, Process: load.Process{Variables: c.Host.Variables}}
	if host.Log == nil || c.Sandbox {
		host.Log = slog.New(slog.DiscardHandler)
	}
	t := &Trial{decoders: map[*engine.Node]plugin.Decoder{}, limits: trusted}
	loader := load.Loader{Catalog: c.Catalog, Host: engine.HostFor(&c.Settings, host), Skip: skipEdges}
	loader.Host.DataDir = "" // no filter stores anything without it
	if c.Hosted {
		t.limits = hosted
	}
	if c.Sandbox {
		loader.Host.Variables, loader.Host.GeoIPDir = nil, ""
		loader.Skip, t.limits = skipUnsafe, sandboxed
	} else if !c.Live {
		loader.Skip, t.withholds = skipWriting, true
		loader.Confine()
	}
	loader.Host.Limits.EventBytes = min(loader.Host.Limits.EventBytes, t.limits.eventBytes)
	stepper, problems := engine.NewStepper(g, &loader, t.limits.heldBytes)
	if stepper == nil {
		return nil, problems
	}
	t.stepper, t.Graph = stepper, stepper.Graph
	return t, problems
}

// Start starts the filters. After it, even if it fails, the caller must call Close.
func (t *Trial) Start() error { return t.stepper.Start() }

// Close closes the filters.
func (t *Trial) Close() error { return t.stepper.Close() }

// Inputs returns the ids of the vertices where events can enter, in written order.
func (t *Trial) Inputs() (ids []string) {
	fed := map[string]bool{}
	for _, v := range t.Graph.Vertices {
		for _, edge := range v.Edges() {
			fed[edge.ID] = true
		}
	}
	for _, v := range t.Graph.Vertices {
		if !fed[v.ID] {
			ids = append(ids, v.ID)
		}
	}
	return ids
}

func (t *Trial) entry(input string) (*engine.Node, error) {
	ids := t.Inputs()
	if input == "" {
		input = ids[0]
	}
	if !slices.Contains(ids, input) {
		return nil, fmt.Errorf("there is no input %q; %s", input, spelling.Hint(input, ids, "there are "+strings.Join(ids, ", ")))
	}
	nodes := t.stepper.Nodes
	return nodes[slices.IndexFunc(nodes, func(n *engine.Node) bool { return n.ID == input })], nil
}

// Feed sends one line of a stream through the input with the given id, or the first if that is
// empty. A multiline codec may hold it, and the result is then that of the lines before it, or empty.
func (t *Trial) Feed(input, text string) Result {
	n, err := t.entry(input)
	if err != nil {
		return Result{Line: text, Error: err.Error()}
	}
	if len(text) > t.limits.eventBytes {
		return Result{Error: t.limitError(n)}
	}
	var b event.Batch
	if n.Codec == nil {
		b.New().Root().Set(&b.Arena, "message", event.String(text))
		return t.walk(text, n, b.Take())
	}
	if t.decoders[n] == nil {
		t.decoders[n] = n.NewDecoder()
	}
	decoder := t.decoders[n]
	held := decoder.Held()
	decoder.Decode(&b, text)
	blank := text == "" && len(b.Events) == 0
	if blank || decoder.Held() > held && !strings.HasSuffix(text, "\n") {
		decoder.Decode(&b, "\n") // the codec finds its own lines
	}
	return t.walk(text, n, b.Take())
}

// Event sends an event, which it takes ownership of, as if the input's codec had made it.
func (t *Trial) Event(input string, e *event.Event) Result {
	n, err := t.entry(input)
	if err != nil {
		return Result{Error: err.Error()}
	}
	return t.walk("", n, []*event.Event{e})
}

// Finish returns the ways of what codecs and filters still hold, as at the end of the input.
func (t *Trial) Finish() (results []Result) {
	for _, n := range t.stepper.Nodes {
		var events []*event.Event
		if decoder := t.decoders[n]; decoder != nil {
			var b event.Batch
			decoder.Flush(&b)
			events = b.Take()
		} else if n.Flusher != nil {
			events = t.stepper.Flush(n)
		}
		if len(events) > 0 {
			results = append(results, t.walk("", n, events))
		}
	}
	return results
}
