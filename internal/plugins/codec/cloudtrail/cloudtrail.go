// Package cloudtrail is the codec that reads the log files of AWS CloudTrail.
package cloudtrail

import (
	_ "embed"
	"errors"
	"log/slog"
	"net/netip"

	"github.com/sluice/sluice/event"
	"github.com/sluice/sluice/internal/notice"
	"github.com/sluice/sluice/internal/text/framing"
	"github.com/sluice/sluice/internal/text/record"
	"github.com/sluice/sluice/plugin"
)

//go:embed doc.md
var doc string

// Spec describes the plugin.
func Spec() plugin.Spec { return plugin.DefineCodec("cloudtrail", doc, newCodec).With(plugin.Pure) }

const tagFailure = "_cloudtrailparsefailure"

var errOnlyReads = errors.New("the cloudtrail codec only reads events")

type codec struct {
	frames   *framing.Format
	limits   plugin.Limits
	log      *slog.Logger
	failures notice.Limiter
}

func newCodec(o framing.Options, env *plugin.Env) (plugin.Codec, error) {
	c := &codec{frames: o.Format(env), limits: env.Limits, log: env.Log}
	if !framing.ReadsASCII(c.frames.Messages(nil)) {
		env.Errorf(plugin.CodeInvalidOption, env.At("charset"), "the cloudtrail codec cannot read the charset %s", o.Charset).Hintf("CloudTrail writes UTF-8")
	}
	return c, nil
}

func (c *codec) NewDecoder() plugin.Decoder {
	json := c.limits.JSON(false)
	parse := func(b *event.Batch, f framing.Frame) *event.Object {
		v, err := json.Parse(&b.Arena, f.Text)
		if err != nil || f.Cut {
			return nil
		}
		return v.Object()
	}
	item := func(b *event.Batch, f framing.Frame) {
		if fields := parse(b, f); fields != nil {
			add(b, fields)
		} else {
			c.fail(b, f.Text)
		}
	}
	other := func(b *event.Batch, f framing.Frame) {
		if fields := parse(b, f); fields == nil || !isDigest(fields) {
			c.fail(b, f.Text)
		}
	}
	return &splitter{limit: c.limits.EventBytes, record: c.frames.Messages(item), other: c.frames.Messages(other)}
}

// isDigest recognises the files of checksums that CloudTrail writes beside its logs.
func isDigest(fields *event.Object) bool {
	_, is := fields.Get("digestStartTime")
	return is
}

func (c *codec) fail(b *event.Batch, text string) {
	c.failures.Warn(c.log, "received text that is not a record of CloudTrail; it is in the field message", "tag", tagFailure, "text", notice.Excerpt(text))
	record.Fail(b, text, tagFailure)
}

// add makes an event of a record, with the changes that Logstash makes.
func add(b *event.Batch, fields *event.Object) {
	a := &b.Arena
	if when, has := fields.Delete("eventTime"); has {
		fields.Set(a, event.TimestampKey, when)
	}
	if parameters, _ := fields.Get("requestParameters"); parameters.Object() != nil {
		wrap(a, parameters.Object(), "disableApiTermination")
	}
	if source, _ := fields.Get("sourceIpAddress"); source.Kind() == event.KindString && !isAddress(source.Text()) {
		fields.Delete("sourceIpAddress")
		fields.Set(a, "sourceHost", source)
	}
	b.FromObject(fields)
}

// wrap puts a field that is sometimes an object, and here is not, into one.
func wrap(a *event.Arena, fields *event.Object, key string) {
	if v, has := fields.Get(key); has && v.Object() == nil {
		wrapped := a.Object(1)
		wrapped.Set(a, "value", v)
		fields.Set(a, key, wrapped.Value())
	}
}

func isAddress(text string) bool {
	_, err := netip.ParseAddr(text)
	return err == nil
}

func (*codec) Encode(dst []byte, _ *event.Event) ([]byte, error) { return dst, errOnlyReads }
