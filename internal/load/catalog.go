package load

import "github.com/sluice/sluice/plugin"

// Catalog is the set of components that a pipeline may use.
type Catalog []plugin.Spec

// Find returns the spec of the given kind and name.
func (c Catalog) Find(kind plugin.Kind, name string) (plugin.Spec, bool) {
	for _, s := range c {
		if s.Kind == kind && s.Name == name {
			return s, true
		}
	}
	return plugin.Spec{}, false
}

// Names returns the names of the components of one kind.
func (c Catalog) Names(kind plugin.Kind) []string {
	var names []string
	for _, s := range c {
		if s.Kind == kind {
			names = append(names, s.Name)
		}
	}
	return names
}
