package fluentbit

import (
	"strconv"
	"strings"

	"github.com/sluice/sluice/internal/graph"
	"github.com/sluice/sluice/internal/lang/record"
	"github.com/sluice/sluice/plugin"
)

// passRules gives the component a list of the properties with the keys, each with its key first.
func (c component) passRules(option string, keys ...string) component {
	var rules []graph.Value
	for _, e := range c.from.entries(keys...) {
		rule := c.from.respell(c.from.scalar(e))
		rules = append(rules, graph.Value{Kind: graph.String, Text: strings.ToLower(e.Key) + " " + rule.Text, Pos: e.Pos})
	}
	return c.set(option, rules)
}

func modify(s *section) component {
	return s.component("filter-modify").passAll("conditions", "condition").passRules("rules",
		"set", "add", "remove", "remove_wildcard", "remove_regex", "rename", "hard_rename", "copy", "hard_copy", "move_to_start", "move_to_end")
}

func recordModifier(s *section) component {
	return s.component("filter-record_modifier").passAll("record", "record").passAll("remove_key", "remove_key").
		passAll("allowlist_key", "allowlist_key", "whitelist_key").pass("uuid_key", "uuid_key")
}

func nest(s *section) component {
	s.need("operation")
	under := s.passed("nest_under", s.passed("nested_under", "").Text)
	if under.Text == "" {
		s.need("nest_under")
	}
	c := s.component("filter-nest").set("operation", s.choice("operation", "nest", "lift")).set("under", under)
	return c.passAll("wildcard", "wildcard").pass("add_prefix", "add_prefix").pass("remove_prefix", "remove_prefix")
}

func grep(s *section) component {
	return s.component("filter-grep").passRules("rules", "regex", "exclude").passChoice("logical_op", "logical_op", "legacy", "and", "or")
}

func rewriteTag(s *section) component {
	s.ignore("a record with a new tag goes straight on, with no buffer between", "emitter_name", "emitter_mem_buf_limit", "emitter_storage.type")
	for _, rule := range s.all("rule") {
		if words := record.Words(s.expand(rule), `"`, ""); len(words) > 2 {
			s.newTags = append(s.newTags, words[2])
		}
	}
	return s.component("filter-rewrite_tag").passAll("rules", "rule")
}

func typeConverter(s *section) component {
	c := s.component("filter-type_converter")
	for _, key := range []string{"str_key", "int_key", "uint_key", "float_key"} {
		c.passAll(key, key)
	}
	return c
}

func stdoutFilter(s *section) component {
	return s.component("filter-stdout").set("codec", s.component("codec-record").set("format", "printed"))
}

func throttle(s *section) component {
	c := s.component("filter-rate_limit").passAtLeast("rate", 1, "1").passAtLeast("window", 2, "5")
	return c.pass("interval", "interval").passFlag("print_status", "print_status")
}

// passAtLeast is pass for a number that Fluent Bit replaces by the default if it is too small.
func (c component) passAtLeast(key string, least float64, fallback string) component {
	if n, err := strconv.ParseFloat(c.from.text(key, ""), 64); err != nil || n >= least {
		return c.pass(key, key)
	}
	c.from.problems.Warnf(plugin.CodeSuspicious, c.from.place(key), "as in Fluent Bit, this %s is taken for %s", key, fallback).Hintf("write at least %v", least)
	return c.set(key, textAt(c.from.place(key), fallback))
}

func contentModifier(s *section) component {
	c := s.component("filter-content_modifier").
		passChoice("action", "action", "insert", "upsert", "delete", "rename", "hash", "extract", "convert").
		pass("key", "key").pass("value", "value").pass("pattern", "pattern").
		passChoice("converted_type", "converted_type", "string", "boolean", "int", "double")
	if c.passOTelContext() {
		return c
	}
	return c.passContext()
}

// passContext gives the component the object that the section's context names.
func (c component) passContext() component {
	switch c.from.choice("context", "body", "message", "record", "metadata", "attributes") {
	case "metadata", "attributes":
		c.set("context", record.AttributesField)
	}
	return c
}
