package syslog

import (
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/sluice/sluice/event"
	"github.com/sluice/sluice/internal/graph"
	"github.com/sluice/sluice/internal/load/loadtest"
	"github.com/sluice/sluice/internal/net/linktest"
	jsoncodec "github.com/sluice/sluice/internal/plugins/codec/json"
	"github.com/sluice/sluice/internal/plugins/codec/plain"
	"github.com/sluice/sluice/plugin"
	"github.com/sluice/sluice/plugin/plugintest"
)

func loader(t testing.TB) *plugintest.Loader {
	return plugintest.NewLoader(t, Spec(), plain.Spec(), jsoncodec.Spec())
}

func start(t testing.TB, options string) (*plugintest.Instance, *input) {
	in := plugintest.Start(t, loader(t), `{"host": "127.0.0.1", "port": 0`+options+"}")
	return in, in.Plugin.(*input)
}

func TestFields(t *testing.T) {
	const (
		old    = "<164>Oct 26 15:19:25 1.2.3.4 sshd[12]: hello\n"
		modern = `<165>1 2003-10-11T22:14:15.003Z mymachine evntslog 7 ID47 [a b="c\"] d"][e] ` + "\uFEFF[hello]"
		bare   = "<0>1 - - - w1 - -\n"
		ecs    = `, "ecs_compatibility": "v8"`
		zero   = `"priority": 0, "severity": 0, "facility": 0, "severity_label": "Emergency", "facility_label": "kernel", "host": "127.0.0.1"`
		common = `"service": {"type": "system"}, "log": {"syslog": {"facility": {"code": 20, "name": "local4"}, `
	)
	year := strconv.Itoa(time.Now().Year())
	for _, c := range [][3]string{
		{`, "timezone": "+02:00"`, old, `"@timestamp": "` + year + `-10-26T13:19:25.000Z", "timestamp": "Oct 26 15:19:25", "message": "hello\n", "host": "127.0.0.1", "logsource": "1.2.3.4",
			"program": "sshd", "pid": "12", "priority": 164, "severity": 4, "facility": 20, "severity_label": "Warning", "facility_label": "local4"`},
		{ecs + `, "timezone": "UTC"`, old, `"@timestamp": "` + year + `-10-26T15:19:25.000Z", "message": "hello\n", "host": {"ip": "127.0.0.1", "hostname": "1.2.3.4"},
			"process": {"name": "sshd", "pid": 12}, "event": {"original": ` + strconv.Quote(old) + `}, ` + common + `"priority": 164, "severity": {"code": 4, "name": "Warning"}}}`},
		{`, "use_labels": false`, modern, `"@timestamp": "2003-10-11T22:14:15.003Z", "timestamp": "2003-10-11T22:14:15.003Z", "timestamp8601": "2003-10-11T22:14:15.003Z", "message": "[hello]",
			"host": "127.0.0.1", "logsource": "mymachine", "program": "evntslog", "pid": "7", "syslog5424_msgid": "ID47", "syslog5424_sd": "[a b=\"c\\\"] d\"][e]", "priority": 165, "severity": 5, "facility": 20`},
		{ecs, modern, `"@timestamp": "2003-10-11T22:14:15.003Z", "message": "[hello]", "host": {"ip": "127.0.0.1", "hostname": "mymachine"}, "process": {"name": "evntslog", "pid": 7},
			"system": {"syslog": {"structured_data": "[a b=\"c\\\"] d\"][e]"}}, "event": {"code": "ID47", "original": ` + strconv.Quote(modern) + `}, ` + common + `"priority": 165, "severity": {"code": 5, "name": "Notice"}}}`},
		{``, bare, zero + `, "pid": "w1", "message": ""`},
		{`, "tags": ["mine"], "add_field": {"host": "added"}`, "nonsense", `"priority": 13, "severity": 5, "facility": 1, "severity_label": "Notice", "facility_label": "user-level",
			"host": "127.0.0.1", "message": "nonsense", "tags": ["mine", "_grokparsefailure_sysloginput"]`},
		{`, "codec": "json", "syslog_field": "line", "grok_pattern": "%{INT:priority} %{WORD:line}", "severity_labels": ["a", "b"], "facility_labels": []`,
			`{"line": "9 word"}`, `"line": "word", "host": "127.0.0.1", "priority": 9, "severity": 1, "facility": 1, "severity_label": "b"`},
	} {
		instance, in := start(t, c[0])
		sink, stop := plugintest.RunUntilStopped(t, instance)
		fmt.Fprint(linktest.Connect(t, in.UDP.Addr()), c[1])
		fmt.Fprint(linktest.Connect(t, in.TCP.Addr()), c[1])
		linktest.Await(t, sink, 1)
		plugintest.WantEvents(t, stop(), "{"+c[2]+"}", "{"+c[2]+"}")
	}
}

