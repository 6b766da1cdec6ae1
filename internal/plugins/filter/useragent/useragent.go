// Package useragent is the filter that names the browser, system and device in a User-Agent header.
package useragent

import (
	"context"
	_ "embed"
	"fmt"
	"strings"

	"github.com/sluice/sluice/event"
	"github.com/sluice/sluice/internal/cache"
	"github.com/sluice/sluice/internal/textview"
	"github.com/sluice/sluice/plugin"
)

// Options are the filter's options.
type Options struct {
	Source    event.Path  `opt:"source,required" help:"The field that holds the user agent. Of an array, the first element counts."`
	Target    event.Path  `opt:"target" help:"The field that takes the results: by default user_agent with ECS, and the top level without."`
	Prefix    string      `opt:"prefix" help:"Text to put before the name of each result. It has no effect with ECS."`
	Regexes   plugin.File `opt:"regexes,advanced" help:"A regexes.yaml of uap-core, to use instead of the built-in one."`
	CacheSize int         `opt:"lru_cache_size,advanced" default:"100000" min:"1" help:"How many user agents to remember."`
}

//go:embed doc.md
var doc string

// Spec describes the plugin.
func Spec() plugin.Spec {
	return plugin.DefineFilter("useragent", doc, newFilter).With(plugin.Pure | plugin.Forgets)
}

const (
	// maxCachedAgent keeps freak headers from filling the cache's memory.
	maxCachedAgent = 1024
	// maxSharedResults bounds the results that are kept for agents yet to be seen.
	maxSharedResults = 8192
)

type filter struct {
	source    event.Path
	overwrite bool // the target is the source
	layout    *layout
	rules     func() (*ruleSet, error)
	// The workers share the caches. Many agents name the same client, and share its result.
	byAgent   *cache.Cache[string, *result]
	byClient  *cache.Cache[string, *result] // by client.appendKey
	allowance *cache.Allowance
	stepLimit int
	parser    *parser // this worker's, made on its first miss
	gate      cache.Gate
	key       []byte
}

func newFilter(o Options, env *plugin.Env) (plugin.Filter, error) {
	f := &filter{source: o.Source, overwrite: o.Target.Equal(o.Source), rules: builtInRules, stepLimit: env.Limits.RegexSteps}
	if env.ECS() && !env.IsSet("target") {
		o.Target = event.MustPath("user_agent")
	}
	if env.ECS() && o.Prefix != "" {
		env.Warnf(plugin.CodeIgnored, env.At("prefix"), "prefix has no effect with ECS, as in Logstash").Hintf("use target")
	} else if strings.ContainsAny(o.Prefix, "[]") {
		env.Errorf(plugin.CodeInvalidOption, env.At("prefix"), "prefix cannot hold square brackets").Hintf("use target to nest the results")
	}
	if o.Regexes != "" {
		rules, errs := readRules(string(o.Regexes))
		for _, err := range errs {
			env.Errorf(plugin.CodeInvalidOption, env.At("regexes"), "%v", err).Hintf("the file must have the format of uap-core's regexes.yaml")
		}
		f.rules = func() (*ruleSet, error) { return rules, nil }
	}
	f.layout = newLayout(o.Target, o.Prefix, env.ECS())
	f.allowance = cache.NewAllowance(env)
	f.byAgent = cache.New[string, *result](o.CacheSize, f.allowance)
	f.byClient = cache.New[string, *result](min(o.CacheSize, maxSharedResults), f.allowance)
	env.Reads("source", o.Source)
	env.Sets(f.layout.fields...)
	return f, nil
}

// Close gives the caches' memory back to the budget.
func (f *filter) Close() error { return f.allowance.Close() }

// Fork gives each worker a parser of its own.
func (f *filter) Fork() plugin.Filter {
	fork := *f
	return &fork
}

func (f *filter) Process(_ context.Context, b *plugin.Batch) error {
	for e := range b.All() {
		source, _ := e.Get(f.source)
		if source.Kind() == event.KindArray {
			if len(source.Items()) == 0 {
				continue
			}
			source = source.Items()[0]
		}
		agent, ok := source.Str()
		if !ok && !source.IsNull() {
			f.refuse(b, e, source)
		}
		if agent == "" {
			continue
		}
		r, err := f.lookUp(agent)
		if err == nil {
			if f.overwrite {
				e.Remove(f.source)
			}
			err = f.layout.store(e, r)
		}
		if err != nil {
			b.Fail(e, err, plugin.FilterFailureTag)
			continue
		}
		b.Matched(e)
	}
	return nil
}

// refuse handles a source that is not text. Logstash only logs an object or array.
func (f *filter) refuse(b *plugin.Batch, e *event.Event, source event.Value) {
	err := fmt.Errorf("%s is of type %s, not a string", f.source, source.Kind())
	if source.Kind() >= event.KindArray {
		b.Fail(e, err)
	} else {
		b.Fail(e, err, plugin.FilterFailureTag)
	}
}

func (f *filter) lookUp(agent string) (*result, error) {
	if r, ok := f.byAgent.Get(agent); ok {
		return r, nil
	}
	if f.parser == nil {
		rules, err := f.rules()
		if err != nil {
			return nil, err
		}
		f.parser = newParser(rules, f.stepLimit)
	}
	found, err := f.parser.parse(agent)
	if err != nil {
		return nil, err
	}
	if len(agent) > maxCachedAgent {
		return f.layout.result(found), nil
	}
	f.key = found.appendKey(f.key[:0])
	r, known := f.byClient.Get(textview.Of(f.key))
	if !known {
		r = f.layout.result(found)
		f.byClient.Put(string(f.key), r, len(f.key)+r.bytes())
	}
	if f.byAgent.Admits(&f.gate, agent) {
		f.byAgent.Put(strings.Clone(agent), r, len(agent)+f.unsharedBytes(r))
	}
	return r, nil
}

// unsharedBytes returns what an agent is charged for its result. While byClient has room, that pays.
func (f *filter) unsharedBytes(r *result) int {
	if f.byClient.Full() {
		return r.bytes()
	}
	return 0
}
