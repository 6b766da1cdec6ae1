package cloudtrail

import (
	"strings"
	"testing"

	"github.com/sluice/sluice/plugin/plugintest"
)

const failed = `"tags":["` + tagFailure + `"]`

func TestRecords(t *testing.T) {
	c := plugintest.Codec(t, plugintest.NewLoader(t, Spec()), `{}`)
	plugintest.WantStream(t, c, "\ufeff"+`{"x":{"Records":[1]}, "Records" :
		[ {"eventTime":"2020-01-02T03:04:05Z","a":"],\"}\\","sourceIpAddress":"AWS Internal"},
		  {"requestParameters":{"disableApiTermination":true},"sourceIpAddress":"::1"}, 7 ], "y":[{"z":"]"}]}
		{"Records":[]}{"digestStartTime":"x"} {"other":1}
		junk {
		{"Records":[{"a":1},{"a":"cut`+"\n"+`{"Records":[{"a":2}`,
		`{"@timestamp":"2020-01-02T03:04:05.000Z","a":"],\"}\\","sourceHost":"AWS Internal"}`,
		`{"requestParameters":{"disableApiTermination":{"value":true}},"sourceIpAddress":"::1"}`,
		`{"message":" 7 ",`+failed+`}`, `{"message":"{\"other\":1}",`+failed+`}`, `{"message":"junk {",`+failed+`}`,
		`{"a":1}`, `{"message":"{\"a\":\"cut",`+failed+`}`, `{"a":2}`)
}

func TestAFileMayBeLargerThanAnEvent(t *testing.T) {
	l := plugintest.NewLoader(t, Spec())
	l.Host.Limits.EventBytes = 100
	file := `{"Records":[` + strings.Repeat(`{"a":1},`, 500) + `{"a":"` + strings.Repeat("x", 200) + `"},{"a":1}]}`
	events := plugintest.Decode(t, plugintest.Codec(t, l, `{}`), file)
	if len(events) != 502 || !events[500].HasTag("_toolong") || events[501].HasTag(tagFailure) {
		t.Errorf("%d events", len(events))
	}
}

func FuzzDecode(f *testing.F) {
	f.Add(`{"Records":[{"a":"\"]"},[]],"b":{}}`, uint(15))
	c := plugintest.Codec(f, plugintest.NewLoader(f, Spec()), `{}`)
	f.Fuzz(func(t *testing.T, text string, at uint) {
		at %= uint(len(text) + 1)
		if whole, parts := plugintest.Decode(t, c, text), plugintest.Decode(t, c, text[:at], text[at:]); len(whole) != len(parts) {
			t.Errorf("%d events whole, and %d in parts", len(whole), len(parts))
		}
	})
}
