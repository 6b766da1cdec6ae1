package measure

import (
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/sluice/sluice/event"
	"github.com/sluice/sluice/internal/load"
	"github.com/sluice/sluice/plugin"
)

const (
	// overflowLabel marks the series of the events whose own labels found no room.
	overflowLabel = "overflow"
	// maxLabelBytes is where the value of a label is cut.
	maxLabelBytes = 200
	// separator ends each value in the key of a series. No UTF-8 text holds it.
	separator = "\xff"
)

type series struct {
	// labels are names and values in turn.
	labels []string
	sum    float64
	// counts has the observations of each bucket alone, and then those above them all.
	counts []int64
}

func (s *series) observe(value float64, buckets []float64) {
	i, _ := slices.BinarySearch(buckets, value)
	s.counts[i]++
	s.sum += value
}

// table holds the series of one metric, within max_series and its share of the memory budget.
type table struct {
	options *Options
	memory  *plugin.Account

	mu       sync.Mutex
	all      []*series
	byKey    map[string]*series
	overflow *series
	key      []byte
	charged  int
}

func (t *table) init(o *Options, env *plugin.Env) {
	t.options, t.memory, t.byKey = o, env.Memory(plugin.State), map[string]*series{}
	if len(o.Labels) == 0 {
		t.byKey[""] = t.add(nil) // so that it shows 0 before the first event
	}
}

func (t *table) add(labels []string) *series {
	s := &series{labels: labels, counts: make([]int64, len(t.options.Buckets)+1)}
	t.all = append(t.all, s)
	return s
}

func (t *table) seriesOf(e *event.Event) *series {
	t.key = t.key[:0]
	for _, label := range t.options.Labels {
		v, _ := e.Get(label.Value)
		text := v.Text()
		t.key = append(append(t.key, strings.ToValidUTF8(text[:min(len(text), maxLabelBytes)], "\uFFFD")...), separator...)
	}
	if s := t.byKey[string(t.key)]; s != nil {
		return s
	}
	const overhead = 128
	bytes := overhead + len(t.key) + 8*len(t.options.Buckets) + 32*len(t.options.Labels)
	if len(t.byKey) >= t.options.MaxSeries || t.charged+bytes > t.memory.Share() {
		if t.overflow == nil {
			t.overflow = t.add([]string{overflowLabel, "true"})
		}
		return t.overflow
	}
	t.charged = t.memory.Settle(t.charged, t.charged+bytes)
	key := string(t.key)
	var labels []string
	for i, value := range strings.Split(key, separator)[:len(t.options.Labels)] {
		labels = append(labels, t.options.Labels[i].Key, value)
	}
	t.byKey[key] = t.add(labels)
	return t.byKey[key]
}

func (t *table) metric() load.Metric {
	t.mu.Lock()
	defer t.mu.Unlock()
	m := load.Metric{Name: t.options.Name, Kind: t.options.Kind, Help: t.options.Help}
	add := func(suffix string, value float64, labels ...string) {
		m.Samples = append(m.Samples, load.Sample{Suffix: suffix, Value: value, Labels: labels})
	}
	for _, s := range t.all {
		if m.Kind == "counter" {
			add("", s.sum, s.labels...)
			continue
		}
		var count int64
		for i, n := range s.counts {
			bound := "+Inf"
			if i < len(t.options.Buckets) {
				bound = strconv.FormatFloat(t.options.Buckets[i], 'f', -1, 64)
			}
			count += n
			add("_bucket", float64(count), append(slices.Clip(s.labels), "le", bound)...)
		}
		add("_sum", s.sum, s.labels...)
		add("_count", float64(count), s.labels...)
	}
	return m
}

// Close gives the memory of the series back to the budget.
func (t *table) Close() error {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.charged = t.memory.Settle(t.charged, 0)
	return nil
}
