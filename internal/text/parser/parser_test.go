package parser

import (
	"strings"
	"testing"

	"github.com/sluice/sluice/event"
	"github.com/sluice/sluice/plugin"
)

func build(t testing.TB, definition string) (*Parser, error) {
	v, err := new(event.JSONDecoder).Parse(nil, definition)
	if err != nil {
		t.Fatal(err)
	}
	return New(v, plugin.DefaultLimits())
}

func TestTimes(t *testing.T) {
	for _, c := range [][3]string{
		{`"%F %T.%L %z"`, "2024-03-05 10:00:01.1234567891 +05:30", "2024-03-05T04:30:01.123456789Z"},
		{`"%a %B %e %I:%M %p %Z %y"`, "tue march  5 12:30 am PST 69", "1969-03-05T08:30:00.000Z"},
		{`"%s.%L"`, "1709632801.25 and more", "2024-03-05T10:00:01.250Z"},
		{`"%Y-%j %%"`, "2024-061 %", "2024-03-01T00:00:00.000Z"},
		{`"%F %R","time_zone":"Europe/Paris"`, "2024-07-01 12:00", "2024-07-01T10:00:00.000Z"},
		{`"%FT%T.%L","time_strict":false`, "2024-03-05T10:00:01Z", "2024-03-05T10:00:01.000Z"},
		{`"%FT%T.%L"`, "2024-03-05T10:00:01Z", ""},
		{`"%F","time_strict":false`, "yesterday", ""},
		{`"%F"`, "2024-13-01", ""},
		{`"%F %R %Z"`, "2024-03-05 10:00 NPT", "2024-03-05T04:15:00.000Z"},
		{`"%F %R %Z"`, "2024-03-05 10:00 wita", "2024-03-05T02:00:00.000Z"},
		{`"%F %R %Z"`, "2024-03-05 10:00 Y", "2024-03-05T22:00:00.000Z"},
		{`"%F %R %Z"`, "2024-03-05 10:00 ESTE", ""},
		{`"%s","types":"time:integer"`, "1709632801", "2024-03-05T10:00:01.000Z"},
	} {
		p, err := build(t, `{"format":"regex","regex":"(?<time>.*)","time_format":`+c[0]+`}`)
		if err != nil {
			t.Fatal(err)
		}
		fields, got, _ := p.Parse(nil, c[1])
		if kept := fields.Len() == 1; got.Text() != c[2] || kept != (c[2] == "") {
			t.Errorf("%s on %q gives %v and %v, want %s", c[0], c[1], got, fields.Value(), c[2])
		}
	}
}

func TestNothingIsLostOrMadeUp(t *testing.T) {
	for _, c := range [][3]string{
		{`"json"`, `{"a":1} and more`, ""},
		{`{"format":"logfmt","types":"a:integer b:float c:hex"}`, "a=1_000 b=1_0.5 c=1fz", `{"a":1,"b":1.0,"c":31}`},
		{`{"format":"ltsv","decoders":["decode_field_as escaped_utf8 a"]}`, `a:\x22\101\U0001F600\xz`, `{"a":"\"A😀xz"}`},
		{`{"format":"ltsv"}`, "a:1\tno label", ""},
		{`"json"`, "{\t\"a\":\"\x1b[0m\\\"\t\n\"}", `{"a":"\u001B[0m\"\t\n"}`},
		{`"json"`, "{\"a\":\"\t\"} and more", ""},
		{`{"format":"logfmt","time_format":"%s"}`, "time=noon a=1", ""},
		{`{"format":"ltsv","time_format":"%s"}`, "time:5", ""},
		{`{"format":"logfmt","types":"n:integer"}`, `a="x\"y"`, `{"a":"x\\\"y"}`},
		{`{"format":"ltsv","decoders":["decode_field_as mysql_quoted a"]}`, `a:'5\% \'\\n'`, `{"a":"5\\% '\\n"}`},
		{`{"format":"ltsv","time_format":"%s","decoders":["decode_field json a"]}`, `a:{"time":"5"}`, `{"a":"{\"time\":\"5\"}","time":"5"}`},
		{`{"format":"logfmt","logfmt_no_bare_keys":true}`, "a=1 b", ""},
		{`{"format":"logfmt","types":"a:integer b:integer c:hex d:bool"}`, "a=- b=12ms c=ff d=maybe", `{"a":"-","b":12,"c":255,"d":"maybe"}`},
		{`{"format":"json","decoders":["decode_field json a try_next","decode_field_as mysql_quoted a"]}`, `{"a":"'x\\n'"}`, `{"a":"x\n"}`},
		{`{"format":"json","decoders":["decode_field json a"]}`, `{"a":"{\"b\":1}"}`, `{"a":"{\"b\":1}","b":1}`},
		{`{"format":"logfmt"}`, `a="\ud83d\ude00 \u12 \`, `{"a":"😀 u12 \\"}`},
		{`"syslog-rfc3164"`, `<13>Mar  5 10:00:01 web cron[7]: ran`, `{"pri":"13","time":"Mar  5 10:00:01","host":"web","ident":"cron","pid":"7","message":"ran"}`},
		{`"nginx"`, `::1 - ada [05/Mar/2024:10:00:01 +0000] "GET /a HTTP/1.1" 200 5 "-" "curl"`,
			`{"remote":"::1","host":"-","user":"ada","method":"GET","path":"/a","code":"200","size":"5","referer":"-","agent":"curl"}`},
	} {
		p, err := build(t, c[0])
		if err != nil {
			t.Fatal(err)
		}
		got := ""
		if fields, _, ok := p.Parse(nil, c[1]); ok {
			got = string(fields.Value().AppendJSON(nil))
		}
		if got != c[2] {
			t.Errorf("%s on %q gives %s, want %s", c[0], c[1], got, c[2])
		}
	}
}

func TestBadDefinitions(t *testing.T) {
	for definition, want := range map[string]string{
		`"ngnix"`: `"nginx"`, `{"format":"xml"}`: "its format is", `{"format":"regex","regex":"a"}`: "no named group", `{"fromat":"json"}`: `"format"`,
		`{"format":"json","time_format":"%S.%f"}`: `"%f"`, `{"format":"ltsv","types":"a:int"}`: "a:int", `{"format":"json","decoders":["json a"]}`: "decode_field_as",
	} {
		if _, err := build(t, definition); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %s", definition, err, want)
		}
	}
}

func FuzzParse(f *testing.F) {
	f.Add("%F %T.%L %z%%", `time="2024-03-05 10:00:01.5 +01" a="\u00e9\`)
	f.Fuzz(func(t *testing.T, timeFormat, text string) {
		for _, format := range []string{"logfmt", "ltsv", "json"} {
			p, err := build(t, `{"format":"`+format+`","types":"a:hex","decoders":["decode_field_as escaped a"],"time_format":`+string(event.AppendJSONString(nil, timeFormat))+`}`)
			if err != nil {
				return
			}
			if fields, _, ok := p.Parse(nil, text); ok == (fields == nil) {
				t.Errorf("%s on %q: ok is %v for %v", format, text, ok, fields)
			}
		}
	})
}
