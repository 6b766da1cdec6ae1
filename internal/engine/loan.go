package engine

import (
	"context"
	"slices"
	"sync/atomic"

	"github.com/sluice/sluice/event"
	"github.com/sluice/sluice/internal/eventops"
)

// loan follows a batch whose memory is borrowed. That memory serves another batch once the worker has
// finished with it and all its events have ended, since every plugin of the stage has then forgotten
// them. An abandoned pipeline ends events that a stuck plugin may still read, and so reuses nothing.
type loan struct {
	working context.Context
	// open counts the events that have not ended, and one for the worker.
	open atomic.Int64
	// repay is set before the worker gives up its count, and is called when the last one goes.
	repay func(reuse bool)
}

// openLoan follows the batch that the worker has just taken, if it borrowed for that.
func (w *worker) openLoan(events []*event.Event) {
	if !eventops.Borrowing(&w.arena) {
		return
	}
	l := &loan{working: w.pipeline.working}
	l.open.Store(int64(len(events)) + 1)
	eventops.Watch(events, func(n int, _ error) { l.close(n) })
	w.loan = l
}

func (l *loan) close(count int) {
	if l.open.Add(-int64(count)) == 0 {
		l.repay(l.working.Err() == nil)
	}
}

// checkLoan gives the loan up if a filter has made an event without Inherit, whose end nobody would hear of.
func (w *worker) checkLoan(leaving []*event.Event) {
	if w.loan != nil && slices.ContainsFunc(leaving, eventops.Unbound) {
		w.loan = nil
	}
}

// closeLoan follows a batch that has been handed over.
func (w *worker) closeLoan() {
	l := w.loan
	w.loan = nil
	if l == nil || !eventops.Borrowing(&w.arena) { // a filter that pauses resets the arena
		return
	}
	if l.open.Load() == 1 && l.working.Err() == nil {
		eventops.Recycle(&w.arena)
		return
	}
	recycle, idle := eventops.Lend(&w.arena)
	giveBack := w.stage.memory.Lend(idle)
	l.repay = func(reuse bool) {
		giveBack()
		if reuse {
			recycle()
		}
	}
	l.close(1)
}
