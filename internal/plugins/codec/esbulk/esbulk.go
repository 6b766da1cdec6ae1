// Package esbulk is the codec that reads the body of an Elasticsearch bulk request.
package esbulk

import (
	_ "embed"
	"errors"
	"slices"
	"strings"

	"github.com/sluice/sluice/event"
	"github.com/sluice/sluice/internal/load"
	"github.com/sluice/sluice/internal/text/framing"
	"github.com/sluice/sluice/internal/text/jsonevent"
	"github.com/sluice/sluice/internal/text/record"
	"github.com/sluice/sluice/plugin"
)

//go:embed doc.md
var doc string

// Spec describes the plugin.
func Spec() plugin.Spec { return plugin.DefineCodec("es_bulk", doc, newCodec).With(plugin.Pure) }

var errReadsOnly = errors.New("the es_bulk codec only reads")

type codec struct {
	frames           *framing.Format
	limits           plugin.Limits
	target, metadata event.Path
}

func newCodec(o jsonevent.Target, env *plugin.Env) (plugin.Codec, error) {
	if load.SiteOf(env).Vertex.Kind() == plugin.KindOutput {
		return nil, errReadsOnly
	}
	c := &codec{
		frames: framing.LineOptions{Delimiter: "\n"}.Format(env), limits: env.Limits,
		target: o.Field, metadata: event.MustPath(env.Pick("[@metadata]", "[@metadata][codec][es_bulk]")),
	}
	env.Sets(c.target, c.metadata, event.PathOf("message"))
	return c, nil
}

func (*codec) Encode(dst []byte, _ *event.Event) ([]byte, error) { return dst, errReadsOnly }

type decoder struct {
	*codec
	lines framing.Placed
	json  *event.JSONDecoder
	// action is the metadata of the line, text, whose document is awaited. It is nil between pairs.
	action *event.Object
	text   string
	// given counts the bytes of the stream, and start is where that line began.
	given, start int
}

func (c *codec) NewDecoder() plugin.Decoder {
	d := &decoder{codec: c, json: c.limits.JSON(false)}
	d.lines = c.frames.PlacedLines(d.line)
	return d
}

// Unwrap lets framing.AsCutter see the lines.
func (d *decoder) Unwrap() plugin.Decoder { return d.lines }

func (d *decoder) Decode(b *event.Batch, data string) {
	d.given += len(data)
	d.lines.Decode(b, data)
}

func (d *decoder) Flush(b *event.Batch) {
	d.lines.Flush(b)
	if d.action != nil {
		record.Fail(b, d.text, jsonevent.TagFailure)
		d.action, d.text = nil, ""
	}
}

func (d *decoder) Held() int {
	if d.action != nil {
		return d.given - d.start
	}
	return d.lines.Held()
}

func (d *decoder) line(b *event.Batch, f framing.Frame) {
	switch {
	case strings.TrimSpace(f.Text) == "":
	case d.action != nil:
		d.document(b, f.Text)
	default:
		d.readAction(b, f.Text)
	}
}

// readAction takes a line such as {"index":{"_id":"1"}}.
func (d *decoder) readAction(b *event.Batch, text string) {
	v, err := d.json.Parse(nil, text)
	var only event.Field
	if err == nil && v.Object().Len() == 1 {
		only = v.Object().Fields()[0]
	}
	if only.Value.Object() == nil || !slices.Contains([]string{"index", "create", "update", "delete"}, only.Key) {
		record.Fail(b, text, jsonevent.TagFailure)
		return
	}
	d.action, d.text, d.start = only.Value.Object(), text, d.given-d.lines.Behind()
	d.action.Set(nil, "action", event.String(only.Key))
	if only.Key == "delete" {
		d.describe(b.New())
	}
}

func (d *decoder) document(b *event.Batch, text string) {
	v, err := d.json.Parse(&b.Arena, text)
	if err != nil || v.Object() == nil {
		d.describe(record.Fail(b, text, jsonevent.TagFailure))
		return
	}
	d.describe(record.Add(b, d.target, v.Object()))
}

// describe gives e the awaiting action.
func (d *decoder) describe(e *event.Event) {
	for _, field := range d.action.Fields() {
		if e.Set(d.metadata.Join(field.Key), field.Value) != nil {
			e.Tag(plugin.InputFailureTag)
		}
	}
	d.action, d.text = nil, ""
}
