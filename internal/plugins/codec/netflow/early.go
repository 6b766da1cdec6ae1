package netflow

import (
	"container/list"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/sluice/sluice/plugin"
)

const (
	// Sets that wait may take a part of the budget's share for state, up to maxEarlyBytes.
	earlyPart, maxEarlyBytes = 8, 64 << 20
	// earlyOverhead is about what a set takes besides its bytes.
	earlyOverhead = 512
)

// earlySet is a set of flows that came before its template.
type earlySet struct {
	key     templateKey
	header  header
	body    string
	arrived time.Time
}

// earlySets holds such sets, and drops the oldest. The lock of templates guards it.
type earlySets struct {
	account *plugin.Account
	all     list.List // of earlySet, the oldest first
	byKey   map[templateKey][]*list.Element
	bytes   int
	dropped atomic.Int64
}

// add reports whether it had to drop others.
func (s *earlySets) add(key templateKey, h *header, body string, ttl time.Duration) (dropped bool) {
	if s.byKey == nil {
		s.byKey = map[templateKey][]*list.Element{}
	}
	set := earlySet{key, *h, strings.Clone(body), time.Now()}
	set.header.fields = slices.Clone(h.fields)
	s.byKey[key] = append(s.byKey[key], s.all.PushBack(set))
	s.bytes += len(body) + earlyOverhead
	s.account.Charge(len(body) + earlyOverhead)
	room := min(s.account.Share()/earlyPart, maxEarlyBytes)
	for s.all.Len() > 0 {
		oldest := s.all.Front().Value.(earlySet)
		if s.bytes <= room && time.Since(oldest.arrived) <= ttl {
			break
		}
		s.dropOldest()
		dropped = true
	}
	return dropped
}

func (s *earlySets) dropOldest() {
	s.removeFirst(s.all.Front().Value.(earlySet).key)
	s.dropped.Add(1)
}

func (s *earlySets) removeFirst(key templateKey) earlySet {
	waiting := s.byKey[key]
	set := s.all.Remove(waiting[0]).(earlySet)
	waiting[0] = nil
	s.byKey[key] = waiting[1:]
	if len(waiting) == 1 {
		delete(s.byKey, key)
	}
	s.bytes -= len(set.body) + earlyOverhead
	s.account.Release(len(set.body) + earlyOverhead)
	return set
}

// take returns the sets of a template, in order, but for those that are older than ttl.
func (s *earlySets) take(key templateKey, ttl time.Duration) (sets []earlySet) {
	for len(s.byKey[key]) > 0 {
		if set := s.removeFirst(key); time.Since(set.arrived) <= ttl {
			sets = append(sets, set)
		} else {
			s.dropped.Add(1)
		}
	}
	return sets
}

// Drops implements plugin.Dropping, for the input to report.
func (c *codec) Drops() map[string]int64 {
	return map[string]int64{"untemplated": c.templates.early.dropped.Load()}
}

// Close stores the templates, and gives up the sets that still wait.
func (c *codec) Close() error {
	ts := c.templates
	ts.mu.Lock()
	defer ts.mu.Unlock()
	ts.save()
	if sets := ts.early.all.Len(); sets > 0 {
		c.log.Warn("dropped flows whose template had not come by the stop", "sets", sets)
	}
	for ts.early.all.Len() > 0 {
		ts.early.dropOldest()
	}
	return nil
}
