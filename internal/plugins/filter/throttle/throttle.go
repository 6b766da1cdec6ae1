// Package throttle is the filter that marks events beyond a count per key and period.
package throttle

import (
	"cmp"
	"context"
	_ "embed"
	"errors"
	"log/slog"
	"maps"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/sluice/sluice/event"
	"github.com/sluice/sluice/internal/budget"
	"github.com/sluice/sluice/internal/notice"
	"github.com/sluice/sluice/plugin"
)

// Options are the filter's options.
type Options struct {
	Key         event.Template `opt:"key,required" help:"Events with the same key are counted together."`
	BeforeCount float64        `opt:"before_count" default:"-1" help:"Events before this count in a period match; -1 for none."`
	AfterCount  float64        `opt:"after_count" default:"-1" help:"Events after this count in a period match; -1 for none."`
	Period      event.Template `opt:"period" default:"60" help:"The seconds of @timestamp that one count covers, from the key's first event."`
	MaxAge      int64          `opt:"max_age" default:"3600" help:"The seconds of @timestamp for which a count is kept."`
	MaxCounters int            `opt:"max_counters" default:"100000" help:"Above this many counts, max_age shrinks; -1 for no limit."`
}

//go:embed doc.md
var doc string

// Spec describes the plugin.
func Spec() plugin.Spec {
	return plugin.DefineFilter("throttle", doc, newFilter).With(plugin.Pure | plugin.Holds)
}

type filter struct {
	Options
	log     *slog.Logger
	memory  *budget.Account
	early   atomic.Int64 // keys that were forgotten for want of memory
	crowded notice.Limiter

	mu     sync.Mutex
	keys   map[string]*counts
	age    int64 // MaxAge, or less while there are too many counts
	events int64 // counted so far

	bytes, charged int // what the counts take, and what the budget knows of it
}

// counts holds the counts of one key, by the second at which their period starts.
type counts struct {
	first, latest, newestPeriod int64
	used                        int64 // the filter's count of events at this key's latest
	periods                     map[int64]int64
}

// What a key takes besides its text, and what each of its periods adds.
const keyBytes, periodBytes = 288, 32

func (c *counts) bytes(key string) int { return keyBytes + len(key) + periodBytes*len(c.periods) }

func newFilter(o Options, env *plugin.Env) (plugin.Filter, error) {
	env.Sets()
	return &filter{Options: o, log: env.Log, memory: env.Memory(plugin.State), keys: map[string]*counts{}, age: o.MaxAge}, nil
}

func (f *filter) Process(_ context.Context, b *plugin.Batch) error {
	f.mu.Lock()
	defer f.mu.Unlock()
	for e := range b.All() {
		if n, err := f.count(e); err != nil {
			b.Fail(e, err, plugin.FilterFailureTag)
		} else if f.BeforeCount != -1 && float64(n) < f.BeforeCount || f.AfterCount != -1 && float64(n) > f.AfterCount {
			b.Matched(e)
		}
	}
	f.makeRoom()
	return nil
}

// makeRoom forgets the keys that have been quiet longest, if the counts take too much of the budget.
func (f *filter) makeRoom() {
	if !f.settleAccount(f.bytes) {
		return
	}
	if share := f.memory.Share(); f.bytes <= share/2 && (f.bytes <= share/16 || !f.memory.Spent()) {
		return
	}
	keys := slices.SortedFunc(maps.Keys(f.keys), func(a, b string) int { return cmp.Compare(f.keys[a].used, f.keys[b].used) })
	for most := min(f.bytes, f.memory.Share()/2) / 4 * 3; f.bytes > most; keys = keys[1:] {
		f.forget(keys[0])
		f.early.Add(1)
	}
	f.settleAccount(f.bytes)
	f.crowded.Warn(f.log, "the counts have filled their part of limits.memory, so the quietest keys start again from 0; raise it, or use a key with fewer values",
		"keys", len(f.keys), "expired_early", f.early.Load())
}

func (f *filter) forget(key string) {
	f.bytes -= f.keys[key].bytes(key)
	delete(f.keys, key)
}

// settleAccount makes the filter's charge so many bytes, and reports whether it grew.
func (f *filter) settleAccount(bytes int) bool {
	grew := bytes > f.charged
	f.charged = f.memory.Settle(f.charged, bytes)
	return grew
}

// Drops counts the keys that were forgotten before their time.
func (f *filter) Drops() map[string]int64 { return map[string]int64{"expired_early": f.early.Load()} }

// Close gives the counts' memory back to the budget.
func (f *filter) Close() error {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.settleAccount(0)
	return nil
}

// count returns the event's number within its key and period.
func (f *filter) count(e *event.Event) (int64, error) {
	key, keyErr := f.Key.Text(e)
	text, periodErr := f.Period.Text(e)
	at, ok := e.Timestamp()
	if err := cmp.Or(keyErr, periodErr); err != nil || !ok {
		return 0, cmp.Or(err, errors.New("the event has no @timestamp"))
	}
	period, _ := event.ToInt(text).Int()
	period = cmp.Or(period, 60)
	now, c := at.Unix(), f.keys[key]
	if c == nil {
		c = &counts{first: now, latest: now, newestPeriod: now, periods: map[int64]int64{}}
		f.keys[strings.Clone(key)] = c
		f.bytes += c.bytes(key)
	}
	f.events++
	c.latest, c.used = max(c.latest, now), f.events
	periods := len(c.periods)
	start := now - ((now-c.first)%period+period)%period
	if start > c.newestPeriod {
		c.newestPeriod = start
		maps.DeleteFunc(c.periods, func(other, _ int64) bool { return other < start-f.age })
	}
	n := c.periods[start] + 1
	c.periods[start] = n
	if start < c.newestPeriod-f.age {
		delete(c.periods, start)
	}
	f.bytes += periodBytes * (len(c.periods) - periods)
	return n, nil
}

func (f *filter) FlushEvery() time.Duration { return 5 * time.Second }

// Flush forgets the keys that have gone quiet, and moves the age in steps of 5% to keep to MaxCounters.
func (f *filter) Flush(context.Context, *plugin.Batch, bool) {
	f.mu.Lock()
	defer f.mu.Unlock()
	var latest int64
	for _, c := range f.keys {
		latest = max(latest, c.latest)
	}
	total := 0
	for key, c := range f.keys {
		if c.latest < latest-f.age {
			f.forget(key)
		} else {
			total += len(c.periods)
		}
	}
	f.settleAccount(f.bytes)
	switch step := f.MaxAge * 5 / 100; {
	case f.MaxCounters == -1:
	case total > f.MaxCounters && f.age > step:
		f.age -= step
		f.log.Warn("max_counters is exceeded, so counts are kept for less time; use a key with fewer values", "counters", total, "max_age", f.age)
	case f.age < f.MaxAge && total < f.MaxCounters*80/100:
		f.age += step
	}
}
