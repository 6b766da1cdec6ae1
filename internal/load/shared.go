package load

import (
	"github.com/sluice/sluice/internal/graph"
	"github.com/sluice/sluice/plugin"
)

// sharedState is what the components of one pipeline have in common. Only constructors touch it.
type sharedState struct {
	values   map[any]any
	later    []func(*plugin.Problems)
	lasting  bool // some input is not Finite
	confined bool
}

// Shared returns the pipeline's value for key, which create makes on first use.
func (env *Site) Shared(key any, create func() any) any {
	if _, ok := env.shared.values[key]; !ok {
		env.shared.values[key] = create()
	}
	return env.shared.values[key]
}

// OneOff reports whether every input of the pipeline is Finite. Call it only from a constructor.
func (env *Site) OneOff() bool { return !env.shared.lasting }

// Later has check called once the vertices that are being loaded together are all built, for what
// depends on the others or is cheaper in bulk. Checks run in order, and may add further ones.
func (env *Site) Later(check func(*plugin.Problems)) {
	env.shared.later = append(env.shared.later, check)
}

// LoadAll builds the components of the vertices that name one, and then runs the checks that they
// left for Later. A vertex whose own constructor failed maps to nil.
func (l *Loader) LoadAll(vertices []*graph.Vertex, problems *plugin.Problems) map[*graph.Vertex]*Instance {
	if l.Host.shared == nil {
		l.Host.shared = &sharedState{values: map[any]any{}}
	}
	for _, v := range vertices {
		if spec, _ := l.Catalog.Find(v.Kind(), v.Name()); v.Kind() == plugin.KindInput && !spec.Traits.Has(plugin.Finite) {
			l.Host.shared.lasting = true
		}
	}
	instances := make(map[*graph.Vertex]*Instance, len(vertices))
	for _, v := range vertices {
		if v.Component != "" { // the front end has reported that
			instances[v] = l.load(v.ID, v, problems)
		}
	}
	for s := l.Host.shared; len(s.later) > 0; s.later = s.later[1:] {
		s.later[0](problems)
	}
	return instances
}
