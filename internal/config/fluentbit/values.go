package fluentbit

import (
	"strings"

	"github.com/sluice/sluice/internal/graph"
	"github.com/sluice/sluice/internal/lang/record"
	"github.com/sluice/sluice/plugin"
)

func textAt(at plugin.Pos, text string) graph.Value {
	return graph.Value{Kind: graph.String, Text: text, Pos: at}
}

// accessorOf returns an accessor as it is, and makes one of a key.
func (s *section) accessorOf(v graph.Value) graph.Value {
	return textAt(v.Pos, "$"+strings.TrimPrefix(s.expand(v), "$"))
}

// fieldOf returns the field reference for an accessor or a key.
func fieldOf(v graph.Value) graph.Value {
	accessor, _ := record.ParseAccessor(v.Text)
	return fieldAt(v.Pos, accessor)
}

func fieldAt(at plugin.Pos, accessor record.Accessor) graph.Value {
	return textAt(at, "["+strings.Join(accessor.Keys(), "][")+"]")
}

// passField is pass for an accessor or a key, and an option that takes a field.
func (c component) passField(option, key string) component {
	if v, written := c.from.one(key); written {
		c.set(option, fieldOf(textAt(v.Pos, c.from.expand(v))))
	}
	return c
}

// written returns the values of those of the keys that are written, in the order of the keys.
func (s *section) written(keys ...string) (values []graph.Value) {
	for _, key := range keys {
		if s.text(key, "") != "" {
			values = append(values, s.passed(key, ""))
		}
	}
	return values
}

// namedValues reads a key that may be repeated, and has a name and a value with space between them.
func (s *section) namedValues(key string) (pairs []graph.Entry) {
	for _, v := range s.all(key) {
		text := s.respell(v).Text
		if strings.HasPrefix(text, "${") {
			text = s.expand(v)
		}
		end := strings.IndexAny(text, " \t")
		if end <= 0 {
			s.problems.Errorf(plugin.CodeInvalidOption, v.Pos, "%s takes a name, a space and a value", key)
			continue
		}
		pairs = append(pairs, graph.Entry{Key: text[:end], Value: textAt(v.Pos, strings.TrimSpace(text[end:])), Pos: v.Pos})
	}
	return pairs
}

// setEntry gives a key a value, in place of any that it has.
func setEntry(entries []graph.Entry, key string, v graph.Value) []graph.Entry {
	if earlier := graph.Find(entries, key); earlier != nil {
		earlier.Value = v
		return entries
	}
	return append(entries, graph.Entry{Key: key, Value: v, Pos: v.Pos})
}

// setHash is set for a hash, unless that is empty.
func (c component) setHash(option string, entries []graph.Entry) component {
	if len(entries) > 0 {
		c.set(option, graph.Value{Kind: graph.Map, Entries: entries, Pos: entries[0].Pos})
	}
	return c
}

// setList is set for a list, unless that is empty.
func (c component) setList(option string, items []graph.Value) component {
	if len(items) > 0 {
		c.set(option, items)
	}
	return c
}

// passAddress is pass for a URL whose https:// may be left out.
func (c component) passAddress(option, key string) component {
	address := c.from.passed(key, "")
	switch text := c.from.text(key, ""); {
	case text == "":
		return c
	case !strings.Contains(text, "://"):
		address.Text = "https://" + address.Text
	}
	return c.set(option, address)
}
