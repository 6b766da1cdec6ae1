package msgpack

import (
	"strings"
	"testing"

	"github.com/sluice/sluice/internal/text/framing"
	"github.com/sluice/sluice/plugin"
	"github.com/sluice/sluice/plugin/plugintest"
)

func start(t testing.TB, options string) plugin.Codec {
	l := plugintest.NewLoader(t, Spec())
	l.Host.Limits.EventBytes, l.Host.Limits.Nesting = 1000, 5
	return plugintest.Codec(t, l, options)
}

const stream = "\x82\xa1a\x92\x01\xcb\x3f\xf8\x00\x00\x00\x00\x00\x00\xa1b\xd9\x02hi" + "\x80" + "\x81\xa7message\xa0"

func TestDecode(t *testing.T) {
	plugintest.WantStream(t, start(t, `{}`), stream, `{"a":[1,1.5],"b":"hi"}`, `{}`, `{"message":""}`)
	plugintest.WantStream(t, start(t, `{"format":"n=%{n}"}`), "\x81\xa1n\x07\x81\xa7message\xa1m", `{"n":7,"message":"n=7"}`, `{"message":"m"}`)
	plugintest.WantStream(t, start(t, `{"target":"doc"}`), "\x81\xa1n\x07", `{"doc":{"n":7}}`)
	if framing.ReadsASCII(start(t, `{}`).NewDecoder()) {
		t.Error("the http input would refuse its bodies as binary")
	}
}

func TestWhatCannotBeReadIsKept(t *testing.T) {
	for data, message := range map[string]string{
		"plain text":                     "plain text",
		"\x81\xa5ab":                     "\uFFFDab",
		"\xdb\x7f\x7f\x7f\x7fab":         "\uFFFD\x7f\x7f\x7f\x7fab",
		strings.Repeat("\x81a", 6) + "b": strings.Repeat("\uFFFDa", 6) + "b",
	} {
		plugintest.WantEvents(t, plugintest.Decode(t, start(t, `{}`), "\x80"+data), `{}`, `{"message":"`+message+`","tags":["_msgpackparsefailure"]}`)
	}
}

func TestEncode(t *testing.T) {
	c := start(t, `{}`)
	const object = `{"a":[1,-2.5,null,true],"o":{"k":"é"},"@timestamp":"2020-01-02T03:04:05.678Z"}`
	data, err := c.Encode(nil, plugintest.Events(t, object)[0])
	if err != nil || !strings.Contains(string(data), "\xb82020-01-02T03:04:05.678Z") {
		t.Errorf("got %q, %v", data, err)
	}
	plugintest.WantEvents(t, plugintest.Decode(t, c, string(data)), object)
}

func FuzzDecode(f *testing.F) {
	f.Add(stream, 5)
	c := start(f, `{}`)
	f.Fuzz(func(t *testing.T, data string, cut int) {
		cut = min(max(cut, 0), len(data))
		if events := plugintest.Decode(t, c, data[:cut], data[cut:]); (len(events) == 0) != (data == "") {
			t.Errorf("%d events", len(events))
		}
	})
}
