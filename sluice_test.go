package sluice_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"runtime/debug"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"go.uber.org/goleak"

	"github.com/sluice/sluice"
	"github.com/sluice/sluice/event"
	"github.com/sluice/sluice/plugin"
	"github.com/sluice/sluice/plugin/plugintest"
)

// No test may leave a goroutine behind.
func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

type receive = func(context.Context, []*event.Event) error

const through = "input { app {} } output { back {} }"

// config has the feed app and the receiver back.
func config(t *testing.T, text string, r receive) (sluice.Config, *sluice.Feed) {
	feed := sluice.NewFeed("app")
	return sluice.Config{
		Text: text, DataDir: t.TempDir(), Log: slog.New(slog.DiscardHandler),
		Plugins: []plugin.Spec{feed.Spec(), sluice.Receiver("back", r)},
	}, feed
}

func start(t *testing.T, c sluice.Config) *sluice.Pipeline {
	t.Helper()
	p, err := sluice.Start(c)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if err := p.Stop(t.Context()); err != nil { // that context has ended, so nothing is drained
			t.Error(err)
		}
	})
	return p
}

func send(t *testing.T, feed *sluice.Feed, objects ...string) {
	t.Helper()
	if err := feed.Send(t.Context(), plugintest.Events(t, objects...)...); err != nil {
		t.Error(err)
	}
}

func into(got chan<- *event.Event) receive {
	return func(_ context.Context, events []*event.Event) error {
		for _, e := range events {
			got <- e
		}
		return nil
	}
}

func down(context.Context, []*event.Event) error { return errors.New("down") }

func ended() context.Context {
	ctx, cancel := context.WithCancel(context.Background())
	cancel()
	return ctx
}

func TestSendReturnsOnceDeliveredAndLeavesItsEventsAlone(t *testing.T) {
	got, attempts := make(chan *event.Event, 1), 0
	c, feed := config(t, "input { app { tags => fed } } filter { mutate { uppercase => '[a][b]' } } output { back {} }",
		func(ctx context.Context, events []*event.Event) error {
			attempts++
			if attempts == 1 {
				events[0].Tag("scribbled")
				return errors.New("not yet")
			}
			return into(got)(ctx, events)
		})
	limit := debug.SetMemoryLimit(-1)
	start(t, c)
	const object = `{"a":{"b":"x"},"@metadata":{"m":1}}`
	events := plugintest.Events(t, object)
	if err := feed.Send(t.Context(), events...); err != nil || len(got) != 1 || attempts != 2 {
		t.Fatalf("%v, with %d events after %d attempts", err, len(got), attempts)
	}
	plugintest.WantEvents(t, []*event.Event{<-got}, `{"a":{"b":"X"},"tags":["fed"],"@metadata":{"m":1}}`)
	plugintest.WantEvents(t, events, object)
	if debug.SetMemoryLimit(-1) != limit {
		t.Error("the collector was tuned")
	}
}

func TestARejectedEventIsDeadLettered(t *testing.T) {
	c, feed := config(t, through, func(context.Context, []*event.Event) error { return plugin.Rejected(errors.New("bad")) })
	start(t, c)
	send(t, feed, `{}`)
	if stored, _ := filepath.Glob(filepath.Join(c.DataDir, "dead_letter_queue", "main", "*")); len(stored) == 0 {
		t.Error("there are no dead letters")
	}
}

func TestADiskQueueKeepsWhatItAcknowledgedForTheNextStart(t *testing.T) {
	c, feed := config(t, through, down)
	c.Settings = map[string]any{"queue.type": "persisted"}
	first := start(t, c)
	send(t, feed, `{"n":1}`)
	if err := first.Stop(ended()); err != nil {
		t.Fatal(err)
	}
	got := make(chan *event.Event, 2)
	c.Plugins[1] = sluice.Receiver("back", into(got))
	volatile := c
	volatile.Settings = nil
	if _, err := sluice.Start(volatile); err == nil {
		t.Error("a start left the disk queue's events behind")
	}
	start(t, c)
	plugintest.WantEvents(t, []*event.Event{<-got}, `{"n":1}`)
	send(t, feed, `{"n":2}`)
	plugintest.WantEvents(t, []*event.Event{<-got}, `{"n":2}`)
}

