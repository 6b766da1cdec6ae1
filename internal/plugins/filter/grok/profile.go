package grok

import (
	"fmt"
	"sync/atomic"
	"time"

	"github.com/sluice/sluice/internal/load"
)

// cost is the nanoseconds of a pattern's timed matches, and of those among them that failed.
type cost struct{ spent, wasted atomic.Int64 }

const (
	// timeOneIn is prime, so that input which repeats is not always timed at the same line.
	timeOneIn = 61
	// slowMatch is long enough that reading the clock costs nothing beside it.
	slowMatch = 50 * time.Microsecond
)

func (s *source) timedFind(i int, text string) (bool, error) {
	p, start := &s.patterns[i], time.Now()
	matched, err := s.matcher.Find(i, text)
	took := time.Since(start)
	p.cost.spent.Add(int64(took))
	if !matched {
		p.cost.wasted.Add(int64(took))
	}
	if took > slowMatch {
		s.untimed = 0
	}
	return matched, err
}

// Parts gives each pattern's share of a sample of the matches.
func (f *filter) Parts() []load.Part {
	var parts []load.Part
	for i := range f.sources {
		for _, p := range f.sources[i].patterns {
			parts = append(parts, load.Part{Name: fmt.Sprintf("the pattern `%.200s`", p.text), Cost: p.cost.spent.Load(), Wasted: p.cost.wasted.Load()})
		}
	}
	return parts
}
