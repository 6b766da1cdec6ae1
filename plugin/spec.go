package plugin

import (
	"context"
	"reflect"

	"github.com/sluice/sluice/internal/private"
)

// Spec describes a plugin. Making one has no side effects.
type Spec struct {
	Kind Kind
	Name string
	// Doc is Markdown prose for the reference page. Its first sentence is the summary.
	Doc    string
	Traits Traits

	options reflect.Type
	build   func(options any, env *Env) (any, error)
}

// Define describes a component of any kind. Plugins use the typed forms below. A constructor
// reports what is wrong through env.Errorf, with the place, or else by returning an error; after
// either its result is not used.
func Define[O, T any](kind Kind, name, doc string, build func(O, *Env) (T, error)) Spec {
	return Spec{
		Kind: kind, Name: name, Doc: doc, options: reflect.TypeFor[O](),
		build: func(options any, env *Env) (any, error) { return build(options.(O), env) },
	}
}

// DefineInput describes an input.
func DefineInput[O any](name, doc string, build func(O, *Env) (Input, error)) Spec {
	return Define(KindInput, name, doc, build)
}

// DefineCodec describes a codec.
func DefineCodec[O any](name, doc string, build func(O, *Env) (Codec, error)) Spec {
	return Define(KindCodec, name, doc, build)
}

// DefineFilter describes a filter.
func DefineFilter[O any](name, doc string, build func(O, *Env) (Filter, error)) Spec {
	return Define(KindFilter, name, doc, build)
}

// DefineOutput describes an output.
func DefineOutput[O any](name, doc string, build func(O, *Env) (Output, error)) Spec {
	return Define(KindOutput, name, doc, build)
}

// With returns the spec with further traits.
func (s Spec) With(t Traits) Spec {
	s.Traits |= t
	return s
}

// Private is for Sluice's own loader, which alone can make a Key.
func (s Spec) Private(private.Key) (options reflect.Type, build func(options any, env *Env) (any, error)) {
	return s.options, s.build
}

// Component returns the name that a graph uses, such as "filter-grok".
func (s Spec) Component() string { return string(s.Kind) + "-" + s.Name }

// Starter is a component with something to open before events flow: a listener, a store, a child
// process. An error stops the start. Start never waits on a destination. ctx ends when the
// pipeline is told to stop or to reload, and not when its inputs end by themselves; nothing that the
// drain needs may depend on it. A component that is also an io.Closer is closed once the pipeline
// has drained, so an input can still save its last checkpoint then.
type Starter interface {
	Start(ctx context.Context) error
}
