package trial

import (
	"context"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/sluice/sluice/event"
	"github.com/sluice/sluice/internal/config"
	"github.com/sluice/sluice/internal/config/settings"
	"github.com/sluice/sluice/internal/eventops"
	"github.com/sluice/sluice/internal/plugins/all"
)

// startAll starts a trial of the first config, in which the others are the pipelines b, c and so on.
func startAll(t *testing.T, c Config, texts ...string) *Trial {
	t.Helper()
	var pipelines []Pipeline
	for i, text := range texts {
		s, _ := settings.Load(nil, nil)
		s.PipelineID = string(rune('a' + i))
		g, _ := config.Parse([]config.Source{{Name: s.PipelineID + ".conf", Text: text}}, config.Options{})
		pipelines = append(pipelines, Pipeline{g, s})
	}
	c.Catalog = all.Catalog()
	i, err := c.Choose(pipelines, "")
	if err != nil {
		t.Fatal(err)
	}
	trial, problems := New(pipelines[i].Graph, c)
	if trial == nil {
		t.Fatal(problems)
	}
	t.Cleanup(func() { _ = trial.Close() })
	if err := trial.Start(); err != nil {
		t.Fatal(err)
	}
	return trial
}

func TestAnInputParsesItsLines(t *testing.T) {
	for _, c := range []struct{ input, line, want, failure string }{
		{`syslog { port => "${UNSET}" timezone => "UTC" }`, "<34>1 2020-01-02T03:04:05Z box su - - - hello", `"hostname":"box"`, ""},
		{`syslog { }`, "nonsense", `"ip":"127.0.0.1"`, "_grokparsefailure_sysloginput"},
		{`http { ssl_enabled => true ssl_certificate => "/no/such" ssl_key => "/no/such" }`, `{"a":1}`, `"a":1`, ""},
		{`http { }`, `[info] text`, `"message":"[info] text"`, ""},
		{`http { }`, `{"a":`, `"method":"POST"`, "_jsonparsefailure"},
		{`beats { port => 1 }`, "hi", `"tags":["beats_input_codec_plain_applied"]`, ""},
		{`elastic_agent { port => 1 codec => json }`, `{"a":1}`, `"a":1`, ""},
		{`relp { port => 1 }`, "hi", `"host":"127.0.0.1:49152"`, ""},
		{`logstash { ssl_enabled => false }`, `{"a":1}`, `"a":1`, ""},
		{`pipe { command => "true" codec => json }`, `{"a":1}`, `"command_line":"true"`, ""},
		{`exec { command => "true" interval => 1 }`, "hi", `"command_line":"true"`, ""},
		{`unix { path => "a.sock" }`, "hi", `"path":"a.sock"`, ""},
		{`gelf { }`, `{"short_message":"hi","_n":2}`, `"message":"hi","n":2,"source_host":"127.0.0.1"`, ""},
		{`udp { port => "${UNSET}" codec => json_lines }`, `{"a":1}`, `"ip":"127.0.0.1"`, ""},
		{`tcp { port => 1 codec => json }`, `{"a"`, `"port":49152`, "_jsonparsefailure"},
		{`tcp { port => 1 codec => json }`, `{"tags":["_grokparsefailure"]}`, `"tags"`, ""},
		{`file { path => "/var/log/a" codec => plain { charset => "ISO-8859-1" } }`, "é", `"message":"é"`, ""},
		{`file { path => "${UNSET}" codec => json }`, "x", `"path":"/unset"`, "_jsonparsefailure"},
	} {
		for _, sandbox := range []bool{false, true} {
			r := startAll(t, Config{Origin: Here, Sandbox: sandbox}, "input { "+c.input+" } output { stdout { } }").Feed("", c.line)
			if len(r.Outputs) != 1 || !strings.Contains(string(r.Outputs[0].JSON), c.want) {
				t.Fatalf("%s: %v", c.input, r.Outputs)
			}
			if first := r.Steps[0]; first.Failed != (c.failure != "") || !strings.HasSuffix(first.Error, c.failure) || first.Skipped != "" {
				t.Errorf("%s: %+v", c.input, first)
			}
		}
	}
}

func TestEventsFollowLinks(t *testing.T) {
	for _, quick := range []bool{false, true} {
		trial := startAll(t, Config{},
			`input { stdin { } } output { pipeline { id => link send_to => [c, b] } }`,
			`input { pipeline { address => b tags => [b] } } output { pipeline { send_to => [c, unheard] id => partly } }`,
			`input { pipeline { address => c id => in } } filter { mutate { add_tag => c } } output { stdout { id => out } }`,
			`input { pipeline { address => d } } filter { broken { } } output { stdout { } }`)
		trial.Quick = quick
		r := trial.Feed("", "x")
		var got []string
		for _, o := range r.Outputs {
			tags, _ := o.Event.Root().Get("tags")
			got = append(got, Name(o.Pipeline, o.Vertex)+tags.Text())
		}
		if want := []string{`c:out["c"]`, `b:partly["b"]`, `c:out["b", "c"]`}; !slices.Equal(got, want) {
			t.Errorf("quick %v: %q", quick, got)
		}
		if !quick && !slices.Contains(r.Path, "c:in") {
			t.Error(r.Path)
		}
	}
}

func TestALoopOfLinksEnds(t *testing.T) {
	r := startAll(t, Config{Hosted: true}, `input { stdin { } } output { pipeline { send_to => b } }`,
		`input { pipeline { address => b } } output { pipeline { send_to => b } }`).Feed("", "x")
	if !strings.Contains(r.Error, "limited to") {
		t.Error(r.Error)
	}
}

func TestATappedEventShowsItsOwnRoute(t *testing.T) {
	const text = `input { tcp { id => web port => 1 type => web } udp { id => app port => 1 type => app tags => [in] } }
		filter { if [host][ip] == "10.0.0.7" { mutate { id => mark add_tag => known } } }
		output { if [type] == "web" { stdout { id => a } } else { stdout { id => b } } }`
	fields, _ := new(event.JSONDecoder).Parse(nil, `{"message":"x","type":"app","host":{"ip":"10.0.0.7"},"tags":["in"],"n":1.0}`)
	record := eventops.AppendBinary(nil, event.FromObject(nil, fields.Object(), event.Now()))
	r := startAll(t, Config{Origin: Here}, text).Retrace(Tapped{From: "app", Record: record})
	if r.Path[0] != "app" || len(r.Outputs) != 1 || r.Outputs[0].Vertex != "b" || !strings.Contains(string(r.Outputs[0].JSON), `["in","known"],"n":1.0`) {
		t.Errorf("%+v", r)
	}
	if r = startAll(t, Config{}, text).Retrace(Tapped{From: "app", Record: record[:9]}); !strings.Contains(r.Error, "cannot read") {
		t.Errorf("%+v", r)
	}
}

func TestACancelledTrialEndsAndStoresNothing(t *testing.T) {
	t.Chdir(t.TempDir())
	ctx, cancel := context.WithTimeout(t.Context(), 50*time.Millisecond)
	defer cancel()
	r := startAll(t, Config{Context: ctx}, `input { stdin { } } filter { sleep { time => 3600 } } output { stdout { } }`).Feed("", "x")
	if files, _ := os.ReadDir("."); !strings.Contains(r.Error, "cancelled") || len(files)+len(r.Outputs) > 0 {
		t.Errorf("%+v, and the files %v", r, files)
	}
}
