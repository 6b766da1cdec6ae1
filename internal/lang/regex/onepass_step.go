package regex

import (
	"math"
	"slices"
	"strings"
	"unicode/utf8"
)

const (
	maxPaths         = 12  // in one state
	maxCount         = 64  // a run that counts further would need too many states
	maxSlotRegisters = 200 // leaves some slots spare
	// slotNow stands, during a step, for the slot that the step will write.
	slotNow = math.MaxUint8
	// anyWide stands for every character beyond ASCII.
	anyWide = utf8.RuneSelf
)

// Values of path.pc that end a list of paths.
const (
	pathMatched = -1 - iota
	// pathUndecided stands for all the paths that were not followed. If every path before it
	// fails, only the backtracking machine can tell the result.
	pathUndecided
)

// path is one way through the program, up to the present position.
type path struct {
	pc       int32
	progress int32  // how much of the text or count of the instruction has been passed
	slotOf   string // for each register of a group, the slot that holds it, or 0
}

// pathState is what a state of a onePass stands for.
type pathState struct {
	paths []path // the one that the machine would try first comes first
	slot  uint8  // written on entering
	// previous is a character like the last one, or endOfText at the start of the text. It is 0 if
	// no path looks at it.
	previous int
}

func (a pathState) equal(b pathState) bool {
	return a.slot == b.slot && a.previous == b.previous && slices.Equal(a.paths, b.paths)
}

// final reports whether no more text can change the result.
func (a pathState) final() bool { return len(a.paths) == 0 || a.paths[0].pc < 0 }

// stepper moves all the paths of a state over one character. It follows only what depends on
// nothing but that character and the one before; at anything else it ends the list as undecided.
type stepper struct {
	insts   []inst
	behind  alphabet // tells apart the characters that a look back can
	visited []bool

	// These describe the step under way.
	previous, next int
	paths          []path
	ended          bool // no later path counts
	// cut is set once a path has left an atomic group, which may forbid any of the later paths.
	cut bool
}

// assertedSets returns the sets of bytes that assertions tell from others.
func assertedSets() []byteSet {
	var word, newline byteSet
	for c := range byte(utf8.RuneSelf) {
		if isWordByte(c) {
			word.add(int(c))
		}
	}
	newline.add('\n')
	return []byteSet{word, newline}
}

func newStepper(insts []inst) *stepper {
	sets := assertedSets()
	for i := range insts {
		if insts[i].op == opPeekBehind {
			sets = append(sets, insts[i].class.first)
		}
	}
	return &stepper{insts: insts, behind: alphabetOf(nil, sets...), visited: make([]bool, len(insts))}
}

// first returns the state in which an attempt starts.
func (t *stepper) first(registers, previous int) pathState {
	paths := []path{{slotOf: strings.Repeat("\x00", registers)}}
	return pathState{paths: paths, previous: t.remembered(paths, previous)}
}

// step returns what a state becomes after next: an ASCII byte, anyWide or endOfText.
func (t *stepper) step(from pathState, next int) pathState {
	t.previous, t.next, t.paths, t.ended, t.cut = from.previous, next, nil, false, false
	clear(t.visited)
	for _, p := range from.paths {
		switch {
		case p.pc < 0:
			t.keep(p)
		case p.progress > 0:
			t.consume(p)
		default:
			t.enter(p.pc, p.slotOf)
		}
	}
	slot, ok := assignSlot(t.paths)
	if !ok {
		return pathState{paths: []path{{pc: pathUndecided}}}
	}
	return pathState{paths: t.paths, slot: slot, previous: t.remembered(t.paths, next)}
}

// keep adds a path to the next state.
func (t *stepper) keep(p path) {
	// A path that has come to the same place as an earlier one can only end as that does.
	if t.ended || slices.ContainsFunc(t.paths, func(q path) bool { return q.pc == p.pc && q.progress == p.progress }) {
		return
	}
	if t.cut || len(t.paths) == maxPaths {
		p = path{pc: pathUndecided}
	}
	t.paths, t.ended = append(t.paths, p), p.pc < 0
}

func (t *stepper) giveUp() { t.keep(path{pc: pathUndecided}) }

func withSlot(slotOf string, register int32, slot byte) string {
	changed := []byte(slotOf)
	changed[register] = slot
	return string(changed)
}

// enter follows a path from the start of an instruction, through every choice in order.
func (t *stepper) enter(pc int32, slotOf string) {
	for ; !t.ended && !t.visited[pc]; pc++ {
		t.visited[pc] = true
		switch in := &t.insts[pc]; in.op {
		case opMatch:
			t.keep(path{pc: pathMatched, slotOf: withSlot(slotOf, 1, slotNow)})
			return
		case opByte, opText, opASCII, opClass, opSpan, opGreedy, opLazy:
			t.consume(path{pc: pc, slotOf: slotOf})
			return
		case opSplit:
			if t.next == anyWide || in.table[t.next]&firstViable != 0 {
				t.enter(in.x, slotOf)
			}
			if t.next != anyWide && in.table[t.next]&secondViable == 0 {
				return
			}
			pc = in.y - 1
		case opJump:
			pc = in.x - 1
		case opSwitch, opGuard: // these only spare the machine some work
		case opSet:
			slotOf = withSlot(slotOf, in.x, slotNow)
		case opOpen:
			slotOf = withSlot(withSlot(slotOf, in.x, slotNow), in.x+1, 0)
		case opAssert, opPeek, opPeekBehind:
			if !t.passes(in) {
				return
			}
		case opMark:
			if in.y != 0 { // a look-around
				t.giveUp()
			}
		case opCut:
			t.enter(pc+1, slotOf)
			t.cut = true
			return
		default:
			t.giveUp()
		}
	}
}

