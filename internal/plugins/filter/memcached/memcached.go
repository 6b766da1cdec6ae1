// Package memcached is the filter that reads and writes fields in memcached.
package memcached

import (
	"context"
	"crypto/md5"
	_ "embed"
	"encoding/hex"
	"errors"
	"sync"
	"time"
	"unicode/utf8"

	"github.com/sluice/sluice/event"
	"github.com/sluice/sluice/internal/load"
	"github.com/sluice/sluice/internal/private"
	"github.com/sluice/sluice/plugin"
)

// Options are the filter's options.
type Options struct {
	Hosts        []string                               `opt:"hosts" default:"localhost" help:"The servers, each a host, host:port, host:port:weight or the path of a socket. Keys are spread over them."`
	Namespace    string                                 `opt:"namespace" help:"Text to put, with a colon, before every key."`
	Get          plugin.Map[event.Template, event.Path] `opt:"get" help:"Keys to read, which may be templates, and the fields that take their values."`
	Set          plugin.Map[event.Path, event.Template] `opt:"set" help:"Fields to write, and their keys."`
	TTL          time.Duration                          `opt:"ttl" default:"0" min:"0" help:"How long what is written lasts; 0 means until it is evicted."`
	TagOnFailure string                                 `opt:"tag_on_failure" default:"_memcached_failure" help:"The tag for an event whose read or write failed."`
	Timeout      time.Duration                          `opt:"timeout" default:"2" min:"0.001" help:"How long a server may take over one batch."`
}

//go:embed doc.md
var doc string

// Spec describes the plugin.
func Spec() plugin.Spec {
	return plugin.DefineFilter("memcached", doc, newFilter).With(plugin.ReadOnly)
}

type filter struct {
	Options
	*ring
	limits plugin.Limits
}

func newFilter(o Options, env *plugin.Env) (plugin.Filter, error) {
	if len(o.Set) > 0 && load.SiteOf(env).Confined() {
		env.Skip("it calls another system, which the call may change")
	}
	env.Sets()
	for _, get := range o.Get {
		env.Sets(get.Value)
	}
	return &filter{o, newRing(o.Hosts, env), env.Limits}, nil
}

// operation is one read or write. Several events may share a read.
type operation struct {
	key   string
	write bool
	item  item
	found bool
	value event.Value // of a read that found its key
	err   error
}

// round is a batch's operations. Each server gets its own in the order of the events, so a read
// sees the writes of its own event and of those before it.
type round struct {
	byServer map[*server][]*operation
	reads    map[string]*operation // that no write has followed
}

func (f *filter) Process(ctx context.Context, b *plugin.Batch) error {
	r := round{map[*server][]*operation{}, map[string]*operation{}}
	width := len(f.Set) + len(f.Get)
	plan := make([]*operation, 0, len(b.Peek())*width)
	for _, e := range b.Peek() {
		for _, set := range f.Set {
			plan = append(plan, f.planWrite(r, e, set.Key, set.Value))
		}
		for _, get := range f.Get {
			plan = append(plan, f.planRead(r, e, get.Key))
		}
	}
	var servers sync.WaitGroup
	for s, operations := range r.byServer {
		servers.Go(func() { f.run(ctx, s, operations) })
	}
	servers.Wait()
	for e := range b.All() {
		if matched, err := f.store(e, plan[:width]); err != nil {
			b.Fail(e, err, f.TagOnFailure)
		} else if matched {
			b.Matched(e)
		}
		plan = plan[width:]
	}
	return nil
}

// planWrite returns nil if the event has nothing to write.
func (f *filter) planWrite(r round, e *event.Event, field event.Path, key event.Template) *operation {
	v, _ := e.Get(field)
	if v.IsNull() {
		return nil
	}
	op := &operation{write: true, item: pack(v)}
	op.key, op.err = f.key(key, e)
	if op.err == nil {
		delete(r.reads, op.key)
		s := f.serverFor(op.key)
		r.byServer[s] = append(r.byServer[s], op)
	}
	return op
}

func (f *filter) planRead(r round, e *event.Event, template event.Template) *operation {
	key, err := f.key(template, e)
	if err != nil {
		return &operation{err: err}
	}
	if r.reads[key] == nil {
		s, op := f.serverFor(key), &operation{key: key}
		r.reads[key], r.byServer[s] = op, append(r.byServer[s], op)
	}
	return r.reads[key]
}

const maxKey = 250

// key returns the key that Logstash would use: a long one ends in its own digest.
func (f *filter) key(t event.Template, e *event.Event) (string, error) {
	key, err := t.Text(e)
	if err != nil {
		return "", err
	} else if key == "" {
		return "", errors.New("the key is empty")
	}
	keep := 212
	if f.Namespace != "" {
		key, keep = f.Namespace+":"+key, 213
	}
	if len(key) > maxKey {
		sum := md5.Sum([]byte(key))
		for keep > 0 && !utf8.RuneStart(key[keep]) {
			keep--
		}
		key = key[:keep] + ":md5:" + hex.EncodeToString(sum[:])
	}
	return key, nil
}

func (f *filter) run(ctx context.Context, s *server, operations []*operation) {
	_, err := private.Guard(func() error {
		return s.breaker.Do(func() error {
			ctx, cancel := context.WithTimeout(ctx, f.Timeout)
			defer cancel()
			return s.exchange(ctx, operations, expiry(f.TTL, time.Now()), f.limits.EventBytes)
		})
	})
	for _, op := range operations {
		if err != nil {
			op.err = err
		} else if op.found {
			op.value, op.err = op.item.unpack(f.limits)
		}
	}
}

// expiry returns ttl as the server reads it: past 30 days it must be a Unix time.
func expiry(ttl time.Duration, now time.Time) uint32 {
	seconds := int64(ttl / time.Second)
	if ttl > 30*24*time.Hour && seconds <= now.Unix() {
		seconds += now.Unix()
	}
	return uint32(min(seconds, 1<<32-1))
}

// store applies an event's operations, the writes first, and reports whether any had an effect.
func (f *filter) store(e *event.Event, operations []*operation) (matched bool, err error) {
	for i, op := range operations {
		switch {
		case op == nil:
		case op.err != nil:
			err = op.err
		case op.write:
			matched = true
		case !op.value.IsNull():
			if failed := e.Set(f.Get[i-len(f.Set)].Value, op.value.Clone(e.Arena())); failed != nil {
				err = failed
			}
			matched = true
		}
	}
	return matched, err
}
