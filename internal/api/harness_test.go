package api

import (
	"context"
	"errors"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/sluice/sluice/event"
	"github.com/sluice/sluice/internal/config"
	"github.com/sluice/sluice/internal/config/settings"
	"github.com/sluice/sluice/internal/engine"
	"github.com/sluice/sluice/internal/graph"
	"github.com/sluice/sluice/internal/load"
	"github.com/sluice/sluice/internal/monitor"
	"github.com/sluice/sluice/internal/plugins/all"
	"github.com/sluice/sluice/internal/supervisor"
	"github.com/sluice/sluice/plugin"
)

// loaded takes settings as name=value.
func loaded(t *testing.T, flags ...string) *settings.Settings {
	t.Helper()
	var entries []graph.Entry
	for _, flag := range append([]string{"path.data=" + t.TempDir(), "pipeline.workers=2", "api.http.host=127.0.0.1", "api.http.port=0"}, flags...) {
		name, value, _ := strings.Cut(flag, "=")
		entries = append(entries, graph.Entry{Key: name, Value: graph.Value{Kind: graph.String, Text: value}})
	}
	s, problems := settings.Load(entries, nil)
	if problems.Errors() > 0 {
		t.Fatalf("%+v", problems)
	}
	return &s
}

// node is an API over real pipelines. It is also their input and output "test", which can be deaf
// and down.
type node struct {
	t          *testing.T
	handler    *handler
	watches    []*engine.Watch
	deaf, down atomic.Bool
	restored   atomic.Bool // no shard is ejected
}

func (n *node) Run(ctx context.Context, _ plugin.Sink) error {
	<-ctx.Done()
	return nil
}

func (n *node) Trouble() error {
	if n.deaf.Load() {
		return errors.New("the port is taken")
	}
	return nil
}

func (n *node) Send(context.Context, []*event.Event, *plugin.Results) error {
	if n.down.Load() {
		return errors.New("the key hunter2 is refused")
	}
	return nil
}

func (n *node) Shards() []monitor.Shard {
	if n.restored.Load() {
		return nil
	}
	return []monitor.Shard{{ID: "out/east", State: "ejected", Out: 3, Failures: 4, LastError: "tcp://bob:hunter2@east is down", Traffic: monitor.Traffic{InFlight: 2}}}
}

func (n *node) catalog() load.Catalog {
	type options struct {
		Key plugin.Secret `opt:"key"`
	}
	return append(all.Catalog(),
		plugin.DefineInput("test", "", func(options, *plugin.Env) (plugin.Input, error) { return n, nil }),
		plugin.DefineOutput("test", "", func(options, *plugin.Env) (plugin.Output, error) { return n, nil }))
}

func newNode(t *testing.T, flags ...string) *node {
	n, s := &node{t: t}, loaded(t, flags...)
	var wrong plugin.Problems
	g := newGuard(s, &wrong)
	if wrong.Errors() > 0 {
		t.Fatal(wrong)
	}
	g.loopback = true
	n.handler = newHandler(Config{Settings: s, Version: "v1.2.3", Catalog: n.catalog(), Pipelines: n.pipelines, Totals: n.totals}, g, "127.0.0.1:9600")
	return n
}

func (n *node) totals() (t supervisor.Totals) {
	for _, p := range n.pipelines() {
		t.Events = t.Events.Plus(p.Sample.Events)
		t.ReloadSuccesses, t.ReloadFailures = t.ReloadSuccesses+p.Reloads.Successes, t.ReloadFailures+p.Reloads.Failures
	}
	return t
}

func (n *node) pipelines() (pipelines []Pipeline) {
	for _, w := range n.watches {
		pipelines = append(pipelines, Pipeline{Snapshot: w.Snapshot()})
	}
	return pipelines
}

// start runs one more pipeline, until the test ends.
func (n *node) start(text string, flags ...string) *engine.Pipeline {
	n.t.Helper()
	g, problems := config.Parse([]config.Source{{Name: "test.conf", Text: text}}, config.Options{})
	p, more := engine.Build(g, *loaded(n.t, flags...), n.catalog(), load.Host{Host: plugin.Host{Log: slog.New(slog.DiscardHandler), Stdout: io.Discard}})
	if problems.Errors() > 0 || p == nil {
		n.t.Fatalf("%+v %+v", problems, more)
	}
	if err := p.Start(); err != nil {
		n.t.Fatal(err)
	}
	w, done := p.Watch(new(monitor.CPU)), make(chan struct{})
	n.watches = append(n.watches, w)
	go func() {
		defer close(done)
		_ = w.Run() // a test that cares reads the health report
	}()
	n.t.Cleanup(func() {
		p.Abandon()
		<-done
	})
	return p
}

func (n *node) do(r *http.Request) (int, string) {
	w := httptest.NewRecorder()
	n.handler.ServeHTTP(w, r)
	if strings.Contains(w.Body.String(), "hunter2") {
		n.t.Errorf("%s shows a secret: %s", r.URL, w.Body)
	}
	return w.Code, w.Body.String()
}

func get(path string) *http.Request {
	return httptest.NewRequest(http.MethodGet, "http://localhost:9600"+path, nil)
}

// want checks an answer's status, and that its body has each phrase, or lacks one that starts with !.
func (n *node) want(path string, status int, phrases ...string) string {
	n.t.Helper()
	got, body := n.do(get(path))
	if got != status {
		n.t.Errorf("%s: got %d, want %d: %s", path, got, status, body)
	}
	for _, phrase := range phrases {
		if text, absent := strings.CutPrefix(phrase, "!"); strings.Contains(body, text) == absent {
			n.t.Errorf("%s does not fit %s: %s", path, phrase, body)
		}
	}
	return body
}
