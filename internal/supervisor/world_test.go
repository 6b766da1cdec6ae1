package supervisor

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"math"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/sluice/sluice/event"
	"github.com/sluice/sluice/internal/budget"
	"github.com/sluice/sluice/internal/bus"
	"github.com/sluice/sluice/internal/config/setup"
	"github.com/sluice/sluice/internal/engine"
	"github.com/sluice/sluice/internal/graph"
	"github.com/sluice/sluice/internal/load"
	"github.com/sluice/sluice/internal/monitor"
	"github.com/sluice/sluice/internal/plugins/codec/plain"
	"github.com/sluice/sluice/internal/plugins/input/generator"
	pipelineinput "github.com/sluice/sluice/internal/plugins/input/pipeline"
	"github.com/sluice/sluice/internal/plugins/output/null"
	pipelineoutput "github.com/sluice/sluice/internal/plugins/output/pipeline"
	"github.com/sluice/sluice/internal/plugins/output/sharded"
	"github.com/sluice/sluice/internal/plugins/predicate/ifelse"
	"github.com/sluice/sluice/internal/queue/disk"
	"github.com/sluice/sluice/internal/queue/memory"
	"github.com/sluice/sluice/plugin"
)

// world is a real process around a modelled machine. Its input source, filter work and output dest
// take their behaviour from their options, and spend nothing but time, so they can run on a fake clock.
type world struct {
	t     testing.TB
	dir   string
	began time.Time
	*Supervisor
	stop func()

	cores        float64
	running      chan struct{} // holds one token for each core in use
	used, denied atomic.Int64
	delivered    atomic.Int64

	mu  sync.Mutex
	log bytes.Buffer
}

// start runs the configs as the pipelines a, b, c and so on. A setting is name=value, for one pipeline
// after its id and a colon.
func start(t testing.TB, cores float64, configs []string, settings ...string) *world {
	t.Helper()
	w := &world{t: t, dir: t.TempDir(), began: time.Now(), cores: cores, running: make(chan struct{}, int(math.Ceil(cores)))}
	var listing strings.Builder
	for i, config := range configs {
		id := string(rune('a' + i))
		fmt.Fprintf(&listing, "- pipeline.id: %s\n  path.config: '%s'\n", id, w.write(id, config))
		for _, setting := range settings {
			if own, found := strings.CutPrefix(setting, id+":"); found {
				fmt.Fprintf(&listing, "  %s\n", strings.Replace(own, "=", ": ", 1))
			}
		}
	}
	w.write("pipelines.yml", listing.String())
	var flags []graph.Entry
	for _, setting := range append([]string{"path.settings=" + w.dir, "path.data=" + filepath.Join(w.dir, "data")}, settings...) {
		if name, value, _ := strings.Cut(setting, "="); !strings.Contains(name, ":") {
			flags = append(flags, graph.Entry{Key: name, Value: graph.Value{Kind: graph.String, Text: value}})
		}
	}
	process := setup.Load(flags, func(string) (string, bool) { return "", false })
	w.Supervisor = &Supervisor{Process: process, Catalog: w.catalog(), Show: func(setup.Report) {}}
	w.Host = load.Host{Host: plugin.Host{Log: slog.New(slog.NewTextHandler(w, nil)), Stdout: io.Discard}}
	w.Host.Budget = budget.New(cmp.Or(int64(process.Settings.Memory), 1<<30))
	w.cpu.Meter = func() monitor.CPUSample {
		return monitor.CPUSample{Used: time.Duration(w.used.Load()), Denied: time.Duration(w.denied.Load()), Cores: cores, Limited: cores < 1}
	}
	if report, _, err := w.Load(); err != nil || !w.CanRun() {
		t.Fatalf("%v %+v", err, report.Problems)
	}
	ctx, cancel := context.WithCancel(context.Background())
	var running sync.WaitGroup
	running.Go(func() { _ = w.Run(Signals{Stop: ctx, Abandon: ctx}) }) // a test that cares reads the findings
	w.stop = func() {
		cancel()
		running.Wait()
		time.Sleep(50 * time.Millisecond) // an abandoned attempt may still be writing a dead letter
	}
	t.Cleanup(w.stop)
	return w
}

// write saves a file, which is a graph if its text starts as one.
func (w *world) write(name, text string) string {
	if !strings.Contains(name, ".") && strings.HasPrefix(text, "graph:") {
		name += ".yml"
	}
	path := filepath.Join(w.dir, name)
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		w.t.Fatal(err)
	}
	return path
}