func TestEverySendHearsOfAStopOnce(t *testing.T) {
	for name, r := range map[string]receive{"down": down, "up": func(context.Context, []*event.Event) error { return nil }} {
		t.Run(name, func(t *testing.T) {
			var delivered, acknowledged, sent, told atomic.Int64
			c, feed := config(t, through, func(ctx context.Context, events []*event.Event) error {
				err := r(ctx, events)
				if err == nil {
					delivered.Add(int64(len(events)))
				}
				return err
			})
			p := start(t, c)
			var senders sync.WaitGroup
			begun := make(chan struct{})
			for range 8 {
				senders.Go(func() {
					var stopped atomic.Bool
					for !stopped.Load() {
						if sent.Add(1) == 200 {
							close(begun)
						}
						feed.SendAsync(t.Context(), func(err error) {
							told.Add(1)
							if err == nil {
								acknowledged.Add(1)
								return
							}
							stopped.Store(true)
							if !errors.Is(err, sluice.ErrStopped) {
								t.Error(err)
							}
						}, event.New(nil, event.Now()))
					}
				})
			}
			<-begun
			ctx := t.Context()
			if name == "down" {
				ctx = ended()
			}
			if err := p.Stop(ctx); err != nil {
				t.Error(err)
			}
			senders.Wait()
			if told.Load() != sent.Load() || acknowledged.Load() != delivered.Load() {
				t.Errorf("%d sent, %d told, %d acknowledged, %d delivered", sent.Load(), told.Load(), acknowledged.Load(), delivered.Load())
			}
		})
	}
}

func TestASendHearsOfAStopThatLeavesAReceiverStuck(t *testing.T) {
	entered, release := make(chan struct{}), make(chan struct{})
	defer close(release)
	c, feed := config(t, through, func(context.Context, []*event.Event) error {
		close(entered)
		<-release
		return nil
	})
	p := start(t, c)
	outcome := make(chan error, 2)
	feed.SendAsync(t.Context(), func(err error) { outcome <- err }, event.New(nil, event.Now()))
	<-entered
	if err := p.Stop(ended()); err != nil {
		t.Error(err)
	}
	if len(outcome) != 1 || !errors.Is(<-outcome, sluice.ErrStopped) {
		t.Error("the sender was not told once")
	}
}

func TestTheMemoryBudgetHoldsASenderBack(t *testing.T) {
	c, feed := config(t, through, down)
	c.Settings = map[string]any{"limits.memory": "1mb"}
	start(t, c)
	e := event.New(nil, event.Now())
	e.Root().Set(nil, "message", event.String(strings.Repeat("x", 300<<10)))
	refused := make(chan error, 20)
	for taken := 0; len(refused) == 0; taken++ {
		if taken == 10 {
			t.Fatal("3 MB were taken")
		}
		ctx, cancel := context.WithTimeout(t.Context(), 50*time.Millisecond)
		feed.SendAsync(ctx, func(err error) { refused <- err }, e)
		cancel()
	}
	if err := <-refused; !errors.Is(err, context.DeadlineExceeded) {
		t.Error(err)
	}
}

func TestAReceiverMaySendToAnotherPipeline(t *testing.T) {
	got := make(chan *event.Event, 1)
	below, next := config(t, "input { app { tags => below } } output { back {} }", into(got))
	above, feed := config(t, through, func(ctx context.Context, events []*event.Event) error { return next.Send(ctx, events...) })
	start(t, below)
	start(t, above)
	send(t, feed, `{}`)
	plugintest.WantEvents(t, []*event.Event{<-got}, `{"tags":["below"]}`)
	if _, err := sluice.Start(above); err == nil || !strings.Contains(err.Error(), "in use") {
		t.Errorf("a second pipeline on one feed: %v", err)
	}
	send(t, feed, `{}`)
}

