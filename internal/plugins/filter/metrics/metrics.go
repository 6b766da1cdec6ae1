// Package metrics is the filter that counts and times events, and reports in events of its own.
package metrics

import (
	"context"
	_ "embed"
	"errors"
	"maps"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/sluice/sluice/event"
	"github.com/sluice/sluice/plugin"
)

// Options are the filter's options.
type Options struct {
	Meter           []event.Template                           `opt:"meter" help:"The names to count events under. Each may be a template."`
	Timer           plugin.Map[event.Template, event.Template] `opt:"timer" help:"Names, and the number to record under each, such as %{duration}."`
	FlushInterval   time.Duration                              `opt:"flush_interval" default:"5" min:"0" help:"The time between reports, which is rounded up to a multiple of five seconds."`
	ClearInterval   float64                                    `opt:"clear_interval" default:"-1" help:"The seconds after which a report starts all metrics afresh; -1 is never."`
	IgnoreOlderThan time.Duration                              `opt:"ignore_older_than" default:"0" min:"0" help:"Leaves out events whose @timestamp is older than this; 0 leaves out none."`
	Rates           []int                                      `opt:"rates" default:"1,5,15" help:"The moving averages to report, by their minutes: 1, 5 and 15."`
	Percentiles     []float64                                  `opt:"percentiles" default:"1,5,10,90,95,99,100" min:"0" max:"100" help:"The percentiles that a timer reports."`
}

//go:embed doc.md
var doc string

// Spec describes the plugin.
func Spec() plugin.Spec {
	return plugin.DefineFilter("metrics", doc, newFilter).With(plugin.Holds | plugin.ReadOnly)
}

const (
	tick = 5 * time.Second
	// The memory of a meter beside its name, and of a timer's sample.
	meterBytes, sampleBytes = 200, sampleSize * 16
	tagFailure              = "_metricsfailure"
)

var errFull = errors.New("the metrics have filled their part of limits.memory, so new names are not counted; raise it, or set clear_interval")

type filter struct {
	Options
	hostname string
	memory   *plugin.Account

	mu             sync.Mutex
	meters, timers map[string]*metric
	charged        int
	ticked         time.Time
	// These count in ticks, as Logstash's do.
	sinceReport, sinceClear time.Duration
}

func newFilter(o Options, env *plugin.Env) (plugin.Filter, error) {
	for _, minutes := range o.Rates {
		if !slices.Contains(rateMinutes[:], minutes) {
			env.Errorf(plugin.CodeInvalidOption, env.At("rates"), "rates takes 1, 5 and 15, not %d", minutes)
		}
	}
	env.Sets(event.Path{})
	return &filter{
		Options: o, hostname: env.Hostname, memory: env.Memory(plugin.State),
		meters: map[string]*metric{}, timers: map[string]*metric{}, ticked: time.Now(),
	}, nil
}

func (f *filter) Process(_ context.Context, b *plugin.Batch) error {
	f.mu.Lock()
	defer f.mu.Unlock()
	now := time.Now()
	for e := range b.All() {
		if at, ok := e.Timestamp(); ok && f.IgnoreOlderThan > 0 && now.Sub(at) > f.IgnoreOlderThan {
			continue
		}
		if err := f.record(e, now); err != nil {
			b.Fail(e, err, tagFailure)
		}
	}
	return nil
}

func (f *filter) record(e *event.Event, now time.Time) (failure error) {
	for _, name := range f.Meter {
		_, err := f.mark(f.meters, name, e, meterBytes)
		failure = errors.Join(failure, err)
	}
	for _, timer := range f.Timer {
		value, err := timer.Value.Text(e)
		if err != nil {
			return err
		}
		m, err := f.mark(f.timers, timer.Key, e, meterBytes+sampleBytes)
		if err == nil {
			m.observe(event.ToFloat(value), now)
		}
		failure = errors.Join(failure, err)
	}
	return failure
}

// mark counts e under its name, and returns that metric. A new one takes the given bytes.
func (f *filter) mark(metrics map[string]*metric, template event.Template, e *event.Event, bytes int) (*metric, error) {
	name, err := template.Text(e)
	if err != nil {
		return nil, err
	}
	m := metrics[name]
	if m == nil {
		if !f.memory.TryReserve(bytes + len(name)) {
			return nil, errFull
		}
		f.charged += bytes + len(name)
		m = new(metric)
		metrics[strings.Clone(name)] = m
	}
	m.count++
	return m, nil
}

func (*filter) FlushEvery() time.Duration { return tick }

func (f *filter) Flush(_ context.Context, b *plugin.Batch, final bool) {
	f.mu.Lock()
	defer f.mu.Unlock()
	now := time.Now()
	for _, metrics := range []map[string]*metric{f.meters, f.timers} {
		for _, m := range metrics {
			m.tick(now.Sub(f.ticked))
		}
	}
	f.ticked = now
	f.sinceReport += tick
	f.sinceClear += tick
	if len(f.meters)+len(f.timers) == 0 || f.sinceReport < f.FlushInterval && !final {
		return
	}
	f.sinceReport = 0
	e := event.New(b.Arena, event.Now())
	err := f.report(e)
	b.Emit(e)
	b.Matched(e)
	if err != nil {
		b.Fail(e, err, tagFailure)
	}
	if f.ClearInterval > 0 && f.sinceClear.Seconds() >= f.ClearInterval {
		f.clear()
	}
}

// report writes every metric into e. One that cannot be written does not keep the others out.
func (f *filter) report(e *event.Event) (failure error) {
	e.Root().Set(e.Arena(), "message", event.String(f.hostname))
	for _, metrics := range []map[string]*metric{f.meters, f.timers} {
		for _, name := range slices.Sorted(maps.Keys(metrics)) {
			parent, err := event.ParsePath("[" + name + "]")
			if err != nil {
				parent = event.PathOf(name)
			}
			for _, figure := range f.figures(metrics[name]) {
				if err := e.Set(parent.Join(figure.Key), figure.Value); err != nil {
					failure = err
				}
			}
		}
	}
	return failure
}

func (f *filter) figures(m *metric) []event.Field {
	figures := []event.Field{{Key: "count", Value: event.Int(m.count)}}
	add := func(key string, value float64) {
		figures = append(figures, event.Field{Key: key, Value: event.Float(value)})
	}
	for i, minutes := range rateMinutes {
		if slices.Contains(f.Rates, minutes) {
			add("rate_"+strconv.Itoa(minutes)+"m", m.rates[i])
		}
	}
	if len(m.sample) == 0 {
		return figures
	}
	add("min", m.min)
	add("max", m.max)
	add("stddev", m.rootOfDeviation())
	add("mean", m.sum/float64(m.count))
	sorted := m.sample.sorted()
	for _, p := range f.Percentiles {
		add("p"+strconv.FormatFloat(p, 'f', -1, 64), quantile(sorted, p/100))
	}
	return figures
}

func (f *filter) clear() {
	f.meters, f.timers = map[string]*metric{}, map[string]*metric{}
	f.memory.Release(f.charged)
	f.charged, f.sinceClear = 0, 0
}

// Close gives the metrics' memory back to the budget.
func (f *filter) Close() error {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.clear()
	return nil
}
