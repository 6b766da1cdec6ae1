package logstash

import (
	"slices"

	"github.com/sluice/sluice/internal/graph"
	"github.com/sluice/sluice/plugin"
)

// merger collects options, or the entries of a hash, and combines repeats as Logstash does.
type merger struct {
	entries []graph.Entry
	index   map[string]int
	// hashes holds the merger of each option that is a repeated hash.
	hashes map[string]*merger
}

func mergerOf(entries []graph.Entry) *merger {
	m := new(merger)
	for _, entry := range entries {
		m.place(entry)
	}
	return m
}

// place returns the value that the entry's key has already, or else appends the entry.
func (m *merger) place(entry graph.Entry) *graph.Value {
	if i, ok := m.index[entry.Key]; ok {
		return &m.entries[i].Value
	}
	if m.index == nil {
		m.index = map[string]int{}
	}
	m.index[entry.Key], m.entries = len(m.entries), append(m.entries, entry)
	return nil
}

// add adds an option.
func (m *merger) add(option graph.Entry, problems *plugin.Problems) {
	old, v := m.place(option), option.Value
	switch {
	case old == nil:
	case option.Key == "codec":
		if !old.Equal(v) {
			problems.Errorf(plugin.CodeInvalidOption, option.Pos, "a plugin has only one codec").Hintf("remove this one or the one at %s", old.Pos)
		}
	case old.Kind == graph.Map:
		if m.hashes[option.Key] == nil {
			if m.hashes == nil {
				m.hashes = map[string]*merger{}
			}
			m.hashes[option.Key] = mergerOf(old.Entries)
		}
		hash := m.hashes[option.Key]
		for _, entry := range entriesToMerge(option, problems) {
			hash.merge(entry, true)
		}
		old.Entries = hash.entries
	case old.Kind == graph.List && v.Kind == graph.Map:
		problems.Warnf(plugin.CodeSuspicious, v.Pos, "%s is a list and then a hash, so as in Logstash each key and value becomes one item", option.Key).
			Hintf("write both in the same form")
		for _, e := range v.Entries {
			old.Items = append(old.Items, listOf(graph.Value{Kind: graph.String, Text: e.Key, Pos: e.Pos}, e.Value))
		}
	case old.Kind == graph.List:
		old.Items = append(old.Items, itemsOf(v)...)
	case !old.Equal(v):
		*old = listOf(*old, v)
	}
}

// entriesToMerge returns what an option adds to the hash that it held before.
func entriesToMerge(option graph.Entry, problems *plugin.Problems) []graph.Entry {
	v := option.Value
	if v.Kind != graph.Map && v.Kind != graph.List {
		problems.Errorf(plugin.CodeInvalidOption, v.Pos, "%s is a hash and then a single value, which cannot be merged", option.Key).Hintf("write both as hashes")
	}
	entries := v.Entries
	for _, pair := range v.Items {
		if len(pair.Items) < 2 {
			problems.Warnf(plugin.CodeSuspicious, v.Pos, "%s is a hash and then a list, so as in Logstash the list has no effect", option.Key).
				Hintf("write both in the same form")
			break
		}
		entries = append(entries, graph.Entry{Key: pair.Items[0].Text, Value: pair.Items[1], Pos: pair.Pos})
	}
	return entries
}

// merge adds an entry to a hash. Lists keep repeated items only at the top level.
func (m *merger) merge(entry graph.Entry, top bool) {
	old, v := m.place(entry), entry.Value
	switch {
	case old == nil:
	case old.Kind == graph.Map && v.Kind == graph.Map:
		inner := mergerOf(old.Entries)
		for _, e := range v.Entries {
			inner.merge(e, false)
		}
		old.Entries = inner.entries
	case v.Kind == graph.List:
		items := append(itemsOf(*old), v.Items...)
		if !top {
			items = unique(items)
		}
		*old = graph.Value{Kind: graph.List, Items: items, Pos: old.Pos}
	case !holds(itemsOf(*old), v):
		*old = graph.Value{Kind: graph.List, Items: append(itemsOf(*old), v), Pos: old.Pos}
	}
}

func listOf(a, b graph.Value) graph.Value {
	return graph.Value{Kind: graph.List, Items: []graph.Value{a, b}, Pos: a.Pos}
}

func itemsOf(v graph.Value) []graph.Value {
	if v.Kind == graph.List {
		return v.Items
	}
	return []graph.Value{v}
}

func holds(items []graph.Value, v graph.Value) bool {
	return slices.ContainsFunc(items, v.Equal)
}

func unique(items []graph.Value) []graph.Value {
	var kept []graph.Value
	for _, item := range items {
		if !holds(kept, item) {
			kept = append(kept, item)
		}
	}
	return kept
}
