// Package plugin holds the contracts between plugins and the engine, and turns written options
// into typed ones.
//
// A plugin is a Spec: a name, a page of prose, and a constructor whose first argument is its
// options struct (see Option for the tags). A constructor runs once per vertex, also under
// `sluice check`: it may read the files that its options name, but opens no port, store or
// connection and starts no goroutine. Those belong in Start, and end in Close.
package plugin

import (
	"context"
	"reflect"

	"github.com/sluice/sluice/internal/graph"
)

// Spec describes a plugin. Making one has no side effects.
type Spec struct {
	Kind graph.Kind
	Name string
	// Doc is Markdown prose for the reference page. Its first sentence is the summary.
	Doc string

	options reflect.Type
	build   func(options any, env *Env) (any, error)
}

// Define describes a component of any kind. Plugins use the typed forms below. A constructor
// reports what is wrong through env.Errorf, with the place, or else by returning an error; after
// either its result is not used.
func Define[O, T any](kind graph.Kind, name, doc string, build func(O, *Env) (T, error)) Spec {
	return Spec{
		Kind: kind, Name: name, Doc: doc, options: reflect.TypeFor[O](),
		build: func(options any, env *Env) (any, error) { return build(options.(O), env) },
	}
}

// DefineInput describes an input.
func DefineInput[O any](name, doc string, build func(O, *Env) (Input, error)) Spec {
	return Define(graph.Input, name, doc, build)
}

// DefineCodec describes a codec.
func DefineCodec[O any](name, doc string, build func(O, *Env) (Codec, error)) Spec {
	return Define(graph.Codec, name, doc, build)
}

// DefineFilter describes a filter.
func DefineFilter[O any](name, doc string, build func(O, *Env) (Filter, error)) Spec {
	return Define(graph.Filter, name, doc, build)
}

// DefinePredicate describes a predicate. Its constructor finds the conditions in Env.Vertex.Arms.
func DefinePredicate[O any](name, doc string, build func(O, *Env) (Predicate, error)) Spec {
	return Define(graph.Predicate, name, doc, build)
}

// DefineOutput describes an output.
func DefineOutput[O any](name, doc string, build func(O, *Env) (Output, error)) Spec {
	return Define(graph.Output, name, doc, build)
}

// Component returns the name that a graph uses, such as "filter-grok".
func (s Spec) Component() string { return string(s.Kind) + "-" + s.Name }

// Catalog is the set of components that a pipeline may use.
type Catalog []Spec

// Find returns the spec of the given kind and name.
func (c Catalog) Find(kind graph.Kind, name string) (Spec, bool) {
	for _, s := range c {
		if s.Kind == kind && s.Name == name {
			return s, true
		}
	}
	return Spec{}, false
}

// Names returns the names of the components of one kind.
func (c Catalog) Names(kind graph.Kind) []string {
	var names []string
	for _, s := range c {
		if s.Kind == kind {
			names = append(names, s.Name)
		}
	}
	return names
}

// Starter is a component with something to open before events flow: a listener, a store, a child
// process. An error stops the start. Start never waits on a destination. ctx ends when the
// pipeline is told to stop or to reload, and not when its inputs end by themselves; nothing that the
// drain needs may depend on it. A component that is also an io.Closer is closed once the pipeline
// has drained, so an input can still save its last checkpoint then.
type Starter interface {
	Start(ctx context.Context) error
}
