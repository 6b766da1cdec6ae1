package trial

import (
	"io"
	"log/slog"
	"slices"
	"strings"

	"github.com/sluice/sluice/event"
	"github.com/sluice/sluice/internal/engine"
	"github.com/sluice/sluice/internal/graph"
	"github.com/sluice/sluice/internal/load"
	"github.com/sluice/sluice/plugin"
)

// part is one pipeline of a trial.
type part struct {
	Pipeline
	// label is the pipeline's id, or empty for the trial's own.
	label string
	// loader has loaded nothing, so that it can be copied.
	loader load.Loader

	// The rest is set once the part is built.
	stepper *engine.Stepper
	nodes   map[string]*engine.Node
	inputs  []string
	links   map[*engine.Node]link
}

// place is a vertex of a part.
type place struct {
	part *part
	*engine.Node
}

func (at place) name() string { return Name(at.part.label, at.ID) }

func (at place) step() Step {
	return Step{Pipeline: at.part.label, Vertex: at.ID, Component: at.Vertex.Component}
}

// flush returns the events that a filter still holds.
func (at place) flush() []*event.Event {
	if at.Flusher == nil {
		return nil
	}
	return at.part.stepper.Flush(at.Node)
}

func (t *Trial) newPart(p Pipeline, label string) *part {
	c := &t.config
	host := load.Host{
		Host:    plugin.Host{Stdin: strings.NewReader(""), Stdout: io.Discard, Log: c.Host.Log, Sandbox: c.Sandbox},
		Process: load.Process{Variables: c.Host.Variables},
	}
	if host.Log == nil || c.Sandbox {
		host.Log = slog.New(slog.DiscardHandler)
	}
	loader := load.Loader{Catalog: c.Catalog, Host: engine.HostFor(&p.Settings, host), Skip: skipEdges}
	loader.Host.DataDir = "" // no filter stores anything without it
	loader.Host.Limits.EventBytes = min(loader.Host.Limits.EventBytes, t.limits.eventBytes)
	if c.Origin == Elsewhere {
		loader.Host.Hostname = otherHost
	}
	if c.Sandbox {
		loader.Host.Variables, loader.Host.GeoIPDir = nil, ""
		loader.Skip = skipUnsafe
	} else if t.withholds {
		loader.Skip = skipWriting
	}
	return &part{Pipeline: p, label: label, loader: loader}
}

// build makes the part's stepper, and reports false after an error.
func (t *Trial) build(p *part, problems *plugin.Problems) bool {
	loader := p.loader
	if t.withholds {
		loader.Confine()
	}
	stepper, found := engine.NewStepper(p.Graph, &loader, t.limits.heldBytes)
	*problems = append(*problems, found...)
	if stepper == nil {
		return false
	}
	p.stepper, p.nodes, p.links = stepper, map[string]*engine.Node{}, map[*engine.Node]link{}
	fed := map[string]bool{}
	for _, n := range stepper.Nodes {
		p.nodes[n.ID] = n
		for _, edge := range n.Vertex.Edges() {
			fed[edge.ID] = true
		}
	}
	for _, v := range stepper.Graph.Vertices {
		if !fed[v.ID] {
			p.inputs = append(p.inputs, v.ID)
		}
	}
	return true
}

// probe builds an input or output on its own, to learn its abilities. It is never started. What it
// would need only to reach the world is left out: files, TLS, and variables that are not set. The
// result is nil if it cannot be built even so.
func (p *part) probe(v *graph.Vertex) *load.Instance {
	spec, _ := p.loader.Catalog.Find(v.Kind(), v.Name())
	options := load.OptionsOf(spec)
	bare := *v
	bare.Options = nil
	for _, entry := range v.Options {
		var o load.Option
		if i := slices.IndexFunc(options, func(o load.Option) bool { return o.Name == entry.Key }); i >= 0 {
			o = options[i]
		}
		unset := o.Type != "codec" && needsVariable(p.loader.Host.Variables, entry.Value)
		switch {
		case o.Required && unset:
			entry.Value = graph.Value{Kind: graph.String, Text: placeholder(o)}
		case !o.Required && (unset || facesTheWorld(entry.Key, o.Type)):
			continue
		}
		bare.Options = append(bare.Options, entry)
	}
	if slices.ContainsFunc(options, func(o load.Option) bool { return o.Name == "ssl_enabled" && o.Default == "true" }) {
		bare.Options = append(bare.Options, graph.Entry{Key: "ssl_enabled", Value: graph.Value{Kind: graph.String, Text: "false"}})
	}
	loader := p.loader
	loader.Skip = func(spec plugin.Spec, options []graph.Entry) string {
		if spec.Kind != plugin.KindCodec {
			return ""
		}
		return p.loader.Skip(spec, options)
	}
	return loader.Load(&bare, new(plugin.Problems))
}

// placeholder returns a value for a required option whose variable is not set.
func placeholder(o load.Option) string {
	if strings.Contains(o.Name, "path") {
		return "/unset"
	}
	return "1"
}

func facesTheWorld(name, kind string) bool {
	isTLS := strings.HasPrefix(name, "ssl") || strings.HasPrefix(name, "tls")
	return isTLS || strings.HasSuffix(kind, "path") || strings.HasSuffix(name, "_path") || strings.HasPrefix(name, "file_")
}
