package load

import (
	"errors"
	"fmt"
	"io"
	"reflect"

	"github.com/sluice/sluice/event"
	"github.com/sluice/sluice/internal/budget"
	"github.com/sluice/sluice/plugin"
)

// Abilities is what a component can do, found once when it is loaded. A field is nil or zero if
// the component lacks that ability.
type Abilities struct {
	// Traits are those of the Spec, and those that the constructor declared.
	Traits plugin.Traits

	// Retries holds the attempts and waits that the common options of an output give.
	Retries plugin.Policy

	// One of these is set, except for a queue or a component that a trial leaves out.
	Input     plugin.Input
	Filter    plugin.Filter
	Predicate Predicate
	Output    plugin.Output

	Starter   plugin.Starter
	Closer    io.Closer
	Annotator plugin.Annotator
	Forker    plugin.Forker
	Flusher   plugin.Flusher
	Troubled  plugin.Troubled
	Dropping  plugin.Dropping
	Serial    Serial
	Refresher Refresher
	Cluster   Cluster

	Hooks
}

// Hooks are the abilities that only one built-in component has. Its constructor sets them through
// Site.Hooks. They may be called from any goroutine.
type Hooks struct {
	// Progress tells how much of a source of known size an input has read.
	Progress func() (read, total int64)
	// Decoder returns an input's decoder, where that is more than its codec makes.
	Decoder func() plugin.Decoder
	// Explain says why a filter failed on an event, given as it was before the filter. It may be slow.
	Explain func(*event.Event) []Miss
	// Parts tells which parts of a filter that never waits take the CPU, always in the same order.
	Parts func() []Part
	// Metric returns what a filter has counted, for /metrics.
	Metric func() Metric
	// Outline describes the condition of a predicate's arm other than __ELSE__, so that the engine can
	// decide events with less work.
	Outline func(arm int) Outline
	// Addresses are those on which an input or output joins the pipelines of one process.
	Addresses []string
	// Relayed counts the events that an output has passed on with their acknowledgements, and those
	// of them that have ended.
	Relayed func() (passed, ended int64)
}

// Metric is a counter or a histogram, as Prometheus has them.
type Metric struct {
	Name, Kind, Help string
	Samples          []Sample
}

// Sample is one line of a Metric. Its labels are names and values in turn.
type Sample struct {
	Suffix string
	Labels []string
	Value  float64
}

// Part is a piece of a filter's work, such as one pattern.
type Part struct {
	// Name completes the sentence "Its costliest part is".
	Name string
	// Cost is the work so far, in a unit of the filter's own choice; it may be a sample. Wasted is
	// how much of it led to no result.
	Cost, Wasted int64
}

// Cluster is an output that writes to Elasticsearch.
type Cluster interface {
	// ClusterUUID is empty until the cluster has been asked.
	ClusterUUID() string
}

// Serial is a filter that may work on one event at a time, however many workers there are.
type Serial interface {
	// Serial reports whether it does. That may change as it runs. It may be called from any
	// goroutine after the start, and does not wait.
	Serial() bool
}

// claimer is an input whose connections share its memory.
type claimer interface {
	SetClaims(*budget.Claims)
}

// NewFilter returns the filter for one worker.
func (a *Abilities) NewFilter() plugin.Filter {
	if a.Forker != nil {
		return a.Forker.Fork()
	}
	return a.Filter
}

// NewDecoder returns the decoder for one stream of an input that has a codec.
func (in *Instance) NewDecoder() plugin.Decoder {
	if in.Decoder != nil {
		return in.Decoder()
	}
	return in.Codec.NewDecoder()
}

var traitsOf = map[plugin.Kind]plugin.Traits{
	plugin.KindInput:     plugin.Finite | plugin.Local | plugin.AwaitsAcks,
	plugin.KindFilter:    plugin.Pure | plugin.ReadOnly | plugin.Holds | plugin.NeedsOrder | plugin.SharesState | plugin.Forgets,
	plugin.KindCodec:     plugin.Pure | plugin.Forgets,
	plugin.KindPredicate: plugin.Pure | plugin.Forgets,
	plugin.KindOutput:    plugin.Forgets,
	plugin.KindQueue:     plugin.Pure,
}

// resolve fills in what built can do. Its error is a fault of the plugin, not of the config.
func (a *Abilities) resolve(kind plugin.Kind, built any) error {
	// The names are constants, since a computed one would make the linker keep every method.
	t, r := reflect.TypeOf(built), resolver{built: built}
	a.Starter = optional[plugin.Starter](&r, has(t.MethodByName("Start")))
	a.Closer = optional[io.Closer](&r, has(t.MethodByName("Close")))
	a.Troubled = optional[plugin.Troubled](&r, has(t.MethodByName("Trouble")))
	a.Dropping = optional[plugin.Dropping](&r, has(t.MethodByName("Drops")))
	a.Refresher, _ = built.(Refresher)
	switch kind {
	case plugin.KindInput:
		a.Input = optional[plugin.Input](&r, true)
		a.Annotator = optional[plugin.Annotator](&r, has(t.MethodByName("Annotate")))
	case plugin.KindFilter:
		a.Filter = optional[plugin.Filter](&r, true)
		a.Serial, _ = built.(Serial)
		a.Forker = optional[plugin.Forker](&r, has(t.MethodByName("Fork")))
		a.Flusher = optional[plugin.Flusher](&r, a.Traits.Has(plugin.Holds) || has(t.MethodByName("FlushEvery")))
	case plugin.KindPredicate:
		a.Predicate = optional[Predicate](&r, true)
	case plugin.KindOutput:
		a.Output = optional[plugin.Output](&r, true)
		a.Cluster, _ = built.(Cluster)
		optional[plugin.Policied](&r, has(t.MethodByName("Policy")))
		optional[plugin.Prober](&r, has(t.MethodByName("Probe")))
	}
	switch foreign := a.Traits &^ traitsOf[kind]; {
	case r.err != nil:
		return r.err
	case foreign != 0:
		return fmt.Errorf("no %s can have the trait %s", kind, foreign)
	case a.Flusher != nil && !a.Traits.Has(plugin.Holds):
		return errors.New("it is a plugin.Flusher, so it must have the trait Holds")
	case a.Flusher != nil && a.Forker != nil:
		return errors.New("it is both a plugin.Flusher and a plugin.Forker, and what its forks held would never be flushed")
	}
	return nil
}

type resolver struct {
	built any
	err   error
}

func has(_ reflect.Method, found bool) bool { return found }

// optional returns the component as a T, or nil. If it is meant to be one and is not, as when a
// method has the wrong signature, that is an error.
func optional[T any](r *resolver, meant bool) T {
	ability, ok := r.built.(T)
	if !ok && meant && r.err == nil {
		r.err = fmt.Errorf("%T is meant to implement %s, but its methods do not match", r.built, reflect.TypeFor[T]())
	}
	return ability
}
