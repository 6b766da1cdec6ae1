package file

import (
	"cmp"
	"maps"
	"slices"
)

// heldPart is the part of the budget's share for reading that one input's waiting files may hold.
// They may wait for hours, and the senders of other inputs need the rest.
const heldPart = 4

// charge brings the account up to date with what f holds.
func (w *watcher) charge(f *file) {
	bytes := 0
	if f.lines != nil {
		bytes = f.lines.memory()
	}
	change := bytes - w.holders[f]
	w.held += change
	if change > 0 {
		w.account.Charge(change)
	} else if change < 0 {
		w.account.Release(-change)
	}
	if bytes > 0 {
		w.holders[f] = bytes
	} else {
		delete(w.holders, f)
	}
}

// makeRoom has files give up what they hold, the largest first, while that is too much. It spares
// the one that is being read.
func (w *watcher) makeRoom(reading *file) {
	allowed := w.account.Share() / heldPart
	if w.held == w.holders[reading] || w.held <= allowed && !w.account.Spent() {
		return
	}
	largestFirst := func(a, b *file) int { return cmp.Compare(w.holders[b], w.holders[a]) }
	for _, f := range slices.SortedFunc(maps.Keys(w.holders), largestFirst) {
		if w.held <= allowed/2 && !w.account.Spent() {
			return
		}
		if f != reading && f.reachable() && f.carries == nil && !f.lines.skipping() {
			w.shed(f)
		}
	}
}

// shed drops the lines that f holds. They are read again when it grows, or when they are due.
func (w *watcher) shed(f *file) {
	offset := f.lines.offset()
	shed := &shedLines{end: f.next, releasable: f.lines.releasable()}
	if f.shed != nil { // it was being read again
		shed = f.shed
	}
	if offset < shed.end {
		w.rewind(f, offset)
		f.shed = shed
	} else { // it holds only an empty buffer
		f.lines = nil
		w.charge(f)
	}
}

// shedLines describes what a file has given up.
type shedLines struct {
	// end is how far it had been read.
	end        int64
	releasable bool
}

// recall reads again what f has shed, and reports whether it now holds that and no more.
func (w *watcher) recall(f *file) (same bool, err error) {
	if f.shed == nil {
		return true, nil
	}
	end := f.shed.end
	for state := more; state == more && f.shed != nil; {
		if state, err = w.readChunk(f); err != nil {
			return false, err
		}
	}
	if f.next > end {
		w.enqueue(f)
	}
	return f.next == end, nil
}
