package fluentbit

import (
	"cmp"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/sluice/sluice/internal/graph"
	"github.com/sluice/sluice/internal/spelling"
	"github.com/sluice/sluice/plugin"
)

// section is the service, a plugin or a parser. Its methods take keys in lower case, and record
// that they were asked for; finish refuses the rest.
type section struct {
	*document
	kind string
	// instance is Fluent Bit's name for a plugin, such as tail.0. It counts all plugins of its kind.
	instance string
	// newTags is for the translation of rewrite_tag to fill in; see step.
	newTags []string
	at      plugin.Pos
	// properties are as written, and may repeat a key.
	properties         []graph.Entry
	processors, shards []*section
	asked              []string
}

func (d *document) newSection(kind string, at plugin.Pos) *section {
	return &section{document: d, kind: kind, at: at}
}

// add adds a property. A list is the same as its key repeated.
func (s *section) add(e graph.Entry) {
	if e.Value.Kind != graph.List {
		s.properties = append(s.properties, e)
	}
	for _, item := range e.Value.Items {
		s.properties = append(s.properties, graph.Entry{Key: e.Key, Value: item, Pos: e.Pos})
	}
}

// isKey compares a written key with one that is asked for, which may end in * to cover a family.
func isKey(written, asked string) bool {
	family, isFamily := strings.CutSuffix(asked, "*")
	written = strings.ToLower(written)
	return written == asked || isFamily && strings.HasPrefix(written, family)
}

// entries returns the properties with any of the keys, as written and in that order.
func (s *section) entries(keys ...string) []graph.Entry {
	s.asked = append(s.asked, keys...)
	return slices.DeleteFunc(slices.Clone(s.properties), func(e graph.Entry) bool {
		return !slices.ContainsFunc(keys, func(key string) bool { return isKey(e.Key, key) })
	})
}

// all returns each value of a key that may be repeated, as written.
func (s *section) all(key string) []graph.Value {
	var values []graph.Value
	for _, e := range s.entries(key) {
		values = append(values, s.scalar(e))
	}
	return values
}

// one returns the value of a key as written, and whether it has one. Of several the last counts.
func (s *section) one(key string) (graph.Value, bool) {
	entries := s.entries(key)
	if len(entries) == 0 {
		return graph.Value{Pos: s.at}, false
	}
	last := entries[len(entries)-1]
	for _, e := range entries[:len(entries)-1] {
		s.problems.Warnf(plugin.CodeIgnored, e.Pos, "%s comes again on line %d, which replaces this", e.Key, last.Pos.Line).Hintf("keep one of them")
	}
	return s.scalar(last), true
}

// place returns where a key's value is, or else where the section starts.
func (s *section) place(key string) plugin.Pos {
	v, _ := s.one(key)
	return v.Pos
}

// text returns a value to decide by, with its variables replaced. As in Fluent Bit, an empty value
// is the same as none.
func (s *section) text(key, fallback string) string {
	v, written := s.one(key)
	if !written {
		return fallback
	}
	return cmp.Or(s.expand(v), fallback)
}

// passed returns a value to pass on to a plugin, which keeps its references to the environment. A
// variable that is empty gets the fallback as its default.
func (s *section) passed(key, fallback string) graph.Value {
	v, written := s.one(key)
	name, _, _ := strings.Cut(strings.Trim(v.Text, "${}"), ":-")
	switch {
	case !written:
		v.Text = fallback
	case fallback != "" && strings.HasPrefix(v.Text, "${") && s.expand(v) == "":
		v.Text = "${" + name + ":-" + s.expand(textAt(v.Pos, fallback)) + "}"
	}
	v.Kind = graph.String
	return s.respell(v)
}

// need reports whether a key is written, and an error if it is not.
func (s *section) need(key string) bool {
	_, written := s.one(key)
	if !written {
		s.incomplete = true
		s.problems.Errorf(plugin.CodeMissingOption, s.at, "this %s needs the option %s", s.kind, key).Hintf("add a line for it")
	}
	return written
}

