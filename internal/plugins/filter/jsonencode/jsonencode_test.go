package jsonencode

import (
	"testing"

	"github.com/sluice/sluice/plugin/plugintest"
)

func TestJSONEncode(t *testing.T) {
	plugintest.Filter(t, Spec(),
		plugintest.One("in place", `{"source":"m"}`, `{"m":{"a":[1,"é"]}}`, `{"m":"{\"a\":[1,\"é\"]}"}`),
		plugintest.One("missing", `{"source":"m","target":"t"}`, `{}`, `{"t":"null"}`),
		plugintest.One("target below text", `{"source":"m","target":"[m][t]"}`, `{"m":"x"}`, `{"m":"x","tags":["_jsongeneratefailure"]}`),
	)
}
