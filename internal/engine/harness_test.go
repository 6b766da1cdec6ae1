package engine

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"go.uber.org/goleak"

	"github.com/sluice/sluice/event"
	"github.com/sluice/sluice/internal/budget"
	"github.com/sluice/sluice/internal/config"
	"github.com/sluice/sluice/internal/config/settings"
	"github.com/sluice/sluice/internal/graph"
	"github.com/sluice/sluice/internal/load"
	"github.com/sluice/sluice/internal/plugins/all"
	"github.com/sluice/sluice/plugin"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

var numberField = event.MustPath("n")

func number(e *event.Event) int {
	v, _ := e.Get(numberField)
	n, _ := v.Int()
	return int(n)
}

// rig is a pipeline with the built-in plugins and some for tests: input-numbers pushes events with
// n = 0, 1, ..., output-record keeps what it gets, and filter-hook and filter-hold are scripted.
type rig struct {
	t      testing.TB
	data   string
	memory *budget.Budget
	// count is how many events the input pushes. With stay it then waits to be stopped.
	count            int
	stay, replayable bool
	// send may fail an attempt of the output with the given id.
	send func(ctx context.Context, id string, events []*event.Event, r *plugin.Results) error
	hook func(id string, b *plugin.Batch, e *event.Event)
	// batch is filter-batch.
	batch func(context.Context, *plugin.Batch)

	mu       sync.Mutex
	recorded map[string][]*event.Event
	acks     []error
}

func newRig(t *testing.T, count int) *rig {
	return &rig{t: t, data: t.TempDir(), memory: budget.New(1 << 30), count: count, recorded: map[string][]*event.Event{}}
}

type inputFunc func(context.Context, plugin.Sink) error

func (f inputFunc) Run(ctx context.Context, s plugin.Sink) error { return f(ctx, s) }

const pushSize = 10

func (r *rig) numbers(ctx context.Context, sink plugin.Sink) error {
	var b event.Batch
	for n := range r.count {
		if err := b.New().Set(numberField, event.Int(int64(n))); err != nil {
			return err
		}
		if len(b.Events) < pushSize && n < r.count-1 {
			continue
		}
		event.Bind(b.Events, r.replayable, func(err error) {
			r.mu.Lock()
			defer r.mu.Unlock()
			r.acks = append(r.acks, err)
		})
		if err := sink.Push(b.Take()); err != nil {
			return err
		}
	}
	if r.stay {
		<-ctx.Done()
	}
	return nil
}

type recorder struct {
	*rig
	id    string
	local bool
}

func (o recorder) Policy() plugin.Policy { return plugin.Policy{Local: o.local} }

func (o recorder) Send(ctx context.Context, events []*event.Event, r *plugin.Results) (err error) {
	if o.send != nil {
		err = o.send(ctx, o.id, events, r)
	}
	o.mu.Lock()
	defer o.mu.Unlock()
	for i, e := range events {
		if r.Outcome(i, err) == nil {
			o.recorded[o.id] = append(o.recorded[o.id], e)
		}
	}
	return err
}

type hookFilter struct {
	*rig
	id string
}

func (f hookFilter) Process(_ context.Context, b *plugin.Batch) error {
	for e := range b.All() {
		f.hook(f.id, b, e)
	}
	return nil
}

type batchFilter struct{ *rig }

func (f batchFilter) Process(ctx context.Context, b *plugin.Batch) error {
	f.batch(ctx, b)
	return nil
}

// holdFilter keeps every event until the next flush.
type holdFilter struct {
	mu   sync.Mutex
	held []*event.Event
}

func (*holdFilter) FlushEvery() time.Duration { return time.Minute }

func (f *holdFilter) Process(_ context.Context, b *plugin.Batch) error {
	f.mu.Lock()
	defer f.mu.Unlock()
	for e := range b.All() {
		f.held = append(f.held, e)
		b.Hold()
	}
	return nil
}

func (f *holdFilter) Flush(_ context.Context, b *plugin.Batch, _ bool) {
	f.mu.Lock()
	defer f.mu.Unlock()
	for _, e := range f.held {
		b.Emit(e)
	}
	f.held = nil
}

