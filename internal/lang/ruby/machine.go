package ruby

import (
	"fmt"

	"github.com/sluice/sluice/event"
	"github.com/sluice/sluice/internal/lang/regex"
)

// The limits of one run.
const (
	maxSteps       = 20_000_000 // turns of loops, calls, and elements visited
	maxFrames      = 4000       // calls in progress
	defaultLargest = 32 << 20   // bytes of one string or array
	memoryFactor   = 16         // how many times that it may ask for in all
	storeFactor    = 4          // and how many times that it may put into the event
	maxValueDepth  = 256
	valueSize      = 32
	maxCached      = 2048 // computed field references, and computed regular expressions
)

// Machine runs one Program, on one goroutine at a time.
type Machine struct {
	*world
	program *Program
	arena   *event.Arena

	frames []*frame // those from depth on are free
	depth  int
	stack  []Value // the arguments of the calls in progress
	jump   jump
	at     int // the offset of the latest call
	// last is $~, and rescuing is $!.
	last     *Match
	rescuing *Object

	lock lockState
	// keeps says that values may outlive the batch, so that none may point into it.
	keeps   bool
	current *Event
	emitted []*Event
	links   []link
	writes  []linkID // the links that event.set has made
	testing bool     // a script file is being read again, for one of its tests

	steps   int
	largest int // the most bytes of one thing
	memory  int // what the run may still ask for
	stored  int // the text that it has put into the event

	scratch   []byte
	strings   []String // to hand out
	paths     map[string]event.Path
	templates map[string]event.Template
	patterns  map[patternKey]*Regexp
	matchers  map[*regex.Regexp]*regex.Matcher
}

// NewMachine returns a machine for the program.
func (p *Program) NewMachine() *Machine {
	return &Machine{world: p.world, program: p, largest: p.world.EventBytes}
}

// Result is what a run came to.
type Result struct {
	// Truthy says that the code's value was neither nil nor false.
	Truthy bool
	// Cancelled says that the code cancelled the event, or that a script did not return it.
	Cancelled bool
	// Emitted are new events, without acknowledgements.
	Emitted []*event.Event
	// Allocated estimates the bytes that the code asked for.
	Allocated int
}

// Run runs the code on e. New values come from a, which may be nil. Only Aggregate code takes a
// hash. The error is an *Exception, and what the code did before it stays done.
func (m *Machine) Run(a *event.Arena, e *event.Event, hash *Hash) (result Result, err error) {
	m.acquire()
	defer m.release()
	m.begin(a, m.lock == serialLock || hash != nil)
	if m.current == nil {
		m.current = new(Event)
	}
	*m.current = Event{Event: e}
	defer func() {
		err = m.failure(recover())
		result.Cancelled, result.Allocated = m.current.cancelled, memoryFactor*m.largest-m.memory
		result.Emitted = m.finishEvents(a)
		m.end()
	}()
	m.stack = append(m.stack, m.current, lib.emit, hash)
	v := m.callProc(m.program.entry, m.stack[:m.program.body.required], nil)
	return Result{Truthy: truthy(v)}, nil
}

func (m *Machine) begin(a *event.Arena, keeps bool) {
	m.arena, m.keeps = a, keeps
	if keeps {
		m.arena = nil
	}
	m.steps, m.memory, m.stored = maxSteps, memoryFactor*m.largest, 0
}

// end lets go of all that points into the batch.
func (m *Machine) end() {
	m.unwindTo(0, 0)
	clear(m.stack[:min(cap(m.stack), 16)])
	if cap(m.stack) > 1024 {
		m.stack = nil
	}
	clear(m.links)
	m.links, m.writes, m.emitted = m.links[:0], m.writes[:0], nil
	m.arena, m.last, m.rescuing = nil, nil, nil
}

// failure returns the error for a panic that has reached the top of a run, or nil for none.
func (m *Machine) failure(thrown any) error {
	var e *Exception
	switch r := thrown.(type) {
	case nil:
		return nil
	case *Exception:
		e = r
	case *unwind:
		e = &Exception{Class: "LocalJumpError", Message: "unexpected return, break or throw"}
	default: // one event is tagged, where a crash would stop every pipeline
		e = &Exception{Class: internalError, Message: fmt.Sprint("a fault in Sluice's Ruby evaluator: ", r)}
	}
	e.Offset, e.object = m.at, nil
	return e
}

// try runs e, and returns what it panicked with, if anything. The machine is then as it was before.
func (f *frame) try(e expr) (v Value, thrown any) {
	depth, height := f.depth, len(f.stack)
	defer func() {
		thrown = recover()
		if thrown != nil {
			f.unwindTo(depth, height)
		}
	}()
	return e(f), nil
}

func (m *Machine) unwindTo(depth, height int) {
	for m.depth > depth {
		m.leave()
	}
	m.stack, m.jump = m.stack[:height], noJump
}

func (m *Machine) step(n int) {
	m.steps -= n
	if m.steps < 0 {
		raise(limitError, "the code took more than %d steps on one event", maxSteps)
	}
}

// scan accounts for reading through a text.
func (m *Machine) scan(text string) string {
	m.step(len(text) >> 8)
	return text
}

// charge accounts for count things of size bytes each, before they are made.
func (m *Machine) charge(count, size int) {
	if count > m.largest || count*size > min(m.memory, m.largest) {
		m.tooLarge()
	}
	m.memory -= count * size
}

// fits raises if text that is being built has outgrown what one string may hold.
func (m *Machine) fits(text []byte) {
	if len(text) > m.largest {
		m.tooLarge()
	}
}

func (m *Machine) tooLarge() {
	message := fmt.Sprintf("the code asked for more memory than limits.event_bytes (%d) allows on one event", m.largest)
	panic(&Exception{Class: limitError, Message: message, cause: event.TooLarge(m.largest)})
}

// descend accounts for visiting a value that is inside depth others.
func (m *Machine) descend(depth int) {
	m.step(1)
	if depth > maxValueDepth {
		raise(limitError, "a value is nested more than %d levels deep, or holds itself", maxValueDepth)
	}
}

// buffer lends an empty buffer, which text takes back.
func (m *Machine) buffer() []byte {
	b := m.scratch
	m.scratch = nil
	return b
}

// text returns a copy of b, and keeps b for the next call of buffer.
func (m *Machine) text(b []byte) string {
	m.charge(len(b), 1)
	s := m.arena.Text(b)
	if cap(b) <= 64<<10 {
		m.scratch = b[:0]
	}
	return s
}