func (w *world) Write(p []byte) (int, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.log.Write(p)
}

func (w *world) logged() string {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.log.String()
}

// snapshot returns one pipeline, and the colour of the node.
func (w *world) snapshot(id string) (found *engine.Snapshot, node monitor.Status) {
	for _, p := range w.Pipelines() {
		s := p.Watch.Snapshot()
		node = max(node, s.Status())
		if s.Settings.PipelineID == id {
			found = s
		}
	}
	return found, node
}

func (w *world) catalog() load.Catalog {
	between := new(bus.Bus)
	return load.Catalog{
		memory.Spec(), memory.SynchronousSpec(), disk.Spec(), sharded.Spec(), ifelse.Spec(), generator.Spec(), null.Spec(), plain.Spec(),
		pipelineinput.Spec(between), pipelineoutput.Spec(between),
		plugin.DefineInput("source", "", func(o sourceOptions, _ *plugin.Env) (plugin.Input, error) { return source{o}, nil }),
		plugin.DefineFilter("work", "", w.newWork),
		plugin.DefineFilter("lookup", "", w.newLookup),
		plugin.DefineOutput("dest", "", func(o destOptions, _ *plugin.Env) (plugin.Output, error) {
			return &dest{destOptions: o, world: w}, nil
		}),
	}
}

