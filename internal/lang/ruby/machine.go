package ruby

import (
	"fmt"

	"github.com/sluice/sluice/event"
	"github.com/sluice/sluice/internal/lang/regex"
)

// The limits of one run.
const (
	maxSteps       = 20_000_000 // turns of loops and blocks, and elements visited
	defaultLargest = 32 << 20   // bytes of one string or array
	memoryFactor   = 16         // how many times that it may ask for in all
	storeFactor    = 4          // and how many times that it may put into the event
	maxValueDepth  = 256
	valueSize      = 32
)

type expr func(*Machine) Value

// jump is a return, next or break on its way out of the statements that enclose it.
type jump uint8

const (
	jumpNone jump = iota
	jumpNext
	jumpBreak
	jumpReturn
)

// unwind is the panic of a break or return that has to pass through a method.
type unwind struct {
	from  *block // nil for a return
	value Value
}

// Machine runs one Program, on one goroutine at a time.
type Machine struct {
	program   *Program
	event     *event.Event
	arena     *event.Arena
	slots     []Value
	stack     []Value // the arguments of the calls in progress
	scratch   []byte
	matchers  []*regex.Matcher
	last      *match // what $1 reads
	jump      jump
	cancelled bool
	detach    bool // values may outlive the batch, so they are copied out of it
	steps     int
	largest   int // the most bytes of one thing
	memory    int // what the run may still ask for
	stored    int // the text that it has put into the event
}

// NewMachine returns a machine for the program.
func (p *Program) NewMachine() *Machine {
	return &Machine{program: p, largest: p.largest, slots: make([]Value, p.slots), matchers: make([]*regex.Matcher, p.patterns)}
}

// Result is what a run came to.
type Result struct {
	// Truthy says that the code's value was neither nil nor false.
	Truthy bool
	// Cancelled says that the code cancelled the event.
	Cancelled bool
	// Allocated estimates the bytes that the code asked for.
	Allocated int
}

// Run runs the code on e, with a value for each of Options.Hashes. New values come from a, which
// may be nil. The error is an *Exception, and what the code did before it stays done.
func (m *Machine) Run(a *event.Arena, e *event.Event, hashes ...*Hash) (result Result, err error) {
	m.event, m.arena, m.jump, m.cancelled, m.steps, m.memory = e, a, jumpNone, false, maxSteps, memoryFactor*m.largest
	m.stored = 0
	for i, h := range hashes {
		m.slots[i], m.detach = Value{o: h}, true
	}
	defer func() {
		clear(m.slots)
		clear(m.stack[:cap(m.stack)])
		m.event, m.arena, m.last, m.stack = nil, nil, nil, m.stack[:0]
		result.Cancelled, result.Allocated = m.cancelled, memoryFactor*m.largest-m.memory
		switch r := recover().(type) {
		case nil:
		case *Exception:
			err = r
		case *unwind:
			result.Truthy = r.value.truthy()
		default:
			panic(r)
		}
	}()
	return Result{Truthy: m.program.body(m).truthy()}, nil
}

func raise(class, format string, args ...any) Value {
	panic(&Exception{Class: class, Message: fmt.Sprintf(format, args...)})
}

func noMethod(name string, receiver Value) Value {
	return raise("NoMethodError", "undefined method `%s' for %s", name, receiver.className())
}

func wrongType(v Value, wanted string) Value {
	return raise("TypeError", "no implicit conversion of %s into %s", v.className(), wanted)
}

func (m *Machine) step(n int) {
	m.steps -= n
	if m.steps < 0 {
		raise("LimitError", "the code took more than %d steps on one event", maxSteps)
	}
}

// charge accounts for count things of size bytes each, before they are made.
func (m *Machine) charge(count, size int) {
	if size > 0 && count > min(m.memory, m.largest)/size {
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
	panic(&Exception{Class: "LimitError", Message: message, cause: event.TooLarge(m.largest)})
}

// descend accounts for visiting a value that is inside depth others.
func (m *Machine) descend(depth int) {
	m.step(1)
	if depth > maxValueDepth {
		raise("LimitError", "a value is nested more than %d levels deep, or holds itself", maxValueDepth)
	}
}

// text returns a string value with a copy of b, which may be the scratch buffer.
func (m *Machine) text(b []byte) Value {
	m.charge(len(b), 1)
	s := m.arena.Text(b)
	if cap(b) <= 64<<10 {
		m.scratch = b[:0]
	}
	return stringValue(s)
}

// block is a compiled block.
type block struct {
	params, locals []int
	body           expr
	breaks         bool // its body has a break
	symbol         bool // written as &:name
}

// call runs the block on one value, which it spreads if the block has several parameters.
func (b *block) call(m *Machine, v Value) Value {
	if len(b.params) == 1 {
		m.slots[b.params[0]] = v
	} else {
		m.spread(b.params, v)
	}
	return b.run(m)
}

func (b *block) call2(m *Machine, first, second Value) Value {
	for i, slot := range b.params {
		m.slots[slot] = [...]Value{first, second, {}}[min(i, 2)]
	}
	return b.run(m)
}

func (b *block) run(m *Machine) Value {
	m.step(1)
	for _, slot := range b.locals {
		m.slots[slot] = Value{}
	}
	v, how := b.body(m), m.jump
	m.jump = jumpNone
	switch how {
	case jumpBreak:
		panic(&unwind{b, v})
	case jumpReturn:
		panic(&unwind{nil, v})
	}
	return v
}

// catch runs the call that b is the block of, and ends it at a break.
func (b *block) catch(m *Machine, call expr) (v Value) {
	height := len(m.stack)
	defer func() {
		r := recover()
		if u, ok := r.(*unwind); ok && u.from == b {
			v, m.stack = u.value, m.stack[:height]
		} else if r != nil {
			panic(r)
		}
	}()
	return call(m)
}

func (m *Machine) spread(slots []int, v Value) {
	items := []Value{v}
	if l, ok := v.o.(*array); ok {
		items = l.items
	}
	for i, slot := range slots {
		m.slots[slot], _ = at(items, i)
	}
}
