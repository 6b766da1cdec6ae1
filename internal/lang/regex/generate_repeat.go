package regex

import "slices"

// run writes a repeat of one class as a single instruction.
func (g *generator) run(n *node, next sequel) {
	c := n.subs[0].class
	in := runOf(c)
	in.x, in.y = int32(n.min), int32(n.max)
	if n.min != n.max && !c.first.disjoint(next.starts) && (n.lazy || !next.certain) {
		in.op, in.table = opGreedy, g.table(next.starts, byteSet{})
		if n.lazy {
			anything := in.stop == neverStop
			in.op, in.stop = opLazy, noStop
			if b := next.starts.sole(); b >= 0 && anything && n.max == unbounded {
				in.stop = uint8(b)
			}
		}
	}
	g.emit(in)
}

func (g *generator) repeat(n *node, next sequel) {
	body := n.subs[0]
	if g.optimize && body.kind == kindClass {
		g.run(n, next)
		return
	}
	defer func(optional bool, offset int) { g.optional, g.offset = optional, offset }(g.optional, g.offset)
	g.optional = true
	if g.offset == 0 {
		g.offset = n.offset
	}
	// again is the sequel of a turn that another may follow.
	again := sequel{starts: body.first.or(next.starts), certain: next.certain}
	tested := body.empty && n.looped // every turn, not only those of an endless loop
	var splits, tests []int32        // these lead out of the repeat
	copies := n.min
	enterBody := n.max == unbounded && n.min > 0 && (!body.empty || n.looped)
	if enterBody {
		copies--
	}
	for i := 1; i <= copies; i++ {
		switch {
		case tested:
			tests = append(tests, g.testedTurn(body, again))
			g.insts[g.here()-1].required = true
		case i == n.max:
			g.node(body, next)
		case i < n.min:
			g.node(body, sequel{starts: body.head(again.starts)})
		default:
			g.node(body, again)
		}
	}
	enter := body.head(again.starts)
	choose := func(turn int32) {
		in := inst{op: opSplit, x: turn, table: g.table(enter, next.starts)}
		if n.lazy {
			in = inst{op: opSplit, y: turn, table: g.table(next.starts, enter)}
		}
		splits = append(splits, g.emit(in))
	}
	if n.max == unbounded {
		if !enterBody {
			choose(g.here() + 1)
		}
		top := g.here()
		if body.empty {
			tests = append(tests, g.testedTurn(body, again))
		} else {
			g.node(body, again)
		}
		choose(top)
	}
	for i := n.min + 1; i <= n.max; i++ {
		choose(g.here() + 1)
		if i == n.max {
			again = next
		}
		if tested {
			tests = append(tests, g.testedTurn(body, again))
		} else {
			g.node(body, again)
		}
	}
	for _, pc := range tests {
		g.insts[pc].y = g.here()
	}
	for _, pc := range splits {
		if n.lazy {
			g.insts[pc].x = g.here()
		} else {
			g.insts[pc].y = g.here()
		}
	}
}

// testedTurn writes a turn that leaves the repeat if it consumes nothing, and returns the test,
// for the caller to say where that leads.
func (g *generator) testedTurn(body *node, again sequel) int32 {
	defer func(outer int32) { g.loop = outer }(g.loop)
	g.loop = g.reserve(1)
	g.emit(inst{op: opStore, x: g.loop})
	g.node(body, sequel{starts: again.starts})
	return g.emit(inst{op: opProgress, x: g.loop, watchesGroups: captures(body)})
}

// captures reports whether n can set a group other than from inside a look-around.
func captures(n *node) bool {
	if n.kind == kindAhead || n.kind == kindBehind || n.kind == kindRepeat && n.max == 0 {
		return false
	}
	return n.kind == kindCapture || n.kind == kindCall || slices.ContainsFunc(n.subs, captures)
}
