// Package measure is the filter that keeps a counter or a histogram of events, for /metrics.
package measure

import (
	"context"
	_ "embed"
	"errors"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/sluice/sluice/event"
	"github.com/sluice/sluice/internal/load"
	"github.com/sluice/sluice/plugin"
)

// Options are the filter's options.
type Options struct {
	Name      string                         `opt:"name,required" help:"The metric's name. That of a counter is given the ending _total."`
	Kind      string                         `opt:"kind" default:"counter" enum:"counter,histogram" help:"Whether to keep a sum, or the spread of the values."`
	Value     event.Path                     `opt:"value" help:"The field that holds the number to add or to observe. Without it, a counter counts events."`
	Labels    plugin.Map[string, event.Path] `opt:"labels" help:"The names of the labels, and the field for each. A missing field gives an empty label."`
	Buckets   []float64                      `opt:"buckets" default:"0.005,0.01,0.025,0.05,0.1,0.25,0.5,1,2.5,5,10" help:"The upper bounds of a histogram's buckets, in rising order."`
	MaxSeries int                            `opt:"max_series" default:"1000" min:"1" help:"The most sets of labels. Events with any other are counted together."`
	Help      string                         `opt:"help" help:"The metric's description."`
}

//go:embed doc.md
var doc string

// Spec describes the plugin.
func Spec() plugin.Spec { return plugin.DefineFilter("measure", doc, newFilter).With(plugin.Pure) }

type filter struct {
	Options
	table
}

func newFilter(o Options, env *plugin.Env) (plugin.Filter, error) {
	histogram := o.Kind == "histogram"
	switch {
	case histogram && o.Value.IsZero():
		return nil, errors.New("a histogram needs the option value")
	case histogram && strings.HasSuffix(o.Name, "_total"):
		return nil, errors.New("only the name of a counter ends in _total")
	case !histogram && env.IsSet("buckets"):
		return nil, errors.New("only a histogram has buckets")
	case !slices.IsSorted(o.Buckets) || len(slices.Compact(slices.Clone(o.Buckets))) < len(o.Buckets) || slices.Contains(o.Buckets, math.Inf(1)):
		return nil, errors.New("each of the buckets is a number above the one before")
	case !histogram:
		o.Name, o.Buckets = strings.TrimSuffix(o.Name, "_total")+"_total", nil
	}
	checkNames(&o, env)
	f := &filter{Options: o}
	f.init(&f.Options, env)
	env.Sets()
	env.Reads("value", o.Value)
	load.SiteOf(env).Hooks.Metric = f.metric
	return f, nil
}

func checkNames(o *Options, env *plugin.Env) {
	valid, ours := regexp.MustCompile(`^[A-Za-z]\w*$`), regexp.MustCompile(`^(sluice|process|go)_`)
	const hint = "a name starts with a letter, and has only letters, digits and underscores"
	if !valid.MatchString(o.Name) || ours.MatchString(o.Name) {
		env.Errorf(plugin.CodeInvalidOption, env.At("name"), "a metric cannot be named %q", o.Name).
			Hintf("%s; those that start with sluice_, process_ or go_ are Sluice's own", hint)
	}
	for _, label := range o.Labels {
		env.Reads("labels", label.Value)
		if !valid.MatchString(label.Key) || slices.Contains([]string{"pipeline", "vertex", "le", overflowLabel}, label.Key) {
			env.Errorf(plugin.CodeInvalidOption, env.Within("labels", label.Key), "a label cannot be named %q", label.Key).
				Hintf("%s; pipeline, vertex, le and %s are taken", hint, overflowLabel)
		}
	}
}

func (f *filter) Process(_ context.Context, b *plugin.Batch) error {
	f.mu.Lock()
	defer f.mu.Unlock()
	for e := range b.All() {
		value, found, err := f.valueOf(e)
		if err != nil {
			b.Fail(e, err)
		}
		if found {
			f.seriesOf(e).observe(value, f.Buckets)
			b.Matched(e)
		}
	}
	return nil
}

// valueOf returns the number that an event adds, and whether it has one.
func (f *filter) valueOf(e *event.Event) (value float64, found bool, err error) {
	if f.Value.IsZero() {
		return 1, true, nil
	}
	v, _ := e.Get(f.Value)
	if v.IsNull() {
		return 0, false, nil
	}
	value = v.Float()
	if !v.IsNumber() {
		value, err = strconv.ParseFloat(strings.TrimSpace(v.Text()), 64)
	}
	if err != nil || math.IsNaN(value) || math.IsInf(value, 0) || value < 0 && f.Kind == "counter" {
		return 0, false, fmt.Errorf("%s holds no number that a %s can take, so the event is not counted", f.Value, f.Kind)
	}
	return value, true, nil
}
