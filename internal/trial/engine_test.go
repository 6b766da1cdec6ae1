package trial

import (
	"encoding/json"
	"log/slog"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/sluice/sluice/event"
	"github.com/sluice/sluice/internal/config"
	"github.com/sluice/sluice/internal/config/settings"
	"github.com/sluice/sluice/internal/engine"
	"github.com/sluice/sluice/internal/graph"
	"github.com/sluice/sluice/internal/load"
	"github.com/sluice/sluice/internal/monitor"
	"github.com/sluice/sluice/internal/plugins/all"
	"github.com/sluice/sluice/plugin"
)

var timestamps = regexp.MustCompile(`\d{4}-\d\d-\d\dT[\d:.]+Z`)

// agree checks that a trial gives the events that the engine does, byte for byte and in order, but
// for times that came from the clock.
func agree(t *testing.T, ecs, codec, filters string, lines []string) {
	var entries []graph.Entry
	for key, value := range map[string]string{"path.data": t.TempDir(), "pipeline.workers": "1", "pipeline.ecs_compatibility": ecs} {
		entries = append(entries, graph.Entry{Key: key, Value: graph.Value{Kind: graph.String, Text: value}})
	}
	s, _ := settings.Load(entries, nil)
	text := "input { stdin { codec => " + codec + " } } filter {\n" + filters + "\n} output { stdout { codec => json_lines } }"
	g, _ := config.Parse([]config.Source{{Name: "case.conf", Text: text}}, config.Options{})
	var stdout strings.Builder
	began, catalog := time.Now().Add(-time.Second), all.Catalog()
	host := load.Host{Host: plugin.Host{Log: slog.New(slog.DiscardHandler), Stdin: strings.NewReader(strings.Join(lines, "\n") + "\n"), Stdout: &stdout}}
	host.Variables = func(name string) (string, bool) { return "UTC", name == "TZ" }
	p, problems := engine.Build(g, s, catalog, host)
	if p == nil && slices.ContainsFunc(problems, func(p plugin.Problem) bool { return p.Code == graph.CodeRubyRuntime }) {
		t.Skip("this case needs ruby")
	}
	trial, more := New(g, Config{Live: true, Settings: s, Catalog: catalog, Host: host})
	if p == nil || trial == nil {
		t.Fatal(problems, more)
	}
	defer trial.Close()
	for _, step := range []func() error{trial.Start, p.Start, func() error { return p.Watch(new(monitor.CPU)).Run() }} {
		if err := step(); err != nil {
			t.Fatal(err)
		}
	}
	var results []Result
	for _, line := range lines {
		results = append(results, trial.Feed("", line))
	}
	var got []byte
	for _, r := range append(results, trial.Finish()...) {
		for _, o := range r.Outputs {
			got = append(o.Event.AppendJSON(got), '\n')
		}
	}
	timeless := func(text string) string {
		return timestamps.ReplaceAllStringFunc(text, func(stamp string) string {
			if at, _ := event.ParseTime(stamp); at.After(began) && !at.After(time.Now()) {
				return "now"
			}
			return stamp
		})
	}
	if got, want := timeless(string(got)), timeless(stdout.String()); got != want {
		t.Errorf("%s\ntrial:\n%s\nengine:\n%s", filters, got, want)
	}
}

func TestATrialAgreesWithTheEngineOnRecordedCases(t *testing.T) {
	files, _ := filepath.Glob("../../e2e/testdata/conformance/*.jsonl")
	if len(files) == 0 {
		t.Fatal("no recorded cases")
	}
	for _, file := range files {
		data, err := os.ReadFile(file)
		if err != nil {
			t.Fatal(err)
		}
		for line := range strings.Lines(string(data)) {
			var c struct {
				Name, ECS, Filter string
				Input             []json.RawMessage
			}
			if err := json.Unmarshal([]byte(line), &c); err != nil {
				t.Fatal(err)
			}
			t.Run(c.Name, func(t *testing.T) {
				t.Parallel()
				var lines []string
				for _, e := range c.Input {
					lines = append(lines, string(e))
				}
				agree(t, c.ECS, "json_lines", c.Filter, lines)
			})
		}
	}
}

func TestATrialFramesLinesAsTheEngineDoes(t *testing.T) {
	lines := []string{"a,b", "", " c", `{"d":1}`, "", "", "e\xff", " "}
	for _, codec := range []string{
		"line", "json_lines", "plain", "json",
		`multiline { pattern => "^ " what => previous }`, `multiline { pattern => "^$" negate => true what => next }`,
	} {
		for _, ecs := range []string{"disabled", "v8"} {
			t.Run(codec+ecs, func(t *testing.T) { agree(t, ecs, codec, "", lines) })
		}
	}
}
