// Package trial runs single events through a graph and records what each vertex does. It builds
// the graph anew, so it shares no state with a running pipeline, and touches no real input, queue
// or output. Unless it is Live, it changes nothing outside the process.
package trial

import (
	"context"
	"errors"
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
	"github.com/sluice/sluice/internal/text/message"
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

	nodes     []*node // in topological order
	byID      map[string]*node
	started   []io.Closer
	limits    limits
	held      int  // bytes, against limits.heldBytes
	withholds bool // the skipped filters would run if it were Live
	ecs       bool
	batch     load.Runner
	ctx       context.Context
	cancel    context.CancelFunc
}

type node struct {
	*load.Instance
	filter  plugin.Filter
	decoder plugin.Decoder
	inbox   []*event.Event
}

// New checks and builds the graph, and opens nothing. It returns nil if there is an error. The
// files and variables of inputs and outputs need not exist.
func New(g *graph.Graph, c Config) (*Trial, plugin.Problems) {
	problems := g.Check()
	sound := problems.Errors() == 0 && !g.Incomplete
	if sound {
		g = g.WithQueues()
	}
	host := load.Host{Host: plugin.Host{Stdin: strings.NewReader(""), Stdout: io.Discard, Log: c.Host.Log, Sandbox: c.Sandbox}, Process: load.Process{Variables: c.Host.Variables}}
	if host.Log == nil || c.Sandbox {
		host.Log = slog.New(slog.DiscardHandler)
	}
	t := &Trial{Graph: g, byID: map[string]*node{}, limits: trusted, ecs: c.Settings.ECS != "disabled"}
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
	instances := loader.LoadAll(g.Vertices, &problems)
	for v, in := range instances {
		t.byID[v.ID] = &node{Instance: in}
	}
	if sound {
		byVertex := map[*graph.Vertex]*load.Instance{}
		for _, v := range g.Sorted() {
			t.nodes, byVertex[v] = append(t.nodes, t.byID[v.ID]), t.byID[v.ID].Instance
		}
		engine.CheckFields(g, byVertex, &problems)
	}
	if !sound || problems.Errors() > 0 {
		return nil, problems
	}
	t.batch = load.NewRunner(new(event.Arena), true, t.limits.heldBytes)
	t.ctx, t.cancel = context.WithCancel(context.Background())
	return t, problems
}

// Start starts the filters. After it, even if it fails, the caller must call Close.
func (t *Trial) Start() error {
	for _, n := range t.nodes {
		if n.Spec.Kind != plugin.KindFilter || n.Skipped != "" {
			continue
		}
		if s, ok := n.Plugin.(plugin.Starter); ok {
			if err := s.Start(t.ctx); err != nil {
				return fmt.Errorf("%s: %w", n.ID, err)
			}
		}
		if c, ok := n.Plugin.(io.Closer); ok {
			t.started = append(t.started, c)
		}
		n.filter = n.Plugin.(plugin.Filter)
		if f, ok := n.Plugin.(plugin.Forker); ok {
			n.filter = f.Fork()
		}
	}
	return nil
}

// Close closes the filters.
func (t *Trial) Close() (err error) {
	t.cancel()
	for _, c := range slices.Backward(t.started) {
		err = errors.Join(err, c.Close())
	}
	t.started = nil
	return err
}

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

func (t *Trial) entry(input string) (*node, error) {
	ids := t.Inputs()
	if input == "" {
		input = ids[0]
	}
	if !slices.Contains(ids, input) {
		return nil, fmt.Errorf("there is no input %q; %s", input, spelling.Hint(input, ids, "there are "+strings.Join(ids, ", ")))
	}
	return t.byID[input], nil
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
	if n.decoder == nil {
		n.decoder = n.Codec.NewDecoder()
		if keeper, ok := n.decoder.(message.OriginalKeeper); ok && t.ecs && n.Spec.Name == "stdin" {
			keeper.KeepOriginal()
		}
	}
	held := n.decoder.Held()
	n.decoder.Decode(&b, text)
	if blank := text == "" && len(b.Events) == 0; blank || n.decoder.Held() > held && !strings.HasSuffix(text, "\n") {
		n.decoder.Decode(&b, "\n") // the codec finds its own lines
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
	for _, n := range t.nodes {
		var events []*event.Event
		if n.decoder != nil {
			var b event.Batch
			n.decoder.Flush(&b)
			events = b.Take()
		} else if f, ok := n.filter.(plugin.Flusher); ok {
			flushed, _ := t.batch.RunFlush(t.ctx, f, n.Decorate, true)
			events = slices.Clone(flushed)
		}
		if len(events) > 0 {
			results = append(results, t.walk("", n, events))
		}
	}
	return results
}
