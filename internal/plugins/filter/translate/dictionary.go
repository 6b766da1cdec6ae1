package translate

import (
	"fmt"
	"slices"
	"strings"
	"sync"
	"unicode/utf8"

	"github.com/sluice/sluice/event"
	"github.com/sluice/sluice/internal/lang/regex"
	"github.com/sluice/sluice/internal/load"
	"github.com/sluice/sluice/plugin"
)

// dictionary is read-only once prepared.
type dictionary struct {
	entries  []entry
	index    map[string]int32
	patterns []*regex.Regexp // one for each entry, if the keys are regular expressions
	matchers sync.Pool       // of *regex.ListMatcher
	// lengths is set if keys are replaced inside text. It has the lengths of the keys that can
	// match at each first byte.
	lengths *[256][]int
}

type entry struct {
	key   string
	value event.Value
	line  int
}

func newDictionary(capacity int) *dictionary {
	return &dictionary{entries: make([]entry, 0, capacity), index: make(map[string]int32, capacity)}
}

// set gives a repeated key the new value, in its old place.
func (d *dictionary) set(key string, v event.Value, line int) {
	if v.Kind() >= event.KindArray {
		v = v.Freeze()
	}
	if i, ok := d.index[key]; ok {
		d.entries[i] = entry{key, v, line}
		return
	}
	d.index[key] = int32(len(d.entries))
	d.entries = append(d.entries, entry{key, v, line})
}

// over returns the entries of old, updated and followed by those of d. It keeps nothing of the
// text that old was read from alive.
func (d *dictionary) over(old *dictionary) *dictionary {
	merged := newDictionary(len(old.entries))
	for _, e := range old.entries {
		if i, ok := d.index[e.key]; ok {
			merged.set(d.entries[i].key, event.Null(), 0)
		} else {
			merged.set(strings.Clone(e.key), e.value.Freeze(), 0)
		}
	}
	for _, e := range d.entries {
		merged.set(e.key, e.value, e.line)
	}
	return merged
}

func (d *dictionary) prepare(o *Options, limits plugin.Limits, problems *plugin.Problems, at func(*entry) plugin.Pos) {
	switch {
	case !o.Exact:
		d.lengths = new([256][]int)
		_, emptyKey := d.index[""]
		for c := range d.lengths {
			if emptyKey {
				d.lengths[c] = []int{0}
			}
		}
		for _, e := range d.entries {
			if e.key != "" && !slices.Contains(d.lengths[e.key[0]], len(e.key)) {
				d.lengths[e.key[0]] = append(d.lengths[e.key[0]], len(e.key))
			}
		}
	case o.Regex:
		d.patterns = make([]*regex.Regexp, len(d.entries))
		list := regex.NewList(d.patterns)
		d.matchers.New = func() any {
			return list.NewMatcher(func(m *regex.Matcher) { m.SetStepLimit(limits.RegexSteps) })
		}
		for i := range d.entries {
			var err error
			if d.patterns[i], err = regex.Compile(d.entries[i].key, regex.Options{}); err != nil {
				problems.Errorf(plugin.CodeInvalidOption, at(&d.entries[i]), "the key %q is not a regular expression: %v", d.entries[i].key, err).
					Hintf("put a backslash before a character that stands for itself")
			}
		}
	}
}

// session is one batch's use of a dictionary.
type session struct {
	*dictionary
	growth load.Growth // what replacing has added to the current event
}

func (d *session) find(a *event.Arena, key string) (event.Value, bool, error) {
	switch {
	case d.lengths != nil:
		if text, err := d.replace(a, key); err != nil {
			return event.Null(), false, err
		} else if text != key {
			return event.String(text), true, nil
		}
	case d.patterns != nil:
		return d.match(key)
	default:
		if i, ok := d.index[key]; ok {
			return d.entries[i].value, true, nil
		}
	}
	return event.Null(), false, nil
}

// match returns the value of the first pattern that is found in key.
func (d *dictionary) match(key string) (event.Value, bool, error) {
	m := d.matchers.Get().(*regex.ListMatcher)
	defer d.matchers.Put(m)
	m.Begin()
	for i := range d.patterns {
		if found, err := m.Find(i, key); err != nil {
			return event.Null(), false, fmt.Errorf("%w: the key %.200q; simplify it, or raise limits.regex_steps", err, d.entries[i].key)
		} else if found {
			return d.entries[i].value, true, nil
		}
	}
	return event.Null(), false, nil
}

// replace replaces the keys in s from left to right. Of several at one place, the first written wins.
func (d *session) replace(a *event.Arena, s string) (string, error) {
	out := make([]byte, 0, 512)
	for s != "" {
		first := len(d.entries)
		for _, n := range d.lengths[s[0]] {
			if n > len(s) {
				continue
			}
			if i, ok := d.index[s[:n]]; ok {
				first = min(first, int(i))
			}
		}
		n := 0
		if first < len(d.entries) {
			value := d.entries[first].value.Text()
			n = len(d.entries[first].key)
			if err := d.growth.Add(len(value) - n); err != nil {
				return "", err
			}
			out = append(out, value...)
		}
		if n == 0 {
			_, n = utf8.DecodeRuneInString(s)
			out = append(out, s[:n]...)
		}
		s = s[n:]
	}
	if i, ok := d.index[""]; ok {
		out = append(out, d.entries[i].value.Text()...)
	}
	return a.Text(out), nil
}
