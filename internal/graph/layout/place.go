package layout

import (
	"math"
	"slices"
)

// place makes four placements, each aligned towards one corner, and sets each node's x between them.
func (g *layered) place() {
	if len(g.nodes) == 0 {
		return
	}
	var placements [4][]float64
	var low, high [4]float64
	narrowest := 0
	for i := range placements {
		xs := g.lean(i < 2, i%2 == 0)
		placements[i], low[i], high[i] = xs, slices.Min(xs), slices.Max(xs)
		if high[i]-low[i] < high[narrowest]-low[narrowest] {
			narrowest = i
		}
	}
	left := math.Inf(1)
	for v := range g.nodes {
		var xs [4]float64
		for i := range xs {
			xs[i] = placements[i][v] + low[narrowest] - low[i]
			if i%2 == 1 {
				xs[i] = placements[i][v] + high[narrowest] - high[i]
			}
		}
		slices.Sort(xs[:])
		n := &g.nodes[v]
		n.x = (xs[1] + xs[2]) / 2
		left = min(left, n.x-n.W/2)
	}
	for v := range g.nodes {
		g.nodes[v].x = math.Round(g.nodes[v].x - left + margin)
	}
}

// lean lines each node up with a middle neighbour where it can, and packs the columns that result
// to the left or the right.
func (g *layered) lean(downwards, leftwards bool) []float64 {
	layers, column, order := g.inTurn(downwards), make([]int, len(g.nodes)), make([]int, len(g.nodes))
	for i, layer := range layers {
		if !leftwards {
			layer = slices.Clone(layer)
			slices.Reverse(layer)
			layers[i] = layer
		}
		taken := -1 // columns must not cross
		for k, v := range layer {
			column[v], order[v] = v, k
			others := slices.DeleteFunc(slices.Clone(g.nodes[v].toward(downwards)), func(w int) bool {
				return g.sideLink(v, w, downwards) || g.sideLink(w, v, !downwards)
			})
			if len(others) == 0 {
				continue
			}
			slices.SortFunc(others, func(a, b int) int { return order[a] - order[b] })
			for _, w := range others[(len(others)-1)/2 : len(others)/2+1] {
				if order[w] > taken {
					column[v], taken = column[w], order[w]
					break
				}
			}
		}
	}
	packed, xs := g.pack(layers, column), make([]float64, len(g.nodes))
	for v := range xs {
		xs[v] = packed[column[v]]
		if !leftwards {
			xs[v] = -xs[v]
		}
	}
	return xs
}

// sideLink reports whether v has a better neighbour than w to line up with. A box keeps to its
// chain and a bend to its trunk; otherwise each bypass would push the rest one step aside.
func (g *layered) sideLink(v, w int, downwards bool) bool {
	n := &g.nodes[v]
	main := func(u int) bool { return n.box && !g.nodes[u].long || n.bend && g.nodes[u].bend }
	return !main(w) && slices.ContainsFunc(n.toward(downwards), main)
}

// pack returns the place of each column: as near to the start as its neighbours allow, and then
// drawn up to those that follow it.
func (g *layered) pack(layers [][]int, column []int) []float64 {
	type spacing struct {
		column int
		gap    float64
	}
	after, waiting := make([][]spacing, len(column)), make([]int, len(column))
	for _, layer := range layers {
		for k := 1; k < len(layer); k++ {
			a, b := layer[k-1], layer[k]
			after[column[a]] = append(after[column[a]], spacing{column[b], (g.nodes[a].W+g.nodes[b].W)/2 + boxGap})
			waiting[column[b]]++
		}
	}
	var sorted []int
	for v := range column {
		if column[v] == v && waiting[v] == 0 {
			sorted = append(sorted, v)
		}
	}
	xs := make([]float64, len(column))
	for i := 0; i < len(sorted); i++ {
		for _, next := range after[sorted[i]] {
			xs[next.column] = max(xs[next.column], xs[sorted[i]]+next.gap)
			waiting[next.column]--
			if waiting[next.column] == 0 {
				sorted = append(sorted, next.column)
			}
		}
	}
	for _, c := range slices.Backward(sorted) {
		if after[c] != nil {
			xs[c] = math.Inf(1)
		}
		for _, next := range after[c] {
			xs[c] = min(xs[c], xs[next.column]-next.gap)
		}
	}
	return xs
}
