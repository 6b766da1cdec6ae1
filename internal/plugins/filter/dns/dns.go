// Package dns is the filter that turns host names into addresses, and addresses into names.
package dns

import (
	"context"
	_ "embed"
	"errors"
	"fmt"
	"net/netip"
	"slices"
	"time"

	"github.com/sluice/sluice/event"
	"github.com/sluice/sluice/internal/cache"
	"github.com/sluice/sluice/internal/lookup"
	"github.com/sluice/sluice/internal/notice"
	"github.com/sluice/sluice/plugin"
)

// Options are the filter's options.
type Options struct {
	Resolve         []event.Path  `opt:"resolve" help:"Fields that hold a host name, to look up the address of."`
	Reverse         []event.Path  `opt:"reverse" help:"Fields that hold an address, to look up the name of."`
	Action          string        `opt:"action" default:"append" enum:"append,replace" help:"Whether the answer joins the field's value in an array, or takes its place."`
	Nameserver      event.Value   `opt:"nameserver" type:"list of string or hash" help:"The servers to ask, each perhaps with a port; or a hash of address, search and ndots. The default is the system's."`
	Hostsfile       []plugin.File `opt:"hostsfile" help:"Files in the form of /etc/hosts, to look in first. With these, a server is asked only if nameserver is set."`
	Timeout         time.Duration `opt:"timeout" default:"0.5" min:"0.001" help:"How long to wait for one answer from one server."`
	MaxRetries      int           `opt:"max_retries" default:"2" min:"0" help:"How often to ask again when no server answers."`
	HitCacheSize    int           `opt:"hit_cache_size" default:"0" min:"0" help:"How many answers to remember."`
	HitCacheTTL     time.Duration `opt:"hit_cache_ttl" default:"60" min:"0" help:"How long to remember an answer."`
	FailedCacheSize int           `opt:"failed_cache_size" default:"0" min:"0" help:"How many failed lookups to remember."`
	FailedCacheTTL  time.Duration `opt:"failed_cache_ttl" default:"5" min:"0" help:"How long to remember a failed lookup."`
	TagOnTimeout    []string      `opt:"tag_on_timeout" default:"_dnstimeout" help:"Tags for an event on which no server answered."`
}

//go:embed doc.md
var doc string

// Spec describes the plugin.
func Spec() plugin.Spec { return plugin.DefineFilter("dns", doc, newFilter).With(plugin.ReadOnly) }

// concurrency is the most questions that one worker has open.
const concurrency = 128

type filter struct {
	Options
	env          *plugin.Env
	resolver     *resolver
	hits, misses *cache.Cache[string, string]
	allowance    *cache.Allowance
	skipped      notice.Limiter
}

func newFilter(o Options, env *plugin.Env) (plugin.Filter, error) {
	env.Reads("resolve", o.Resolve...)
	env.Reads("reverse", o.Reverse...)
	env.Sets()
	allowance := cache.NewAllowance(env)
	return &filter{
		Options: o, env: env, resolver: newResolver(o, env), allowance: allowance,
		hits:   cache.NewExpiring[string, string](o.HitCacheSize, o.HitCacheTTL, allowance),
		misses: cache.NewExpiring[string, string](o.FailedCacheSize, o.FailedCacheTTL, allowance),
	}, nil
}

// Close gives the caches' memory back to the budget.
func (f *filter) Close() error { return f.allowance.Close() }

// outcome is what the lookups of one event have come to so far. The event changes only at the end,
// so that one which a stop interrupts can start afresh.
type outcome struct {
	event   *event.Event
	answers []found
	stopped bool
	err     error
}

type found struct {
	field  event.Path
	answer string
}

// Process takes one field at a time, since an event goes no further than its first failure.
func (f *filter) Process(ctx context.Context, b *plugin.Batch) error {
	outcomes := make([]outcome, len(b.Peek()))
	for i, e := range b.Peek() {
		outcomes[i].event = e
	}
	for _, field := range f.Resolve {
		f.step(ctx, outcomes, field, false)
	}
	for _, field := range f.Reverse {
		f.step(ctx, outcomes, field, true)
	}
	for e := range b.All() {
		f.conclude(b, e, &outcomes[0])
		outcomes = outcomes[1:]
	}
	return nil
}

