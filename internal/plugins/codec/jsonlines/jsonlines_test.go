package jsonlines

import (
	"testing"

	"github.com/sluice/sluice/plugin/plugintest"
)

func TestDecode(t *testing.T) {
	l := plugintest.NewLoader(t, Spec())
	l.Host.Limits.Nesting = 3
	check := func(options, stream string, want ...string) {
		t.Helper()
		plugintest.WantStream(t, plugintest.Codec(t, l, options), stream, want...)
	}
	const failed = `,"tags":["_jsonparsefailure"]}`
	check(`{}`, "\uFEFF{\"a\":\"é\"}\r\n \t\r\n\n {\"a\":1.5}", `{"a":"é"}`, `{"a":1.5}`)
	check(`{}`, `[{"a":1},{"a":2}]`+"\n[]\n", `{"a":1}`, `{"a":2}`)
	check(`{}`, `{"@timestamp":"2020-01-02T03:04:05Z","@metadata":{"k":1}}`, `{"@timestamp":"2020-01-02T03:04:05.000Z","@metadata":{"k":1}}`)
	check(`{}`, "12 text\nnull\n[{},1]\n{\"a\":\n", `{"message":"12 text"`+failed, `{"message":"null"`+failed, `{"message":"[{},1]"`+failed, `{"message":"{\"a\":"`+failed)
	check(`{}`, `{"a":1}{"a":2} and more`, `{"a":1}`, `{"a":2}`, `{"message":"and more"`+failed)
	check(`{}`, `{"a":[[[1]]]}`, `{"message":"{\"a\":[[[1]]]}"`+failed)
	check(`{}`, "{\"a\":\"\xe9\"}", `{"message":"{\\\"a\\\":\\\"\\xE9\\\"}","tags":["_jsonparsefailure","_charsetfailure"]}`)
	check(`{"target":"doc","delimiter":"\u0000"}`, "{\n\"tags\":1}\x00[{\"a\":2}]", `{"doc":{"tags":1}}`, `{"doc":{"a":2}}`)
	check(`{"target":"tags"}`, `{}`, `{"message":"{}"`+failed)
	check(`{"decode_size_limit_bytes":7}`, "{\"a\":1}{\"a\":2}\n{\"a\":3}", `{"message":"{\"a\":1}","tags":["_jsonparsefailure","_toolong"]}`, `{"a":3}`)
}

func TestEncode(t *testing.T) {
	c := plugintest.Codec(t, plugintest.NewLoader(t, Spec()), `{"delimiter":"\r\n"}`)
	plugintest.WantEncoded(t, c, `{"a":"x\ny"}`, `{"a":"x\ny","@timestamp":"`+plugintest.Stamp+`","@version":"1"}`+"\r\n")
}
