// Package load builds the components that a graph names: it decodes their written options into
// typed ones, calls their constructors, and finds out what the results can do.
package load

import (
	"strings"

	"github.com/sluice/sluice/internal/budget"
	"github.com/sluice/sluice/internal/graph"
	"github.com/sluice/sluice/plugin"
)

// Host is what the process and the pipeline give to every component.
type Host struct {
	plugin.Host
	Process
}

// Process is the part of Host that the public contract leaves out.
type Process struct {
	// GeoIPDir is the setting geoip.database_dir, or empty.
	GeoIPDir string
	// SupportEscapes is the setting config.support_escapes, for the strings in conditions.
	SupportEscapes bool
	// Budget is the process's limits.memory, or nil for none. A plugin uses Site.Memory.
	Budget *budget.Budget
	// Variables expands ${VAR}. Options arrive expanded already.
	Variables graph.Variables

	shared *sharedState // set by the Loader; see Share
}

// Site is the plugin.Site of a component, with what only Sluice's own components may see.
type Site struct {
	plugin.Env
	Process
	// Vertex is the vertex as written. For a codec it is the input or output that holds it.
	Vertex *graph.Vertex
	// Shards are the loaded outputs below a sharded output, in the order of Vertex.Shards.
	Shards []*Instance
	// Hooks is for the constructor to fill in.
	Hooks *Hooks

	written   []graph.Entry
	reordered []string // the options that WarnOrder has warned of
	fields    *FieldUse
	abilities *Abilities
	declared  bool
	skipped   *string   // why a trial leaves the component out
	instance  *Instance // that of the vertex, which takes its codecs
	pos       plugin.Pos
}

// SiteOf returns the site of the component that was given env.
func SiteOf(env *plugin.Env) *Site { return env.Site.(*Site) }

// public returns what the constructor gets.
func (env *Site) public() *plugin.Env {
	env.Site = env
	return &env.Env
}

// Memory returns the account that the vertex charges for what it holds. The engine charges the
// events that have been pushed, and what an output encodes during Send.
func (env *Site) Memory(use budget.Use) *budget.Account {
	return env.Budget.Account(budget.Holder{Pipeline: env.PipelineID, Vertex: env.ID, Use: use})
}

// IsSet reports whether the option was written, under this name or an older one.
func (env *Site) IsSet(option string) bool { return graph.Find(env.written, option) != nil }

// At returns the place of the option's value, or of the plugin if it was not written.
func (env *Site) At(option string) plugin.Pos {
	if entry := graph.Find(env.written, option); entry != nil {
		return entry.Value.Pos
	}
	return env.pos
}

// Within returns the place of the first key or string in the option that is, or else contains,
// text. Without one it is At.
func (env *Site) Within(option, text string) plugin.Pos {
	if entry := graph.Find(env.written, option); entry != nil {
		if at, ok := locate(entry.Value, func(s string) bool { return s == text }); ok {
			return at
		}
		if at, ok := locate(entry.Value, func(s string) bool { return strings.Contains(s, text) }); ok {
			return at
		}
	}
	return env.At(option)
}

func locate(v graph.Value, match func(string) bool) (plugin.Pos, bool) {
	for _, item := range v.Items {
		if at, ok := locate(item, match); ok {
			return at, true
		}
	}
	for _, entry := range v.Entries {
		if match(entry.Key) {
			return entry.Pos, true
		}
		if at, ok := locate(entry.Value, match); ok {
			return at, true
		}
	}
	return v.Pos, v.Kind < graph.List && match(v.Text)
}

// Declare adds traits to those of the Spec.
func (env *Site) Declare(t plugin.Traits) { env.abilities.Traits |= t }
