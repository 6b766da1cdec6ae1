package translate

import (
	"errors"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"go.yaml.in/yaml/v3"

	"github.com/sluice/sluice/event"
	"github.com/sluice/sluice/internal/lang/rubystr"
	"github.com/sluice/sluice/internal/text/yamltext"
	"github.com/sluice/sluice/plugin"
)

func (r *reader) readYAML(text string) {
	if len(text) > r.CodePointLimit && utf8.RuneCountInString(text) > r.CodePointLimit {
		r.Errorf(plugin.CodeLimit, r.at(1, 1), "the dictionary has more than %d characters", r.CodePointLimit).
			Hintf("raise yaml_dictionary_code_point_limit")
		return
	}
	if !r.readFlatYAML(text) {
		r.into = newDictionary(0)
		r.readAnyYAML(text)
	}
}

// readFlatYAML reads the usual large dictionary, a key and a simple value on each line, without
// building a tree. It reports false if the text is anything else.
func (r *reader) readFlatYAML(text string) bool {
	if strings.ContainsFunc(text, func(c rune) bool {
		return c != '\n' && (c < ' ' || c >= 0x7f && !unicode.IsPrint(c))
	}) {
		return false
	}
	number := 0
	for line := range strings.Lines(text) {
		number++
		if line = strings.TrimRight(line, " \n"); line == "" || line[0] == '#' || number == 1 && line == "---" {
			continue
		}
		key, rest := r.cutScalar(line)
		rest, pair := strings.CutPrefix(rest, ": ")
		if !pair || key.Kind() != event.KindString || len(line)-len(rest) > 1000 {
			return false
		}
		value, rest := r.cutScalar(strings.TrimLeft(rest, " "))
		if rest != "" {
			return false
		}
		r.into.set(key.Text(), value, number)
	}
	return true
}

// cutScalar reads a scalar that needs no unescaping. If s starts with anything else, rest is s.
func (r *reader) cutScalar(s string) (v event.Value, rest string) {
	if s[0] == '"' || s[0] == '\'' {
		if text, rest, closed := strings.Cut(s[1:], s[:1]); closed && !strings.Contains(text, `\`) {
			return event.String(text), rest
		}
		return v, s
	}
	text, _, _ := strings.Cut(s, ": ")
	if strings.IndexByte(" -?:,[]{}#&*!|>%@`<.", s[0]) >= 0 || strings.Contains(text, " #") || strings.HasSuffix(text, ":") || strings.HasSuffix(text, " ") {
		return v, s
	}
	return r.typed(text), s[len(text):]
}

func (r *reader) readAnyYAML(text string) {
	roots, err := yamltext.Documents(text)
	if wrong, ok := errors.AsType[*yamltext.Error](err); ok {
		r.Errorf(plugin.CodeSyntax, r.at(wrong.Line, wrong.Column), "the dictionary is not valid YAML: %s", strings.TrimPrefix(wrong.Reason, "invalid YAML: ")).
			Hintf("%s", wrong.Hint)
		return
	}
	if len(roots) == 0 || roots[0].Tag == "!!null" {
		return
	}
	root := roots[0]
	if root.Kind != yaml.MappingNode {
		r.Errorf(plugin.CodeSyntax, r.at(root.Line, root.Column), "the dictionary is not a mapping").Hintf(`write one "key": "value" on each line`)
		return
	}
	r.pairs(root, 0, false, func(key, value event.Value, at *yaml.Node) {
		if text, ok := key.Str(); ok {
			r.into.set(text, value, at.Line)
		} else if !r.warned {
			r.warned = true
			r.Warnf(plugin.CodeSuspicious, r.at(at.Line, at.Column), "the key %s is of type %s, so as in Logstash it never matches", at.Value, key.Kind()).
				Hintf("put it, and others like it, in quotes")
		}
	})
}

// pairs visits the entries of a mapping, and those that << merges into it.
func (r *reader) pairs(n *yaml.Node, depth int, aliased bool, visit func(key, value event.Value, at *yaml.Node)) {
	for pair := range slices.Chunk(n.Content, 2) {
		key, value := r.value(pair[0], depth+1, aliased), r.value(pair[1], depth+1, aliased)
		merged := value.Items()
		if value.Kind() != event.KindArray {
			merged = []event.Value{value}
		}
		if pair[0].Tag != "!!merge" || slices.ContainsFunc(merged, func(v event.Value) bool { return v.Object() == nil }) {
			visit(key, value, pair[0])
			continue
		}
		for _, v := range slices.Backward(merged) {
			for _, field := range v.Object().Fields() {
				visit(event.String(field.Key), field.Value, pair[0])
			}
		}
	}
}

func (r *reader) value(n *yaml.Node, depth int, aliased bool) event.Value {
	if aliased {
		r.aliased++
	}
	if r.aliased > r.limits.YAMLAliasNodes || depth > r.limits.Nesting {
		r.aliased = r.limits.YAMLAliasNodes + 1
		if r.Errors() == 0 {
			r.Errorf(plugin.CodeLimit, r.at(n.Line, n.Column), "the dictionary is nested too deeply, or its aliases expand too far").
				Hintf("see the settings limits.nesting and limits.yaml_alias_nodes")
		}
		return event.Null()
	}
	switch n.Kind {
	case yaml.AliasNode:
		return r.value(n.Alias, depth, true)
	case yaml.SequenceNode:
		items := make([]event.Value, len(n.Content))
		for i, item := range n.Content {
			items[i] = r.value(item, depth+1, aliased)
		}
		return event.Array(items...)
	case yaml.MappingNode:
		o := new(event.Object)
		r.pairs(n, depth, aliased, func(key, value event.Value, _ *yaml.Node) { o.Set(nil, key.Text(), value) })
		return o.Value()
	}
	if n.Style != 0 && (n.Style&yaml.TaggedStyle == 0 || n.Tag == "!!str") {
		return event.String(n.Value)
	}
	return r.typed(n.Value)
}

// typed gives an unquoted scalar its type, by the rules of YAML 1.1 as Ruby has them.
func (r *reader) typed(s string) event.Value {
	if r.LoadStrategy == "streaming" {
		return typedSimply(s)
	}
	return rubystr.YAMLScalar(s)
}

func typedSimply(s string) event.Value {
	whole, fraction, dot := strings.Cut(strings.TrimPrefix(s, "-"), ".")
	switch {
	case s == "" || s == "~" || s == "null":
		return event.Null()
	case s == "true" || s == "false":
		return event.Bool(s == "true")
	case whole == "" || !rubystr.AllDigits(whole) || !rubystr.AllDigits(fraction) || dot && fraction == "":
		return event.String(s)
	case dot:
		return event.Float(event.ToFloat(s))
	}
	return event.ToInt(s)
}
