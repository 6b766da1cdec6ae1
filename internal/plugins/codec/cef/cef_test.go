package cef

import (
	"testing"
	"time"

	"github.com/sluice/sluice/plugin"
	"github.com/sluice/sluice/plugin/plugintest"
)

func load(t testing.TB, options string) plugin.Codec {
	return plugintest.Codec(t, plugintest.NewLoader(t, Spec()), options)
}

func TestDecode(t *testing.T) {
	plugintest.WantStream(t, load(t, `{"delimiter":"\\r\\n"}`),
		`<13>Jun 7 gate CEF:0|a\|b|c\\|1|2|n|3|src=192.0.2.1 msg=x \= y\nz=1  ad.k[0]=v cs15= dlat=1`+"\r\nCEF:0|a|b\r\n",
		`{"syslog":"<13>Jun 7 gate","cefVersion":"0","deviceVendor":"a|b","deviceProduct":"c\\","deviceVersion":"1","deviceEventClassId":"2",
		"name":"n","severity":"3","sourceAddress":"192.0.2.1","message":"x = y\nz=1","ad.k":{"0":"v"},"deviceCustomString15":"","destinationGeoLatitude":"1"}`,
		`{"message":"CEF:0|a|b","tags":["_cefparsefailure"]}`)
	c := load(t, `{"ecs_compatibility":"v8","device":"host"}`)
	plugintest.WantEvents(t, plugintest.Decode(t, c, `"CEF:0|a|b|1|2|n|3|rt=Jun 07 2020 08:09:10 dtz=Europe/Berlin dvc=192.0.2.1 end="`, "CEF:0|||||||rt=soon"),
		`{"@timestamp":"2020-06-07T06:09:10.000Z","cef":{"version":"0","name":"n"},"observer":{"vendor":"a","product":"b","version":"1"},
		"event":{"code":"2","severity":"3","timezone":"Europe/Berlin","end":null},"host":{"ip":"192.0.2.1"}}`,
		`{"message":"CEF:0|||||||rt=soon","tags":["_cefparsefailure"]}`)
}

func TestTimes(t *testing.T) {
	c := load(t, `{"default_timezone":"+02:00"}`).(*codec).clock
	now := func() time.Time { return time.Date(2020, 12, 31, 0, 0, 0, 0, time.UTC) }
	for text, want := range map[string]string{
		"1591517350123.5": "2020-06-07T08:09:10.123500Z", "Jun 07 2020 08:09:10.123456 PDT": "2020-06-07T15:09:10.123456Z",
		"Jun 07 2020 08:09:10 GMT+01:00": "2020-06-07T07:09:10.000Z", "Jan 01 08:00:00": "2021-01-01T06:00:00.000Z",
		"Jan 03 08:00:00 UTC": "2020-01-03T08:00:00.000Z", "Jun 31 08:00:00": "", "Foo 01 08:00:00": "",
	} {
		if got, err := c.parse(text, "", now); got.Text() != want || (err != nil) != (want == "") {
			t.Errorf("%s: got %s, %v; want %s", text, got, err, want)
		}
	}
}

func TestEncode(t *testing.T) {
	c := load(t, `{"ecs_compatibility":"v8","name":"%{n}","severity":"%{s}","reverse_mapping":true,"fields":["none","[source][ip]","a_b","l"]}`)
	plugintest.WantEncoded(t, c, `{"n":"a|\r\nb","s":"7.0","source":{"ip":"192.0.2.1"},"a_b":"=\\\n","l":["x"]}`,
		`CEF:0|Elasticsearch|Logstash|1.0|Logstash|a\| b|7|src=192.0.2.1 ab=\=\\\n l=["x"]`)
	plugintest.WantEncoded(t, c, `{"n":"","s":11}`, `CEF:0|Elasticsearch|Logstash|1.0|Logstash|Logstash|6|`)
}

func FuzzDecode(f *testing.F) {
	f.Add(`x CEF:0|a\||b|1|2|n|3|rt=Jun 07 08:09:10.123 UTC a.b[1]=c \= d start=12.5`)
	c := load(f, `{"ecs_compatibility":"v8"}`)
	f.Fuzz(func(t *testing.T, text string) {
		if events := plugintest.Decode(t, c, "<1>"+text); len(events) != 1 {
			t.Errorf("got %d events", len(events))
		}
	})
}

func TestAnUnknownLocaleIsReadAsEnglish(t *testing.T) {
	const options = `{"locale":"tlh_KL","default_timezone":"UTC"}`
	plugintest.WantProblem(t, plugintest.Problems(t, plugintest.NewLoader(t, Spec()), options), plugin.CodeSuspicious, "no month and day names")
	c := load(t, options).(*codec).clock
	if got, err := c.parse("Jun 07 2020 08:09:10", "", time.Now); got.Text() != "2020-06-07T08:09:10.000Z" {
		t.Errorf("got %s, %v", got, err)
	}
}