func parsed(t *testing.T, options, text string) *event.Event {
	_, in := start(t, options)
	var b event.Batch
	in.codec.NewDecoder().Decode(&b, text)
	in.parser.setSenders(b.Events, []event.Value{event.String("::1")})
	in.parser.parse(b.Events)
	return b.Events[0]
}

func TestPriority(t *testing.T) {
	for _, c := range []struct {
		options, text string
		want          int64
		failed        bool
	}{
		{``, "<174>unit=gate1 verdict=pass", 174, true},
		{``, "<0>panic", 0, true},
		{``, "<192>too high", 13, true},
		{``, "<-1>x", 13, true},
		{``, "<>", 13, true},
		{``, ">", 13, true},
		{``, "<0>Oct 26 15:19:25 h kernel: panic", 0, false},
		{``, "<30>Oct 26 15:19:25 <4.6> h p: captured twice", 30, false},
		{`, "grok_pattern": "%{WORD:word}"`, "<30>word", 30, false},
		{`, "grok_pattern": "%{WORD:word}"`, "word", 13, false},
	} {
		for mode, field := range map[string]string{"disabled": "priority", "v8": "[log][syslog][priority]"} {
			e := parsed(t, c.options+`, "ecs_compatibility": "`+mode+`"`, c.text)
			v, _ := e.Get(event.MustPath(field))
			if got, ok := v.Int(); !ok || got != c.want || e.HasTag(tagFailure) != c.failed {
				t.Errorf("%q gave %s", c.text, e.AppendJSON(nil))
			}
		}
	}
}

func TestRFC5424WithoutText(t *testing.T) {
	want := time.Date(2024, 3, 1, 8, 5, 3, 123456000, time.UTC)
	for _, end := range []string{"-", "-\n", "- ", `[a b="c"]`, "- \uFEFF"} {
		for _, mode := range []string{"disabled", "v8"} {
			e := parsed(t, `, "ecs_compatibility": "`+mode+`"`, "<14>1 2024-03-01T10:05:03.123456+02:00 h a 1 - "+end)
			at, _ := e.Timestamp()
			if text, ok := e.Text(event.PathOf("message")); !ok || text != "" || !at.Equal(want) || e.HasTag(tagFailure) {
				t.Errorf("%q gave %s", end, e.AppendJSON(nil))
			}
		}
	}
}

func TestVariablesAreExpandedOnce(t *testing.T) {
	l := loader(t)
	loadtest.Of(l).Host.Variables = func(name string) (string, bool) { return `cost \${AMOUNT} %{WORD:rest}`, name == "PATTERN" }
	in := plugintest.Start(t, l, `{"host": "127.0.0.1", "port": 0, "grok_pattern": "${PATTERN}"}`).Plugin.(*input)
	var b event.Batch
	in.codec.NewDecoder().Decode(&b, "cost ${AMOUNT} high")
	in.parser.setSenders(b.Events, []event.Value{event.String("::1")})
	in.parser.parse(b.Events)
	if rest, _ := b.Events[0].Text(event.PathOf("rest")); rest != "high" {
		t.Errorf("got %s", b.Events[0].AppendJSON(nil))
	}
}

