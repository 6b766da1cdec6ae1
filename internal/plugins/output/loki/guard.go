package loki

import (
	"hash/maphash"
	"log/slog"
	"sync"
	"time"

	"github.com/sluice/sluice/internal/notice"
	"github.com/sluice/sluice/plugin"
)

const (
	// guardPeriod is how long the values of a label count against its limit.
	guardPeriod = time.Hour
	// fullLabels is how many labels may be at their limit of values. It bounds the guard's memory where
	// events choose the names of labels too.
	fullLabels = 20
	// valueBytes is the memory that remembering one value takes.
	valueBytes = 48
)

// guard keeps labels within limits, since each set of labels costs Loki a stream. It is safe for
// concurrent use.
type guard struct {
	maxLabels, maxValues, maxLength int
	log                             *slog.Logger
	warnings                        notice.Limiter
	memory                          *plugin.Account
	seed                            maphash.Seed

	mu     sync.Mutex
	since  time.Time
	known  map[uint64]bool // by the hash of a label
	values map[uint64]int  // by the hash of a name
}

func newGuard(o Options, env *plugin.Env) *guard {
	return &guard{
		maxLabels: o.MaxLabels, maxValues: o.MaxLabelValues, maxLength: o.MaxLabelLength,
		log: env.Log, memory: env.Memory(plugin.State), seed: maphash.MakeSeed(),
	}
}

// split returns the labels that may stay so, and those that have to be structured metadata.
func (g *guard) split(labels []label, now time.Time) (kept, moved []label) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if now.Sub(g.since) >= guardPeriod {
		g.forget(now)
	}
	for _, l := range labels {
		var limit string
		switch {
		case g.maxLabels > 0 && len(kept) == g.maxLabels:
			limit = "max_labels"
		case g.maxLength > 0 && len(l.value) > g.maxLength:
			limit = "max_label_length"
		case g.maxValues > 0 && !g.admit(l):
			limit = "max_label_values"
		default:
			kept = append(kept, l)
			continue
		}
		moved = append(moved, l)
		g.warnings.Warn(g.log, "a label is over a limit, and is sent as structured metadata", "label", notice.Excerpt(l.name), "limit", limit)
	}
	return kept, moved
}

// admit reports whether the label's value is known, or there is room for one more.
func (g *guard) admit(l label) bool {
	whole := maphash.Comparable(g.seed, l)
	if g.known[whole] {
		return true
	}
	name := maphash.String(g.seed, l.name)
	if g.values[name] >= g.maxValues || len(g.known)/fullLabels >= g.maxValues {
		return false
	}
	g.known[whole] = true
	g.values[name]++
	g.memory.Charge(valueBytes)
	return true
}

func (g *guard) forget(now time.Time) {
	g.memory.Release(len(g.known) * valueBytes)
	g.since = now
	g.known = map[uint64]bool{}
	g.values = map[uint64]int{}
}

func (g *guard) close() {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.forget(time.Time{})
}
