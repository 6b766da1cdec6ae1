package engine

import (
	"context"
	"errors"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/sluice/sluice/event"
	"github.com/sluice/sluice/internal/budget"
	"github.com/sluice/sluice/internal/load"
	"github.com/sluice/sluice/plugin"
)

// lend runs a graph whose input pushes one parcel of two events, as if every plugin forgot. It
// returns how often the parcel's text has been given back, and a function that waits for the end.
func lend(r *rig, text string) (p *Pipeline, recycled *atomic.Int32, wait func()) {
	p, problems := r.build("\n\tin: {component: input-numbers, to: [first]}" + text)
	if p == nil {
		r.t.Fatalf("%+v", problems)
	}
	recycled = new(atomic.Int32)
	p.Stages[0].forgets = true
	p.Stages[0].Queue.Base().Quick.Store(true)
	p.node("in").Input = inputFunc(func(_ context.Context, sink plugin.Sink) error {
		return sink.(load.ParcelSink).PushParcel(load.Parcel{Lines: 2, Recycle: func() { recycled.Add(1) }, Open: func(b *event.Batch) {
			for n := range 2 {
				b.New().Root().Set(&b.Arena, "n", event.Int(int64(n)))
			}
		}})
	})
	ended := make(chan error, 1)
	go func() { ended <- errors.Join(p.Start(), p.Run()) }()
	return p, recycled, func() {
		if err := <-ended; err != nil {
			r.t.Fatal(err)
		}
		if held := r.memory.Report().Held; held != 0 {
			r.t.Errorf("%d bytes are still charged", held)
		}
	}
}

func TestMemoryIsReusedOnlyOnceEveryOutputHasEveryEvent(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r, mended := newRig(t, 0), time.Now().Add(time.Minute)
		r.send = func(_ context.Context, id string, events []*event.Event, results *plugin.Results) error {
			if id == "late" && time.Now().Before(mended) {
				results.Set(len(events)-1, errors.New("not yet"))
			}
			return nil
		}
		_, recycled, wait := lend(r, `
	first: {component: filter-mutate, to: [early, late]}
	early: {component: output-record}
	late: {component: output-record}`)
		time.Sleep(time.Minute - time.Second)
		if early, late := len(r.got("early")), len(r.got("late")); early != 2 || late != 1 || recycled.Load() != 0 {
			t.Errorf("with %d and %d events delivered, the memory was given back %d times", early, late, recycled.Load())
		}
		wait()
		if recycled.Load() != 1 {
			t.Errorf("in the end the memory was given back %d times", recycled.Load())
		}
	})
}

func TestMemoryThatWaitsForOneOutputDoesNotStopTheStage(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r, mended := newRig(t, 0), make(chan struct{})
		r.send = func(_ context.Context, id string, _ []*event.Event, _ *plugin.Results) error {
			if id == "stuck" {
				<-mended
			}
			return nil
		}
		p, problems := r.build(`
	in: {component: input-numbers, to: [first]}
	first: {component: predicate-ifelse, to: [["[n] == 1", [stuck]], [__ELSE__, [well]]]}
	stuck: {component: output-record}
	well: {component: output-record, options: {on: true}}`)
		if p == nil {
			t.Fatalf("%+v", problems)
		}
		p.Stages[0].forgets, p.Stages[0].quickEvent = true, time.Hour
		p.Stages[0].Queue.Base().Quick.Store(true)
		neighbour := r.memory.Account(budget.Holder{Pipeline: "blocked", Use: budget.Working})
		// Each worker gets a stock from a large parcel, and then one of them lends its own for a single event.
		p.node("in").Input = inputFunc(func(_ context.Context, sink plugin.Sink) (err error) {
			for _, parcel := range [][2]int{{0, 100}, {0, 100}, {1, 1}, {2, 1}, {3, 1}, {4, 1}} {
				err = errors.Join(err, sink.(load.ParcelSink).PushParcel(load.Parcel{Lines: parcel[1], Recycle: func() {}, Open: func(b *event.Batch) {
					for range parcel[1] {
						b.New().Root().Set(&b.Arena, "n", event.Int(int64(parcel[0])))
					}
				}}))
				synctest.Wait()
				if parcel[0] == 1 {
					neighbour.Charge(neighbour.Share())
				}
			}
			if got := len(r.got("well")); got != 203 {
				t.Errorf("the output that is well got %d events of 203", got)
			}
			close(mended)
			return err
		})
		if err := errors.Join(p.Start(), p.Run()); err != nil {
			t.Fatal(err)
		}
	})
}

func TestMemoryThatAStuckOutputMayReadIsNotReused(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r, unstuck := newRig(t, 0), make(chan struct{})
		defer close(unstuck)
		r.send = func(context.Context, string, []*event.Event, *plugin.Results) error {
			<-unstuck
			return nil
		}
		p, recycled, wait := lend(r, "\n\tfirst: {component: output-record}")
		time.Sleep(time.Second)
		p.Abandon()
		wait()
		if spilled := p.leftovers.spilled.Load(); spilled != 2 || recycled.Load() != 0 {
			t.Errorf("%d events were spilled, and the memory was given back %d times", spilled, recycled.Load())
		}
	})
}

func TestMemoryIsNotReusedBesideAnEventThatNobodyFollows(t *testing.T) {
	for inherits, want := range map[bool]int32{true: 1, false: 0} {
		synctest.Test(t, func(t *testing.T) {
			r := newRig(t, 0)
			r.hook = func(_ string, b *plugin.Batch, e *event.Event) {
				made := event.New(b.Arena, event.Now())
				if inherits {
					made.Inherit(e)
				}
				b.Emit(made)
			}
			_, recycled, wait := lend(r, `
	first: {component: filter-hook, to: [out]}
	out: {component: output-record}`)
			wait()
			if recycled.Load() != want {
				t.Errorf("where it inherits is %t, the memory was given back %d times", inherits, recycled.Load())
			}
		})
	}
}

func TestAShardedOutputForgetsOnlyIfEveryShardDoes(t *testing.T) {
	for second, want := range map[string]bool{"output-null": true, "output-record": false} {
		p, problems := newRig(t, 0).build(`
	in: {component: input-numbers, to: [out]}
	out: {component: output-sharded, shards: {a: {component: output-null}, b: {component: ` + second + `}}}`)
		if p == nil {
			t.Fatalf("%+v", problems)
		}
		if p.Stages[0].forgets != want {
			t.Errorf("with %s, forgets is %t", second, !want)
		}
	}
}
