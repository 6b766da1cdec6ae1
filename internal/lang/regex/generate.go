package regex

import (
	"math"
	"slices"
)

// generator writes the program for a tree.
type generator struct {
	*program
	tree     *tree
	optimize bool
	limit    int
	tables   map[[2]byteSet]*byteTable
	offset   int   // in the pattern, of the outermost counted repeat being written out
	work     int   // nodes visited, which bounds repeats of patterns that need no code
	loop     int32 // see inst.loop
	optional bool  // a match need not pass through here, or may pass more than once
}

// sequel describes the code that runs after a node.
type sequel struct {
	starts  byteSet // it fails unless the next byte is one of these
	certain bool    // it reaches the end of the pattern or of an atomic group without fail
}

// finish is the sequel at the end of the pattern or of an atomic group.
func finish() sequel { return sequel{starts: anyByte(), certain: true} }

// weight estimates from above, up to maxProgram, the size of a node with its repeats written out.
func (n *node) weight() int {
	weight := 4 + len(n.text)
	for _, sub := range n.subs {
		weight = min(weight+sub.weight(), maxProgram)
	}
	if n.kind == kindRepeat {
		turns := n.min + 1
		if n.max != unbounded {
			turns = max(n.max, 1)
		}
		return int(min(int64(weight)*int64(turns), maxProgram))
	}
	return weight
}

// generate rejects a tree that needs more than limit instructions.
func generate(t *tree, optimize bool, limit int) *program {
	p := &program{groups: len(t.groups), registers: 2 * len(t.groups), stateful: t.stateful, hasCalls: t.hasCalls}
	g := &generator{program: p, tree: t, optimize: optimize, limit: limit, tables: map[[2]byteSet]*byteTable{}, optional: t.stateful || !optimize}
	p.unset = slices.Repeat([]int32{-1}, p.registers)
	if optimize {
		rewrite(t)
	} else {
		t.root.measureAll()
	}
	p.insts = make([]inst, 0, min(t.root.size+t.root.size/2+1, maxProgram))
	g.node(t.root, finish())
	g.emit(inst{op: opMatch})
	g.subroutines()
	g.link()
	if optimize {
		p.start, p.onePass = g.planStart(), newOnePass(p)
	}
	return p
}

func (g *generator) here() int32 { return int32(len(g.insts)) }

func (g *generator) emit(in inst) int32 {
	in.loop = g.loop
	g.insts = append(g.insts, in)
	return g.here() - 1
}

func (g *generator) reserve(registers int) int32 {
	g.registers += registers
	return int32(g.registers - registers)
}

// table marks the bytes of a with firstViable and those of b with secondViable.
func (g *generator) table(a, b byteSet) *byteTable {
	if !g.optimize {
		a, b = anyByte(), anyByte()
	}
	key := [2]byteSet{a, b}
	t := g.tables[key]
	if t == nil {
		t = new(byteTable)
		for c := range t {
			t[c] = uint8(a[c>>6]>>(c&63)&1*firstViable | b[c>>6]>>(c&63)&1*secondViable)
		}
		g.tables[key] = t
	}
	return t
}

// subroutines appends a copy of each called group and points the calls at it.
func (g *generator) subroutines() {
	entries := map[int32]int32{}
	for pc := 0; pc < len(g.insts); pc++ {
		if g.insts[pc].op != opCall {
			continue
		}
		group := g.insts[pc].x
		if _, ok := entries[group]; !ok {
			entries[group] = g.here()
			g.node(g.tree.groups[group], sequel{starts: anyByte()})
			g.emit(inst{op: opReturn})
		}
		g.insts[pc].x = entries[group]
	}
}

// before returns the sequel made of n followed by next.
func before(n *node, next sequel) sequel {
	return sequel{starts: n.head(next.starts), certain: next.certain && n.kind == kindRepeat && n.min == 0}
}

