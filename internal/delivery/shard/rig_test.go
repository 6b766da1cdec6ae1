package shard_test

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"math"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/sluice/sluice/event"
	"github.com/sluice/sluice/internal/delivery"
	"github.com/sluice/sluice/internal/delivery/shard"
	"github.com/sluice/sluice/internal/delivery/tune"
	"github.com/sluice/sluice/internal/eventops"
	"github.com/sluice/sluice/internal/monitor"
	"github.com/sluice/sluice/plugin"
)

const (
	batchSize = 10
	keys      = 1000
)

var errDown = errors.New("503")

// behaviour gives the outcome of event n, in an attempt of size events.
type behaviour func(ctx context.Context, n, size int) error

func failing(err error) behaviour { return func(context.Context, int, int) error { return err } }

func silent(ctx context.Context, _, _ int) error {
	<-ctx.Done()
	return ctx.Err()
}

// fake is an output that takes numbered events.
type fake struct {
	name    string
	weight  int
	policy  plugin.Policy
	latency func() time.Duration

	mu             sync.Mutex
	behave         behaviour
	got            []int
	calls          []time.Time
	inFlight, peak int
}

func number(e *event.Event) int {
	text, _ := e.Text(event.MustPath("n"))
	n, _ := strconv.Atoi(text)
	return n
}

func (f *fake) Policy() plugin.Policy { return f.policy }

func (f *fake) set(b behaviour) { f.do(func() { f.behave = b }) }

func (f *fake) do(change func()) {
	f.mu.Lock()
	defer f.mu.Unlock()
	change()
}

func (f *fake) Send(ctx context.Context, events []*event.Event, r *plugin.Results) error {
	var behave behaviour
	f.do(func() {
		f.inFlight++
		behave, f.calls, f.peak = f.behave, append(f.calls, time.Now()), max(f.peak, f.inFlight)
	})
	defer f.do(func() { f.inFlight-- })
	time.Sleep(f.latency())
	for i, e := range events {
		if behave != nil {
			if err := behave(ctx, number(e), len(events)); err != nil {
				r.Set(i, err)
				continue
			}
		}
		f.do(func() { f.got = append(f.got, number(e)) })
	}
	return nil
}

// rig drives a group as the engine does.
type rig struct {
	t      *testing.T
	fakes  map[string]*fake
	group  *shard.Group
	sender *delivery.Sender
	sent   int

	mu   sync.Mutex
	dead map[int]string
}

func newRig(t *testing.T) *rig { return &rig{t: t, fakes: map[string]*fake{}, dead: map[int]string{}} }

// fake returns the output of that name, which takes a millisecond for each attempt.
func (r *rig) fake(name string) *fake {
	if r.fakes[name] == nil {
		r.fakes[name] = &fake{name: name, latency: func() time.Duration { return time.Millisecond }}
	}
	return r.fakes[name]
}

func (r *rig) shards(prefix, names string) (shards []shard.Shard) {
	for name := range strings.FieldsSeq(names) {
		shards = append(shards, shard.Shard{ID: prefix + name, Output: r.fake(name), Weight: r.fake(name).weight})
	}
	return shards
}

func (r *rig) start(room int, o shard.Options, names string) *rig {
	return r.startWith(room, o, r.shards("out/", names))
}

func (r *rig) startWith(room int, o shard.Options, shards []shard.Shard) *rig {
	o.Key = event.ParseTemplate("%{key}")
	r.group = shard.New(shards, o)
	r.sender = delivery.NewSender(delivery.Config{
		Output:   r.group,
		Settings: tune.Settings{InFlight: room, InFlightSetting: "workers", BatchSize: batchSize, BatchSetting: "batch_size", Ordered: room == 1},
		Counters: new(monitor.Vertex), Log: slog.New(slog.DiscardHandler),
		DeadLetter: func(_ context.Context, events []*event.Event, reasons []error) error {
			r.mu.Lock()
			defer r.mu.Unlock()
			for i, e := range events {
				r.dead[number(e)] = reasons[i].Error()
			}
			return nil
		},
	})
	return r
}

// push hands over batches as fast as there is room.
func (r *rig) push(batches int) {
	for range batches {
		events := make([]*event.Event, batchSize)
		r.mu.Lock()
		for i := range events {
			events[i] = event.New(nil, event.Value{})
			events[i].Root().Set(nil, "n", event.String(strconv.Itoa(r.sent)))
			events[i].Root().Set(nil, "key", event.String(strconv.Itoa(r.sent%keys)))
			r.sent++
		}
		r.mu.Unlock()
		if f, _ := r.sender.Take(events, eventops.Weigh(events)); f != nil {
			f.Run()
		}
	}
}

// trickle hands over a batch every 10 ms.
func (r *rig) trickle(d time.Duration) {
	for end := time.Now().Add(d); time.Now().Before(end); time.Sleep(10 * time.Millisecond) {
		r.push(1)
	}
}

// drain waits for every event to end, and checks that each did so exactly once. It returns where
// each of those from number `from` on went.
func (r *rig) drain(from int) map[int]string {
	r.t.Helper()
	r.sender.Wait()
	went, ends := map[int]string{}, make([]int, r.sent)
	for n := range r.dead {
		ends[n]++
	}
	for _, f := range r.fakes {
		for _, n := range f.got {
			if ends[n]++; n >= from {
				went[n] = f.name
			}
		}
	}
	for n, count := range ends {
		if count != 1 {
			r.t.Fatalf("event %d ended %d times", n, count)
		}
	}
	return went
}

// wantShares sends more batches, and checks that each shard's share is within 2% of its due.
func (r *rig) wantShares(batches int, want map[string]float64) {
	r.t.Helper()
	from, total, got := r.sent, 0.0, map[string]float64{}
	r.push(batches)
	for _, name := range r.drain(from) {
		got[name]++
	}
	for _, w := range want {
		total += w
	}
	for name := range r.fakes {
		if due := want[name] / total * float64(r.sent-from); math.Abs(got[name]-due) > due*0.02 {
			r.t.Errorf("%s got %.0f events, want %.0f", name, got[name], due)
		}
	}
}

func (r *rig) wantStates(want string) {
	r.t.Helper()
	var states []string
	for _, s := range r.group.Shards() {
		states = append(states, s.State)
	}
	if got := strings.Join(states, " "); got != want {
		r.t.Errorf("the states are %q, want %q", got, want)
	}
}

func (r *rig) wantDead(want map[int]string) {
	r.t.Helper()
	if fmt.Sprint(r.dead) != fmt.Sprint(want) {
		r.t.Errorf("dead letters %v, want %v", r.dead, want)
	}
}
