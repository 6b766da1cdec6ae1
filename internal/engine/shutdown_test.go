package engine

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/sluice/sluice/internal/event"
	"github.com/sluice/sluice/internal/plugin"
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
