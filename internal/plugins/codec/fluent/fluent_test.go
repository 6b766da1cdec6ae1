package fluent

import (
	"bytes"
	"testing"

	"github.com/tinylib/msgp/msgp"

	"github.com/sluice/sluice/internal/net/httpclient"
	"github.com/sluice/sluice/plugin"
	"github.com/sluice/sluice/plugin/plugintest"
)

type (
	list = []any
	hash = map[string]any
)

func pack(values ...any) (data []byte) {
	for _, v := range values {
		var err error
		if data, err = msgp.AppendIntf(data, v); err != nil {
			panic(err)
		}
	}
	return data
}

func start(t testing.TB, options string) plugin.Codec {
	l := plugintest.NewLoader(t, Spec())
	l.Host.Limits.EventBytes = 10_000
	return plugintest.Codec(t, l, options)
}

func everyMode() string {
	entry := list{60, hash{"n": 1}}
	return string(pack(
		list{"a.b", 60, hash{"n": 1}},
		nil,
		list{"a.b", list{entry, list{list{60, hash{}}, hash{"n": 1}}}},
		list{"a.b", pack(entry, entry), hash{"size": 2}},
		list{"a.b", httpclient.Gzip(new(bytes.Buffer), pack(entry), 1), hash{"compressed": "gzip"}},
	))
}

func TestDecode(t *testing.T) {
	const want = `{"n":1,"tags":["a.b"],"@timestamp":"1970-01-01T00:01:00.000Z"}`
	plugintest.WantStream(t, start(t, `{}`), everyMode(), want, want, want, want, want, want)
	plugintest.WantStream(t, start(t, `{"target":"log"}`), "\x93\xa1t\xd7\x00\x00\x00\x00\x01\x00\x00\x00\x07\x81\xa1n\x01",
		`{"log":{"n":1},"tags":["t"],"@timestamp":"1970-01-01T00:00:01.000000007Z"}`)
}

func TestABadEntryDoesNotTakeTheOthers(t *testing.T) {
	plugintest.WantEvents(t, plugintest.Decode(t, start(t, `{}`), string(pack(list{"t", list{"bad", list{1, hash{}}}})), "text"),
		`{"message":"\uFFFDbad","tags":["_fluentparsefailure"]}`,
		`{"tags":["t"],"@timestamp":"1970-01-01T00:00:01.000Z"}`,
		`{"message":"text","tags":["_fluentparsefailure"]}`)
}

func TestEncode(t *testing.T) {
	for _, c := range []struct{ options, tags, start string }{
		{`{}`, ``, "\x93\xa3log\x01"},
		{`{"nanosecond_precision":true}`, `,"tags":["a","b"]`, "\x93\xa3a.b\xd7\x00\x00\x00\x00\x01\x00\x00\x03\xe8"},
	} {
		data, err := start(t, c.options).Encode(nil, plugintest.Events(t, `{"@timestamp":"1970-01-01T00:00:01.000001234Z"`+c.tags+`}`)[0])
		rest, starts := bytes.CutPrefix(data, []byte(c.start))
		fields, _, _ := msgp.ReadMapStrIntfBytes(rest, nil)
		if err != nil || !starts || fields["@timestamp"] != "1970-01-01T00:00:01.000001234Z" {
			t.Errorf("%s: got %q, %v", c.options, data, err)
		}
	}
}

func FuzzDecode(f *testing.F) {
	f.Add(everyMode(), 9)
	c := start(f, `{}`)
	f.Fuzz(func(t *testing.T, data string, cut int) {
		cut = min(max(cut, 0), len(data))
		for _, e := range plugintest.Decode(t, c, data[:cut], data[cut:]) {
			if _, ok := e.Timestamp(); !ok {
				t.Errorf("no time in %s", plugintest.JSON(e))
			}
		}
	})
}
