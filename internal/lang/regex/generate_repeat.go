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
	copies := n.min
	enterBody := n.max == unbounded && n.min > 0 && (!body.empty || n.min == 1 && n.large)
	if enterBody {
		copies--
	}
	for i := 1; i <= copies; i++ {
		switch {
		case i == n.max:
			g.node(body, next)
		case i < n.min:
			g.node(body, sequel{starts: body.head(again.starts)})
		default:
			g.node(body, again)
		}
	}
	enter := body.head(again.starts)
	var splits []int32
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
		g.turn(body, again)
		choose(top)
	}
	for i := n.min + 1; i <= n.max; i++ {
		choose(g.here() + 1)
		if i == n.max {
			again = next
		}
		g.node(body, again)
	}
	for _, pc := range splits {
		if n.lazy {
			g.insts[pc].x = g.here()
		} else {
			g.insts[pc].y = g.here()
		}
	}
}

// turn writes the body of an endless loop. One instruction, the choice to go round again, must
// follow it.
func (g *generator) turn(body *node, again sequel) {
	if !body.empty {
		g.node(body, again)
		return
	}
	outer := g.loop
	g.loop = g.reserve(1)
	g.emit(inst{op: opStore, x: g.loop})
	g.node(body, sequel{starts: again.starts})
	g.emit(inst{op: opProgress, x: g.loop, y: g.here() + 2, watchesGroups: captures(body)})
	g.loop = outer
}

// captures reports whether n can set a group other than from inside a look-around.
func captures(n *node) bool {
	if n.kind == kindAhead || n.kind == kindBehind || n.kind == kindRepeat && n.max == 0 {
		return false
	}
	return n.kind == kindCapture || n.kind == kindCall || slices.ContainsFunc(n.subs, captures)
}
