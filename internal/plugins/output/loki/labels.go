package loki

import (
	"slices"
	"strings"

	"github.com/sluice/sluice/event"
	"github.com/sluice/sluice/internal/text/pick"
)

// label is a label, or an entry of structured metadata.
type label struct{ name, value string }

// labelSource says where in an event labels or structured metadata come from.
type labelSource struct {
	named  []pick.Named
	fields []fieldLabel
	hashes []event.Path
	// namedLast lets a named label replace one from a hash, as in Fluent Bit's structured metadata.
	namedLast bool
	// allBut, if set, is the one top-level field that is no label. The others are, as in Grafana's plugin.
	allBut event.Path
}

type fieldLabel struct {
	name string
	path event.Path
}

func newLabelSource(named []pick.Named, fields, hashes []event.Path) labelSource {
	s := labelSource{named: named, hashes: hashes}
	for _, path := range fields {
		s.fields = append(s.fields, fieldLabel{strings.Join(path.Keys(), "_"), path})
	}
	return s
}

// append appends the labels of e, the most wanted first, with their names as they come.
func (s *labelSource) append(labels []label, e *event.Event) []label {
	add := func(name, value string) {
		if name != "" && value != "" {
			labels = append(labels, label{name, value})
		}
	}
	addNamed := func() {
		for i := range s.named {
			value, _ := s.named[i].Text(e)
			add(s.named[i].Name, value)
		}
	}
	if !s.namedLast {
		addNamed()
	}
	for _, field := range s.fields {
		if v, _ := e.Get(field.path); v.Kind() != event.KindObject {
			add(field.name, v.Text())
		}
	}
	for _, path := range s.hashes {
		hash, _ := e.Get(path)
		if hash.Kind() != event.KindObject {
			continue
		}
		for _, f := range hash.Object().Fields() {
			add(f.Key, pick.Plain(f.Value))
		}
	}
	if s.namedLast {
		addNamed()
	}
	if s.allBut.IsZero() {
		return labels
	}
	for _, f := range e.Root().Fields() {
		if !strings.HasPrefix(f.Key, "@") && f.Key != s.allBut.Keys()[0] && f.Value.Kind() != event.KindObject {
			add(f.Key, f.Value.Text())
		}
	}
	return labels
}

// tidy makes the names valid, in place. Of two labels that then have one name, the later value counts.
func tidy(labels []label) []label {
	places := make(map[string]int)
	kept := labels[:0]
	for _, l := range labels {
		l.name = validName(l.name)
		if place, seen := places[l.name]; seen {
			kept[place] = l
			continue
		}
		places[l.name] = len(kept)
		kept = append(kept, l)
	}
	return kept
}

func validName(name string) string {
	if isDigit(rune(name[0])) {
		name = "_" + name
	}
	return strings.Map(func(r rune) rune {
		if isAlphanumeric(r) {
			return r
		}
		return '_'
	}, name)
}

func isDigit(r rune) bool { return '0' <= r && r <= '9' }

func isAlphanumeric(r rune) bool { return isDigit(r) || 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z' }

func sortByName(labels []label) {
	slices.SortFunc(labels, func(a, b label) int { return strings.Compare(a.name, b.name) })
}

// appendLabels appends a JSON object.
func appendLabels(dst []byte, labels []label) []byte {
	dst = append(dst, '{')
	for i, l := range labels {
		if i > 0 {
			dst = append(dst, ',')
		}
		dst = append(event.AppendJSONString(dst, l.name), ':')
		dst = event.AppendJSONString(dst, l.value)
	}
	return append(dst, '}')
}
