package plain

import (
	"testing"

	"github.com/sluice/sluice/plugin/plugintest"
)

func TestPlain(t *testing.T) {
	l := plugintest.NewLoader(t, Spec())
	l.Host.Limits.EventBytes = 5
	c := plugintest.Codec(t, l, `{"format":"%{a}"}`)
	plugintest.WantEvents(t, plugintest.Decode(t, c, "a\nb\n", "", "\xff\xfea\x00", "\xe9", "123456"),
		`{"message":"a\nb\n"}`, `{"message":""}`, `{"message":"a"}`,
		`{"message":"\\xE9","tags":["_charsetfailure"]}`, `{"message":"12345","tags":["_toolong"]}`)
	plugintest.WantEncoded(t, c, `{"a":[1,2]}`, "1,2")

	c = plugintest.Codec(t, l, `{"charset":"ISO-8859-1","ecs_compatibility":"v1"}`)
	plugintest.WantEvents(t, plugintest.Decode(t, c, "\xe9"), `{"message":"é","event":{"original":"é"}}`)
	plugintest.WantEncoded(t, c, `{"host":"h","message":"é"}`, plugintest.Stamp+" h é")
}
