package cloudwatchlogs

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/sluice/sluice/event"
	"github.com/sluice/sluice/internal/net/aws/awstest"
	"github.com/sluice/sluice/internal/net/httpclient/httpfake"
	"github.com/sluice/sluice/plugin"
	"github.com/sluice/sluice/plugin/plugintest"
)

const fixed = `"log_group_name":"g","log_stream_name":"s"`

func load(t *testing.T, url, options string) *plugintest.Instance {
	return plugintest.Start(t, plugintest.NewLoader(t, Spec()), fmt.Sprintf(`{"endpoint":%q,"access_key_id":"KEY","secret_access_key":"s",%s}`, url, options))
}

// start is load with the clock at the time of test events.
func start(t *testing.T, url, options string) *plugintest.Instance {
	out := load(t, url, options)
	stamp, _ := event.ParseTime(plugintest.Stamp)
	out.Plugin.(*output).now = func() time.Time { return stamp }
	return out
}

type put struct {
	LogGroupName, LogStreamName string
	LogEvents                   []struct {
		Timestamp int64
		Message   string
	}
}

func action(r httpfake.Request) string {
	return strings.TrimPrefix(r.Header.Get("X-Amz-Target"), "Logs_20140328.")
}

func fault(code string) string { return `{"__type":"com.amazonaws.logs#` + code + `","message":"no"}` }

// strict keeps to the service's documented limits.
func strict(r httpfake.Request) (int, string) {
	var p put
	if json.Unmarshal([]byte(r.Text), &p) != nil || awstest.Signer(r.Header) != "KEY" || len(p.LogEvents) > 10_000 {
		return 400, fault(codeInvalid)
	}
	bytes := 0
	for i, e := range p.LogEvents {
		bytes += len(e.Message) + 26
		if e.Message == "" || bytes > 1_048_576 || e.Timestamp < p.LogEvents[max(i-1, 0)].Timestamp || e.Timestamp-p.LogEvents[0].Timestamp > 86_400_000 {
			return 400, fault(codeInvalid)
		}
	}
	return 200, `{}`
}

func messages(s *httpfake.Server) (all []string) {
	for _, r := range s.Requests() {
		var p put
		_ = json.Unmarshal([]byte(r.Text), &p)
		for _, e := range p.LogEvents {
			all = append(all, e.Message)
		}
	}
	return all
}

func TestContract(t *testing.T) {
	plugintest.Output(t, func(t *testing.T) plugintest.Destination {
		s := httpfake.New(t, strict)
		return plugintest.Destination{Output: start(t, s.URL, fixed), Break: s.Break, Received: func() []string {
			return plugintest.Messages(t, strings.Join(append(messages(s), ""), "\n"))
		}}
	})
}

func TestLimits(t *testing.T) {
	at := func(day int, message string) string {
		return fmt.Sprintf(`{"@timestamp":"2021-03-%02dT00:00:00Z","m":%q}`, day, message)
	}
	full := strings.Repeat("x", 1_048_576-26)
	for name, c := range map[string]struct {
		events   []string
		fates    string
		requests int
	}{
		"count": {slices.Repeat([]string{at(4, "m")}, 10_001), strings.Repeat("d", 10_001), 2},
		"size":  {[]string{at(4, full), at(4, full+"x"), at(4, "m")}, "dxd", 2},
		"span":  {[]string{at(4, "c"), at(1, "a"), at(4, "d"), at(2, "b")}, "dddd", 3},
		"age":   {[]string{`{"@timestamp":"2021-02-18T05:00:00Z"}`, `{"@timestamp":"2021-02-18T06:00:00Z","m":""}`}, "xd", 1},
	} {
		s := httpfake.New(t, strict)
		got := httpfake.Fates(t, start(t, s.URL, fixed+`,"message_field":"m"`), c.events...)
		if got != c.fates || len(s.Requests()) != c.requests || name == "span" && strings.Join(messages(s), "") != "abcd" {
			t.Errorf("%s: got %.20s in %d requests", name, got, len(s.Requests()))
		}
	}
}