func (r *rig) catalog() load.Catalog {
	type flag struct {
		On bool `opt:"on"`
	}
	return append(all.Catalog(),
		plugin.DefineInput("numbers", "", func(_ flag, env *plugin.Env) (plugin.Input, error) {
			env.Sets(numberField)
			return inputFunc(r.numbers), nil
		}),
		plugin.DefineInput("broken", "", func(flag, *plugin.Env) (plugin.Input, error) {
			return inputFunc(func(context.Context, plugin.Sink) error { return errors.New("the source vanished") }), nil
		}),
		plugin.DefineOutput("record", "", func(o flag, env *plugin.Env) (plugin.Output, error) { return recorder{r, env.ID, o.On}, nil }),
		plugin.DefineFilter("hook", "", func(o flag, env *plugin.Env) (plugin.Filter, error) {
			if o.On {
				env.Declare(plugin.SharesState)
			}
			return hookFilter{r, env.ID}, nil
		}),
		plugin.DefineFilter("batch", "", func(flag, *plugin.Env) (plugin.Filter, error) { return batchFilter{r}, nil }),
		plugin.DefineFilter("hold", "", func(flag, *plugin.Env) (plugin.Filter, error) { return new(holdFilter), nil }).With(plugin.Holds),
	)
}

// build takes the lines of a YAML graph, and settings as name=value.
func (r *rig) build(vertices string, flags ...string) (*Pipeline, plugin.Problems) {
	r.t.Helper()
	var entries []graph.Entry
	for _, flag := range append([]string{"path.data=" + r.data, "pipeline.workers=2"}, flags...) {
		name, value, _ := strings.Cut(flag, "=")
		if value == "" { // the default
			entries = slices.DeleteFunc(entries, func(e graph.Entry) bool { return e.Key == name })
			continue
		}
		entries = append(entries, graph.Entry{Key: name, Value: graph.Value{Kind: graph.String, Text: value}})
	}
	s, problems := settings.Load(entries, nil)
	text := "graph:\n" + strings.ReplaceAll(vertices, "\t", " ")
	g, more := config.Parse([]config.Source{{Name: "test.yaml", Text: text}}, config.Options{MaxNesting: 50, MaxAliasNodes: 50})
	if problems = append(problems, more...); problems.Errors() > 0 {
		r.t.Fatalf("%+v", problems)
	}
	return Build(g, s, r.catalog(), load.Host{Host: plugin.Host{Log: slog.New(slog.DiscardHandler)}, Process: load.Process{Budget: r.memory}})
}

// start runs the pipeline in the background. wait returns the result of Run.
func (r *rig) start(vertices string, flags ...string) (p *Pipeline, wait func() error) {
	r.t.Helper()
	p, problems := r.build(vertices, flags...)
	if p == nil {
		r.t.Fatalf("%+v", problems)
	}
	if err := p.Start(); err != nil {
		r.t.Fatal(err)
	}
	done := make(chan error)
	go func() { done <- p.Run() }()
	return p, func() error { return <-done }
}

// run runs the pipeline to its end, and checks that every push was acknowledged.
func (r *rig) run(vertices string, flags ...string) *Pipeline {
	r.t.Helper()
	p, wait := r.start(vertices, flags...)
	if err := wait(); err != nil {
		r.t.Fatal(err)
	}
	r.wantAcks((r.count+pushSize-1)/pushSize, nil)
	if report := r.memory.Report(); report.Held != 0 {
		r.t.Errorf("memory is still charged: %+v", report)
	}
	return p
}

func (r *rig) wantAcks(n int, outcome error) {
	r.t.Helper()
	r.mu.Lock()
	defer r.mu.Unlock()
	if len(r.acks) != n || slices.ContainsFunc(r.acks, func(err error) bool { return !errors.Is(err, outcome) }) {
		r.t.Errorf("got the acknowledgements %v, want %d times %v", r.acks, n, outcome)
	}
}

// got describes each event that an output has: its number, then its tags.
func (r *rig) got(id string) []string {
	r.mu.Lock()
	defer r.mu.Unlock()
	var lines []string
	for _, e := range r.recorded[id] {
		line := fmt.Sprint(number(e))
		tags, _ := e.Root().Get(event.TagsKey)
		for _, tag := range tags.Items() {
			line += " " + tag.Text()
		}
		lines = append(lines, line)
	}
	return lines
}

func (r *rig) want(id string, want ...string) {
	r.t.Helper()
	if got := r.got(id); !slices.Equal(got, want) {
		r.t.Errorf("%s got %q, want %q", id, got, want)
	}
}

func sequence(n int) (numbers []string) {
	for i := range n {
		numbers = append(numbers, fmt.Sprint(i))
	}
	return numbers
}

func (p *Pipeline) node(id string) *Node {
	return p.Nodes[slices.IndexFunc(p.Nodes, func(n *Node) bool { return n.ID == id })]
}
