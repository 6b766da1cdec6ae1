package json

import (
	"testing"

	"github.com/sluice/sluice/plugin/plugintest"
)

func TestOriginalIsKeptForALoneEvent(t *testing.T) {
	c := plugintest.Codec(t, plugintest.NewLoader(t, Spec()), `{"ecs_compatibility":"v8"}`)
	plugintest.WantEvents(t, plugintest.Decode(t, c, "{\n\"a\":1}", `[{"a":2},{"a":3}]`, `{"event":{"original":"mine"}}`, `{"event":"login"}`, " ", "{"),
		`{"a":1,"event":{"original":"{\n\"a\":1}"}}`, `{"a":2}`, `{"a":3}`, `{"event":{"original":"mine"}}`, `{"event":"login"}`,
		`{"message":"{","tags":["_jsonparsefailure"]}`)
}

func TestWithoutECS(t *testing.T) {
	c := plugintest.Codec(t, plugintest.NewLoader(t, Spec()), `{"target":"[a][b]"}`)
	plugintest.WantEvents(t, plugintest.Decode(t, c, "\uFEFF{\"c\":1}"), `{"a":{"b":{"c":1}}}`)
	plugintest.WantEncoded(t, c, `{"a":1,"@metadata":{"b":2}}`, `{"a":1,"@timestamp":"`+plugintest.Stamp+`","@version":"1"}`)
}
