package regex

import (
	"cmp"
	"runtime"
	"sync/atomic"
)

const (
	// All the automata of a process may together hold one of budgetParts of its memory budget.
	budgetParts = 4
	// assumedBudget holds where FitBudget is not called, as inside another program.
	assumedBudget = 256 << 20
	// entryBytes is about what a state takes in the map and the list that lead to it and back.
	entryBytes = 64
)

// automataBytes is what all automata hold, and automataLimit is 0 until FitBudget is called.
var automataBytes, automataLimit atomic.Int64

// FitBudget bounds the automata of all patterns by a part of the process's memory budget. Once they
// hold that much they learn no more states, which makes some searches slower, but changes no match.
func FitBudget(bytes int64) { automataLimit.Store(bytes / budgetParts) }

func automataAreFull() bool {
	return automataBytes.Load() > cmp.Or(automataLimit.Load(), assumedBudget/budgetParts)
}

// holding counts the memory of the automaton that it is a field of, until that is collected.
type holding struct {
	bytes *atomic.Int64 // apart, since the cleanup must not keep the automaton alive
	full  atomic.Bool
}

// hold adds bytes, of which the automaton may have most. The caller must have the automaton's lock.
func (h *holding) hold(bytes int, most int64) {
	if h.bytes == nil {
		h.bytes = new(atomic.Int64)
		runtime.AddCleanup(h, func(held *atomic.Int64) { automataBytes.Add(-held.Load()) }, h.bytes)
	}
	automataBytes.Add(int64(bytes))
	h.full.Store(h.bytes.Add(int64(bytes)) > most)
}

// spent reports whether the automaton must do without further states.
func (h *holding) spent() bool { return h.full.Load() || automataAreFull() }