func TestBuiltInPluginsEndWithThePipeline(t *testing.T) {
	var posts atomic.Int64
	server := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { posts.Add(1) }))
	defer server.Close()
	before := goleak.IgnoreCurrent()
	dir := t.TempDir()
	c, feed := config(t, fmt.Sprintf(`
		input {
			app {} heartbeat { interval => 3600 } file { path => %[1]q }
			tcp { host => "127.0.0.1" port => 0 } udp { host => "127.0.0.1" port => 0 } http { host => "127.0.0.1" port => 0 }
		}
		filter {
			useragent { source => message target => ua } throttle { key => a after_count => 9 }
			aggregate { task_id => "%%{n}" code => "map['n'] = 1" } http { url => %[3]q target_body => reply target_headers => head }
		}
		output { file { path => %[2]q gzip => true } http { url => %[3]q http_method => post } }`,
		filepath.Join(dir, "*.log"), filepath.Join(dir, "out.gz"), server.URL), nil)
	c.Settings = map[string]any{"queue": map[string]any{"type": "persisted", "compression": "speed", "drain": true}}
	p := start(t, c)
	send(t, feed, `{"n":1,"message":"curl/8"}`)
	if err := p.Stop(t.Context()); err != nil || posts.Load() < 2 {
		t.Errorf("%v after %d requests", err, posts.Load())
	}
	goleak.VerifyNone(t, before)
}

func TestAFailedStartLeavesNothingRunning(t *testing.T) {
	l, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer l.Close()
	tcp := fmt.Sprintf(`tcp { host => "127.0.0.1" port => %d }`, l.Addr().(*net.TCPAddr).Port)
	c, feed := config(t, "input { "+tcp+" app {} } output { back {} }", down)
	if p, err := sluice.Start(c); err == nil {
		t.Error("it started on a port that is taken", p.Stop(ended()))
	}
	if err := feed.Send(t.Context(), event.New(nil, event.Now())); !errors.Is(err, sluice.ErrStopped) {
		t.Error(err)
	}
}

func TestAGraphInTextWithVariablesAndStreams(t *testing.T) {
	var out strings.Builder
	c, _ := config(t, `graph:
  in: {component: input-stdin, to: out}
  out: {component: output-stdout, options: {codec: {line: {format: "${SAY} %{message}"}}}}`, nil)
	c.Stdin, c.Stdout = strings.NewReader("ada\n"), &out
	c.Variables = func(name string) (string, bool) { return "hello", name == "SAY" }
	if err := start(t, c).Wait(); err != nil || out.String() != "hello ada\n" {
		t.Errorf("%q, %v", &out, err)
	}
}

func TestAGraphOfGoValuesWithShards(t *testing.T) {
	type options struct {
		Wait   time.Duration               `opt:"wait"`
		Token  plugin.Secret               `opt:"token"`
		Size   plugin.Size                 `opt:"size"`
		Field  event.Path                  `opt:"field"`
		Steps  plugin.Map[string, int]     `opt:"steps"`
		Ratios plugin.Map[string, float64] `opt:"ratios"`
	}
	var seen options
	got := make(chan *event.Event, 1)
	c, feed := config(t, "", into(got))
	c.Plugins = append(c.Plugins, plugin.DefineInput("probe", "", func(o options, _ *plugin.Env) (plugin.Input, error) {
		seen = o
		return idle{}, nil
	}))
	want := options{1500 * time.Millisecond, "s3cret", 4096, event.MustPath("[a][b]"),
		plugin.Map[string, int]{{Key: "z", Value: 1}, {Key: "a", Value: 2}}, plugin.Map[string, float64]{{Key: "a", Value: 0.5}, {Key: "b", Value: 2}}}
	c.Graph = []sluice.Vertex{
		{ID: "probe", Component: "input-probe", To: []string{"out"}, Options: map[string]any{"wait": want.Wait, "token": want.Token,
			"size": want.Size, "field": want.Field, "steps": want.Steps, "ratios": map[string]float64{"b": 2, "a": 0.5}}},
		{ID: "in", Component: "input-app", To: []string{"out"}},
		{ID: "out", Component: "output-sharded", Options: map[string]any{"strategy": "failover"},
			Shards: []sluice.Vertex{{ID: "a", Component: "output-down", Weight: 2}, {ID: "b", Component: "output-back"}}},
	}
	c.Plugins = append(c.Plugins, sluice.Receiver("down", down))
	start(t, c)
	if fmt.Sprint(seen) != fmt.Sprint(want) || seen.Token != want.Token {
		t.Errorf("the options are %+v", seen)
	}
	send(t, feed, `{"n":1}`)
	plugintest.WantEvents(t, []*event.Event{<-got}, `{"n":1}`)
}

type idle struct{}

func (idle) Run(context.Context, plugin.Sink) error { return nil }

