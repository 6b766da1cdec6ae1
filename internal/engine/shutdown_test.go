package engine

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/sluice/sluice/event"
	"github.com/sluice/sluice/internal/budget"
	"github.com/sluice/sluice/internal/delivery/spill"
	"github.com/sluice/sluice/internal/store"
	"github.com/sluice/sluice/plugin"
)

const simple = `
	in: {component: input-numbers, to: [out]}
	out: {component: output-record}`

func refuse(context.Context, string, []*event.Event, *plugin.Results) error {
	return errors.New("connection refused")
}

func TestTheEndOfInputWaitsOutAnOutage(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r, back := newRig(t, 2000), time.Now().Add(time.Hour)
		r.send = func(ctx context.Context, id string, events []*event.Event, results *plugin.Results) error {
			if time.Now().Before(back) {
				return refuse(ctx, id, events, results)
			}
			return nil
		}
		r.run(simple, oneWorker)
		r.want("out", sequence(2000)...)
	})
}

// stopBlocked stops a pipeline whose output never takes anything.
func (r *rig) stopBlocked(vertices string) (*Pipeline, error) {
	r.stay = true
	p, wait := r.start(vertices, oneWorker)
	synctest.Wait()
	r.wantAcks(0, nil)
	signalled := time.Now()
	p.Stop()
	err := wait()
	if took := time.Since(signalled); took < 25*time.Second || took > 26*time.Second {
		r.t.Errorf("the stop took %s of simulated time", took)
	}
	return p, err
}

func TestABlockedShutdownSpillsForTheNextStart(t *testing.T) {
	for name, second := range map[string]string{"same id": simple, "new id": strings.ReplaceAll(simple, "out:", "fixed:")} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				r := newRig(t, 2000)
				r.send = refuse
				if p, err := r.stopBlocked(simple); err != nil || p.Totals().Spilled != 2000 {
					t.Fatalf("%v, %+v", err, p.Totals())
				}
				id := "out"
				if second != simple {
					id, second = "fixed", strings.ReplaceAll(second, "[out]", "[fixed]")
				}
				for _, want := range [][]string{append(sequence(2000), "0"), {"0"}} {
					next := newRig(t, 1)
					next.data = r.data
					next.run(second, oneWorker)
					next.want(id, want...)
				}
			})
		})
	}
}

func TestASpillThatWasPartlySentGoesOnWhereItStopped(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		data := t.TempDir()
		var all []string
		for _, run := range []struct{ count, takesBelow int }{{2000, 0}, {0, 500}, {0, 1200}, {0, 2000}} {
			r := newRig(t, run.count)
			r.data, r.stay = data, true
			r.send = func(ctx context.Context, id string, events []*event.Event, results *plugin.Results) error {
				if number(events[len(events)-1]) >= run.takesBelow {
					return refuse(ctx, id, events, results)
				}
				return nil
			}
			p, wait := r.start(simple, oneWorker, "pipeline.batch.size=10")
			synctest.Wait()
			p.Stop()
			if err := wait(); err != nil {
				t.Fatal(err)
			}
			all = append(all, r.got("out")...)
		}
		if !slices.Equal(all, sequence(2000)) {
			t.Errorf("got %d events: %v", len(all), all)
		}
	})
}

func TestEventsThatWillBeRepeatedAreLeftUnacknowledged(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t, 50)
		r.send, r.replayable = refuse, true
		if p, err := r.stopBlocked(simple); err != nil || p.Totals() != (Totals{In: 50}) {
			t.Errorf("%v, %+v", err, p.Totals())
		}
		r.wantAcks(5, errAbandoned)
	})
}

func TestAnOutputThatIgnoresItsDeadlineDoesNotHoldTheShutdown(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r, release := newRig(t, 900), make(chan struct{})
		defer close(release)
		r.send = func(context.Context, string, []*event.Event, *plugin.Results) error { <-release; return nil }
		p, err := r.stopBlocked(strings.Replace(simple, "output-record", "output-record, options: {on: true}", 1))
		if err != nil || p.Totals().Spilled != 900 {
			t.Errorf("%v, %+v", err, p.Totals())
		}
	})
}

func TestEventsThatCannotBeSpilledAreReportedLost(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t, 30)
		r.send = refuse
		if err := os.WriteFile(filepath.Join(r.data, "spill"), nil, 0o600); err != nil {
			t.Fatal(err)
		}
		if _, err := r.stopBlocked(simple); err == nil || !strings.Contains(err.Error(), "30 events were lost") {
			t.Errorf("got %v", err)
		}
	})
}

// lookup is a filter that takes a while for each event, and fails those that it is cut off from.
func lookup(each time.Duration) func(context.Context, *plugin.Batch) {
	return func(ctx context.Context, b *plugin.Batch) {
		for e := range b.All() {
			select {
			case <-time.After(each):
			case <-ctx.Done():
				b.Fail(e, nil, "cut_off")
			}
		}
	}
}

const withLookup = `
	in: {component: input-numbers, to: [lookup]}
	lookup: {component: filter-batch, to: [out]}
	out: {component: output-record}`

func TestABlockedOutputDoesNotFailTheLookupsAboveIt(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t, 500)
		r.send, r.batch = refuse, lookup(time.Millisecond)
		if _, err := r.stopBlocked(withLookup); err != nil {
			t.Fatal(err)
		}
		next := newRig(t, 0)
		next.data = r.data
		next.run(withLookup, oneWorker)
		next.want("out", sequence(500)...)
	})
}

const twoSteps = `
	in: {component: input-numbers, to: [first]}
	first: {component: filter-mutate, options: {add_tag: first}, to: [lookup]}
	lookup: {component: filter-batch, to: [last]}
	last: {component: filter-mutate, options: {add_tag: last}, to: [out]}
	out: {component: output-record}`

