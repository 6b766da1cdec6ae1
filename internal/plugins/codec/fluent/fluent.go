// Package fluent is the codec for the messages of Fluentd's forward protocol.
package fluent

import (
	_ "embed"
	"errors"
	"log/slog"
	"strings"
	"time"

	"github.com/tinylib/msgp/msgp"

	"github.com/sluice/sluice/event"
	"github.com/sluice/sluice/internal/notice"
	"github.com/sluice/sluice/internal/text/record"
	"github.com/sluice/sluice/internal/text/unpack"
	"github.com/sluice/sluice/internal/wire/fluent"
	"github.com/sluice/sluice/plugin"
)

// Options are the codec's options.
type Options struct {
	Target      event.Path `opt:"target" help:"The field that takes each record. Without it, the record's keys become top-level fields."`
	Nanoseconds bool       `opt:"nanosecond_precision" default:"false" help:"Writes times with their fraction of a second. They are always read with it."`
}

//go:embed doc.md
var doc string

// Spec describes the plugin.
func Spec() plugin.Spec { return plugin.DefineCodec("fluent", doc, newCodec).With(plugin.Pure) }

const tagFailure = "_fluentparsefailure"

type codec struct {
	Options
	limits   plugin.Limits
	log      *slog.Logger
	failures notice.Limiter
}

func newCodec(o Options, env *plugin.Env) (plugin.Codec, error) {
	env.Sets(o.Target, event.PathOf("message"))
	return &codec{Options: o, limits: env.Limits, log: env.Log}, nil
}

func (c *codec) NewDecoder() plugin.Decoder {
	return &fluent.Stream{Limit: c.limits.EventBytes, Value: c.message, Fail: c.fail}
}

func (c *codec) message(b *event.Batch, frame []byte) error {
	if msgp.IsNil(frame) {
		return nil // a heartbeat
	}
	m, err := fluent.Parse(frame)
	if err != nil {
		return err
	}
	entries := m.Entries
	if m.Decompress != nil {
		if entries, err = m.Decompress(entries, unpack.Bounds{Limit: c.limits.EventBytes}); err != nil {
			return err
		}
	}
	if m.Bare {
		entries = append(msgp.AppendArrayHeader(nil, 2), entries...)
	}
	for len(entries) > 0 {
		entry, rest, err := fluent.Split(entries)
		if err != nil {
			c.fail(b, entries, err)
			break
		}
		if err := c.add(b, m.Tag, entry); err != nil {
			c.fail(b, entry, err)
		}
		b.Decoded(len(entry))
		entries = rest
	}
	return nil
}

// add makes an event of [time, record].
func (c *codec) add(b *event.Batch, tag string, entry []byte) error {
	v, _, err := fluent.Decoder{Arena: &b.Arena, Nesting: c.limits.Nesting + 1}.Next(entry)
	if err != nil {
		return err
	}
	pair := v.Items()
	if len(pair) != 2 || pair[1].Object() == nil {
		return errors.New("an entry is not a time and a map")
	}
	at, isRecord := fluent.EntryTime(pair[0], b.Now())
	if isRecord {
		e := record.Add(b, c.Target, pair[1].Object())
		e.Root().Set(&b.Arena, event.TimestampKey, at)
		e.Tag(tag)
	}
	return nil
}

func (c *codec) fail(b *event.Batch, data []byte, err error) {
	c.failures.Warn(c.log, "received bytes that are not a Fluent message within limits.event_bytes; they are in the field message", "error", err, "tag", tagFailure)
	record.Fail(b, string(data), tagFailure)
}

func (c *codec) Encode(dst []byte, e *event.Event) ([]byte, error) {
	at, ok := e.Timestamp()
	if !ok {
		at = time.Now()
	}
	dst = msgp.AppendString(msgp.AppendArrayHeader(dst, 3), tagOf(e))
	if c.Nanoseconds {
		dst = fluent.AppendTime(dst, at.Truncate(time.Microsecond))
	} else {
		dst = fluent.AppendValue(dst, event.Int(at.Unix()))
	}
	return fluent.AppendValue(dst, e.Root().Value()), nil
}

// tagOf joins the event's tags with dots.
func tagOf(e *event.Event) string {
	tags, _ := e.Root().Get(event.TagsKey)
	switch tags.Kind() {
	case event.KindNull:
		return "log"
	case event.KindArray:
		var parts []string
		for _, tag := range tags.Items() {
			parts = append(parts, tag.Text())
		}
		return strings.Join(parts, ".")
	}
	return tags.Text()
}