func (g *generator) node(n *node, next sequel) {
	if g.work++; len(g.insts) > g.limit || g.work/4 > g.limit {
		reject(g.offset, "pattern is too large: with its repeats written out it exceeds %d instructions", maxProgram)
	}
	switch n.kind {
	case kindLiteral:
		if len(n.text) == 1 {
			g.emit(inst{op: opByte, x: int32(n.text[0])})
		} else {
			g.emit(inst{op: opText, text: n.text})
		}
	case kindClass:
		if n.class.reach == reachNone {
			g.emit(inst{op: opASCII, class: n.class})
		} else {
			g.emit(inst{op: opClass, class: n.class})
		}
	case kindConcat:
		g.concat(n.subs, next)
	case kindAlternate:
		g.alternate(n, next)
	case kindRepeat:
		g.repeat(n, next)
	case kindCapture:
		g.capture(n, next)
	case kindAtomic:
		g.atomic(n.subs[0])
	case kindAhead, kindBehind:
		g.look(n)
	case kindAssert:
		g.emit(inst{op: opAssert, x: int32(n.assertion)})
	case kindKeep:
		g.emit(inst{op: opStore, x: 0})
	case kindCluster:
		g.emit(inst{op: opCluster})
	case kindBackref:
		g.emit(inst{op: opBackref, x: bit(n.fold), targets: groupRegisters(n.refs)})
	case kindCall:
		g.emit(inst{op: opCall, x: int32(n.group)})
	case kindIf:
		test := g.emit(inst{op: opIf, targets: groupRegisters(n.refs)})
		g.node(n.subs[0], next)
		skip := g.emit(inst{op: opJump})
		g.insts[test].y = g.here()
		g.node(n.subs[1], next)
		g.insts[skip].x = g.here()
	case kindAbsent:
		r := g.reserve(2)
		g.emit(inst{op: opAbsent, x: r})
		probe := g.emit(inst{op: opSplit, x: g.here() + 1, table: g.table(anyByte(), anyByte())})
		g.node(n.subs[0], sequel{starts: anyByte()})
		g.emit(inst{op: opAbsentHit, x: r})
		g.insts[probe].y = g.here()
		g.emit(inst{op: opAbsentNext, x: r, y: probe, table: g.table(next.starts, byteSet{})})
	}
}

func bit(b bool) int32 {
	if b {
		return 1
	}
	return 0
}

func groupRegisters(groups []int) []int32 {
	out := make([]int32, len(groups))
	for i, group := range groups {
		out[i] = int32(2 * group)
	}
	return out
}

func (g *generator) concat(subs []*node, next sequel) {
	sequels := append(make([]sequel, 0, 8), make([]sequel, len(subs))...)
	for i := len(subs) - 1; i >= 0; i-- {
		sequels[i], next = next, before(subs[i], next)
	}
	for i, sub := range subs {
		g.node(sub, sequels[i])
	}
}

func (g *generator) capture(n *node, next sequel) {
	start := int32(2 * n.group)
	opener, closer := opSet, opSet
	if g.optional {
		opener = opOpen
	}
	if g.stateful {
		closer = opStore
	}
	g.emit(inst{op: opener, x: start})
	if g.hasCalls { // a call from inside the group may overwrite its start
		own := g.reserve(1)
		g.emit(inst{op: opStore, x: own})
		g.node(n.subs[0], next)
		g.emit(inst{op: opCopy, x: start, y: own})
	} else {
		g.node(n.subs[0], next)
	}
	g.emit(inst{op: closer, x: start + 1})
}

// guardSize is the size from which an alternation is worth an opGuard.
const guardSize = 100

