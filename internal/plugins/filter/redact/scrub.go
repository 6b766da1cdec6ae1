package redact

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"hash"
	"io"
	"slices"
	"unicode/utf8"

	"github.com/sluice/sluice/event"
	"github.com/sluice/sluice/internal/lang/regex"
)

// span is a secret's place in a text, and the name of the detector that found it.
type span struct {
	start, end int
	name       string
}

// scrubber takes the secrets out of texts. It belongs to one goroutine.
type scrubber struct {
	*filter
	matchers []*regex.Matcher
	mac      hash.Hash
	spans    []span
	buffer   []byte
	// last is the latest text that had a secret, since the original text is often the message again.
	last, lastClean string
	// found and err tell of the texts since they were cleared.
	found bool
	err   error
}

func newScrubber(f *filter) *scrubber {
	s := &scrubber{filter: f, matchers: make([]*regex.Matcher, len(f.detectors)), mac: hmac.New(sha256.New, []byte(f.Key))}
	for i, d := range f.detectors {
		if d.pattern != nil {
			s.matchers[i] = d.pattern.NewMatcher()
			s.matchers[i].SetStepLimit(f.steps)
		}
	}
	return s
}

// scrub returns text with its secrets replaced. Secrets that overlap count as one.
func (s *scrubber) scrub(a *event.Arena, text string) string {
	if text == s.last && text != "" {
		s.found = true
		return s.lastClean
	}
	s.spans = s.spans[:0]
	held := marksOf(text)
	for i := range s.detectors {
		switch d := &s.detectors[i]; {
		case d.worth != nil && !d.worth(held, text):
		case d.pattern == nil:
			s.spans = appendCards(s.spans, text)
		default:
			s.search(d, s.matchers[i], text)
		}
	}
	if len(s.spans) == 0 {
		return text
	}
	slices.SortStableFunc(s.spans, func(a, b span) int { return a.start - b.start })
	out, done := s.buffer[:0], 0
	for i := 0; i < len(s.spans); {
		whole := s.spans[i]
		for i++; i < len(s.spans) && s.spans[i].start < whole.end; i++ {
			whole.end = max(whole.end, s.spans[i].end)
		}
		out = s.replace(append(out, text[done:whole.start]...), whole.name, text[whole.start:whole.end])
		done = whole.end
	}
	s.buffer = append(out, text[done:]...)
	s.found, s.last, s.lastClean = true, text, a.Text(s.buffer)
	return s.lastClean
}

func (s *scrubber) search(d *detector, m *regex.Matcher, text string) {
	for from := 0; from < len(text); {
		found, err := m.Find(text, from)
		if err != nil { // what could not be searched may hold a secret
			s.spans = append(s.spans, span{from, len(text), d.name})
			s.err = fmt.Errorf("the rest of a text was taken out, since the detector %s gave up on it: %w", d.name, err)
		}
		if !found {
			return
		}
		named := false
		for n, name := range d.pattern.GroupNames() {
			if name == "secret" {
				named = true
				s.add(d, m, n, text)
			}
		}
		if !named {
			s.add(d, m, 0, text)
		}
		start, end := m.Group(0)
		_, width := utf8.DecodeRuneInString(text[start:])
		from = max(end, start+max(width, 1))
	}
}

func (s *scrubber) add(d *detector, m *regex.Matcher, group int, text string) {
	if start, end := m.Group(group); end > start && (d.confirms == nil || d.confirms(text[start:end])) {
		s.spans = append(s.spans, span{start, end, d.name})
	}
}

// hashBytes is how much of the keyed hash is kept.
const hashBytes = 16

// replace appends what takes the place of a secret.
func (s *scrubber) replace(dst []byte, name, secret string) []byte {
	switch {
	case s.Action == "remove":
		return dst
	case s.Action == "hash":
		s.mac.Reset()
		_, _ = io.WriteString(s.mac, secret) // a hash takes everything
		return hex.AppendEncode(dst, s.mac.Sum(nil)[:hashBytes])
	case s.Mask != nil:
		return append(dst, *s.Mask...)
	}
	return append(append(append(dst, '<'), name...), '>')
}
