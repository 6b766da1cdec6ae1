package regex

import (
	"fmt"
	"math/rand/v2"
	"runtime"
	"testing"
)

func liveHeap() int64 {
	var stats runtime.MemStats
	runtime.GC()
	runtime.GC() // the first leaves what pools hold
	runtime.ReadMemStats(&stats)
	return int64(stats.HeapAlloc)
}

// Each pattern needs a state of each kind of automaton for every arrangement of the last letters.
func TestAllAutomataTogetherKeepToTheirPartOfTheBudget(t *testing.T) {
	const room = 1 << 20
	defer automataLimit.Store(automataLimit.Load())
	var lists []*ListMatcher
	var plain []*Matcher
	for i := range 4 {
		var patterns []*Regexp
		for k := range 3 {
			pattern := fmt.Sprintf(`\A[ab]*a([ab]{8}[ab][ab]{%d}[ab]{%d})b\z`, 4+i, 4+k)
			re, _ := compile(pattern, Options{}, false)
			patterns, plain = append(patterns, mustCompile(t, pattern)), append(plain, re.NewMatcher())
			patterns[k].prog()
		}
		lists = append(lists, NewList(patterns).NewMatcher(func(*Matcher) {}))
	}
	before := liveHeap()
	// The automata of other tests may go at any time, and only their going could make more room.
	others := automataBytes.Load()
	FitBudget((others + room) * budgetParts)
	r := rand.New(rand.NewPCG(5, 7))
	for range 1500 {
		line := make([]byte, 60)
		for k := range line {
			line[k] = "ab"[r.IntN(2)]
		}
		for i, list := range lists {
			list.Begin()
			for k := range 3 {
				got, err := list.Find(k, string(line))
				if want := forced(plain[3*i+k], string(line), false) != "none"; got != want || err != nil {
					t.Fatalf("pattern %d of list %d on %s: got %v, %v", k, i, line, got, err)
				}
			}
		}
	}
	if grown := liveHeap() - before; grown > (others+room)*3/2 {
		t.Errorf("the heap grew by %d bytes, with room for %d", grown, others+room)
	}
	runtime.KeepAlive(lists)
	runtime.KeepAlive(plain)
	for automataBytes.Load() > others { // the room comes back when the patterns go, as after a reload
		runtime.GC()
	}
}
