package layout

import (
	"cmp"
	"slices"
)

const sweeps = 8

// arrangeLayers fills the layers in an order with few crossings. It starts depth first, which has
// none for nested branches and keeps them in written order, and sweeps only while that helps.
func (g *layered) arrangeLayers() {
	seen := make([]bool, len(g.nodes))
	var visit func(v int)
	visit = func(v int) {
		if seen[v] {
			return
		}
		n := &g.nodes[v]
		for len(g.layers) <= n.layer {
			g.layers = append(g.layers, nil)
		}
		seen[v], n.order = true, len(g.layers[n.layer])
		g.layers[n.layer] = append(g.layers[n.layer], v)
		for _, w := range n.down {
			visit(w)
		}
	}
	for v := range g.nodes {
		if g.nodes[v].up == nil {
			visit(v)
		}
	}
	best, fewest := g.copyLayers(), g.crossings()
	for i := 0; i < sweeps && fewest > 0; i++ {
		g.sweep(i%2 == 0, i%4 >= 2)
		if n := g.crossings(); n < fewest {
			best, fewest = g.copyLayers(), n
		}
	}
	g.layers = best
	for _, layer := range g.layers {
		g.number(layer)
	}
}

func (g *layered) copyLayers() [][]int {
	layers := make([][]int, len(g.layers))
	for i, layer := range g.layers {
		layers[i] = slices.Clone(layer)
	}
	return layers
}

func (g *layered) number(layer []int) {
	for i, v := range layer {
		g.nodes[v].order = i
	}
}

// toward returns a node's neighbours in the layer that a pass in the given direction comes from.
func (n *node) toward(downwards bool) []int {
	if downwards {
		return n.up
	}
	return n.down
}

// inTurn returns the layers in the order of a pass.
func (g *layered) inTurn(downwards bool) [][]int {
	layers := slices.Clone(g.layers)
	if !downwards {
		slices.Reverse(layers)
	}
	return layers
}

// sweep sorts each layer by the mean place of its neighbours. A node with none follows the one
// before it. Reversing ties lets the search get out of a local minimum.
func (g *layered) sweep(downwards, turnTies bool) {
	centre := make([]float64, len(g.nodes))
	for _, layer := range g.inTurn(downwards)[1:] {
		last := -1.0
		for _, v := range layer {
			if others := g.nodes[v].toward(downwards); others != nil {
				sum := 0
				for _, w := range others {
					sum += g.nodes[w].order
				}
				last = float64(sum) / float64(len(others))
			}
			centre[v] = last
		}
		if turnTies && layer != nil && g.nodes[layer[0]].layer%2 == 0 {
			slices.Reverse(layer)
		}
		slices.SortStableFunc(layer, func(a, b int) int { return cmp.Compare(centre[a], centre[b]) })
		g.number(layer)
	}
	// A node in an odd layer has one link up and one down, so it is sorted by the places of those two ends.
	end := func(links []int) int {
		if links == nil {
			return 0
		}
		return g.nodes[links[0]].order
	}
	for i := 1; i < len(g.layers); i += 2 {
		slices.SortFunc(g.layers[i], func(a, b int) int {
			return cmp.Or(end(g.nodes[a].up)-end(g.nodes[b].up), end(g.nodes[a].down)-end(g.nodes[b].down), a-b)
		})
		g.number(g.layers[i])
	}
}

// crossings counts the pairs of links that cross, with a Fenwick tree for each gap.
func (g *layered) crossings() (count int) {
	for i := 1; i < len(g.layers); i++ {
		tree, links := make([]int, len(g.layers[i])+1), 0
		for _, v := range g.layers[i-1] {
			for _, w := range g.nodes[v].down {
				count += links
				for k := g.nodes[w].order + 1; k > 0; k &= k - 1 {
					count -= tree[k]
				}
			}
			for _, w := range g.nodes[v].down {
				links++
				for k := g.nodes[w].order + 1; k < len(tree); k += k & -k {
					tree[k]++
				}
			}
		}
	}
	return count
}
