package fluentbit

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/sluice/sluice/internal/graph"
	"github.com/sluice/sluice/internal/spelling"
	"github.com/sluice/sluice/plugin"
)

// component is a vertex or a codec that a section is being translated into.
type component struct {
	*graph.Vertex
	from *section
}

func (s *section) component(name string) component {
	return component{&graph.Vertex{Component: name, Pos: s.at, ComponentPos: s.place("name")}, s}
}

// set gives the component an option. The value is a graph.Value, a list of them, a codec, or a Go
// string, boolean or number.
func (c component) set(option string, value any) component {
	v := graph.Value{Kind: graph.Number, Text: fmt.Sprint(value), Pos: c.Pos}
	switch value := value.(type) {
	case graph.Value:
		v = value
	case []graph.Value:
		v = graph.Value{Kind: graph.List, Items: value, Pos: c.Pos}
	case component:
		options := graph.Value{Kind: graph.Map, Entries: value.Options, Pos: c.Pos}
		v = graph.Value{Kind: graph.Map, Entries: []graph.Entry{{Key: value.Name(), Value: options, Pos: c.Pos}}, Pos: c.Pos}
	case string:
		v.Kind = graph.String
	case bool:
		v.Kind = graph.Bool
	}
	c.Options = append(c.Options, graph.Entry{Key: option, Value: v, Pos: v.Pos})
	return c
}

// pass gives the component an option with the value of a key, if that is written.
func (c component) pass(option, key string) component {
	if _, written := c.from.one(key); written {
		c.set(option, c.from.passed(key, ""))
	}
	return c
}

// passAll is pass for keys that may be repeated.
func (c component) passAll(option string, keys ...string) component {
	var values []graph.Value
	for _, e := range c.from.entries(keys...) {
		v := c.from.respell(c.from.scalar(e))
		v.Kind = graph.String
		values = append(values, v)
	}
	if values != nil {
		c.set(option, values)
	}
	return c
}

// passFlag is pass for a key that is On or Off.
func (c component) passFlag(option, key string) component {
	if _, written := c.from.one(key); written {
		c.set(option, c.from.flag(key, false))
	}
	return c
}

// passChoice is pass for a key that takes one of some words, in any letter case.
func (c component) passChoice(option, key string, choices ...string) component {
	if _, written := c.from.one(key); written {
		c.set(option, c.from.choice(key, choices...))
	}
	return c
}

// name returns the plugin that a section names.
func (s *section) name() string {
	name := strings.ToLower(s.text("name", ""))
	if name == "elasticsearch" && s.kind == "output" {
		return "es"
	}
	return name
}

// translate runs the translation that a table has for the section's plugin, and refuses the options
// that are left. It reports whether there was one.
func translate[T any](s *section, table map[string]func(*section) T) (result T, found bool) {
	if !s.need("name") {
		return result, false
	}
	translation, found := table[s.name()]
	if !found {
		names := slices.Sorted(maps.Keys(table))
		s.incomplete = true
		s.problems.Errorf(graph.CodeUnknownPlugin, s.place("name"), "Sluice has no Fluent Bit %s named %q", s.kind, s.name()).
			Hintf("%s", spelling.Hint(s.name(), names, "it has "+strings.Join(names, ", ")))
		return result, false
	}
	s.ignore("Sluice has one log level, which the service sets", "log_level", "log_suppress_interval")
	result = translation(s)
	s.finish(fmt.Sprintf("the %s %s", s.name(), s.kind))
	if len(s.shards) > 0 && s.name() != sharded {
		s.problems.Errorf(graph.CodeShardEdge, s.shards[0].at, "only a sharded output has shards")
	}
	if len(s.processors) > 0 && s.kind != "input" && s.kind != "output" {
		s.problems.Errorf(plugin.CodeInvalidOption, s.processors[0].at, "only an input or an output has processors")
	}
	return result, true
}
