package rubydebug

import (
	"strings"
	"testing"

	"github.com/sluice/sluice/event"
	"github.com/sluice/sluice/plugin/plugintest"
)

func TestLayout(t *testing.T) {
	l := plugintest.NewLoader(t, Spec())
	plugintest.WantEncoded(t, plugintest.Codec(t, l, `{"metadata":true}`),
		`{"é":"a\"\n#{x}","host":{"ip":null,"name":{}},"list":[{"a":1.0,"bb":true},[[]],2,3,4,5,6,7,8,9,10],"@metadata":{"k":1}}`, `{
             "é" => "a\"\n\#{x}",
          "host" => {
          "ip" => nil,
        "name" => {}
    },
          "list" => [
        [ 0] {
             "a" => 1.0,
            "bb" => true
        },
        [ 1] [
            [0] []
        ],
        [ 2] 2,
        [ 3] 3,
        [ 4] 4,
        [ 5] 5,
        [ 6] 6,
        [ 7] 7,
        [ 8] 8,
        [ 9] 9,
        [10] 10
    ],
    "@timestamp" => 2021-03-04T05:06:07.089Z,
      "@version" => "1",
     "@metadata" => {
        "k" => 1
    }
}
`)
	plugintest.WantEncoded(t, plugintest.Codec(t, l, "{}"), `{"@metadata":{"k":1}}`,
		"{\n    \"@timestamp\" => 2021-03-04T05:06:07.089Z,\n      \"@version\" => \"1\"\n}\n")
}

func TestDecimalsAreWrittenOut(t *testing.T) {
	for text, want := range map[string]string{"1.50": "1.5", "-0.025": "-0.025", "1e3": "1000.0", "0.0": "0.0", "1e9999": "0.1e10000"} {
		v, _ := event.Decimal(text)
		if got := string(appendScalar(nil, v)); got != want {
			t.Errorf("%s: got %s, want %s", text, got, want)
		}
	}
}

func TestColor(t *testing.T) {
	if got := string((&codec{color: true}).appendValue(nil, event.String("a"), 0)); got != "\x1b[0;33m\"a\"\x1b[0m" {
		t.Errorf("got %q", got)
	}
}

func TestControlsCannotSteerATerminal(t *testing.T) {
	got, _ := new(codec).Encode(nil, plugintest.Events(t, `{"k\u009b":["\u001b\u009b"]}`)[0])
	if strings.ContainsAny(string(got), "\x1b\u009b") || strings.Count(string(got), `\u009B`) != 2 {
		t.Errorf("%q", got)
	}
}
