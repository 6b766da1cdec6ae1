package monitor

import (
	"fmt"
	"time"

	"github.com/sluice/sluice/internal/load"
)

// profile remembers earlier readings of one filter's parts, so that old costs do not count for ever.
type profile struct {
	vertex     int
	at         time.Time
	old, newer []load.Part
}

// costliest returns a sentence on the part of a filter that has cost the most of late, if it knows.
func (p *profile) costliest(v *view, vertex int, window time.Duration) string {
	if v.Vertices[vertex].Parts == nil {
		return ""
	}
	parts := v.Vertices[vertex].Parts()
	if age := v.now.At.Sub(p.at); p.vertex != vertex || age > 2*window {
		*p = profile{vertex: vertex, at: v.now.At, newer: parts}
	} else if age > window {
		p.at, p.old, p.newer = v.now.At, p.newer, parts
	}
	var top load.Part
	for i, part := range parts {
		if p.old != nil {
			part.Cost, part.Wasted = part.Cost-p.old[i].Cost, part.Wasted-p.old[i].Wasted
		}
		if part.Cost > top.Cost {
			top = part
		}
	}
	switch {
	case top.Cost == 0:
		return ""
	case top.Wasted > top.Cost/2:
		return fmt.Sprintf(" Its costliest part is %s, mostly on events that it does not match: anchor it with ^, or try it only on the events that it is for.", top.Name)
	}
	return fmt.Sprintf(" Its costliest part is %s.", top.Name)
}
