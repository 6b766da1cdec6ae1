package esbulk

import (
	"context"
	"testing"

	"github.com/sluice/sluice/event"
	"github.com/sluice/sluice/plugin"
	"github.com/sluice/sluice/plugin/plugintest"
)

// reader is an input that only has a codec, since this one is refused on an output.
type reader struct {
	Codec plugin.Codec `opt:"codec"`
}

func (reader) Run(context.Context, plugin.Sink) error { return nil }

func start(t testing.TB, options string) plugin.Codec {
	spec := plugin.DefineInput("reader", "", func(r reader, _ *plugin.Env) (plugin.Input, error) { return r, nil })
	return plugintest.Start(t, plugintest.NewLoader(t, spec, Spec()), `{"codec":{"es_bulk":`+options+`}}`).Plugin.(reader).Codec
}

const body = `{"index":{"_index":"a","_id":"1"}}
{"n":1}
{"delete":{"_id":"2"}}

{"update":{"_id":"3"}}
{"doc":{"n":3}}
{"create":{}}
broken
{"n":"no action"}
{"index":{}}`

func TestDecode(t *testing.T) {
	plugintest.WantStream(t, start(t, `{}`), body,
		`{"n":1,"@metadata":{"_index":"a","_id":"1","action":"index"}}`,
		`{"@metadata":{"_id":"2","action":"delete"}}`,
		`{"doc":{"n":3},"@metadata":{"_id":"3","action":"update"}}`,
		`{"message":"broken","tags":["_jsonparsefailure"],"@metadata":{"action":"create"}}`,
		`{"message":"{\"n\":\"no action\"}","tags":["_jsonparsefailure"]}`,
		`{"message":"{\"index\":{}}","tags":["_jsonparsefailure"]}`)
	plugintest.WantStream(t, start(t, `{"target":"[doc]","ecs_compatibility":"v8"}`), "{\"index\":{}}\r\n{\"n\":1}",
		`{"doc":{"n":1},"@metadata":{"codec":{"es_bulk":{"action":"index"}}}}`)
}

func TestAnActionIsHeldUntilItsDocument(t *testing.T) {
	const pending = "{\"index\":{}}\n{"
	d := start(t, `{}`).NewDecoder()
	d.Decode(new(event.Batch), "{\"delete\":{}}\n"+pending)
	if d.Held() != len(pending) {
		t.Errorf("it holds %d bytes", d.Held())
	}
}

func TestItCannotWrite(t *testing.T) {
	plugintest.WantProblem(t, plugintest.Problems(t, plugintest.NewLoader(t, Spec()), `{}`), plugin.CodeInvalidOption, "only reads")
}

func FuzzDecode(f *testing.F) {
	f.Add(body, 20)
	c := start(f, `{}`)
	f.Fuzz(func(t *testing.T, text string, cut int) {
		cut = min(max(cut, 0), len(text))
		if whole, parts := plugintest.Decode(t, c, text), plugintest.Decode(t, c, text[:cut], text[cut:]); len(whole) != len(parts) {
			t.Errorf("%d events whole, and %d in parts", len(whole), len(parts))
		}
	})
}
