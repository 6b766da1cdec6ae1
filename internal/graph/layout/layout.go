// Package layout draws a directed graph in layers, from top to bottom, and as SVG.
//
// Boxes take the even layers. Every edge has a place of its own for its label in the odd layer
// below its source, so labels overlap nothing. Where long edges are very many, those to one box
// share a trunk. The order within layers comes from barycentre sweeps, and the positions from the method
// of Brandes and Köpf, which keeps chains and trunks straight.
package layout

import (
	"math"
	"slices"
)

// Size is the extent of a box or a label.
type Size struct {
	W float64 `json:"w"`
	H float64 `json:"h"`
}

// Edge joins two boxes, given by their indexes. Size is the room that its label needs.
type Edge struct {
	From int `json:"from"`
	To   int `json:"to"`
	Size
}

// Point is a place in the drawing; y grows downwards.
type Point struct {
	X float64 `json:"x"`
	Y float64 `json:"y"`
}

// Route is the course of an edge. Between two points it is a curve that leaves and arrives vertically.
type Route struct {
	Points []Point `json:"points"`
	// Label is the centre of the label.
	Label Point `json:"label"`
}

// Drawing has the centre of each box and the route of each edge, in the order given.
type Drawing struct {
	Size
	Boxes  []Point `json:"boxes"`
	Routes []Route `json:"routes"`
}

const (
	margin   = 24
	boxGap   = 28
	layerGap = 12
	// slope is how much more room a gap gets for each unit that its edges move sideways.
	slope, maxLayerGap = 0.12, 110
	// maxOwnBends is where trunks start. They save room, but pull branches out of written order.
	maxOwnBends = 10_000
	// maxBends bounds the work. Edges beyond it go straight to their targets, behind other boxes.
	maxBends = 100_000
)

// node is a box, a label or a bend of a trunk.
type node struct {
	Size
	layer, order int
	up, down     []int
	// long marks the label and bends of an edge that passes other boxes.
	box, long, bend bool
	x               float64
}

type layered struct {
	nodes  []node
	layers [][]int
}

// Arrange lays out boxes and edges, whose indexes must be in range. The same input always gives
// the same drawing. Cycles are allowed: an edge that closes one runs upwards.
func Arrange(boxes []Size, edges []Edge) *Drawing {
	g := new(layered)
	for i, rank := range ranks(len(boxes), edges) {
		g.nodes = append(g.nodes, node{Size: boxes[i], layer: 2 * rank, box: true})
	}
	var trunks map[[2]int]int // their bends, by target and layer
	bends := 0
	for _, e := range edges {
		passed := max(g.nodes[e.To].layer-g.nodes[e.From].layer-2, 0)
		g.link(e.From, g.add(node{Size: e.Size, layer: g.nodes[e.From].layer + 1, long: passed > 0}))
		bends += passed
	}
	if bends > maxOwnBends {
		trunks = map[[2]int]int{}
	}
	for i, e := range edges {
		g.extend(len(boxes)+i, e.To, trunks)
	}
	g.arrangeLayers()
	g.place()
	return g.draw(len(boxes), edges)
}

func (g *layered) add(n node) int {
	g.nodes = append(g.nodes, n)
	return len(g.nodes) - 1
}

func (g *layered) link(from, to int) {
	g.nodes[from].down, g.nodes[to].up = append(g.nodes[from].down, to), append(g.nodes[to].up, from)
}

// extend continues an edge from its label until it meets its target, or the trunk to it.
func (g *layered) extend(at, target int, trunks map[[2]int]int) {
	last := g.nodes[target].layer
	for layer := g.nodes[at].layer + 1; layer < last; layer++ {
		if trunk, ok := trunks[[2]int{target, layer}]; ok {
			g.link(at, trunk)
			return
		}
		if len(trunks) >= maxBends {
			return
		}
		bend := g.add(node{layer: layer, long: true, bend: true})
		g.link(at, bend)
		at = bend
		if trunks != nil {
			trunks[[2]int{target, layer}] = bend
		}
	}
	if g.nodes[at].layer < last {
		g.link(at, target)
	}
}

// ranks puts each box below all that lead to it, and each source just above its first target.
func ranks(n int, edges []Edge) []int {
	next, fed := make([][]int, n), make([]bool, n)
	for _, e := range edges {
		next[e.From], fed[e.To] = append(next[e.From], e.To), true
	}
	var sorted []int
	seen := make([]bool, n)
	var visit func(v int)
	visit = func(v int) {
		if !seen[v] {
			seen[v] = true
			for _, w := range next[v] {
				visit(w)
			}
			sorted = append(sorted, v)
		}
	}
	for _, inner := range []bool{false, true} { // sources first, so that a cycle is cut at its far end
		for v := range n {
			if fed[v] == inner {
				visit(v)
			}
		}
	}
	rank, done := make([]int, n), make([]bool, n)
	for _, v := range slices.Backward(sorted) {
		done[v] = true
		for _, w := range next[v] {
			if !done[w] {
				rank[w] = max(rank[w], rank[v]+1)
			}
		}
	}
	for v := range n {
		if !fed[v] && next[v] != nil {
			rank[v] = rank[slices.MinFunc(next[v], func(a, b int) int { return rank[a] - rank[b] })] - 1
		}
	}
	return rank
}

// bands returns the middle and the height of each layer, and the height of all.
func (g *layered) bands() (middles, heights []float64, total float64) {
	y := float64(margin)
	for _, layer := range g.layers {
		var height, sideways float64
		for _, v := range layer {
			n := &g.nodes[v]
			height = max(height, n.H)
			for _, u := range n.up {
				sideways = max(sideways, math.Abs(g.nodes[u].x-n.x))
			}
		}
		if middles != nil {
			y += math.Round(min(layerGap+slope*sideways, maxLayerGap))
		}
		middles, heights, y = append(middles, y+height/2), append(heights, height), y+height
	}
	return middles, heights, y + margin
}

func (g *layered) draw(boxes int, edges []Edge) *Drawing {
	middles, heights, total := g.bands()
	d := &Drawing{Size: Size{W: 2 * margin, H: total}, Boxes: make([]Point, boxes), Routes: make([]Route, len(edges))}
	for i, n := range g.nodes {
		d.W = max(d.W, n.x+n.W/2+margin)
		if n.box {
			d.Boxes[i] = Point{n.x, middles[n.layer]}
		}
	}
	for i, e := range edges {
		from, to, label := &g.nodes[e.From], &g.nodes[e.To], &g.nodes[boxes+i]
		points := []Point{{from.x, middles[from.layer] + from.H/2}}
		add := func(x, y float64) {
			if n := len(points); n > 1 && points[n-1].X == x && points[n-2].X == x {
				points = points[:n-1]
			}
			points = append(points, Point{x, y})
		}
		for n := label; !n.box; n = &g.nodes[n.down[0]] {
			add(n.x, middles[n.layer]-heights[n.layer]/2)
			add(n.x, middles[n.layer]+heights[n.layer]/2)
			if n.down == nil {
				break
			}
		}
		add(to.x, middles[to.layer]-to.H/2)
		d.Routes[i] = Route{Points: points, Label: Point{label.x, middles[label.layer]}}
	}
	return d
}
