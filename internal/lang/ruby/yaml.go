package ruby

import (
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/sluice/sluice/internal/lang/rubystr"
)

func loadYAML(c call, text Value) Value {
	if respondsTo(text, "read") {
		text = c.send(text, "read")
	}
	c.step(len(toString(text)))
	documents, err := c.YAML(toString(text))
	if err != nil {
		raise("Psych::SyntaxError", "%v", err)
	}
	if len(documents) == 0 {
		return nil
	}
	v := c.fromYAML(documents[0], 0)
	if c.flag("symbolize_names", false) {
		c.symbolize(v)
	}
	return v
}

func (m *Machine) fromYAML(n *yaml.Node, depth int) Value {
	m.descend(depth)
	switch n.Kind {
	case yaml.AliasNode:
		return m.fromYAML(n.Alias, depth+1)
	case yaml.SequenceNode:
		a := m.newArray(len(n.Content))
		for _, item := range n.Content {
			a.items = append(a.items, m.fromYAML(item, depth+1))
		}
		return a
	case yaml.MappingNode:
		return m.fromMapping(n, depth)
	}
	if n.Style != 0 && (n.Style&yaml.TaggedStyle == 0 || n.Tag == "!!str") {
		return m.made(n.Value)
	}
	if name, ok := strings.CutPrefix(n.Value, ":"); ok && name != "" {
		return Symbol(name)
	}
	v := m.load(rubystr.YAMLScalar(n.Value), noLink)
	if t, ok := v.(*Timestamp); ok {
		return t.time()
	}
	return v
}

func (m *Machine) fromMapping(n *yaml.Node, depth int) *Hash {
	h := m.newHash(len(n.Content) / 2)
	for pair := range slices.Chunk(n.Content, 2) {
		key, value := m.fromYAML(pair[0], depth+1), m.fromYAML(pair[1], depth+1)
		if pair[0].Tag != "!!merge" {
			h.set(m, key, value)
			continue
		}
		for _, other := range slices.Backward(m.flatten(nil, []Value{value}, 1, 0)) {
			h.merge(call{Machine: m}, as[*Hash](other))
		}
	}
	return h
}

func defineYAML() {
	d := module("YAML")
	d.static("load safe_load unsafe_load", 1, 2, func(c call) Value { return loadYAML(c, c.args[0]) })
	d.reader("load_file safe_load_file", 1, 2, func(c call) Value { return loadYAML(c, c.fileText(c.args[0])) })
}