func TestProblemsHaveTheirPlace(t *testing.T) {
	text := func(text string) func(*sluice.Config) { return func(c *sluice.Config) { c.Text = text } }
	setting := func(name string, value any) func(*sluice.Config) {
		return func(c *sluice.Config) { c.Settings = map[string]any{name: value} }
	}
	extra := func(s plugin.Spec) func(*sluice.Config) {
		return func(c *sluice.Config) { c.Plugins = append(c.Plugins, s) }
	}
	vertex := func(v sluice.Vertex) func(*sluice.Config) {
		return func(c *sluice.Config) {
			c.Text, c.Graph = "", []sluice.Vertex{{ID: "in", Component: "input-app", To: []string{"v"}}, v, {ID: "out", Component: "output-back"}}
		}
	}
	filter := func(name string, options map[string]any) func(*sluice.Config) {
		return vertex(sluice.Vertex{ID: "v", Component: "filter-" + name, Options: options, To: []string{"out"}})
	}
	t.Setenv("AMBIENT", "x")
	for want, change := range map[string]func(*sluice.Config){
		"Config: error: a pipeline needs either Text or Graph":          text(""),
		"DataDir: error: a pipeline needs a folder":                     func(c *sluice.Config) { c.DataDir = "" },
		"Text:1:15: error: the app input has no option":                 text("input { app { prot => 1 } } output { back {} }"),
		"Text:1:23: error: the variable AMBIENT is not set":             text(`input { app { type => "${AMBIENT}" } } output { back {} }`),
		"Text:1:27: error: a pipeline inside a program has no other":    text("input { app {} } output { pipeline { send_to => a } }"),
		"Settings[api.http.port]: error: api.http.port is a setting of": setting("api.http.port", 9600),
		"Settings[path.config]: error: path.config is a setting of":     setting("path.config", "a.conf"),
		"Settings[pipeline.workers]: error":                             setting("pipeline.workers", "many"),
		"Settings[pipeline.wrokers]: error":                             setting("pipeline.wrokers", 1),
		`"output-file": Sluice has a built-in output of that name`:      extra(sluice.Receiver("file", down)),
		`"output-back" twice`:                                           extra(sluice.Receiver("back", down)),
		`"output-my out": a name starts with a letter`:                  extra(sluice.Receiver("my out", down)),
		"make it with plugin.DefineInput":                               extra(plugin.Spec{Kind: plugin.KindFilter, Name: "bare"}),
		"its options are of type int":                                   extra(plugin.DefineInput("n", "", func(int, *plugin.Env) (plugin.Input, error) { return idle{}, nil })),
		`Graph[v]: error: Sluice has no filter named "grock"`:           filter("grock", nil),
		"Graph[v].Options[percentage]: error":                           filter("drop", map[string]any{"percentage": "most"}),
		"Graph[v].Options[add_tag][0]: error: a config cannot hold":     filter("drop", map[string]any{"add_tag": []any{io.Discard}}),
		"Graph[v].To: error":                                            vertex(sluice.Vertex{ID: "v", Component: "filter-drop", To: []string{"out", "uot"}}),
		"Graph[1]: error: a vertex needs an ID":                         vertex(sluice.Vertex{Component: "output-null"}),
		"Graph[v]: error: only a shard has a Weight":                    vertex(sluice.Vertex{ID: "v", Component: "output-null", Weight: 1}),
		"Graph[v].Arms[0]:1:8: error":                                   vertex(sluice.Vertex{ID: "v", Component: "predicate-ifelse", Arms: []sluice.Arm{{Condition: "[a] == ?", To: []string{"out"}}}}),
	} {
		c, _ := config(t, through, down)
		change(&c)
		_, err := sluice.Start(c)
		if _, ok := errors.AsType[*sluice.ConfigError](err); !ok || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v\nwant %s", err, want)
		}
	}
}

func BenchmarkSend(b *testing.B) {
	feed := sluice.NewFeed("app")
	p, err := sluice.Start(sluice.Config{Text: "input { app {} } output { null {} }", Plugins: []plugin.Spec{feed.Spec()}, DataDir: b.TempDir()})
	if err != nil {
		b.Fatal(err)
	}
	events := slices.Repeat(plugintest.Events(b, `{"message":"hello","host":{"name":"a"}}`), 125)
	for b.Loop() {
		if err := feed.Send(b.Context(), events...); err != nil {
			b.Fatal(err)
		}
	}
	if err := p.Stop(b.Context()); err != nil {
		b.Fatal(err)
	}
}