func (s *section) invalid(key, takes string) *plugin.Problem {
	return s.problems.Errorf(plugin.CodeInvalidOption, s.place(key), "%s takes %s", key, takes)
}

func (s *section) flag(key string, fallback bool) bool {
	switch strings.ToLower(s.text(key, "")) {
	case "":
		return fallback
	case "on", "true", "yes":
		return true
	case "off", "false", "no":
		return false
	}
	s.invalid(key, "On or Off")
	return fallback
}

// choice returns the one of the choices that is written, in any letter case, or else the first.
func (s *section) choice(key string, choices ...string) string {
	text := strings.ToLower(s.text(key, choices[0]))
	if slices.Contains(choices, text) {
		return text
	}
	s.invalid(key, "one of "+strings.Join(choices, ", ")).Hint = spelling.Hint(text, choices, "")
	return choices[0]
}

// size returns a number of bytes, such as 32k or 5MB, or 0 for none. The units are powers of 1,000.
func (s *section) size(key string) int64 {
	text := strings.TrimSuffix(strings.ToUpper(s.text(key, "0")), "B")
	if text == "FALSE" || text == "OFF" {
		return 0
	}
	number := strings.TrimRight(text, "KMG")
	power := slices.Index([]string{"", "K", "M", "G"}, text[len(number):])
	n, err := strconv.ParseFloat(strings.TrimSpace(number), 64)
	bytes := n * math.Pow(1000, float64(power))
	if err != nil || power < 0 || !(bytes >= 0 && bytes < math.MaxInt64) {
		s.invalid(key, "a size, such as 5MB")
		return 0
	}
	return int64(bytes)
}

// ignore warns of options that cannot affect records.
func (s *section) ignore(why string, keys ...string) {
	for _, e := range s.entries(keys...) {
		s.problems.Warnf(plugin.CodeIgnored, e.Pos, "the option %s is ignored", e.Key).Hintf("%s", why)
	}
}

// ignoreRest is ignore for those of the keys that nothing has asked for.
func (s *section) ignoreRest(why string, keys ...string) {
	s.ignore(why, slices.DeleteFunc(keys, func(key string) bool { return slices.Contains(s.asked, key) })...)
}

// refuse reports options that are not supported, unless they are switched off.
func (s *section) refuse(instead string, keys ...string) {
	for _, e := range s.entries(keys...) {
		if e.Value.Kind == graph.Map || !slices.Contains([]string{"", "off", "false", "no"}, strings.ToLower(s.expand(e.Value))) {
			s.problems.Errorf(plugin.CodeUnsupported, e.Pos, "the option %s is not supported", e.Key).Hintf("%s", instead)
		}
	}
}

// unasked returns the properties that nothing asked for.
func (s *section) unasked() []graph.Entry {
	return slices.DeleteFunc(slices.Clone(s.properties), func(e graph.Entry) bool {
		return slices.ContainsFunc(s.asked, func(key string) bool { return isKey(e.Key, key) })
	})
}

// finish refuses the properties that nothing asked for.
func (s *section) finish(name string) {
	for _, e := range s.unasked() {
		s.problems.Errorf(graph.CodeUnknownOption, e.Pos, "%s has no option %q in Sluice", name, e.Key).
			Hintf("%s", spelling.Hint(strings.ToLower(e.Key), s.asked, "it takes "+strings.Join(slices.Compact(slices.Sorted(slices.Values(s.asked))), ", ")))
	}
}

// finishLeniently is finish for a section in which Fluent Bit ignores the keys that it does not know.
func (s *section) finishLeniently(name string) {
	for _, e := range s.unasked() {
		s.problems.Warnf(plugin.CodeIgnored, e.Pos, "%s has no option %q, so as in Fluent Bit it is ignored", name, e.Key).
			Hintf("%s", spelling.Hint(strings.ToLower(e.Key), s.asked, "remove it"))
	}
}
