package config

import "github.com/sluice/sluice/internal/graph/layout"

func (d *diagram) svg() []byte {
	var boxes []layout.Box
	var arrows []layout.Arrow
	for _, b := range d.boxes {
		boxes = append(boxes, layout.Box{Title: b.id, Subtitle: b.component, Kind: string(b.kind)})
	}
	for _, a := range d.arrows {
		arrows = append(arrows, layout.Arrow{From: a.from, To: a.to, Label: a.label, Dashed: a.toShard})
	}
	return layout.SVG(boxes, arrows)
}
