package configtest

import (
	"slices"
	"strings"
	"unicode"

	"go.yaml.in/yaml/v3"

	"github.com/sluice/sluice/event"
	"github.com/sluice/sluice/internal/eventops"
	"github.com/sluice/sluice/internal/text/yamltext"
)

// amend returns the lines of an expect key with the mismatches put right. What already matched
// keeps its spelling and comments; the comments of what has gone move up below the key.
func amend(block string, mismatches []mismatch) ([]string, error) {
	var document yaml.Node
	if err := yamltext.Unmarshal(block+"\n", &document); err != nil {
		return nil, err
	}
	root, written := document.Content[0], comments(&document)
	outputs := root.Content[1]
	if outputs.Kind != yaml.MappingNode {
		*outputs = yaml.Node{Kind: yaml.MappingNode}
	}
	var gone []*yaml.Node
	for _, m := range mismatches {
		events := child(outputs, m.output, yaml.SequenceNode)
		switch {
		case m.want == nil:
			outputs.Style, events.Style = 0, 0
			events.Content = slices.Insert(events.Content, m.index, &yaml.Node{Kind: yaml.MappingNode})
		case !m.got:
			gone = append(gone, events.Content[m.index])
			continue
		}
		amendEvent(events.Content[m.index], m.differences)
	}
	asserts := false
	for pair := range slices.Chunk(outputs.Content, 2) {
		events := pair[1]
		events.Content = slices.DeleteFunc(events.Content, func(n *yaml.Node) bool { return slices.Contains(gone, n) })
		asserts = asserts || events.Kind == yaml.SequenceNode
		if len(events.Content) == 0 {
			pair[0].LineComment = "" // the library would put it between the colon and []
		}
	}
	if !asserts {
		*outputs = *textNode(nothing)
	}
	var out strings.Builder
	encoder := yaml.NewEncoder(&out)
	encoder.SetIndent(2)
	if err := encoder.Encode(&document); err != nil {
		return nil, err
	}
	lines := strings.Split(strings.TrimRight(out.String(), "\n"), "\n")
	unclaimed := slices.Clone(lines)
	var lost []string
	for _, comment := range written {
		if i := slices.IndexFunc(unclaimed, func(line string) bool { return strings.HasSuffix(strings.TrimSpace(line), comment) }); i >= 0 {
			unclaimed[i] = ""
		} else {
			lost = append(lost, "  "+comment)
		}
	}
	return slices.Insert(lines, 1, lost...), nil
}

func comments(n *yaml.Node) (all []string) {
	for line := range strings.Lines(n.HeadComment + "\n" + n.LineComment + "\n" + n.FootComment) {
		if line = strings.TrimSpace(line); line != "" {
			all = append(all, line)
		}
	}
	for _, inner := range n.Content {
		all = append(all, comments(inner)...)
	}
	return all
}

func amendEvent(e *yaml.Node, differences []difference) {
	var added []*field
	for _, d := range differences {
		switch {
		case d.want != nil && d.got != nil && d.want.name == d.got.name:
			n := e
			for _, key := range d.want.keys {
				_, n = entry(n, key)
			}
			comment := n.LineComment
			*n = *valueNode(d.got.value)
			if n.Kind == yaml.ScalarNode || n.Style&yaml.FlowStyle != 0 {
				n.LineComment = comment
			}
			continue
		case d.want != nil:
			remove(e, d.want.keys)
		}
		if d.got != nil {
			added = append(added, d.got)
		}
	}
	for _, f := range added {
		n := e
		for _, key := range f.keys {
			n = child(n, key, yaml.MappingNode)
		}
		*n = *valueNode(f.value)
	}
}

// entry returns a key of a mapping and its value, or nils.
func entry(mapping *yaml.Node, name string) (key, value *yaml.Node) {
	for i := 0; i+1 < len(mapping.Content); i += 2 {
		if mapping.Content[i].Value == name {
			return mapping.Content[i], mapping.Content[i+1]
		}
	}
	return nil, nil
}

// child returns the value of a key, which it first adds or replaces unless it is of the kind.
func child(mapping *yaml.Node, name string, kind yaml.Kind) *yaml.Node {
	_, value := entry(mapping, name)
	if value == nil {
		value = new(yaml.Node)
		if len(mapping.Content) == 0 {
			mapping.Style = 0 // {} is only how an empty one must be written
		}
		mapping.Content = append(mapping.Content, textNode(name), value)
	}
	if value.Kind != kind {
		*value = yaml.Node{Kind: kind}
	}
	return value
}

// remove deletes a field, and the mappings that this leaves empty.
func remove(mapping *yaml.Node, keys []string) {
	key, value := entry(mapping, keys[0])
	if key == nil {
		return
	}
	if len(keys) > 1 {
		remove(value, keys[1:])
		if len(value.Content) > 0 {
			return
		}
	}
	i := slices.Index(mapping.Content, key)
	mapping.Content = slices.Delete(mapping.Content, i, i+2)
}

func textNode(text string) *yaml.Node {
	n := &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!str", Value: text}
	if text == "<<" || text != "" && text[0] > unicode.MaxASCII || strings.ContainsFunc(text, func(r rune) bool { return !unicode.IsPrint(r) }) {
		n.Style = yaml.DoubleQuotedStyle
	}
	return n
}

func valueNode(v event.Value) *yaml.Node {
	n := &yaml.Node{Kind: yaml.ScalarNode}
	switch text, isText := v.Str(); {
	case isText:
		return textNode(text)
	case v.Kind() == event.KindArray:
		n.Kind, n.Style = yaml.SequenceNode, yaml.FlowStyle
		for _, item := range v.Items() {
			n.Content = append(n.Content, valueNode(item))
			if item.Kind() == event.KindObject {
				n.Style = 0
			}
		}
	case v.Kind() == event.KindObject:
		n.Kind = yaml.MappingNode
		for _, f := range v.Object().Fields() {
			n.Content = append(n.Content, textNode(f.Key), valueNode(f.Value))
		}
	case isFraction(v):
		n.Value = string(eventops.AppendRubyFloat(nil, v.Float()))
	default:
		n.Value = string(v.AppendJSON(nil))
	}
	return n
}