// marking is a filter that tags each event, after wait has returned true.
func marking(wait func(context.Context, *event.Event) bool) func(context.Context, *plugin.Batch) {
	return func(ctx context.Context, b *plugin.Batch) {
		for e := range b.All() {
			if wait(ctx, e) {
				e.Tag("lookup")
			} else {
				b.Fail(e, ctx.Err(), "cut_off")
			}
		}
	}
}

func tagged(n int, tags string) (lines []string) {
	for _, number := range sequence(n) {
		lines = append(lines, number+" "+tags)
	}
	return lines
}

func TestAForcedStopResumesEachEventAtItsVertex(t *testing.T) {
	type wait = func(ctx context.Context, release <-chan struct{}) bool
	heeds := func(ctx context.Context, _ <-chan struct{}) bool { <-ctx.Done(); return false }
	ignores := func(_ context.Context, release <-chan struct{}) bool { <-release; return false }
	renamed := strings.NewReplacer("lookup:", "other:", "[lookup]", "[added]").Replace(twoSteps) + `
	added: {component: filter-mutate, options: {add_tag: added}, to: [other]}`
	for name, c := range map[string]struct {
		wait       wait
		next, tags string
	}{
		"a filter that heeds it":   {heeds, twoSteps, "first lookup last"},
		"a filter that ignores it": {ignores, twoSteps, "first lookup last"},
		"the filter is replaced":   {heeds, renamed, "first added lookup last"},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				r, release := newRig(t, 100), make(chan struct{})
				r.stay = true
				r.batch = marking(func(ctx context.Context, e *event.Event) bool { return number(e) < 14 || c.wait(ctx, release) })
				p, wait := r.start(twoSteps, oneWorker, "pipeline.batch.size=10")
				synctest.Wait()
				p.Stop()
				if err := wait(); err != nil || p.Totals().Spilled != 90 {
					t.Errorf("%v, %+v", err, p.Totals())
				}
				close(release)
				synctest.Wait()
				r.wantAcks(10, nil)
				r.want("out", tagged(10, "first lookup last")...)

				next := newRig(t, 0)
				next.data, next.batch = r.data, marking(func(context.Context, *event.Event) bool { return true })
				next.run(c.next, oneWorker)
				next.want("out", slices.Concat(tagged(14, "first lookup last")[10:], tagged(100, c.tags)[14:])...)
			})
		})
	}
}

func TestALookupThatWasCutShortIsMadeAgain(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t, 50)
		r.stay = true
		r.batch = func(ctx context.Context, b *plugin.Batch) {
			b.Peek()
			<-ctx.Done()
			for e := range b.All() {
				e.Tag("no_answer")
			}
		}
		p, wait := r.start(withLookup, oneWorker)
		synctest.Wait()
		p.Abandon()
		if err := wait(); err != nil {
			t.Fatal(err)
		}
		next := newRig(t, 0)
		next.data, next.batch = r.data, marking(func(context.Context, *event.Event) bool { return true })
		next.run(withLookup, oneWorker)
		next.want("out", tagged(50, "lookup")...)
	})
}

func TestAReloadThatCannotSpillCarriesTheEventsOver(t *testing.T) {
	for name, slow := range map[string]time.Duration{"from an output": 0, "from a filter and its queue": time.Hour} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				r := newRig(t, 500)
				r.stay, r.send, r.batch, r.memory = true, refuse, lookup(slow), budget.New(1<<10)
				if err := os.WriteFile(filepath.Join(r.data, "spill"), nil, 0o600); err != nil {
					t.Fatal(err)
				}
				p, wait := r.start(withLookup, oneWorker)
				synctest.Wait()
				cured := newRig(t, 0)
				cured.data, cured.batch, cured.memory = r.data, lookup(0), r.memory
				next, _ := cured.build(withLookup, oneWorker)
				estate := p.Retire(next)
				if err := wait(); err != nil {
					t.Fatal(err)
				}
				r.wantAcks(0, nil)
				next.Inherit(estate)
				if err := next.Start(); err != nil {
					t.Fatal(err)
				}
				time.AfterFunc(time.Second, next.Stop)
				if err := next.Run(); err != nil {
					t.Fatal(err)
				}
				cured.want("out", sequence(500)...)
				r.wantAcks(50, nil)
				if held := r.memory.Report().Held; held != 0 {
					t.Errorf("%d bytes are still charged", held)
				}
			})
		})
	}
}

func TestTheLastStepOfAStopDoesNotSyncEachSmallBatch(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t, 100)
		r.stay, r.batch = true, lookup(time.Hour)
		p, wait := r.start(withLookup, oneWorker, "pipeline.batch.size=1")
		synctest.Wait()
		p.Abandon()
		if err := wait(); err != nil {
			t.Fatal(err)
		}
		spills, err := spill.OpenAll(store.OS{}, p.spillDir())
		largest := 0
		for _, s := range spills {
			for events, _, err := s.Next(); err == nil; events, _, err = s.Next() {
				largest = max(largest, len(events))
			}
			s.Close()
		}
		if err != nil || largest != 99 {
			t.Errorf("the largest write has %d events, want all that waited; %v", largest, err)
		}
	})
}

func TestASignalCutsAReloadShort(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t, 10)
		r.stay, r.batch = true, lookup(time.Hour)
		p, wait := r.start(withLookup, oneWorker)
		next, _ := r.build(withLookup)
		synctest.Wait()
		estate := p.Retire(next)
		signalled := time.Now()
		p.Abandon()
		if err := errors.Join(wait(), estate.Close()); err != nil || time.Since(signalled) > 2*time.Second || p.Totals().Spilled != 10 {
			t.Errorf("%v after %s, %+v", err, time.Since(signalled), p.Totals())
		}
	})
}
