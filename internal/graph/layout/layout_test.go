package layout

import (
	"math"
	"math/rand/v2"
	"reflect"
	"testing"
)

func random(r *rand.Rand, n, reach int, cycles bool) ([]Size, []Edge) {
	var boxes []Size
	var edges []Edge
	for v := range n {
		boxes = append(boxes, Size{float64(60 + r.IntN(160)), float64(30 + r.IntN(40))})
		for range r.IntN(3) {
			to := v + 1 + r.IntN(reach)
			if cycles {
				to = r.IntN(n)
			}
			if to < n {
				edges = append(edges, Edge{v, to, Size{float64(r.IntN(150)), 18}})
			}
		}
	}
	return boxes, edges
}

func TestNothingOverlapsAndEdgesJoinTheirBoxes(t *testing.T) {
	for seed := range uint64(200) {
		cycles := seed%4 == 0
		boxes, edges := random(rand.New(rand.NewPCG(seed, 1)), int(seed%50), 8, cycles)
		d := Arrange(boxes, edges)
		if !reflect.DeepEqual(d, Arrange(boxes, edges)) {
			t.Fatalf("seed %d: two runs differ", seed)
		}
		centres, sizes := d.Boxes, boxes
		for i, e := range edges {
			points, from, to := d.Routes[i].Points, d.Boxes[e.From], d.Boxes[e.To]
			if points[0] != (Point{from.X, from.Y + boxes[e.From].H/2}) || points[len(points)-1] != (Point{to.X, to.Y - boxes[e.To].H/2}) || !cycles && from.Y >= to.Y {
				t.Fatalf("seed %d: the edge from %v to %v runs %v", seed, from, to, points)
			}
			centres, sizes = append(centres, d.Routes[i].Label), append(sizes, e.Size)
		}
		for i, a := range centres {
			if a.X < sizes[i].W/2 || a.X+sizes[i].W/2 > d.W || a.Y+sizes[i].H/2 > d.H {
				t.Fatalf("seed %d: %v is outside %v", seed, a, d.Size)
			}
			for k, b := range centres[:i] {
				if math.Abs(a.X-b.X) < (sizes[i].W+sizes[k].W)/2 && math.Abs(a.Y-b.Y) < (sizes[i].H+sizes[k].H)/2 {
					t.Fatalf("seed %d: %v overlaps %v", seed, a, b)
				}
			}
		}
	}
}

func TestBranchesAreEvenAndInWrittenOrder(t *testing.T) {
	box := Size{100, 40}
	b := Arrange([]Size{box, box, box, box, box}, []Edge{{From: 0, To: 1}, {From: 1, To: 2}, {From: 1, To: 3}, {From: 2, To: 4}, {From: 3, To: 4}}).Boxes
	if b[0].X != b[1].X || b[1].X != b[4].X || b[2].X >= b[3].X || b[2].X+b[3].X != 2*b[1].X {
		t.Errorf("the boxes are at %v", b)
	}
}

func TestCrossingsAreUndone(t *testing.T) {
	box := Size{100, 40}
	b := Arrange([]Size{box, box, box, box}, []Edge{{From: 0, To: 2}, {From: 0, To: 3}, {From: 1, To: 2}}).Boxes
	if (b[0].X < b[1].X) != (b[3].X < b[2].X) {
		t.Errorf("edges cross between %v", b)
	}
}

func TestManyLongEdgesShareATrunk(t *testing.T) {
	const n = 2000
	boxes, edges := make([]Size, n), []Edge{}
	for v := range n - 1 {
		boxes[v], edges = Size{100, 40}, append(edges, Edge{From: v, To: v + 1}, Edge{From: v, To: n - 1})
	}
	if d := Arrange(boxes, edges); d.W > 500 {
		t.Errorf("a chain whose vertices all lead to its end is %v wide", d.W)
	}
}

func BenchmarkArrange2000(b *testing.B) {
	boxes, edges := random(rand.New(rand.NewPCG(1, 1)), 2000, 40, false)
	for b.Loop() {
		Arrange(boxes, edges)
	}
}
