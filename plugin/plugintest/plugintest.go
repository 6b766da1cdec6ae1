// Package plugintest loads and drives one plugin in a test, the way the engine would. Options
// and events are written as JSON.
package plugintest

import (
	"io"
	"log/slog"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/sluice/sluice/event"
	"github.com/sluice/sluice/internal/graph"
	"github.com/sluice/sluice/internal/load"
	"github.com/sluice/sluice/plugin"
)

// Stamp is the @timestamp of an event that a test gave none. JSON leaves it out.
const Stamp = "2021-03-04T05:06:07.089Z"

// Loader returns a loader for the specs, with ECS off and a data folder of its own. A test may
// change its Host.
func Loader(t testing.TB, specs ...plugin.Spec) *load.Loader {
	return &load.Loader{Catalog: specs, Host: load.Host{Host: plugin.Host{PipelineID: "main", NodeName: "node", Hostname: "test-host", ECSMode: "disabled", DataDir: t.TempDir(), Limits: plugin.DefaultLimits(), Stdin: strings.NewReader(""), Stdout: io.Discard, Log: slog.New(slog.DiscardHandler)}}}
}

// Vertex returns a vertex for the spec, with the options of a JSON object.
func Vertex(t testing.TB, spec plugin.Spec, options string) *graph.Vertex {
	t.Helper()
	return &graph.Vertex{ID: spec.Name, Component: spec.Component(), Options: written(Value(t, options)).Entries}
}

func written(v event.Value) graph.Value {
	switch v.Kind() {
	case event.KindNull:
		return graph.Value{}
	case event.KindString:
		return graph.Value{Kind: graph.String, Text: v.Text()}
	case event.KindBool:
		return graph.Value{Kind: graph.Bool, Text: v.Text()}
	case event.KindArray:
		list := graph.Value{Kind: graph.List}
		for _, item := range v.Items() {
			list.Items = append(list.Items, written(item))
		}
		return list
	case event.KindObject:
		hash := graph.Value{Kind: graph.Map}
		for _, f := range v.Object().Fields() {
			hash.Entries = append(hash.Entries, graph.Entry{Key: f.Key, Value: written(f.Value)})
		}
		return hash
	}
	return graph.Value{Kind: graph.Number, Text: v.Text()}
}

// Problems loads the first of the loader's specs, and returns its errors and warnings.
func Problems(t testing.TB, l *load.Loader, options string) plugin.Problems {
	t.Helper()
	var problems plugin.Problems
	l.Load(Vertex(t, l.Catalog[0], options), &problems)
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

// Start loads and starts the first of the loader's specs, and closes it when the test ends.
func Start(t testing.TB, l *load.Loader, options string) *load.Instance {
	t.Helper()
	var problems plugin.Problems
	in := l.Load(Vertex(t, l.Catalog[0], options), &problems)
	if in == nil {
		t.Fatalf("load %s: %+v", options, problems)
	}
	if s, ok := in.Plugin.(plugin.Starter); ok {
		if err := s.Start(t.Context()); err != nil {
			t.Fatalf("start: %v", err)
		}
	}
	if c, ok := in.Plugin.(io.Closer); ok {
		t.Cleanup(func() {
			if err := c.Close(); err != nil {
				t.Errorf("close: %v", err)
			}
		})
	}
	return in
}

// Value parses JSON.
func Value(t testing.TB, json string) event.Value {
	t.Helper()
	v, err := new(event.JSONDecoder).Parse(nil, json)
	if err != nil {
		t.Fatalf("%s: %v", json, err)
	}
	return v
}

// Events makes an event of each JSON object.
func Events(t testing.TB, objects ...string) []*event.Event {
	t.Helper()
	events := make([]*event.Event, len(objects))
	for i, json := range objects {
		events[i] = event.FromObject(nil, Value(t, json).Object(), event.Time(stamp()))
	}
	return events
}

func stamp() time.Time {
	t, _ := event.ParseTime(Stamp)
	return t
}

// JSON returns the event with its @metadata, if it has any, but without @version and without
// an @timestamp that is Stamp.
func JSON(e *event.Event) string {
	o := e.Root().Value().Detach().Object()
	o.Delete(event.VersionKey)
	if t, _ := e.Timestamp(); t.Equal(stamp()) {
		o.Delete(event.TimestampKey)
	}
	if e.Metadata().Len() > 0 {
		o.Set(nil, event.MetadataKey, e.Metadata().Value())
	}
	return string(o.Value().AppendJSON(nil))
}

// WantEvents fails the test unless the JSON of the events equals want, whatever the order of keys.
func WantEvents(t testing.TB, events []*event.Event, want ...string) {
	t.Helper()
	got := make([]string, len(events))
	for i, e := range events {
		got[i] = JSON(e)
	}
	if !slices.EqualFunc(got, want, func(a, b string) bool { return event.Equal(Value(t, a), Value(t, b)) }) {
		t.Errorf("events differ\n got: %s\nwant: %s", strings.Join(got, "\n      "), strings.Join(want, "\n      "))
	}
}
