// Package msgpack is the codec that reads and writes an event as a MessagePack map.
package msgpack

import (
	_ "embed"
	"errors"
	"log/slog"

	"github.com/sluice/sluice/event"
	"github.com/sluice/sluice/internal/notice"
	"github.com/sluice/sluice/internal/text/record"
	"github.com/sluice/sluice/internal/wire/fluent"
	"github.com/sluice/sluice/plugin"
)

// Options are the codec's options.
type Options struct {
	Target event.Path      `opt:"target" help:"The field that takes each map. Without it, the map's keys become top-level fields."`
	Format *event.Template `opt:"format" help:"The message of an event that is read without one."`
}

//go:embed doc.md
var doc string

// Spec describes the plugin.
func Spec() plugin.Spec { return plugin.DefineCodec("msgpack", doc, newCodec).With(plugin.Pure) }

const tagFailure = "_msgpackparsefailure"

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
	return &fluent.Stream{Limit: c.limits.EventBytes, Value: c.add, Fail: c.fail}
}

func (c *codec) add(b *event.Batch, value []byte) error {
	v, _, err := fluent.Decoder{Arena: &b.Arena, Nesting: c.limits.Nesting}.Next(value)
	if err != nil {
		return err
	}
	if v.Object() == nil {
		return errors.New("the value is not a map")
	}
	e := record.Add(b, c.Target, v.Object())
	if message, _ := e.Root().Get("message"); c.Format == nil || !message.IsNull() {
		return nil
	}
	if text, err := c.Format.Text(e); err == nil {
		e.Root().Set(&b.Arena, "message", event.String(text))
	} else {
		e.Tag(tagFailure)
	}
	return nil
}

func (c *codec) fail(b *event.Batch, data []byte, err error) {
	c.failures.Warn(c.log, "received bytes that are not a MessagePack map within limits.event_bytes; they are in the field message", "error", err, "tag", tagFailure)
	record.Fail(b, string(data), tagFailure)
}

func (*codec) Encode(dst []byte, e *event.Event) ([]byte, error) {
	return fluent.AppendValue(dst, e.Root().Value()), nil
}