func TestNames(t *testing.T) {
	s := httpfake.New(t, strict)
	out := start(t, s.URL, `"log_group_name":"/a/%{g}","log_stream_name":["%{s}","rest"]`)
	got := httpfake.Fates(t, out, `{"g":1,"s":"\"é"}`, `{"g":1}`, `{}`, `{"g":"a b"}`, `{"g":1,"s":"a:b"}`, `{"g":1}`)
	var places []string
	for _, r := range s.Requests() {
		var p put
		_ = json.Unmarshal([]byte(r.Text), &p)
		places = append(places, p.LogGroupName+" "+p.LogStreamName)
	}
	if slices.Sort(places); got != "ddxxxd" || !slices.Equal(places, []string{`/a/1 "é`, "/a/1 rest"}) {
		t.Errorf("got %s at %q", got, places)
	}
}

func TestAnswers(t *testing.T) {
	const chosen = `"log_group_name":"%{g}","log_stream_name":"s"`
	for _, c := range []struct {
		status              int
		body, options, want string
	}{
		{200, `{"rejectedLogEventsInfo":{"tooOldLogEventEndIndex":1,"tooNewLogEventStartIndex":2}}`, fixed, "xxd"},
		{200, `{"rejectedLogEventsInfo":{"expiredLogEventEndIndex":2}}`, fixed, "dxx"},
		{200, `{"rejectedLogEventsInfo":{"tooNewLogEventStartIndex":0}}`, fixed, "xxx"},
		{200, `<html>`, fixed, "rrr"},
		{400, fault(codeThrottled), fixed, "ttt"},
		{400, fault(codeInvalid), fixed, "hhh"},
		{400, fault(codeDenied), fixed, "rrr"},
		{400, fault(codeDenied), chosen, "xxx"},
		{400, fault(codeDenied), `"log_group_name":"g-%{+yyyy}","log_stream_name":"%{g}"`, "rrr"},
		{400, fault("UnrecognizedClientException"), chosen, "rrr"},
		{400, fault(codeMissing), fixed + `,"auto_create_group":false`, "rrr"},
		{400, fault(codeMissing), chosen + `,"auto_create_group":false`, "xxx"},
	} {
		out := start(t, httpfake.New(t, httpfake.Answer(c.status, c.body)).URL, c.options)
		got := httpfake.Fates(t, out, `{"g":"g"}`, `{"g":"g","@timestamp":"2021-03-04T01:00:00Z"}`, `{"g":"g","@timestamp":"2021-03-04T02:00:00Z"}`)
		if got != c.want {
			t.Errorf("%+v: got %s", c, got)
		}
	}
}

func TestAGroupThatAnotherCreatedFirstKeepsItsRetention(t *testing.T) {
	answers := []string{codeMissing, codeMissing, codeExists, codeExists, ""}
	var actions []string
	s := httpfake.New(t, func(r httpfake.Request) (int, string) {
		actions = append(actions, action(r))
		if code := answers[len(actions)-1]; code != "" {
			return 400, fault(code)
		}
		return 200, `{}`
	})
	plugintest.Deliver(t, start(t, s.URL, fixed+`,"log_retention_days":7,"log_format":"json/emf"`), `{}`)
	format := s.Requests()[4].Header.Get("X-Amzn-Logs-Format")
	if got := strings.Join(actions, " "); got != "PutLogEvents CreateLogStream CreateLogGroup CreateLogStream PutLogEvents" || format != "json/emf" {
		t.Errorf("got %s, and the format %q", got, format)
	}
}

func TestBadOptions(t *testing.T) {
	problems := plugintest.Problems(t, plugintest.NewLoader(t, Spec()), `{"log_group_name":"a b","log_stream_name":"*","log_retention_days":2}`)
	for _, text := range []string{"log group", "log stream", "log_retention_days"} {
		plugintest.WantProblem(t, problems, plugin.CodeInvalidOption, text)
	}
}
