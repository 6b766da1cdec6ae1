package joinlines

import (
	"errors"
	"testing"

	"github.com/sluice/sluice/event"
	"github.com/sluice/sluice/plugin"
	"github.com/sluice/sluice/plugin/plugintest"
)

func worker(t *testing.T, options string) *plugintest.Worker {
	return plugintest.NewWorker(t, plugintest.Start(t, plugintest.NewLoader(t, Spec()), options))
}

func TestJoining(t *testing.T) {
	for name, c := range map[string]struct {
		options  string
		in, want []string
	}{
		"sources apart": {`{"key":"log","parsers":["go","java"],"stream":["s"]}`,
			[]string{`{"s":1,"log":"a.IOException: x"}`, `{"s":2,"log":"  at b"}`, `{"s":1,"log":"  at c","n":1}`, `{"s":1,"log":7}`},
			[]string{`{"s":2,"log":"  at b"}`, `{"s":1,"log":"a.IOException: x\n  at c"}`, `{"s":1,"log":7}`}},
		"python ends at its error": {`{"key":"log","parsers":"python"}`,
			[]string{`{"log":"Traceback (most recent call last):\n"}`, `{"log":"  File a\n"}`, `{"log":"    b\n"}`, `{"log":"KeyError: c\n"}`, `{"log":"  File d"}`},
			[]string{`{"log":"Traceback (most recent call last):\n  File a\n    b\nKeyError: c\n"}`, `{"log":"  File d"}`}},
		"ruby": {`{"key":"log","parsers":"ruby"}`,
			[]string{`{"log":"a.rb:1:in 'f': no"}`, `{"log":"\tfrom a.rb:2:in 'g'"}`}, []string{`{"log":"a.rb:1:in 'f': no\n\tfrom a.rb:2:in 'g'"}`}},
		"groups and a suffix": {`{"parsers":[{"type":"endswith","match_string":";","key_content":"q","key_group":"g"}]}`,
			[]string{`{"g":"a","q":"1"}`, `{"g":"b","q":"2;"}`, `{"g":"a","q":"3;"}`}, []string{`{"g":"b","q":"2;"}`, `{"g":"a","q":"13;"}`}},
		"the limit loses nothing": {`{"key":"log","max_bytes":6,"parsers":[{"rules":[["start_state","/^A/","more"],["more","/^b/","more"]]}]}`,
			[]string{`{"log":"A1"}`, `{"log":"b2"}`, `{"log":"b3"}`}, []string{`{"log":"A1\nb2"}`, `{"log":"b3"}`}},
		"pieces": {`{"mode":"partial_message","key":"log"}`,
			[]string{`{"log":"a","partial_message":"true","partial_id":"1","partial_last":"false","c":1}`, `{"log":"whole"}`,
				`{"log":"b","partial_message":"true","partial_id":"1","partial_last":"true"}`},
			[]string{`{"log":"whole"}`, `{"c":1,"log":"ab"}`}},
	} {
		t.Run(name, func(t *testing.T) {
			w := worker(t, c.options)
			got := append([]*event.Event{}, w.Run(plugintest.Events(t, c.in...))...)
			plugintest.WantEvents(t, append(got, w.Flush(true)...), c.want...)
		})
	}
}

func TestALineEndsWithTheEventThatItJoined(t *testing.T) {
	w := worker(t, `{"key":"log","parsers":["java"]}`)
	var outcomes []error
	for _, line := range []string{`{"log":"a.IOException: x"}`, `{"log":"  at b"}`} {
		events := plugintest.Events(t, line)
		event.Bind(events, true, func(err error) { outcomes = append(outcomes, err) })
		w.Run(events)
	}
	joined := w.Flush(true)
	if len(outcomes) > 0 {
		t.Fatal("a line was acknowledged before it was delivered")
	}
	failure := errors.New("given up")
	plugintest.Ack(joined, failure)
	if len(outcomes) != 2 || !errors.Is(outcomes[0], failure) || !errors.Is(outcomes[1], failure) {
		t.Errorf("got %v", outcomes)
	}
}

func TestWrongParsers(t *testing.T) {
	for parser, want := range map[string]string{
		`"jaba"`:                          "no multiline parser",
		`{"rules":[["more","a","more"]]}`: "start_state",
		`{"rules":[["start_state","a","nowhere"]]}`: "nowhere",
		`{"rules":[["start_state","(",""]]}`:        "regular expression",
		`{"rules":[["start_state"]]}`:               "next state",
	} {
		problems := plugintest.Problems(t, plugintest.NewLoader(t, Spec()), `{"key":"log","parsers":[`+parser+`]}`)
		plugintest.WantProblem(t, problems, plugin.CodeInvalidOption, want)
	}
}
