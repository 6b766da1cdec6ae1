package outline

// none stands for a child that the other text lacks.
const none = -1

// mostPairs bounds the table of one alignment. Longer runs of changed siblings are written anew.
const mostPairs = 4 << 20

// align returns, for each child of after, the index of the child of before that it was, or none.
// Children that are the same are paired first, and then the most alike of those in between.
func (p *patcher) align(before, after []*Node) []int {
	was := make([]int, len(after))
	for j := range was {
		was[j] = none
	}
	same := func(i, j int) int {
		a, b := before[i], after[j]
		if a.Named && a.Key == b.Key || !a.Named && p.before.body(a) == p.after.body(b) && p.before.head(a) == p.after.head(b) {
			return 1
		}
		return 0
	}
	start, endBefore, endAfter := 0, len(before), len(after)
	for start < endBefore && start < endAfter && same(start, start) > 0 {
		was[start] = start
		start++
	}
	for start < endBefore && start < endAfter && same(endBefore-1, endAfter-1) > 0 {
		endBefore--
		endAfter--
		was[endAfter] = endBefore
	}
	pairUp(was, Span{start, endBefore}, Span{start, endAfter}, same)

	alike := func(i, j int) int { return p.likeness(before[i], after[j]) }
	gapBefore, gapAfter := 0, 0
	for j := range len(after) + 1 {
		i := len(before)
		if j < len(after) {
			i = was[j]
		}
		if i != none {
			pairUp(was, Span{gapBefore, i}, Span{gapAfter, j}, alike)
			gapBefore, gapAfter = i+1, j+1
		}
	}
	return was
}

// likeness is 0 if one node cannot have become the other, and otherwise grows with what they share.
func (p *patcher) likeness(before, after *Node) int {
	a, b := p.before.body(before), p.after.body(after)
	if before.Shape != after.Shape || before.Named && before.Shape == "" && a != b {
		return 0
	}
	shortest := min(len(a), len(b))
	prefix, suffix := 0, 0
	for prefix < shortest && a[prefix] == b[prefix] {
		prefix++
	}
	for prefix+suffix < shortest && a[len(a)-1-suffix] == b[len(b)-1-suffix] {
		suffix++
	}
	return 1 + prefix + suffix
}

// pairUp records in was the pairs, in order, of two ranges of indexes whose scores have the highest sum.
func pairUp(was []int, before, after Span, score func(i, j int) int) {
	rows, columns := before.End-before.Start, after.End-after.Start
	if rows == 0 || columns == 0 || rows*columns > mostPairs {
		return
	}
	// best[i][j] is the highest sum for what is left from i and j on.
	best := make([][]int32, rows+1)
	best[rows] = make([]int32, columns+1)
	for i := rows - 1; i >= 0; i-- {
		best[i] = make([]int32, columns+1)
		for j := columns - 1; j >= 0; j-- {
			best[i][j] = max(best[i+1][j], best[i][j+1], best[i+1][j+1]+int32(score(before.Start+i, after.Start+j)))
		}
	}
	for i, j := 0, 0; i < rows && j < columns; {
		points := int32(score(before.Start+i, after.Start+j))
		switch {
		case points > 0 && best[i][j] == best[i+1][j+1]+points:
			was[after.Start+j] = before.Start + i
			i++
			j++
		case best[i][j] == best[i+1][j]:
			i++
		default:
			j++
		}
	}
}