func (g *generator) alternate(n *node, next sequel) {
	defer func(optional bool) { g.optional = optional }(g.optional)
	g.optional = true
	count := len(n.subs)
	heads, later := make([]byteSet, count), make([]byteSet, count+1)
	for i := count - 1; i >= 0; i-- {
		heads[i] = n.subs[i].head(next.starts)
		later[i] = later[i+1].or(heads[i])
	}
	dispatch := int32(-1)
	if g.optimize && count > 2 && count < math.MaxUint8/2 {
		dispatch = g.emit(inst{op: opSwitch, table: switchTable(heads, later)})
	}
	targets := make([]int32, 1, 2*count+1)
	exits := make([]int32, 0, count)
	for i, sub := range n.subs {
		entry := g.here()
		if i < count-1 {
			g.emit(inst{op: opSplit, x: entry + 1, table: g.table(heads[i], later[i+1])})
		}
		targets = append(targets, entry, g.here())
		g.branch(sub, next)
		if i < count-1 {
			exits = append(exits, g.emit(inst{op: opJump}))
			g.insts[entry].y = g.here()
		}
	}
	for _, pc := range exits {
		g.insts[pc].x = g.here()
	}
	if dispatch >= 0 {
		g.insts[dispatch].targets = targets
	}
}

// branch writes one alternative, behind a guard if it holds many choices of its own.
func (g *generator) branch(n *node, next sequel) {
	if !g.optimize || g.stateful || n.size < guardSize || n.empty {
		g.node(n, next)
		return
	}
	guard := &dfa{prog: g.program, entry: g.here() + 1}
	g.emit(inst{op: opGuard, x: int32(len(g.guards))})
	g.guards = append(g.guards, guard)
	g.node(n, next)
	guard.exit = g.here()
}

// switchTable sends each byte to the first branch that can start with it: to 2i+1, the split
// before branch i, if a later one can too, and otherwise straight to 2i+2, the branch itself.
func switchTable(heads, later []byteSet) *byteTable {
	t := new(byteTable)
	for c := range t {
		if !later[0].has(c) {
			continue
		}
		i := 0
		for !heads[i].has(c) {
			i++
		}
		t[c] = uint8(2*i + 2 - int(bit(later[i+1].has(c))))
	}
	return t
}

func (g *generator) atomic(body *node) {
	if g.optimize && body.kind == kindRepeat && !body.lazy && body.subs[0].kind == kindClass {
		g.run(body, finish())
		return
	}
	mark := g.reserve(2)
	opened := g.emit(inst{op: opMark, x: mark})
	g.node(body, finish())
	if g.optimize && g.choiceless(opened+1) {
		g.insts[opened] = inst{op: opJump, x: opened + 1}
		return
	}
	g.emit(inst{op: opCut, x: mark})
}

// choiceless reports whether the code from pc on never leaves a choice on the stack.
func (g *generator) choiceless(pc int32) bool {
	const longest = 32
	return g.here()-pc <= longest && !slices.ContainsFunc(g.insts[pc:], func(in inst) bool {
		switch in.op {
		case opByte, opText, opASCII, opClass, opSpan, opJump, opSwitch, opAssert, opPeek, opPeekBehind:
			return false
		case opSplit:
			return slices.Contains(in.table[:], firstViable|secondViable)
		}
		return true
	})
}

func (g *generator) look(n *node) {
	body := n.subs[0]
	if g.optimize && body.kind == kindClass {
		op := opPeek
		if n.kind == kindBehind {
			op = opPeekBehind
		}
		g.emit(inst{op: op, class: body.class, x: bit(!n.negated)})
		return
	}
	defer func(optional bool, loop int32) { g.optional, g.loop = optional, loop }(g.optional, g.loop)
	mark := g.reserve(2)
	g.emit(inst{op: opMark, x: mark})
	split := g.here()
	if n.negated {
		g.optional = true
		starts := anyByte()
		if n.kind == kindAhead {
			starts = body.head(starts)
		}
		g.emit(inst{op: opSplit, x: split + 1, table: g.table(starts, anyByte())})
	}
	if n.kind == kindBehind {
		g.emit(inst{op: opBack, x: int32(n.min)})
	}
	g.loop = 0
	g.node(body, finish())
	if n.negated {
		g.emit(inst{op: opRefute, x: mark})
		g.insts[split].y = g.here()
	} else {
		g.emit(inst{op: opRewind, x: mark})
	}
	g.insts[split-1].y = g.here()
}
