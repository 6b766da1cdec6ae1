package grok

import (
	"github.com/sluice/sluice/event"
	"github.com/sluice/sluice/internal/load"
)

const (
	maxExplained     = 50
	maxExplainedText = 64 << 10
)

// Explain says how far each pattern that does not match gets.
func (f *filter) Explain(e *event.Event) (misses []load.Miss) {
	for _, s := range f.sources {
		v, _ := e.Get(s.field)
		if items := v.Items(); len(items) > 0 {
			v = items[0]
		}
		text := v.Text()
		for _, p := range s.patterns {
			if len(misses) == maxExplained || len(text) > maxExplainedText {
				return misses
			}
			if matches, err := p.compiled.Regexp.MatchString(text); matches || err != nil {
				continue
			}
			got := f.library.Explain(p.text, text)
			misses = append(misses, load.Miss{
				Field: s.field.String(), Pattern: p.text, PatternMatched: p.text[:got.Matched], Stuck: got.Stuck, Within: got.Within,
				Skipped: text[:got.Start], Matched: text[got.Start:got.End], Rest: text[got.End:],
			})
		}
	}
	return misses
}
