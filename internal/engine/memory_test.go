package engine

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"
	"testing/synctest"

	"github.com/sluice/sluice/event"
	"github.com/sluice/sluice/internal/budget"
	"github.com/sluice/sluice/internal/eventops"
	"github.com/sluice/sluice/plugin"
)

var padField, pieceField = event.MustPath("pad"), event.MustPath("piece")

// multiplying sends the even events through split, and the odd ones round it.
const multiplying = `
	in: {component: input-numbers, to: [fill]}
	fill: {component: filter-hook, to: [choose]}
	choose: {component: predicate-ifelse, to: [["[piece]", [split]], [__ELSE__, [join]]]}
	split: {component: filter-split, options: {field: piece}, to: [join]}
	join: {component: filter-mutate, options: {add_tag: "%{piece}"}, to: [out]}
	out: {component: output-record}`

// withPieces gives each even event that many pieces, as a list or as text, and a field of pad bytes.
func withPieces(pieces, pad int, asText bool) func(string, *plugin.Batch, *event.Event) {
	return func(_ string, _ *plugin.Batch, e *event.Event) {
		if number(e)%2 != 0 {
			return
		}
		_ = e.Set(padField, event.String(strings.Repeat("x", pad)))
		if asText {
			_ = e.Set(pieceField, event.String(strings.Join(sequence(pieces), "\n")))
		} else {
			_ = e.Set(pieceField, event.Strings(sequence(pieces)...))
		}
	}
}

func inOrder(events, pieces int) (lines []string) {
	for n := 0; n < events; n += 2 {
		for piece := range pieces {
			lines = append(lines, fmt.Sprint(n, " ", piece))
		}
		lines = append(lines, fmt.Sprint(n+1, " %{piece}"))
	}
	return lines
}

func TestAnEventThatMultipliesGoesOnInPartsAndInOrder(t *testing.T) {
	for _, c := range []struct {
		pad    int
		asText bool
	}{{0, false}, {0, true}, {20_000, false}, {1 << 20, true}} {
		r := newRig(t, 6)
		r.memory, r.hook = budget.New(1<<20), withPieces(3000, c.pad, c.asText)
		sends := 0
		r.send = func(_ context.Context, _ string, events []*event.Event, _ *plugin.Results) error {
			if sends++; len(events) > 125 || len(events) > 1 && eventops.Weigh(events) > minBatchBytes {
				t.Errorf("%+v: an output got %d events of %d bytes", c, len(events), eventops.Weigh(events))
			}
			return nil
		}
		p := r.run(multiplying, oneWorker)
		if got := r.got("out"); !slices.Equal(got, inOrder(6, 3000)) {
			t.Errorf("%+v: got %d events, or in another order", c, len(got))
		}
		if c.pad == 0 && sends > 9003/125+1 {
			t.Errorf("%+v: %d sends, so some were not full", c, sends)
		}
		if filtered := p.Stages[0].filtered.Load(); filtered != 9003 {
			t.Errorf("%+v: %d events count as filtered", c, filtered)
		}
	}
}

func TestAStopInTheMiddleOfASplitLosesNoPiece(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t, 4)
		r.stay, r.memory, r.hook = true, budget.New(1<<20), withPieces(5000, 100, false)
		r.batch = lookup(1 << 60)
		slow := strings.Replace(multiplying, "to: [out]}", "to: [slow]}\n\tslow: {component: filter-batch, to: [out]}", 1)
		p, wait := r.start(slow, oneWorker)
		synctest.Wait()
		if made := p.node("split").Counters.Out.Load(); made == 0 || made >= 5000 {
			t.Errorf("split made %d events before any had gone on", made)
		}
		p.Abandon()
		if err := wait(); err != nil {
			t.Fatal(err)
		}
		next := newRig(t, 0)
		next.data, next.batch = r.data, lookup(0)
		next.run(slow, oneWorker)
		if got := next.got("out"); !slices.Equal(slices.Sorted(slices.Values(got)), slices.Sorted(slices.Values(inOrder(4, 5000)))) {
			t.Errorf("got %d events", len(got))
		}
	})
}

func TestASpentBudgetHoldsTheInputBack(t *testing.T) {
	for _, kind := range []string{"queue-memory, options: {max_events: 100000}", "queue-synchronous"} {
		synctest.Test(t, func(t *testing.T) {
			r, release := newRig(t, 5000), make(chan struct{})
			r.memory = budget.New(64 << 10)
			r.send = func(context.Context, string, []*event.Event, *plugin.Results) error { <-release; return nil }
			_, wait := r.start(`
	in: {component: input-numbers, to: [a]}
	a: {component: `+kind+`, to: [b]}
	b: {component: `+kind+`, to: [out]}
	out: {component: output-record}`, "pipeline.batch.size=10")
			synctest.Wait()
			if report := r.memory.Report(); report.Held == 0 || report.Held > report.Limit {
				t.Errorf("%s: %+v", kind, report)
			}
			close(release)
			if err := wait(); err != nil || len(r.got("out")) != 5000 || r.memory.Report().Held != 0 {
				t.Errorf("%s: %v, %d events, %+v", kind, err, len(r.got("out")), r.memory.Report())
			}
		})
	}
}
