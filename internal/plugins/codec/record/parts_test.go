package record

import (
	"testing"

	"github.com/sluice/sluice/event"
	"github.com/sluice/sluice/internal/lang/record"
	"github.com/sluice/sluice/plugin"
	"github.com/sluice/sluice/plugin/plugintest"
)

func TestMessagesOfOtherSystems(t *testing.T) {
	const syslog = `,"keys":{"message":"log","severity":"level","facility":"f","hostname":"host","procid":"pid"},"presets":{"appname":"shop","severity":"5"}`
	for _, c := range []struct{ options, fields, want string }{
		{
			`"gelf","keys":{"short_message":"log"},"tag_key":"tag"`, `{"log":"a","level":"Warning","id":7,"z":null,"a b":{"c":true,"l":[1,{"k":"v","m":{"n":2}}]}}`,
			`{"version":"1.1","timestamp":7.250,"short_message":"a","level":4,"__id":7,"_a_b_c":"true","_a_b_l":"1, k=v m_n=2","_tag":"app"}` + "\n",
		},
		{`"gelf"`, `{"short_message":"a","timestamp":9,"level":"loud"}`, `{"version":"1.1","timestamp":9,"short_message":"a","level":"loud"}` + "\n"},
		{`"gelf"`, `{"log":"a"}`, "the record has no short_message for the short message"},
		{
			`"rfc5424","structured_keys":["sd"]` + syslog, `{"log":"a\nb\n","level":"err","f":"local3","host":"h 1","pid":12,"sd":{"k=":"x]\"\n"}}`,
			`<155>1 1970-01-01T00:00:07.250600Z h_1 shop 12 - [sd k_="x\]\"\n"] ` + "\uFEFFa\\nb\n",
		},
		{`"rfc5424","separator":""`, `{"":"x"}`, `<14>1 1970-01-01T00:00:07.250600Z - - - - -`},
		{`"rfc3164"` + syslog, `{"log":"<html>","level":"loud","pid":12}`, "<13>Jan  1 00:00:07 shop[12]: <html>\n"},
		{`"rfc3164","max_bytes":5` + syslog, `{"log":"<3>aéb"}`, "<3>a\n"},
		{
			`"datadog","date_key":"timestamp","tag_key":"t","keys":{"message":"log"},"presets":{"service":"s","ddtags":"a:b"}`, `{"log":"a","service":"own"}`,
			`{"timestamp":7251,"t":"app","service":"own","ddtags":"a:b","message":"a"}`,
		},
		{`"datadog","keys":{"message":"log"}`, `{"log":"a","message":"b"}`, `{"date":7251,"log":"a","message":"b"}`},
		{`"newrelic"`, `{"message":"b","log":"a"}`, `{"timestamp":7250,"message":"a","attributes":{"message":"b"}}`},
		{`"newrelic"`, `{"n":1}`, `{"timestamp":7250,"attributes":{"n":1}}`},
	} {
		e := record.New(nil, plugintest.Value(t, c.fields).Object(), event.Unix(7, 250_600_000), event.String("app"))
		got, err := plugintest.Codec(t, plugintest.NewLoader(t, Spec()), `{"format":`+c.options+`}`).Encode(nil, e)
		if err != nil {
			got = []byte(err.Error())
		}
		if string(got) != c.want {
			t.Errorf("%s\ngives %q\nwant  %q", c.options, got, c.want)
		}
	}
}

func TestAPartThatTheFormatLacksIsRefused(t *testing.T) {
	problems := plugintest.Problems(t, plugintest.NewLoader(t, Spec()), `{"format":"gelf","keys":{"message":"log"}}`)
	plugintest.WantProblem(t, problems, plugin.CodeInvalidOption, `no part "message"`)
}
