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
	return &graph.Vertex{ID: spec.Name, Component: spec.Component(), Options: load.Written(object).Entries}
}
