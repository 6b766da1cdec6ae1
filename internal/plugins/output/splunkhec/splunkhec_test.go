package splunkhec

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/sluice/sluice/internal/net/httpclient/httpfake"
	"github.com/sluice/sluice/plugin"
	"github.com/sluice/sluice/plugin/plugintest"
)

func start(t *testing.T, url, options string) *plugintest.Instance {
	return plugintest.Start(t, plugintest.NewLoader(t, Spec()), fmt.Sprintf(`{"url":%q,"token":"t"%s}`, url, options))
}

// The collector indexes a request only when it is asked about it.
func TestContract(t *testing.T) {
	plugintest.Output(t, func(t *testing.T) plugintest.Destination {
		var taken []string
		indexed := make(chan string, 100)
		s := httpfake.New(t, func(r httpfake.Request) (int, string) {
			switch {
			case r.Header.Get("Authorization") != "Splunk t":
				return 403, `{"code":4}`
			case len(r.Header.Get(channelHeader)) != 36:
				return 400, `{"code":10}`
			case r.URL.Path == "/services/collector/event":
				taken = append(taken, r.Text)
				return 200, fmt.Sprintf(`{"code":0,"ackId":%d}`, len(taken)-1)
			}
			var asked struct{ Acks [1]int }
			if json.Unmarshal([]byte(r.Text), &asked) != nil || r.URL.Path != "/services/collector/ack" {
				return 404, ""
			}
			indexed <- taken[asked.Acks[0]]
			return 200, fmt.Sprintf(`{"acks":{"%d":true}}`, asked.Acks[0])
		})
		var messages []string
		return plugintest.Destination{Output: start(t, s.URL, `,"indexer_acknowledgement":true,"http_compression":true`), Break: s.Break, Received: func() []string {
			for len(indexed) > 0 {
				for line := range strings.Lines(<-indexed) {
					var sent struct{ Event struct{ Message string } }
					if err := json.Unmarshal([]byte(line), &sent); err != nil {
						t.Error(err)
					}
					messages = append(messages, sent.Event.Message)
				}
			}
			return messages
		}}
	})
}

func TestFormat(t *testing.T) {
	const stamp = `"@timestamp":"` + plugintest.Stamp + `","@version":"1"`
	const whole = `{"n":1,"s":"x","e":"","l":["a"],"h":{"k":1},` + stamp + `}`
	for options, want := range map[string]string{
		``: `{"time":1614834367.089000,"event":` + whole + `}`,
		`,"index":["%{no}","main"],"host":"%{s}-%{n}","source":"%{no}","event":"%{h}"`:                                       `{"time":1614834367.089000,"host":"x-1","index":"main","event":{"k":1}}`,
		`,"auto_extract_timestamp":true,"event":"%{s}","fields":{"no":"%{no}","n":"%{n}","t":"#%{n}","l":"%{l}","h":"%{h}"}`: `auto_extract_timestamp=true{"fields":{"n":1,"t":"#1","l":["a"],"h":"{\"k\":1}"},"event":"x"}`,
		`,"envelope":false,"event":"%{e}"`:                       whole,
		`,"envelope":false,"event":"$h","record_accessors":true`: `"{\"k\":1}"`,
	} {
		s := httpfake.New(t, httpfake.Answer(200, ""))
		plugintest.Deliver(t, start(t, s.URL, options), whole)
		if r := s.Requests()[0]; r.URL.RawQuery+r.Text != want+"\n" {
			t.Errorf("%s:\n got %swant %s", options, r.URL.RawQuery+r.Text, want)
		}
	}
}

func TestAnswers(t *testing.T) {
	for _, c := range []struct {
		status              int
		body, options, want string
	}{
		{400, `{"code":6,"invalid-event-number":1}`, ``, "hh"},
		{400, `{"code":7}`, `,"index":"fixed"`, "rr"},
		{400, `{"code":7}`, `,"index":"%{i}"`, "hh"},
		{400, `{"code":10}`, ``, "rr"},
		{400, `<html>`, ``, "rr"},
		{403, `{"code":4}`, ``, "rr"},
		{413, ``, ``, "hh"},
		{503, `{"code":9}`, ``, "tt"},
		{200, `{"code":0}`, `,"batch_size":100`, "hh"},
		{200, `{"code":0}`, `,"indexer_acknowledgement":true`, "dd"},
	} {
		out := start(t, httpfake.New(t, httpfake.Answer(c.status, c.body)).URL, c.options)
		if got := httpfake.Fates(t, out, `{}`, `{}`); got != c.want {
			t.Errorf("%+v: got %s", c, got)
		}
	}
}

func TestEventsWaitForTheirAcknowledgement(t *testing.T) {
	answers := []string{`{"ackId":4}`, `{"acks":{"4":false,"5":true}}`, `{"acks":{"4":true}}`}
	s := httpfake.New(t, func(httpfake.Request) (int, string) {
		defer func() { answers = answers[1:] }()
		return 200, answers[0]
	})
	plugintest.Deliver(t, start(t, s.URL+"/proxy/services/collector", `,"indexer_acknowledgement":true,"channel":"c"`), `{}`)
	last := s.Requests()[2]
	if last.URL.Path != "/proxy/services/collector/ack" || last.Text != `{"acks":[4]}` || last.Header.Get(channelHeader) != "c" {
		t.Errorf("asked %s for %s with %v", last.URL, last.Text, last.Header)
	}
}

func TestUnacknowledgedEventsAreRetriedOnANewChannel(t *testing.T) {
	s := httpfake.New(t, httpfake.Answer(200, `{"ackId":0,"acks":{"0":false}}`))
	out := start(t, s.URL, `,"indexer_acknowledgement":true,"ack_timeout":0`)
	got := httpfake.Fates(t, out, `{}`) + httpfake.Fates(t, out, `{}`)
	channel := func(i int) string { return s.Requests()[i].Header.Get(channelHeader) }
	if got != "rr" || channel(0) != channel(1) || channel(1) == channel(2) {
		t.Errorf("got %s on %s, %s and %s", got, channel(0), channel(1), channel(2))
	}
}

func TestATokenIsNeeded(t *testing.T) {
	plugintest.WantProblem(t, plugintest.Problems(t, plugintest.NewLoader(t, Spec()), `{"url":"http://h"}`), plugin.CodeMissingOption, "token")
}
