// Package loadtest has what the tests of built-in components need beyond package plugintest: the
// loader itself, and vertices to give it.
package loadtest

import (
	"testing"

	"github.com/sluice/sluice/event"
	"github.com/sluice/sluice/internal/graph"
	"github.com/sluice/sluice/internal/load"
	"github.com/sluice/sluice/plugin"
)

// Hidden holds the loader inside a plugintest.Loader, where only Of can reach it.
type Hidden struct{ loader load.Loader }

func (h *Hidden) reveal() *load.Loader { return &h.loader }

// Of returns the loader inside a plugintest.Loader.
func Of(l interface{ reveal() *load.Loader }) *load.Loader { return l.reveal() }

// Vertex returns a vertex for the spec, with the options of a JSON object.
func Vertex(t testing.TB, spec plugin.Spec, options string) *graph.Vertex {
	t.Helper()
	object, err := new(event.JSONDecoder).Parse(nil, options)
	if err != nil {
		t.Fatalf("%s: %v", options, err)
	}
	return &graph.Vertex{ID: spec.Name, Component: spec.Component(), Options: written(object).Entries}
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
