package regex

import "slices"

// link prepares finished code for the machine's inner loop: it turns instruction numbers into
// pointers that skip jumps and, if optimising, chooses faster forms. A form that does the work of
// several instructions leaves them in place, for whatever jumps to them.
func (g *generator) link() {
	g.insts = slices.Clone(g.insts) // drops the spare capacity
	at := func(pc int32) *inst {
		for g.insts[pc].op == opJump {
			pc = g.insts[pc].x
		}
		return &g.insts[pc]
	}
	for pc := range g.here() {
		in := &g.insts[pc]
		in.pc, in.form = pc, in.op
		switch in.op {
		case opSplit:
			in.next, in.other = at(in.x), at(in.y)
		case opJump:
			in.next = at(in.x)
		case opMatch, opReturn:
		default:
			in.next = at(pc + 1)
		}
	}
	if !g.optimize {
		return
	}
	// Going forwards, each instruction is fused while its successors are still as they were
	// written: only splits, which are never fused, lead backwards.
	for pc := range g.insts {
		g.insts[pc].fuse()
	}
}

func (in *inst) fuse() {
	next := in.next
	switch {
	case in.op == opSet && next.op == opByte && next.next.op == opSet:
		in.form, in.byte, in.y, in.next = formSetByteSet, byte(next.x), next.next.x, next.next.next
	case in.op == opSet && next.op == opByte:
		in.form, in.byte, in.next = formSetByte, byte(next.x), next.next
	case in.op == opASCII && next.op == opByte:
		in.form, in.byte, in.next = formASCIIByte, byte(next.x), next.next
	case in.op == opASCII && next.op == opASCII:
		in.form, in.other, in.next = formASCIIPair, next, next.next
	case in.op == opText && len(in.text) <= 8:
		in.form = formShortText
	case in.op == opAssert && assertion(in.x) == atWordEdge:
		in.form = formWordEdge
	case in.op == opLazy && in.stop != noStop && in.x == 0:
		in.form = formLazyScan
	case in.op != opSpan && in.op != opGreedy:
	case in.x == 0 && in.y == 1:
		in.form = formOptional
	case in.op == opSpan && in.y == unbounded && in.class.reach == reachNone:
		in.form = formASCIISpan
	}
}
