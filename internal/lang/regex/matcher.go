package regex

import (
	"math"
	"time"
)

// A step is about one byte scanned or one choice made.
const (
	earlySteps, earlyStepsPerByte = 100, 3           // before the screen is asked whether a match is possible
	quickSteps, quickStepsPerByte = 2000, 16         // before the search starts again with a memo
	limitSteps, limitStepsPerByte = 20_000_000, 1000 // the default step limit
	clockSteps                    = 1 << 17          // between two looks at the clock

	maxFrames  = 1 << 22 // 64 MiB of backtracking stack
	keptFrames = 1 << 14 // a larger stack is released after the search
)

type outcome uint8

const (
	failed outcome = iota
	matched
	hopeless // no later start can match either
	wantsMemo
	exhausted
	undecided // the one-pass automaton cannot tell
)

// Matcher searches for one Regexp and holds the groups of its latest match. It belongs to one
// goroutine, and keeps no reference to the text it searched.
type Matcher struct {
	prog      *program
	timeout   time.Duration
	stepLimit int
	found     bool
	list      *ListMatcher // if not nil, this is its Matcher at place
	place     int

	regs  []int32
	stack []frame // used up to its length; the machine keeps the height
	calls []int32 // activation records; see call
	from  int

	fuel     int // steps left before refuel must be called
	granted  int // steps handed out so far, those in fuel included
	quick    int // steps allowed without a memo
	limit    int
	deadline time.Time
	screened bool // the screen has had its say
	memo     *memo

	slots  *slots // made when the one-pass automaton is first used
	pause  int    // attempts to leave to the backtracking machine before that automaton is used
	doubts int    // rises when it cannot tell, and falls when it can
}

// NewMatcher returns a Matcher with the default limits.
func (re *Regexp) NewMatcher() *Matcher {
	prog := re.prog()
	return &Matcher{prog: prog, timeout: DefaultTimeout, regs: make([]int32, prog.registers+1), pause: warmUpAttempts}
}

// SetTimeout sets the wall-clock limit of one Find; 0 means none. The clock is only read once a
// search has proved slow.
func (m *Matcher) SetTimeout(d time.Duration) { m.timeout = d }

// SetStepLimit sets the steps one Find may take in all; a step is about one byte scanned or one
// choice made. 0 means the default: twenty million, plus a thousand for each byte of the text.
func (m *Matcher) SetStepLimit(n int) { m.stepLimit = n }

// Group returns the bounds, in bytes, of group i in the match that the latest Find found.
// Group 0 is the whole match. Both are -1 if there is no such group or it took no part.
func (m *Matcher) Group(i int) (start, end int) {
	if !m.found || uint(i) >= uint(m.prog.groups) || m.regs[2*i+1] < 0 {
		return -1, -1
	}
	return int(m.regs[2*i]), int(m.regs[2*i+1])
}

// Bounds returns the start and end of each group in the match that the latest Find found. The end
// of a group that took no part is -1. The caller must not modify or keep the slice.
func (m *Matcher) Bounds() []int32 { return m.regs[:2*m.prog.groups] }

// Find looks for the leftmost match that starts at or after the byte offset from, where \G
// matches. Anchors and look-behind see all of s. The only error is ErrTimeout, which is also the
// answer for a text of 2 GiB or more.
func (m *Matcher) Find(s string, from int) (bool, error) {
	m.found = false
	if from < 0 || from > len(s) {
		return false, nil
	}
	if len(s) >= math.MaxInt32 {
		return false, ErrTimeout
	}
	for !atBoundary(s, from) {
		from++
	}
	m.from, m.deadline, m.screened = from, time.Time{}, m.prog.start.screen == nil
	m.quick, m.limit = quickSteps+quickStepsPerByte*(len(s)-from), m.stepLimit
	if m.limit <= 0 {
		m.limit = limitSteps + limitStepsPerByte*len(s)
	}
	m.granted = min(earlySteps+earlyStepsPerByte*(len(s)-from), m.limit, clockSteps)
	m.fuel = m.granted
	result := m.search(s)
	if result == wantsMemo {
		m.memo = newMemo(len(m.prog.insts), len(s))
		result = m.search(s)
	}
	m.memo = nil
	if len(m.stack) > keptFrames || cap(m.calls) > keptFrames {
		m.stack, m.calls = nil, nil
	}
	if result == exhausted {
		return false, ErrTimeout
	}
	m.found = result == matched
	return m.found, nil
}

func (m *Matcher) spent() int { return m.granted - m.fuel }

// refuel is the slow path, taken when fuel has run out. It returns failed to carry on.
func (m *Matcher) refuel(s string) outcome {
	if !m.screened && !m.screen(s, m.from) {
		return hopeless
	}
	spent := m.spent()
	if spent > m.limit {
		return exhausted
	}
	if m.timeout > 0 && spent >= clockSteps {
		if now := time.Now(); m.deadline.IsZero() {
			m.deadline = now.Add(m.timeout)
		} else if now.After(m.deadline) {
			return exhausted
		}
	}
	result := failed
	m.fuel = min(clockSteps, m.limit-spent)
	if m.memo == nil && !m.prog.stateful {
		if spent > m.quick {
			result = wantsMemo
		} else {
			m.fuel = min(m.fuel, m.quick-spent)
		}
	}
	m.granted = spent + m.fuel
	return result
}

// screen reports whether a match may start at or after pos. Its cost is linear in the text.
func (m *Matcher) screen(s string, pos int) bool {
	m.screened = true
	if m.list != nil {
		if rejected, admitted := m.list.judge(m.place, s); rejected || admitted {
			return admitted
		}
	}
	return m.prog.start.screen.admits(s, pos, len(s))
}