func pause(ctx context.Context, d time.Duration) error {
	select {
	case <-time.After(d):
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

// compute takes d of the machine's CPU time.
func (w *world) compute(ctx context.Context, d time.Duration) {
	if d == 0 {
		return
	}
	began := time.Now()
	w.running <- struct{}{}
	_ = pause(ctx, time.Duration(float64(d)*math.Ceil(w.cores)/w.cores))
	<-w.running
	w.used.Add(int64(d))
	w.denied.Add(int64(time.Since(began) - d))
}

type sourceOptions struct {
	Rate  int           `opt:"rate" default:"2000" help:"Events a second, if nothing holds it back."`
	Size  int           `opt:"size" default:"100" help:"Events in a push."`
	Bytes int           `opt:"bytes" default:"8" help:"The length of each message."`
	Await bool          `opt:"await" help:"Wait for the acknowledgement of each push."`
	Hot   bool          `opt:"hot" help:"Nine events in ten have the same key."`
	Down  bool          `opt:"down" help:"Fail to connect."`
	Lossy bool          `opt:"lossy" help:"Lose datagrams."`
	Until time.Duration `opt:"until" default:"1h" help:"When to stop sending."`
}

type source struct{ sourceOptions }

func (s source) Trouble() error {
	if s.Down {
		return errors.New("the broker refuses connections")
	}
	return nil
}

func (s source) Drops() map[string]int64 {
	if s.Lossy {
		return map[string]int64{"overflow": time.Now().Unix()}
	}
	return nil
}

func (s source) Run(ctx context.Context, sink plugin.Sink) error {
	key, message := event.MustPath("key"), event.MustPath("message")
	text := event.String(strings.Repeat("x", s.Bytes))
	end, n := time.Now().Add(s.Until), 0
	for !s.Down && ctx.Err() == nil && time.Now().Before(end) {
		next := time.Now().Add(time.Second * time.Duration(s.Size) / time.Duration(s.Rate))
		var b event.Batch
		for range s.Size {
			n++
			k := n
			if s.Hot && n%10 > 0 {
				k = 0
			}
			e := b.New()
			if err := errors.Join(e.Set(key, event.Int(int64(k))), e.Set(message, text)); err != nil {
				return err
			}
		}
		acked := make(chan struct{})
		if s.Await {
			event.BindAwaited(b.Events, func(error) { close(acked) })
		} else {
			event.Bind(b.Events, true, func(error) {})
			close(acked)
		}
		_ = sink.Push(b.Take()) // it fails only once ctx has ended
		select {
		case <-acked:
		case <-ctx.Done():
		}
		_ = pause(ctx, time.Until(next))
	}
	<-ctx.Done()
	return nil
}

type workOptions struct {
	Wait   time.Duration `opt:"wait" help:"The time that each event waits."`
	CPU    time.Duration `opt:"cpu" help:"The CPU time of each event."`
	Order  bool          `opt:"order" help:"Need the events in order."`
	Shared bool          `opt:"shared" help:"Take one batch at a time."`
	Fail   bool          `opt:"fail" help:"Fail on each event."`
}

type work struct {
	workOptions
	*world
	turn chan struct{}
}

func (w *world) newWork(o workOptions, env *plugin.Env) (plugin.Filter, error) {
	if o.Order {
		env.Declare(plugin.NeedsOrder)
	}
	return work{o, w, make(chan struct{}, 1)}, nil
}

func (f work) Serial() bool { return f.Shared }

func (f work) Process(ctx context.Context, b *plugin.Batch) error {
	if f.Shared {
		f.turn <- struct{}{}
		defer func() { <-f.turn }()
	}
	n := time.Duration(len(b.Peek()))
	f.compute(ctx, n*f.CPU)
	_ = pause(ctx, n*f.Wait)
	for e := range b.All() {
		if f.Fail {
			b.Fail(e, errors.New("the service timed out"), "_failed")
		}
	}
	return nil
}

type lookupOptions struct {
	PoolMax int `opt:"pool_max" default:"4" help:"The most look-ups at once."`
}

// lookup asks a service that takes 100 ms about every tenth event, through one pool.
type lookup struct{ pool chan struct{} }

func (w *world) newLookup(o lookupOptions, _ *plugin.Env) (plugin.Filter, error) {
	return lookup{make(chan struct{}, o.PoolMax)}, nil
}

func (f lookup) Process(ctx context.Context, b *plugin.Batch) error {
	var calls sync.WaitGroup
	for range len(b.Peek()) / 10 {
		calls.Go(func() {
			f.pool <- struct{}{}
			_ = pause(ctx, 100*time.Millisecond)
			<-f.pool
		})
	}
	calls.Wait()
	for range b.All() {
	}
	return nil
}

type destOptions struct {
	Latency  time.Duration `opt:"latency" default:"2ms" help:"The time of a request."`
	Capacity int           `opt:"capacity" help:"The events that it can take in a second; more wait in line."`
	Quota    int           `opt:"quota" help:"The events that it takes in a second; more are throttled."`
	Local    bool          `opt:"local" help:"Be a file."`
	Fault    string        `opt:"fault" enum:"down,reject,reject_half,hang,flaky" help:"What goes wrong."`
	From     time.Duration `opt:"from" help:"When the fault begins."`
	Until    time.Duration `opt:"until" default:"1h" help:"When the fault ends."`
}

type dest struct {
	destOptions
	world *world

	mu       sync.Mutex
	freeAt   time.Time // when it has worked off what it has taken
	requests int
}

func (d *dest) Policy() plugin.Policy { return plugin.Policy{Local: d.Local, MaxBackoff: time.Second} }

// admit returns how long the events wait in line, or why they are turned away.
func (d *dest) admit(events int) (time.Duration, error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.requests++
	line := max(time.Until(d.freeAt), 0)
	switch {
	case d.Fault == "flaky" && d.requests%3 == 0:
		return 0, errors.New("502 Bad Gateway")
	case d.Quota > 0 && line > 200*time.Millisecond:
		return 0, plugin.Throttled(errors.New("429 Too Many Requests"), 0)
	case d.Quota > 0:
		d.freeAt = time.Now().Add(line + time.Second*time.Duration(events)/time.Duration(d.Quota))
	case d.Capacity > 0:
		d.freeAt = time.Now().Add(line + time.Second*time.Duration(events)/time.Duration(d.Capacity))
		return time.Until(d.freeAt), nil
	}
	return 0, nil
}

func (d *dest) Send(ctx context.Context, events []*event.Event, r *plugin.Results) error {
	fault, age := d.Fault, time.Since(d.world.began)
	if age < d.From || age >= d.Until {
		fault = ""
	}
	switch fault {
	case "down":
		return errors.New("connection refused")
	case "hang":
		return pause(ctx, time.Hour)
	case "reject":
		return plugin.Rejected(errors.New("400 mapping conflict"))
	case "reject_half":
		for i := range len(events) / 2 {
			r.Set(i, plugin.Rejected(errors.New("400 mapping conflict")))
		}
	}
	line, err := d.admit(len(events))
	err = cmp.Or(pause(ctx, d.Latency+line), err)
	if err == nil {
		d.world.delivered.Add(int64(len(events)))
	}
	return err
}
