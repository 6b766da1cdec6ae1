package fluentbit

import (
	"slices"
	"strconv"
	"strings"

	"github.com/sluice/sluice/internal/graph"
	"github.com/sluice/sluice/internal/lang/record"
	"github.com/sluice/sluice/internal/spelling"
	"github.com/sluice/sluice/internal/text/join"
	"github.com/sluice/sluice/plugin"
)

func multilineFilter(s *section) component {
	c := s.component("filter-join_lines").passChoice("mode", "mode", "parser", "partial_message").pass("key", "multiline.key_content")
	if parsers := s.multilineParserList(); parsers != nil {
		c.set("parsers", parsers).passMultilineLimit("max_bytes")
	}
	if s.flag("buffer", true) {
		c.passMilliseconds("flush_timeout", "flush_ms")
	} else {
		s.entries("flush_ms")
		c.set("flush_timeout", "100 ms") // Fluent Bit then joins only what arrives together
	}
	s.ignore("a joined record goes straight on, with no buffer between", "emitter_name", "emitter_mem_buf_limit", "emitter_storage.type")
	s.ignore("use sluice tap to see what the filter makes", "debug_flush")
	return c
}

func (c component) passMilliseconds(option, key string) {
	text := c.from.text(key, "")
	n, err := strconv.Atoi(text)
	if text != "" && err != nil {
		c.from.invalid(key, "a number of milliseconds")
	} else if n > 0 {
		c.set(option, text+" ms")
	}
}

func (c component) passMultilineLimit(option string) {
	if service := c.from.service; service.text("multiline_buffer_limit", "") != "" {
		c.set(option, service.size("multiline_buffer_limit"))
	}
}

// multilineParserList returns the parsers of multiline.parser: the definitions, and the names of built-in ones.
func (s *section) multilineParserList() (parsers []graph.Value) {
	for _, list := range s.all("multiline.parser") {
		for name := range strings.SplitSeq(s.expand(list), ",") {
			parsers = append(parsers, s.multilineParser(strings.TrimSpace(name), list.Pos))
		}
	}
	return parsers
}

func (d *document) multilineParser(name string, at plugin.Pos) graph.Value {
	names := join.BuiltIn()
	if slices.Contains(names, strings.ToLower(name)) {
		return graph.Value{Kind: graph.String, Text: strings.ToLower(name), Pos: at}
	}
	for _, s := range d.multilineParsers {
		names = append(names, s.text("name", ""))
		if s.name() == strings.ToLower(name) {
			return s.multilineDefinition()
		}
	}
	d.problems.Errorf(plugin.CodeInvalidOption, at, "there is no multiline parser named %q", name).
		Hintf("%s", spelling.Hint(name, names, "define it in a file that the service's Parsers_File names"))
	return graph.Value{Kind: graph.String, Text: names[0], Pos: at} // so that it is reported once
}

func (s *section) multilineDefinition() graph.Value {
	s.need("type")
	kind := s.choice("type", "regex", "endswith", "equal", "eq")
	if kind == "eq" {
		kind = "equal"
	}
	c := s.component("").set("type", kind).passFlag("negate", "negate").passParser("parser", "parser")
	for _, key := range []string{"match_string", "key_content", "key_pattern", "key_group"} {
		c.pass(key, key)
	}
	c.passMilliseconds("flush_timeout", "flush_timeout")
	var rules []graph.Value
	for _, e := range s.entries("rule", "rules") {
		rule := graph.Value{Kind: graph.List, Pos: e.Pos}
		for _, word := range s.ruleWords(e) {
			rule.Items = append(rule.Items, graph.Value{Kind: graph.String, Text: word, Verbatim: true, Pos: e.Pos})
		}
		rules = append(rules, rule)
	}
	if rules != nil {
		c.set("rules", rules)
	}
	s.finish("a multiline parser")
	return graph.Value{Kind: graph.Map, Entries: c.Options, Pos: s.at}
}

// ruleWords returns the state, the pattern and the next state of a rule. What follows them is a comment.
func (s *section) ruleWords(e graph.Entry) []string {
	if e.Value.Kind != graph.Map {
		words := record.Words(s.expand(e.Value), `"`, "")
		return words[:min(len(words), 3)]
	}
	rule := s.newSection("rule", e.Value.Pos)
	s.fill(rule, e)
	rule.need("state")
	rule.need("regex")
	words := []string{rule.text("state", ""), rule.text("regex", ""), rule.text("next_state", "")}
	rule.finish("a rule")
	return words
}
