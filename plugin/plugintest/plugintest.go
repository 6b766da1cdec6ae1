// Package plugintest loads and drives one plugin in a test, the way the engine would. Options
// and events are written as JSON.
//
//   - A filter: [Filter] runs a table of cases.
//   - An output: [Output] holds it to its contract, alone and as a shard.
//   - An input: [RunInput] and [RunUntilStopped] collect its events.
//   - A codec: [Codec] loads it for [WantStream] and [WantEncoded].
//   - Bad options: [Problems] and [WantProblem].
package plugintest

import (
	"io"
	"log/slog"
	"slices"
	"strings"
	"testing"

	"github.com/sluice/sluice/event"
	"github.com/sluice/sluice/internal/graph"
	"github.com/sluice/sluice/internal/load"
	"github.com/sluice/sluice/internal/load/loadtest"
	"github.com/sluice/sluice/plugin"
)

// Loader stands for the pipeline that a plugin is loaded into. What is loaded from one Loader has
// the values of plugin.Share in common.
type Loader struct {
	// Host is what the plugin finds in its Env. A test may change its fields before it loads.
	Host   *plugin.Host
	hidden //nolint:unused // loadtest.Of calls its method
}

type hidden = loadtest.Hidden //nolint:unused // it keeps the embedded field unexported

// NewLoader returns a loader for the spec, with ECS off and a data folder of its own. The others
// are what its options may name, such as codecs; sluice.Builtins returns Sluice's own.
func NewLoader(t testing.TB, spec plugin.Spec, others ...plugin.Spec) *Loader {
	l := new(Loader)
	loader := loadtest.Of(l)
	loader.Catalog = append(load.Catalog{spec}, others...)
	l.Host = &loader.Host.Host
	*l.Host = plugin.Host{
		PipelineID: "main", NodeName: "node", Hostname: "test-host", ECSMode: "disabled",
		DataDir: t.TempDir(), Limits: plugin.DefaultLimits(),
		Stdin: strings.NewReader(""), Stdout: io.Discard, Log: slog.New(slog.DiscardHandler),
	}
	return l
}

// Instance is a plugin that has been built from its options.
type Instance struct {
	// Plugin is what the constructor returned.
	Plugin any
	// decorate applies the common options, such as add_field. It is nil if there are none.
	decorate func(*event.Event) error
	// lifetime starts and closes the plugin and its codecs.
	lifetime load.Sequence
}

// Load builds the plugin once for each of the options, as parts of one pipeline, and starts none
// of them. It returns no instances if any of the problems is an error.
func Load(t testing.TB, l *Loader, options ...string) ([]*Instance, plugin.Problems) {
	t.Helper()
	loader := loadtest.Of(l)
	spec := loader.Catalog[0]
	var vertices []*graph.Vertex
	for _, written := range options {
		if spec.Kind == plugin.KindCodec {
			vertices = append(vertices, holding(t, loader, written))
		} else {
			vertices = append(vertices, loadtest.Vertex(t, spec, written))
		}
	}
	var problems plugin.Problems
	loaded := loader.LoadAll(vertices, &problems)
	if problems.Errors() > 0 {
		return nil, problems
	}
	var instances []*Instance
	for _, v := range vertices {
		in := &Instance{Plugin: loaded[v].Plugin, decorate: loaded[v].Decorate, lifetime: load.Sequence{loaded[v].Abilities}}
		if spec.Kind == plugin.KindCodec {
			in.Plugin = loaded[v].Codec
		}
		instances = append(instances, in)
	}
	return instances, problems
}

// Problems builds the plugin, and returns its errors and warnings.
func Problems(t testing.TB, l *Loader, options string) plugin.Problems {
	t.Helper()
	_, problems := Load(t, l, options)
	return problems
}

// WantProblem fails the test unless one of the problems has the code and mentions text.
func WantProblem(t testing.TB, problems plugin.Problems, code plugin.Code, text string) {
	t.Helper()
	if !slices.ContainsFunc(problems, func(p plugin.Problem) bool {
		return p.Code == code && strings.Contains(p.Message+"\n"+p.Hint, text)
	}) {
		t.Errorf("no %s problem mentions %q in %+v", code, text, problems)
	}
}

// Start builds and starts the plugin, and closes it when the test ends.
func Start(t testing.TB, l *Loader, options string) *Instance {
	t.Helper()
	instances, problems := Load(t, l, options)
	if instances == nil {
		t.Fatalf("load %s: %+v", options, problems)
	}
	in := instances[0]
	if err := in.lifetime.Start(t.Context()); err != nil {
		t.Fatalf("start: %v", err)
	}
	t.Cleanup(func() {
		if err := in.lifetime.Close(); err != nil {
			t.Errorf("close: %v", err)
		}
	})
	return in
}
