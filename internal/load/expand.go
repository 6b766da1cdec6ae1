package load

import (
	"errors"
	"slices"
	"strings"

	"github.com/sluice/sluice/internal/graph"
	"github.com/sluice/sluice/plugin"
)

// expand replaces the variables in every string of v.
func (d *decoder) expand(v graph.Value) graph.Value {
	if d.loader.Expanded {
		return v
	}
	switch v.Kind {
	case graph.String:
		text, err := d.env.Variables.Expand(v.Text)
		if unset, ok := errors.AsType[*graph.UnsetError](err); ok && *d.env.skipped != "" {
			d.unknown = true
		} else if ok {
			d.env.Errorf(graph.CodeUnsetVariable, v.Pos, "%v", unset).Hintf("%s", unset.Hint())
		} else if text != v.Text {
			d.hidden = true
			return d.expanded(text, v.Pos)
		}
	case graph.List:
		items := make([]graph.Value, 0, len(v.Items))
		for _, item := range v.Items {
			if x := d.expand(item); x.Kind == graph.List && item.Kind == graph.String {
				items = append(items, x.Items...)
			} else {
				items = append(items, x)
			}
		}
		v.Items = items
	case graph.Map:
		v.Entries = slices.Clone(v.Entries)
		for i := range v.Entries {
			v.Entries[i].Value = d.expand(v.Entries[i].Value)
		}
	}
	return v
}

// expanded reads the text that variables gave. As in Logstash, quotes round it are dropped, and
// for an option that takes a list, ["a", "b"] is one.
func (d *decoder) expanded(text string, at plugin.Pos) graph.Value {
	text = unquote(text)
	inside, open := strings.CutPrefix(text, "[")
	inside, closed := strings.CutSuffix(inside, "]")
	if !open || !closed || !strings.HasPrefix(d.option.Type, "list") || d.option.Type == "list of field" && !strings.ContainsAny(inside, `,"'`) {
		return graph.Value{Kind: graph.String, Text: text, Pos: at}
	}
	list := graph.Value{Kind: graph.List, Pos: at}
	for _, item := range splitList(inside) {
		list.Items = append(list.Items, graph.Value{Kind: graph.String, Text: unquote(strings.TrimSpace(item)), Pos: at})
	}
	return list
}

func unquote(s string) string {
	for _, quote := range []byte(`'"`) {
		if len(s) > 1 && s[0] == quote && s[len(s)-1] == quote {
			s = s[1 : len(s)-1]
		}
	}
	return s
}

// expandKeys expands only the keys of a flat list that stands for a hash.
func (d *decoder) expandKeys(v graph.Value) graph.Value {
	v.Items = slices.Clone(v.Items)
	for i := 0; i < len(v.Items); i += 2 {
		v.Items[i] = d.expand(v.Items[i])
	}
	return v
}
