package yaml

import (
	"math"
	"strconv"
	"strings"
	"unicode/utf8"

	"go.yaml.in/yaml/v3"

	"github.com/sluice/sluice/internal/eventops"
	"github.com/sluice/sluice/internal/graph"
	"github.com/sluice/sluice/internal/lang/cond"
	"github.com/sluice/sluice/plugin"
)

func (r *reader) pos(n *yaml.Node) plugin.Pos {
	return plugin.Pos{File: r.name, Line: n.Line, Column: n.Column}
}

func (r *reader) value(n *yaml.Node) graph.Value {
	v := graph.Value{Pos: r.pos(n)}
	if r.alias != nil {
		r.aliasNodes++
		if r.aliasNodes > r.limits.AliasNodes && !r.Failed {
			r.Problems.Errorf(plugin.CodeLimit, r.pos(r.alias), "aliases expand to more than %d nodes", r.limits.AliasNodes).
				Hintf("use fewer, or raise limits.yaml_alias_nodes")
			r.Failed = true
		}
	}
	if r.Failed {
		return v
	}
	if n.Style&yaml.TaggedStyle != 0 && !knownTag(n.Tag) {
		r.syntax(v.Pos, "YAML reads a value that starts with ! as a tag").Hintf("put the value in quotes")
	}
	switch n.Kind {
	case yaml.AliasNode:
		if r.alias == nil {
			r.alias = n
			defer func() { r.alias = nil }()
		}
		return r.value(n.Alias)
	case yaml.ScalarNode:
		return r.scalar(n)
	}
	defer func() { r.depth-- }()
	r.depth++
	if r.depth > r.limits.Nesting {
		r.tooDeep(v.Pos)
	} else if n.Kind == yaml.MappingNode {
		v.Kind, v.Entries = graph.Map, r.entries(n)
	} else {
		v.Kind = graph.List
		for _, item := range n.Content {
			v.Items = append(v.Items, r.value(item))
		}
	}
	return v
}

func knownTag(tag string) bool {
	switch tag {
	case "!!str", "!!int", "!!float", "!!bool", "!!null", "!!map", "!!seq", "!!merge":
		return true
	}
	return false
}

func (r *reader) tooDeep(at plugin.Pos) {
	r.Problems.Errorf(plugin.CodeLimit, at, "the config is nested more than %d deep", r.limits.Nesting).
		Hintf("simplify it, or raise limits.nesting; an alias inside its own anchor never ends")
	r.Failed = true
}

// entries returns the pairs of a mapping. Merged ones stand where their << does, unless the
// mapping or an earlier merge has the key.
func (r *reader) entries(n *yaml.Node) []graph.Entry {
	type slot struct {
		index  int
		merged bool
	}
	var entries []graph.Entry
	slots := make(map[string]slot, len(n.Content)/2)
	for i := 0; i+1 < len(n.Content) && !r.Failed; i += 2 {
		keyNode, valueNode := n.Content[i], n.Content[i+1]
		if keyNode.Tag == "!!merge" {
			for _, e := range r.merged(valueNode) {
				if _, has := slots[e.Key]; !has {
					slots[e.Key], entries = slot{len(entries), true}, append(entries, e)
				}
			}
			continue
		}
		e := graph.Entry{Key: keyNode.Value, Pos: r.pos(keyNode)}
		key := r.value(keyNode)
		switch {
		case key.Kind >= graph.List:
			r.syntax(e.Pos, "YAML reads this key as a list or mapping").Hintf(`put it in quotes: "[field]"`)
			continue
		case keyNode.Kind == yaml.AliasNode:
			e.Key = keyNode.Alias.Value
		}
		e.Value = r.value(valueNode)
		old, has := slots[e.Key]
		switch {
		case !has || r.asWritten && !old.merged:
			slots[e.Key], entries = slot{index: len(entries)}, append(entries, e)
		case old.merged:
			slots[e.Key], entries[old.index] = slot{index: old.index}, e
		case r.lastWins:
			r.Problems.Warnf(plugin.CodeIgnored, entries[old.index].Pos, "%s comes again on line %d, which replaces this", e.Key, e.Pos.Line).Hintf("keep one of them")
			entries[old.index] = e
		case graph.Find(e.Value.Entries, "component") != nil:
			r.Problems.Errorf(graph.CodeDuplicateID, e.Pos, "the id %q is used twice", e.Key).Hintf("rename this one or the one at %s", entries[old.index].Pos)
		default:
			r.syntax(e.Pos, "the key %q is in this mapping twice", e.Key).Hintf("combine it with the one at %s", entries[old.index].Pos)
		}
	}
	return entries
}

