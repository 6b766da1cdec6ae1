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

	"github.com/sluice/sluice/internal/event"
	"github.com/sluice/sluice/internal/plugin"
	"github.com/sluice/sluice/internal/plugins/shared/lookup"
	"github.com/sluice/sluice/internal/plugins/shared/notice"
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
func Spec() plugin.Spec { return plugin.DefineFilter("dns", doc, newFilter) }

// concurrency is the most questions that one worker has open.
const concurrency = 128

type filter struct {
	Options
	env          *plugin.Env
	resolver     *resolver
	hits, misses *lookup.Cache[string]
	skipped      notice.Limiter
}

func newFilter(o Options, env *plugin.Env) (plugin.Filter, error) {
	env.Reads("resolve", o.Resolve...)
	env.Reads("reverse", o.Reverse...)
	env.Sets()
	return &filter{
		Options: o, env: env, resolver: newResolver(o, env),
		hits:   lookup.NewCache[string](o.HitCacheSize, o.HitCacheTTL),
		misses: lookup.NewCache[string](o.FailedCacheSize, o.FailedCacheTTL),
	}, nil
}

// Process takes one field at a time, since an event goes no further than its first failure.
func (f *filter) Process(ctx context.Context, b *plugin.Batch) error {
	going := slices.Clone(b.Peek())
	for _, field := range f.Resolve {
		going = f.step(ctx, b, going, field, false)
	}
	for _, field := range f.Reverse {
		going = f.step(ctx, b, going, field, true)
	}
	for e := range b.All() {
		if len(going) > 0 && going[0] == e {
			b.Matched(e)
			going = going[1:]
		}
	}
	return nil
}

var (
	errAbsent   = errors.New("the event lacks the field")
	errUnusable = errors.New("the field holds nothing to look up")
)

// step looks one field up, and returns the events that go on to the next.
func (f *filter) step(ctx context.Context, b *plugin.Batch, events []*event.Event, field event.Path, reverse bool) []*event.Event {
	each, distinct := lookup.Gather[string](events, func(e *event.Event) (string, string, error) {
		text, err := f.question(e, field, reverse)
		return text, text, err
	})
	f.answer(ctx, distinct, reverse)
	going := events[:0]
	for i, e := range events {
		switch c := each[i]; {
		case errors.Is(c.Err, errAbsent):
			going = append(going, e)
		case errors.Is(c.Err, errUnusable):
		case c.Err != nil:
			b.Fail(e, c.Err, f.TagOnTimeout...)
		case c.Answer != "":
			if err := f.store(e, field, event.String(c.Answer)); err != nil {
				b.Fail(e, err, plugin.FilterFailureTag)
			} else {
				going = append(going, e)
			}
		}
	}
	return going
}

func (f *filter) question(e *event.Event, field event.Path, reverse bool) (string, error) {
	v, _ := e.Get(field)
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
	now := time.Now()
	calls = slices.DeleteFunc(calls, func(c *lookup.Call[string, string]) (known bool) {
		if _, known = f.misses.Get(kind+c.Key, now); !known {
			c.Answer, known = f.hits.Get(kind+c.Key, now)
		}
		return known
	})
	lookup.Run(calls, concurrency, func(text string) (string, error) { return ask(ctx, text) })
	now = time.Now()
	for _, c := range calls {
		if c.Answer == "" {
			f.misses.Put(kind+c.Key, "", now)
		} else {
			f.hits.Put(kind+c.Key, c.Answer, now)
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
