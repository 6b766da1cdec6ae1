package kv

import (
	"fmt"
	"slices"
	"time"

	"github.com/sluice/sluice/event"
	"github.com/sluice/sluice/internal/lang/regex"
)

// searchesPerClock is how many searches an event gets between two looks at the clock.
const searchesPerClock = 64

// parse adds the pairs of text to found.
func (f *filter) parse(found *pairs, text string, depth int) error {
	if depth > f.limits.Nesting {
		return fmt.Errorf("pairs are nested more than %d deep (the setting limits.nesting)", f.limits.Nesting)
	}
	if f.grammar.classes == nil {
		if m, err := f.search(f.grammar.valueSplit, text, 0); m == nil {
			return err
		}
	}
	s := scanner{grammar: f.grammar, text: text}
	for s.at < len(text) {
		key, value, outcome := s.next()
		if outcome == undecided {
			var err error
			if key, value, outcome, err = f.nextByRegex(&s); err != nil {
				return err
			}
		}
		if outcome == finished {
			break
		}
		if value != "" || f.AllowEmpty {
			if err := f.add(found, key, value, depth); err != nil {
				return err
			}
		}
	}
	return nil
}

// nextByRegex takes the first group as the key, and the next that took part as the value.
func (f *filter) nextByRegex(s *scanner) (key, value string, _ outcome, _ error) {
	m, err := f.search(f.grammar.pair, s.text, s.at)
	if m == nil {
		return "", "", finished, err
	}
	_, s.at = m.Group(0)
	if start, end := m.Group(1); start >= 0 {
		key = s.text[start:end]
	}
	for group := 2; group <= f.grammar.pair.NumGroups(); group++ {
		if start, end := m.Group(group); start >= 0 {
			return key, s.text[start:end], paired, nil
		}
	}
	return key, "", paired, nil
}

// search returns the matcher if it found a match, and nil otherwise.
func (f *filter) search(re *regex.Regexp, text string, from int) (*regex.Matcher, error) {
	if f.searches++; f.searches%searchesPerClock == 0 && f.Timeout > 0 {
		if now := time.Now(); f.deadline.IsZero() {
			f.deadline = now.Add(f.Timeout)
		} else if now.After(f.deadline) {
			return nil, regex.ErrTimeout
		}
	}
	m := f.matcher(re)
	if found, err := m.Find(text, from); !found {
		return nil, err
	}
	return m, nil
}

func (f *filter) matcher(re *regex.Regexp) *regex.Matcher {
	m := f.matchers[re]
	if m == nil {
		m = re.NewMatcher()
		m.SetTimeout(max(f.Timeout, 0))
		m.SetStepLimit(f.limits.RegexSteps)
		if f.matchers == nil {
			f.matchers = map[*regex.Regexp]*regex.Matcher{}
		}
		f.matchers[re] = m
	}
	return m
}

func (f *filter) add(found *pairs, key, text string, depth int) (err error) {
	if f.key.active {
		if key, err = f.clean(&f.key, key); err != nil {
			return err
		}
	}
	if len(f.IncludeKeys) > 0 && !f.include.has(key, f.included) || len(f.ExcludeKeys) > 0 && f.exclude.has(key, f.excluded) {
		return nil
	}
	f.values++
	if most := f.limits.JSONValues; most > 0 && f.values > most {
		return fmt.Errorf("more than %d pairs would not fit in memory (the setting limits.memory)", most)
	}
	if f.prefix != "" {
		if err := f.growth.Add(len(f.prefix)); err != nil {
			return err
		}
		f.bytes = append(append(f.bytes[:0], f.prefix...), key...)
		key = f.event.Arena().Text(f.bytes)
	}
	if f.value.active {
		if text, err = f.clean(&f.value, text); err != nil {
			return err
		}
	}
	earlier := found.find(key)
	if earlier != nil && !f.AllowDuplicates && earlier.includes(text) {
		return nil
	}
	value := event.String(text)
	if f.Recursive {
		inner := f.level(depth + 1)
		if err := f.parse(inner, text, depth+1); err != nil {
			return err
		}
		if len(inner.entries) > 0 {
			value = inner.object(f.event.Arena(), 0).Value()
		}
	}
	if earlier != nil {
		earlier.add(value)
	} else {
		found.add(key, value)
	}
	return nil
}

// level returns the emptied pairs for a depth of recursion.
func (f *filter) level(depth int) *pairs {
	if depth == len(f.levels) {
		f.levels = append(f.levels, new(pairs))
	}
	f.levels[depth].reset()
	return f.levels[depth]
}

// keySet is include_keys or exclude_keys.
type keySet struct {
	fixed     map[string]bool
	templates []event.Template
}

func newKeySet(keys []event.Template) keySet {
	s := keySet{fixed: map[string]bool{}}
	for _, key := range keys {
		if key.IsStatic() {
			s.fixed[key.String()] = true
		} else {
			s.templates = append(s.templates, key)
		}
	}
	return s
}

// fill appends what the templates give for e.
func (s *keySet) fill(dst []string, e *event.Event) ([]string, error) {
	for _, t := range s.templates {
		key, err := t.Text(e)
		if err != nil {
			return dst, err
		}
		dst = append(dst, key)
	}
	return dst, nil
}

func (s *keySet) has(key string, filled []string) bool {
	return s.fixed[key] || slices.Contains(filled, key)
}
