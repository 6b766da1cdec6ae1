// Package joinlines is the filter that joins the texts of several events into one.
package joinlines

import (
	"context"
	_ "embed"
	"strings"
	"sync"
	"time"

	"github.com/sluice/sluice/event"
	"github.com/sluice/sluice/internal/eventops"
	"github.com/sluice/sluice/internal/lang/record"
	"github.com/sluice/sluice/internal/text/join"
	"github.com/sluice/sluice/plugin"
)

// Options are the filter's options.
type Options struct {
	Mode    string        `opt:"mode" default:"parser" enum:"parser,partial_message" help:"parser joins by the parsers. partial_message joins the pieces into which Docker's log drivers cut a long line."`
	Parsers []event.Value `opt:"parsers" help:"The multiline parsers, each a name or a definition."`
	Key     string        `opt:"key" help:"The top-level field with the text. Without it, each parser's key_content."`
	Stream  []event.Path  `opt:"stream" default:"[@metadata][tag]" help:"The fields that tell sources apart. Only events that agree in them are joined."`
	Timeout time.Duration `opt:"flush_timeout" default:"2" min:"0" help:"How long an event waits for its next line."`
	Limit   plugin.Size   `opt:"max_bytes,advanced" default:"2 MiB" help:"The most that rules join. The lines beyond it make a further event."`
}

//go:embed doc.md
var doc string

// Spec describes the plugin.
func Spec() plugin.Spec {
	return plugin.DefineFilter("join_lines", doc, newFilter).With(plugin.Pure | plugin.Holds | plugin.NeedsOrder)
}

// idleTime is how long a source with no events is remembered.
const idleTime = time.Minute

type filter struct {
	Options
	parsers []*join.Parser
	pieces  join.Kind
	json    *event.JSONDecoder
	account *plugin.Account

	mu      sync.Mutex
	sources map[string]*source
	// out is the batch in hand, and name a buffer for the name of a source.
	out     *plugin.Batch
	name    []byte
	charged int
	flushed time.Time
}

type source struct {
	*join.Stream
	seen time.Time
}

func newFilter(o Options, env *plugin.Env) (plugin.Filter, error) {
	f := &filter{
		Options: o, parsers: join.Parsers("parsers", o.Limit, env), pieces: join.Kind{Patience: o.Timeout, Limit: env.Limits.EventBytes},
		json: env.Limits.JSON(false), account: env.Memory(plugin.State), sources: map[string]*source{},
	}
	named := false
	for _, p := range f.parsers {
		p.Patience = o.Timeout
		if o.Key != "" {
			p.KeyContent = o.Key
		}
		named = named || p.KeyContent != ""
	}
	switch {
	case o.Mode == "parser" && len(f.parsers) == 0:
		env.Errorf(plugin.CodeMissingOption, env.At("parsers"), "joining needs a parser").Hintf("name one, such as java")
	case o.Mode == "parser" && !named:
		env.Warnf(plugin.CodeSuspicious, env.At("key"), "no field is named as the text, so nothing is joined").Hintf("name it, such as log")
	case o.Mode == "partial_message" && o.Key == "":
		env.Errorf(plugin.CodeMissingOption, env.At("mode"), "partial_message needs the field with the text").Hintf("name it, such as log")
	}
	return f, nil
}

func (f *filter) Process(_ context.Context, b *plugin.Batch) error {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.out = b
	now := time.Now()
	for e := range b.All() {
		s := f.sourceOf(e)
		s.seen = now
		if f.Mode == "parser" {
			b.Hold()
			s.Event(e)
		} else if id, text, ok := f.pieceOf(e); ok {
			b.Hold()
			piece := join.Line[join.Record]{Text: text, Head: join.Record{Fields: e.Root(), Event: e, Key: f.Key}}
			s.Piece(join.Key{Kind: &f.pieces, Name: id}, piece, isTrue(e, "partial_last"))
		}
	}
	f.charge()
	return nil
}

func (f *filter) sourceOf(e *event.Event) *source {
	f.name = f.name[:0]
	for _, field := range f.Stream {
		v, _ := e.Get(field)
		f.name = append(v.AppendJavaText(f.name), 0)
	}
	s := f.sources[string(f.name)]
	if s == nil {
		s = &source{Stream: join.NewStream(f.parsers, f.json, f.emit)}
		f.sources[string(f.name)] = s
	}
	return s
}

func isTrue(e *event.Event, key string) bool {
	v, _ := e.Root().Get(key)
	text, _ := v.Str()
	return strings.EqualFold(text, "true")
}

// pieceOf returns the id and the text of an event that is a piece of a long line.
func (f *filter) pieceOf(e *event.Event) (id, text string, ok bool) {
	idValue, identified := e.Root().Get("partial_id")
	textValue, _ := e.Root().Get(f.Key)
	text, ok = textValue.Str()
	if !ok || !identified || !isTrue(e, "partial_message") {
		return "", "", false
	}
	return idValue.Text(), text, true
}

// emit sends on the first event of a joined line. The others end when it does.
func (f *filter) emit(r join.Record, text string) {
	e := r.Event
	f.out.Emit(e)
	if r.Key == "" {
		return
	}
	if f.Mode == "partial_message" {
		r.Fields = record.Edit(e.Arena(), r.Fields, func(field *event.Field) bool {
			return field.Key != r.Key && !strings.HasPrefix(field.Key, "partial_")
		})
	}
	if r.Fields != e.Root() {
		*e.Root() = *r.Fields
	}
	e.Root().Set(e.Arena(), r.Key, event.String(text))
	if !r.Time.IsNull() {
		record.SetTime(e, r.Time)
	}
	if absorbed := r.Absorbed; absorbed != nil {
		eventops.Watch([]*event.Event{e}, func(_ int, err error) { eventops.Release(absorbed, err) })
		f.out.Matched(e)
	}
}

func (f *filter) charge() {
	bytes := 0
	for _, s := range f.sources {
		bytes += 2 * s.Held() // the buffer, and the events
	}
	f.charged = f.account.Settle(f.charged, bytes)
}

// FlushEvery implements plugin.Flusher.
func (f *filter) FlushEvery() time.Duration { return max(f.Timeout/4, 10*time.Millisecond) }

// Flush implements plugin.Flusher.
func (f *filter) Flush(_ context.Context, b *plugin.Batch, final bool) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.out = b
	now := time.Now()
	// A late call means that the pipeline was held up, and the next lines may be waiting in its queue.
	late := now.Sub(f.flushed) > 2*f.FlushEvery()
	f.flushed = now
	for name, s := range f.sources {
		switch {
		case final:
			s.Flush()
		case !late || now.Sub(s.seen) > f.Timeout+idleTime:
			s.Expire(now, 0)
		}
		if now.Sub(s.seen) > f.Timeout+idleTime {
			delete(f.sources, name)
		}
	}
	f.charge()
}