func (f *filter) conclude(b *plugin.Batch, e *event.Event, o *outcome) {
	for _, a := range o.answers {
		if err := f.store(e, a.field, event.String(a.answer)); err != nil {
			b.Fail(e, err, plugin.FilterFailureTag)
			return
		}
	}
	if o.err != nil {
		b.Fail(e, o.err, f.TagOnTimeout...)
	} else if !o.stopped {
		b.Matched(e)
	}
}

var (
	errAbsent   = errors.New("the event lacks the field")
	errUnusable = errors.New("the field holds nothing to look up")
)

// step looks one field up, for the events that have not stopped.
func (f *filter) step(ctx context.Context, outcomes []outcome, field event.Path, reverse bool) {
	going := make([]*outcome, 0, len(outcomes))
	for i := range outcomes {
		if !outcomes[i].stopped {
			going = append(going, &outcomes[i])
		}
	}
	each, distinct := lookup.Gather[string](going, func(o *outcome) (string, string, error) {
		text, err := f.question(f.valueOf(o, field), field, reverse)
		return text, text, err
	})
	f.answer(ctx, distinct, reverse)
	for i, o := range going {
		switch c := each[i]; {
		case errors.Is(c.Err, errAbsent):
		case errors.Is(c.Err, errUnusable):
			o.stopped = true
		case c.Err != nil || c.Answer == "":
			o.stopped, o.err = true, c.Err
		default:
			o.answers = append(o.answers, found{field, c.Answer})
		}
	}
}

// valueOf returns what a field will hold once the answers so far are stored.
func (f *filter) valueOf(o *outcome, field event.Path) event.Value {
	v, _ := o.event.Get(field)
	for _, a := range o.answers {
		switch {
		case !a.field.Equal(field):
		case f.Action == "append":
			v = event.Array(v, event.String(a.answer))
		default:
			v = event.String(a.answer)
		}
	}
	return v
}

func (f *filter) question(v event.Value, field event.Path, reverse bool) (string, error) {
	if v.IsNull() {
		return "", errAbsent
	}
	if items := v.Items(); len(items) == 1 {
		v = items[0]
	}
	text, ok := v.Str()
	if !ok {
		f.skipped.Warn(f.env.Log, fmt.Sprintf("%s is not looked up, because it is not one string", field), "type", v.Kind())
	}
	if text == "" {
		return "", errUnusable
	}
	if reverse {
		if _, err := netip.ParseAddr(text); err != nil {
			return "", errUnusable
		}
	}
	return text, nil
}

// answer fills in the calls from the caches, or else by asking. No such name is an empty answer.
func (f *filter) answer(ctx context.Context, calls []*lookup.Call[string, string], reverse bool) {
	kind, ask := "A ", f.resolver.address
	if reverse {
		kind, ask = "PTR ", f.resolver.name
	}
	calls = slices.DeleteFunc(calls, func(c *lookup.Call[string, string]) (known bool) {
		if _, failed := f.misses.Get(kind + c.Key); failed {
			return true
		}
		c.Answer, known = f.hits.Get(kind + c.Key)
		return known
	})
	lookup.Run(calls, concurrency, func(text string) (string, error) { return ask(ctx, text) })
	for _, c := range calls {
		key := kind + c.Key
		if c.Answer == "" {
			f.misses.Put(key, "", len(key))
		} else {
			f.hits.Put(key, c.Answer, len(key)+len(c.Answer))
		}
	}
}

func (f *filter) store(e *event.Event, field event.Path, answer event.Value) error {
	if f.Action == "append" {
		return e.Append(field, answer)
	}
	if old, _ := e.Get(field); old.Kind() == event.KindArray {
		answer = e.Arena().Array(answer)
	}
	return e.Set(field, answer)
}