func TestProblems(t *testing.T) {
	plugintest.WantProblem(t, plugintest.Problems(t, loader(t), `{"grok_pattern": "%{POSINTT}"}`), graph.CodeUnknownPattern, "POSINT")
	plugintest.WantProblem(t, plugintest.Problems(t, loader(t), `{"timezone": "Mars/Olympus"}`), plugin.CodeInvalidOption, "Mars")
	for _, mode := range []string{"disabled", "v8"} {
		if problems := plugintest.Problems(t, loader(t), `{"ecs_compatibility": "`+mode+`"}`); len(problems) > 0 {
			t.Errorf("the defaults: %+v", problems)
		}
	}
}

// texts is a decoder that keeps each message.
type texts []string

func (t *texts) Decode(_ *event.Batch, data string) { *t = append(*t, data) }
func (*texts) Flush(*event.Batch)                   {}
func (*texts) Held() int                            { return 0 }

func frames(wire string, step int) (got texts, err error) {
	f := &framer{codec: &got, limit: 20}
	for part := range slices.Chunk([]byte(wire), step) {
		f.Decode(new(event.Batch), string(part))
	}
	f.Flush(new(event.Batch))
	return got, f.err
}

func TestFraming(t *testing.T) {
	for wire, want := range map[string]texts{
		"<1>a\n6 <1>a\nb4 <1>c\n<1>last":      {"<1>a\n", "<1>a\nb", "<1>c", "<1>last"},
		"12 apples\n2024-01-01\n0 <1>\n\n404": {"12 apples\n", "2024-01-01\n", "0 <1>\n", "\n", "404"},
		strings.Repeat("x", 99) + "\nnext\n":  {strings.Repeat("x", 21), "next\n"},
		"a\n999999999999 <1>b\n":              {"a\n"},
	} {
		for step := 1; step <= len(wire); step++ {
			if got, err := frames(wire, step); !slices.Equal(got, want) || (err != nil) != strings.Contains(wire, "9999") {
				t.Fatalf("%q by %d: %q, %v", wire, step, got, err)
			}
		}
	}
}

func FuzzFraming(f *testing.F) {
	f.Add("<1>a\n6 <1>a\nb\n12 x", uint8(3))
	f.Fuzz(func(t *testing.T, wire string, step uint8) {
		whole, wholeErr := frames(wire, len(wire)+1)
		if got, err := frames(wire, int(step)+1); !slices.Equal(got, whole) || (err == nil) != (wholeErr == nil) {
			t.Fatalf("%q, %v in parts, but %q, %v whole", got, err, whole, wholeErr)
		}
	})
}

func FuzzParse(f *testing.F) {
	f.Add(`<165>1 2003-10-11T22:14:15Z h a 7 i [a b="\""] m`)
	f.Add("<164>Oct 26 15:19:25 <1.2> h p[1]: m")
	_, in := start(f, `, "ecs_compatibility": "v8"`)
	f.Fuzz(func(t *testing.T, text string) {
		var b event.Batch
		in.codec.NewDecoder().Decode(&b, text)
		in.parser.setSenders(b.Events, []event.Value{event.String("::1")})
		in.parser.parse(b.Events)
		if b.Events[0].HasTag(plugin.FilterFailureTag) || !json.Valid(b.Events[0].AppendJSON(nil)) {
			t.Fatalf("got %s", b.Events[0].AppendJSON(nil))
		}
	})
}

func TestProxyProtocolAndBadConnections(t *testing.T) {
	instance, in := start(t, `, "proxy_protocol": true`)
	sink, stop := plugintest.RunUntilStopped(t, instance)
	const header = "PROXY TCP4 192.0.2.1 192.0.2.2 1 2\r\n"
	good := linktest.Connect(t, in.TCP.Addr())
	for _, wire := range []string{"<1>no header\n", header + "99999999999 <1>"} {
		c := linktest.Connect(t, in.TCP.Addr())
		fmt.Fprint(c, wire)
		linktest.WantHangUp(t, c)
	}
	fmt.Fprint(good, header, "m\n")
	linktest.Await(t, sink, 1)
	events := stop()
	if host, _ := events[0].Root().Get("host"); len(events) != 1 || host.Text() != "192.0.2.1" {
		t.Errorf("%d events, the first from %v", len(events), host)
	}
}
