package fluentbit

import (
	"maps"
	"slices"
	"strings"

	"github.com/sluice/sluice/internal/graph"
	"github.com/sluice/sluice/internal/spelling"
	"github.com/sluice/sluice/internal/text/parser"
	"github.com/sluice/sluice/plugin"
)

// parser returns what an option of ours takes for the parser that a value names: its definition, or
// the name of a ready-made one. A parser that nothing uses is not checked.
func (d *document) parser(name graph.Value) graph.Value {
	text := d.expand(name)
	names := slices.Sorted(maps.Keys(parser.ReadyMade()))
	for _, s := range d.parsers {
		if s.text("name", "") == text {
			return s.definition()
		}
		names = append(names, s.text("name", ""))
	}
	if !slices.Contains(names, text) {
		d.problems.Errorf(plugin.CodeInvalidOption, name.Pos, "there is no parser %q", text).
			Hintf("%s", spelling.Hint(text, names, "define it in a file that the service's Parsers_File names"))
		text = "json" // so that the error is not reported again
	}
	return graph.Value{Kind: graph.String, Text: text, Pos: name.Pos}
}

// parserList is parser for each value of a key that may be repeated.
func (s *section) parserList(key string) []graph.Value {
	var parsers []graph.Value
	for _, name := range s.all(key) {
		parsers = append(parsers, s.parser(name))
	}
	return parsers
}

// definition translates the section of a parser.
func (s *section) definition() graph.Value {
	c := s.component("").pass("name", "name").passChoice("format", "format", "json", "regex", "logfmt", "ltsv")
	for _, key := range []string{"regex", "time_key", "time_format", "time_offset", "time_zone"} {
		c.pass(key, key)
	}
	c.passTypes()
	for _, key := range []string{"skip_empty_values", "logfmt_no_bare_keys", "time_keep", "time_strict", "time_system_timezone"} {
		c.passFlag(key, key)
	}
	if len(s.entries("decode_field", "decode_field_as")) > 0 {
		c.passRules("decoders", "decode_field", "decode_field_as")
	}
	s.finishLeniently("a parser")
	return graph.Value{Kind: graph.Map, Entries: c.Options, Pos: s.at}
}

// passTypes passes on the types of a parser. As in Fluent Bit, one that is unknown is string.
func (c component) passTypes() {
	written, _ := c.from.one("types")
	pairs := strings.Fields(c.from.expand(written))
	for i, pair := range pairs {
		if key, kind, _ := strings.Cut(pair, ":"); !parser.IsType(kind) {
			c.from.problems.Warnf(plugin.CodeSuspicious, written.Pos, "%q names no type, so as in Fluent Bit %s stays text", pair, key).
				Hintf("write a key, a colon, and integer, float, bool, hex or string")
			pairs[i] = key + ":string"
		}
	}
	if len(pairs) > 0 {
		c.set("types", textAt(written.Pos, strings.Join(pairs, " ")))
	}
}

func parserFilter(s *section) component {
	s.need("parser")
	s.ignore("Fluent Bit no longer reads it", "unescape_key")
	return s.component("filter-parser").pass("key_name", "key_name").set("parsers", s.parserList("parser")).
		passFlag("reserve_data", "reserve_data").passFlag("preserve_key", "preserve_key")
}
