package grok

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/sluice/sluice/event"
	"github.com/sluice/sluice/internal/eventops"
	"github.com/sluice/sluice/internal/lang/grok"
	"github.com/sluice/sluice/internal/lang/regex"
	"github.com/sluice/sluice/plugin"
)

type filter struct {
	Options
	sources   []source
	timeout   time.Duration // 0 is none
	stepLimit int
	library   *grok.Library
}

// source is a field and the patterns to try on it.
type source struct {
	field         event.Path
	patterns      []pattern
	list          *regex.List
	matcher       *regex.ListMatcher // a fork's own, made on first use
	sharesTimeout bool
	untimed       int // texts to go before one is timed
}

type pattern struct {
	text     string
	compiled *grok.Pattern
	captures []capture
	form     eventops.Form // of the captures
	cost     *cost         // shared by the forks
}

type capture struct {
	group     int
	convert   func(string) event.Value // nil for text
	overwrite bool
	field     event.Path
	malformed error // why there is no field
}

// Fork gives each worker matchers of its own.
func (f *filter) Fork() plugin.Filter {
	fork := *f
	fork.sources = slices.Clone(f.sources)
	return &fork
}

func (f *filter) Process(_ context.Context, b *plugin.Batch) error {
	for e := range b.All() {
		switch matched, err := f.matchEvent(e); {
		case matched:
			b.Matched(e)
		case errors.Is(err, regex.ErrTimeout):
			b.Fail(e, err, f.TagOnTimeout)
		default:
			b.Fail(e, err, f.TagOnFailure...)
		}
	}
	return nil
}

// matchEvent tries each source. A capture that cannot be stored fails only its own source, and a
// timeout the whole event; either way, what was stored before it stays.
func (f *filter) matchEvent(e *event.Event) (matched bool, failure error) {
	for i := range f.sources {
		ok, err := f.matchSource(e, &f.sources[i])
		switch {
		case err != nil && errors.Is(err, regex.ErrTimeout):
			return false, err
		case err != nil:
			failure = err
		case ok && f.BreakOnMatch:
			return true, nil
		case ok:
			matched = true
		}
	}
	return matched, failure
}

func (f *filter) matchSource(e *event.Event, s *source) (bool, error) {
	v, _ := e.Get(s.field)
	if text, ok := v.Str(); ok {
		return f.matchText(e, s, text)
	}
	if v.Kind() != event.KindArray {
		return f.matchText(e, s, v.Text())
	}
	matched := false
	for _, item := range v.Items() {
		ok, err := f.matchText(e, s, item.Text())
		if err != nil {
			return false, err
		}
		matched = matched || ok
	}
	return matched, nil
}

// matchText reports, as Logstash does, on the last pattern that it tried.
func (f *filter) matchText(e *event.Event, s *source, text string) (matched bool, err error) {
	var start time.Time
	if s.sharesTimeout {
		start = time.Now()
	}
	s.untimed--
	timed := s.untimed < 0
	if timed {
		s.untimed = timeOneIn - 1
	}
	if s.matcher == nil {
		s.matcher = s.list.NewMatcher(f.limit)
	}
	s.matcher.Begin()
	for i := range s.patterns {
		p := &s.patterns[i]
		if s.sharesTimeout && i > 0 {
			left := f.timeout - time.Since(start)
			if left <= 0 {
				return false, gaveUp(s, p, text)
			}
			s.matcher.Matcher(i).SetTimeout(left)
		}
		if timed {
			matched, err = s.timedFind(i, text)
		} else {
			matched, err = s.matcher.Find(i, text)
		}
		if err != nil {
			return false, gaveUp(s, p, text)
		}
		if !matched {
			continue
		}
		if err = f.store(e, p, s.matcher.Matcher(i), text); err != nil || f.BreakOnMatch {
			break
		}
	}
	return matched, err
}

func (f *filter) limit(m *regex.Matcher) {
	m.SetTimeout(f.timeout)
	m.SetStepLimit(f.stepLimit)
}

func gaveUp(s *source, p *pattern, text string) error {
	return fmt.Errorf("%w: %.200q on the %d bytes of %s; the limits are timeout_millis and the setting limits.regex_steps",
		regex.ErrTimeout, p.text, len(text), s.field)
}

// store writes the captures of m's latest match, of p. Their strings point into text.
func (f *filter) store(e *event.Event, p *pattern, m *regex.Matcher, text string) error {
	for i := 0; i < len(p.captures); i++ {
		if !f.KeepEmptyCaptures {
			i = p.form.Fill(e, text, m.Bounds(), i)
			if i == len(p.captures) {
				break
			}
		}
		c := &p.captures[i]
		if err := c.put(e, c.value(m, text)); err != nil {
			return err
		}
	}
	return nil
}

// value returns null if the group took no part in the match.
func (c *capture) value(m *regex.Matcher, text string) event.Value {
	start, end := m.Group(c.group)
	switch {
	case start < 0:
		return event.Null()
	case c.convert == nil:
		return event.String(text[start:end])
	}
	return c.convert(text[start:end])
}

// converter returns nil for text.
func converter(t grok.Type) func(string) event.Value {
	switch t {
	case grok.Int:
		return event.ToInt
	case grok.Float:
		return func(text string) event.Value { return event.Float(event.ToFloat(text)) }
	}
	return nil
}

// put adds v to a string or array that is there already, and leaves any other value alone.
func (c *capture) put(e *event.Event, v event.Value) error {
	if c.malformed != nil {
		return c.malformed
	}
	if c.overwrite {
		return e.Set(c.field, v)
	}
	old, exists, err := e.SetNew(c.field, v)
	if !exists {
		return err
	}
	switch old.Kind() {
	case event.KindNull:
		return e.Set(c.field, v)
	case event.KindString, event.KindArray:
		return e.Append(c.field, v)
	}
	return nil
}