// consume follows a path that is at an instruction which takes text.
func (t *stepper) consume(p path) {
	in := &t.insts[p.pc]
	done := path{pc: p.pc + 1, slotOf: p.slotOf}
	switch in.op {
	case opByte:
		if t.nextIs(byte(in.x)) {
			t.keep(done)
		}
	case opText:
		if t.nextIs(in.text[p.progress]) {
			p.progress++
			t.keep(either(int(p.progress) == len(in.text), done, p))
		}
	case opASCII, opClass:
		if t.member(in.class, t.next) {
			t.keep(done)
		}
	default:
		t.continueRun(in, p)
	}
}

func (t *stepper) continueRun(in *inst, p path) {
	enough := p.progress >= in.x
	if enough && in.op == opLazy {
		t.enter(p.pc+1, p.slotOf)
	}
	takes := p.progress != in.y && t.member(in.class, t.next)
	if takes && max(in.x, in.y) > maxCount {
		t.giveUp()
	} else if takes {
		longer := path{p.pc, p.progress + 1, p.slotOf}
		if in.y == unbounded {
			longer.progress = min(longer.progress, in.x)
		} else if longer.progress == in.y {
			longer.pc, longer.progress = p.pc+1, 0
		}
		t.keep(longer)
	}
	if enough && (in.op == opGreedy || in.op == opSpan && !takes) {
		t.enter(p.pc+1, p.slotOf)
	}
}

func either[T any](condition bool, a, b T) T {
	if condition {
		return a
	}
	return b
}

// nextIs, member and passes give up if their answer depends on which wide character it is.
func (t *stepper) nextIs(want byte) bool {
	if t.next == anyWide && want >= utf8.RuneSelf {
		t.giveUp()
	}
	return t.next == int(want)
}

func (t *stepper) member(c *class, char int) bool {
	if char == anyWide && c.reach == reachSome {
		t.giveUp()
	}
	return char != endOfText && c.table[char]
}

func (t *stepper) passes(in *inst) bool {
	switch in.op {
	case opPeek:
		return t.member(in.class, t.next) == (in.x == 1)
	case opPeekBehind:
		return t.member(in.class, t.previous) == (in.x == 1)
	}
	switch a := assertion(in.x); a {
	case atWordEdge, offWordEdge, atASCIIWordEdge, offASCIIWordEdge:
		if (a == atWordEdge || a == offWordEdge) && (t.previous == anyWide || t.next == anyWide) {
			t.giveUp()
		}
		isWord := func(char int) bool { return char < anyWide && isWordByte(byte(char)) }
		return (isWord(t.previous) != isWord(t.next)) == (a == atWordEdge || a == atASCIIWordEdge)
	case atLineStart:
		return t.previous == endOfText || t.previous == '\n' && t.next != endOfText
	case atLineEnd:
		return t.next == endOfText || t.next == '\n'
	case atTextStart:
		return t.previous == endOfText
	case atTextEnd, atLastLineEnd:
		if a == atLastLineEnd && t.next == '\n' {
			t.giveUp()
		}
		return t.next == endOfText
	}
	t.giveUp()
	return false
}

// remembered returns pathState.previous for the paths, after the character last.
func (t *stepper) remembered(paths []path, last int) int {
	clear(t.visited)
	looks := func(p path) bool { return p.pc >= 0 && t.looksBack(p.pc, p.progress) }
	switch {
	case !slices.ContainsFunc(paths, looks):
		return 0
	case last >= anyWide:
		return last
	}
	return slices.Index(t.behind.symbols[:], t.behind.symbols[last])
}

// looksBack reports whether the code from pc may test the previous character before it takes one.
func (t *stepper) looksBack(pc, progress int32) bool {
	if progress > 0 {
		in := &t.insts[pc]
		return in.op != opText && progress >= in.x && t.looksBack(pc+1, 0)
	}
	for ; !t.visited[pc]; pc++ {
		t.visited[pc] = true
		switch in := &t.insts[pc]; in.op {
		case opMatch, opByte, opText, opASCII, opClass:
			return false
		case opSpan, opGreedy, opLazy:
			if in.x > 0 {
				return false
			}
		case opSplit:
			if t.looksBack(in.x, 0) {
				return true
			}
			pc = in.y - 1
		case opJump:
			pc = in.x - 1
		case opPeekBehind:
			return true
		case opAssert:
			if a := assertion(in.x); a != atLineEnd && a != atTextEnd && a != atLastLineEnd {
				return true
			}
		}
	}
	return false
}

// assignSlot replaces slotNow with a slot that no path still needs, and returns that, or 0 if
// nothing is written. It prefers the slot with the number of the first register that is written,
// so that texts which differ early on come to share states. It fails if no slot is free.
func assignSlot(paths []path) (slot uint8, ok bool) {
	var used [slotNow + 1]bool
	choice, registers := -1, 0
	for _, p := range paths {
		for register, held := range []byte(p.slotOf) {
			used[held] = true
			if held == slotNow && choice < 0 {
				choice, registers = register, len(p.slotOf)
			}
		}
	}
	if choice < 0 {
		return 0, true
	}
	if used[choice] {
		spare := slices.Index(used[registers:], false)
		if spare < 0 {
			return 0, false
		}
		choice = registers + spare
	}
	for i := range paths {
		paths[i].slotOf = strings.ReplaceAll(paths[i].slotOf, string([]byte{slotNow}), string([]byte{byte(choice)}))
	}
	return uint8(choice), true
}
