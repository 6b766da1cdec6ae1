package load

import (
	"strings"

	"github.com/sluice/sluice/event"
	"github.com/sluice/sluice/internal/graph"
)

// ValueOf returns a written value as an event's value.
func ValueOf(v graph.Value) event.Value {
	switch v.Kind {
	case graph.String:
		return event.String(v.Text)
	case graph.Bool:
		return event.Bool(v.Text == "true")
	case graph.Number:
		if strings.ContainsAny(v.Text, ".eE") {
			return event.Float(event.ToFloat(v.Text))
		}
		return event.ToInt(v.Text)
	case graph.List:
		items := make([]event.Value, len(v.Items))
		for i, item := range v.Items {
			items[i] = ValueOf(item)
		}
		return event.Array(items...)
	case graph.Map:
		o := new(event.Object)
		for _, entry := range v.Entries {
			o.Set(nil, entry.Key, ValueOf(entry.Value))
		}
		return o.Value()
	}
	return event.Null()
}

// Written returns a value of JSON as if a config held it. It is the reverse of ValueOf.
func Written(v event.Value) graph.Value {
	switch v.Kind() {
	case event.KindNull:
		return graph.Value{}
	case event.KindString:
		return graph.Value{Kind: graph.String, Text: v.Text()}
	case event.KindBool:
		return graph.Value{Kind: graph.Bool, Text: v.Text()}
	case event.KindArray:
		list := graph.Value{Kind: graph.List}
		for _, item := range v.Items() {
			list.Items = append(list.Items, Written(item))
		}
		return list
	case event.KindObject:
		hash := graph.Value{Kind: graph.Map}
		for _, f := range v.Object().Fields() {
			hash.Entries = append(hash.Entries, graph.Entry{Key: f.Key, Value: Written(f.Value)})
		}
		return hash
	}
	return graph.Value{Kind: graph.Number, Text: v.Text()}
}
