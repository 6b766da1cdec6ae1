package yaml

import (
	"bytes"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"go.yaml.in/yaml/v3"

	"github.com/sluice/sluice/event"
	"github.com/sluice/sluice/internal/graph"
)

// Write returns the graph as YAML.
func Write(g *graph.Graph) ([]byte, error) {
	var out bytes.Buffer
	encoder := yaml.NewEncoder(&out)
	encoder.SetIndent(2)
	err := encoder.Encode(node(document(g)))
	if err == nil {
		err = encoder.Close()
	}
	if err != nil {
		return nil, fmt.Errorf("write YAML: %w", err)
	}
	return out.Bytes(), nil
}

// WriteJSON returns the graph as indented JSON.
func WriteJSON(g *graph.Graph) []byte { return append(appendJSON(nil, document(g), "\n"), '\n') }

func document(g *graph.Graph) graph.Value {
	return graph.Value{Kind: graph.Map, Entries: []graph.Entry{{Key: "graph", Value: verticesValue(g.Vertices)}}}
}

func verticesValue(vertices []*graph.Vertex) graph.Value {
	all := graph.Value{Kind: graph.Map}
	for _, v := range vertices {
		one := graph.Value{Kind: graph.Map}
		add := func(key string, value graph.Value) {
			one.Entries = append(one.Entries, graph.Entry{Key: key, Value: value})
		}
		add("component", textValue(v.Component))
		if len(v.Options) > 0 {
			add("options", graph.Value{Kind: graph.Map, Entries: v.Options}.InRunOrder())
		}
		if v.Weight > 0 {
			add("weight", graph.Value{Kind: graph.Number, Text: strconv.Itoa(v.Weight)})
		}
		if len(v.Shards) > 0 {
			add("shards", verticesValue(v.Shards))
		}
		to := refsValue(v.To)
		for _, arm := range v.Arms {
			to.Items = append(to.Items, graph.Value{Kind: graph.List, Items: []graph.Value{textValue(arm.Condition), refsValue(arm.To)}})
		}
		if len(to.Items) > 0 {
			add("to", to)
		}
		all.Entries = append(all.Entries, graph.Entry{Key: v.ID, Value: one})
	}
	return all
}

func textValue(text string) graph.Value { return graph.Value{Kind: graph.String, Text: text} }

func refsValue(edges []graph.Ref) graph.Value {
	list := graph.Value{Kind: graph.List}
	for _, edge := range edges {
		list.Items = append(list.Items, textValue(edge.ID))
	}
	return list
}

// fitsLine reports whether a list reads well on one line: it is short, or it is an arm.
func fitsLine(list graph.Value) bool {
	const width = 80
	if len(list.Items) == 2 && list.Items[0].Kind == graph.String && list.Items[1].Kind == graph.List {
		return !slices.ContainsFunc(list.Items[1].Items, func(v graph.Value) bool { return v.Kind >= graph.List })
	}
	size := 0
	for _, item := range list.Items {
		size += len(item.Text) + 2
		if item.Kind >= graph.List || size > width {
			return false
		}
	}
	return true
}

func node(v graph.Value) *yaml.Node {
	n := &yaml.Node{Kind: yaml.ScalarNode, Value: v.Text}
	switch v.Kind {
	case graph.Null:
		n.Value = "null"
	case graph.String:
		n.Style = styleOf(v.Text)
	case graph.List:
		n.Kind = yaml.SequenceNode
		if fitsLine(v) {
			n.Style = yaml.FlowStyle
		}
		for _, item := range v.Items {
			n.Content = append(n.Content, node(item))
		}
	case graph.Map:
		n.Kind = yaml.MappingNode
		for _, e := range v.Entries {
			n.Content = append(n.Content, node(textValue(e.Key)), node(e.Value))
		}
	}
	return n
}

// styleOf returns the most readable style in which any YAML reader gets this very string back.
func styleOf(text string) yaml.Style {
	switch {
	case strings.ContainsFunc(text, func(r rune) bool { return r != '\n' && !unicode.IsPrint(r) }):
		return yaml.DoubleQuotedStyle
	case strings.Contains(text, "\n"):
		if text[0] == ' ' || text[0] == '\n' || strings.HasSuffix(text, "\n\n") {
			return yaml.DoubleQuotedStyle
		}
		return yaml.LiteralStyle
	case isPlain(text):
		return 0
	case strings.ContainsAny(text, `"\`):
		return yaml.SingleQuotedStyle
	}
	return yaml.DoubleQuotedStyle
}

func isPlain(text string) bool {
	switch strings.ToLower(text) {
	case "", "true", "false", "null", "yes", "no", "on", "off", "y", "n":
		return false
	}
	for i, r := range text {
		if !unicode.IsLetter(r) && r != '_' && r != '/' && (i == 0 || !unicode.IsDigit(r) && r != '-' && r != '.') {
			return false
		}
	}
	return true
}

// appendJSON appends v; newline is a line break and the indentation of v's own line.
func appendJSON(dst []byte, v graph.Value, newline string) []byte {
	inner := newline + "  "
	switch v.Kind {
	case graph.Null:
		return append(dst, "null"...)
	case graph.String:
		return event.AppendJSONString(dst, v.Text)
	case graph.List:
		comma := "," + inner
		if fitsLine(v) {
			inner, newline, comma = "", "", ", "
		}
		dst = append(append(dst, '['), inner...)
		for i, item := range v.Items {
			if i > 0 {
				dst = append(dst, comma...)
			}
			dst = appendJSON(dst, item, inner)
		}
		return append(append(dst, newline...), ']')
	case graph.Map:
		if len(v.Entries) == 0 {
			return append(dst, "{}"...)
		}
		separator := byte('{')
		for _, e := range v.Entries {
			dst = event.AppendJSONString(append(append(dst, separator), inner...), e.Key)
			dst, separator = appendJSON(append(dst, ": "...), e.Value, inner), ','
		}
		return append(append(dst, newline...), '}')
	}
	return append(dst, v.Text...)
}