func (r *reader) merged(n *yaml.Node) []graph.Entry {
	v := r.value(n)
	mappings := v.Items
	if v.Kind != graph.List {
		mappings = []graph.Value{v}
	}
	var entries []graph.Entry
	for _, m := range mappings {
		if m.Kind != graph.Map && !r.Failed {
			r.syntax(r.pos(n), "<< takes a mapping, or a list of mappings").Hintf("write <<: *anchor")
		}
		entries = append(entries, m.Entries...)
	}
	return entries
}

func (r *reader) scalar(n *yaml.Node) graph.Value {
	v := graph.Value{Kind: graph.String, Text: n.Value, Pos: r.pos(n)}
	tagged := n.Style&yaml.TaggedStyle != 0
	first, _ := utf8.DecodeRuneInString(n.Value)
	switch {
	case tagged && (n.Tag == "!!int" || n.Tag == "!!float"):
		v.Kind, v.Text = r.number(n)
	case n.Style != 0 && (!tagged || n.Tag != "!!bool" && n.Tag != "!!null"):
		if r.styles == nil {
			r.styles = map[plugin.Pos]yaml.Style{}
		}
		r.styles[v.Pos] = n.Style
	case cond.IsCurlyQuote(first):
		r.syntax(v.Pos, "%c is a curly quote, which YAML would keep as part of the text", first).Hintf(`use a straight quote: " or '`)
		v.Text = strings.TrimFunc(v.Text, cond.IsCurlyQuote)
	default:
		v.Kind, v.Text = resolve(n.Value)
		if r.asWritten && v.Text != n.Value {
			v.Text = n.Value
			if v.Kind != graph.Null {
				v.Kind = graph.String
			}
		}
	}
	return v
}

// number reads a scalar that JSON or a tag declares to be a number.
func (r *reader) number(n *yaml.Node) (graph.ValueKind, string) {
	if n.Tag == "!!int" && isInteger(n.Value) {
		return graph.Number, n.Value
	}
	f, err := strconv.ParseFloat(n.Value, 64)
	if err != nil || math.IsInf(f, 0) || math.IsNaN(f) {
		r.syntax(r.pos(n), "this is not a decimal number within range").Hintf("put it in quotes if it is text")
		return graph.String, n.Value
	}
	if n.Tag == "!!int" && f == 0 {
		return graph.Number, "0"
	}
	return graph.Number, string(eventops.AppendRubyFloat(nil, f))
}

func isInteger(text string) bool {
	digits := strings.TrimPrefix(text, "-")
	return text == "0" || digits != "" && digits[0] != '0' && strings.Trim(digits, "0123456789") == ""
}

// resolve gives a plain scalar its kind. It is a number only if that number is spelled the same
// way, so that 1.10 and 007 lose nothing; an option that wants a number reads one from text. The
// exception is 0o644, which can mean nothing but an octal number.
func resolve(text string) (graph.ValueKind, string) {
	switch text {
	case "", "~", "null", "Null", "NULL":
		return graph.Null, ""
	case "true", "True", "TRUE", "false", "False", "FALSE":
		return graph.Bool, strings.ToLower(text)
	}
	if c := text[0]; c != '-' && (c < '0' || c > '9') {
		return graph.String, text
	}
	if isInteger(text) {
		return graph.Number, text
	}
	if digits, octal := strings.CutPrefix(text, "0o"); octal {
		if n, err := strconv.ParseUint(digits, 8, 64); err == nil {
			return graph.Number, strconv.FormatUint(n, 10)
		}
	}
	if f, err := strconv.ParseFloat(text, 64); err == nil && !math.IsInf(f, 0) && string(eventops.AppendRubyFloat(nil, f)) == text {
		return graph.Number, text
	}
	return graph.String, text
}
