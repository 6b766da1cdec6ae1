package monitor

import (
	"fmt"
	"time"

	"github.com/sluice/sluice/plugin"
)

// Finding is one thing that keeps a pipeline from green, or from being ready.
type Finding struct {
	Status Status
	// Probe is what was looked at: status, input, filter, output, queue or dead_letter_queue. Name is
	// what was found there.
	Probe, Name string
	// Pipeline, Vertex and Shard say where to look. For a queue that is where its cause lies.
	Pipeline, Vertex, Shard string
	Cause, Action           string
	// Unready says that senders should go elsewhere.
	Unready bool
}

// StatusOf returns the worst colour among the findings.
func StatusOf(findings []Finding) (status Status) {
	for _, f := range findings {
		status = max(status, f.Status)
	}
	return status
}

// Findings returns what is wrong with the vertices and queues of a running pipeline.
func Findings(layout *Layout, now *Sample, health []Health, window time.Duration) (found []Finding) {
	for i := range layout.Vertices {
		l, trouble := &layout.Vertices[i], now.Troubles[i]
		f := Finding{Status: Red, Name: "failing", Pipeline: layout.Pipeline, Vertex: l.ID}
		switch {
		case l.Kind == plugin.KindOutput:
			found = append(found, layout.outputFindings(l, now, window)...)
		case trouble == "":
		case l.Kind == plugin.KindFilter:
			f.Probe, f.Cause, f.Action = "filter", l.ID+" withholds acknowledgements: "+trouble, filterRemedy+"; the filter keeps trying"
			found = append(found, f)
		default:
			f.Probe, f.Cause, f.Action, f.Unready = "input", l.ID+" cannot listen or read: "+trouble, "fix the source; the input keeps trying", true
			found = append(found, f)
		}
	}
	for i := range health {
		h, q := &health[i], &layout.Queues[i]
		f := Finding{Status: Yellow, Probe: "queue", Name: h.Reason, Pipeline: h.Pipeline, Vertex: h.Vertex, Shard: h.Shard, Action: h.Advice}
		f.Cause = fmt.Sprintf("%s is %s (%s)", layout.Vertices[q.Vertex].ID, h.Status, h.Reason)
		switch {
		case h.Refusing:
			f.Cause, f.Unready = f.Cause+" and takes no events", len(q.Inputs) > 0
		case h.Status > Green:
		case h.partlyRejected && h.Pipeline == layout.Pipeline:
			f.Probe, f.Name, f.Cause = "output", "rejecting", h.Vertex+" rejects some of its events"
		default:
			continue
		}
		found = append(found, f)
	}
	return found
}

// outputFindings turns an output yellow once it fails or rejects everything, and red once it has
// done so for a whole window.
func (l *Layout) outputFindings(v *VertexLayout, now *Sample, window time.Duration) (found []Finding) {
	o := &now.Outputs[v.Slot]
	f := Finding{Status: Yellow, Probe: "output", Pipeline: l.Pipeline, Vertex: v.ID}
	for _, s := range o.ejected() {
		ejected := f
		ejected.Name, ejected.Shard, ejected.Cause = "shard_ejected", s.ID, fmt.Sprintf("%s is ejected: %s", s.ID, s.LastError)
		ejected.Action = "fix the destination; it is probed, and takes events again by itself"
		found = append(found, ejected)
	}
	var lasted time.Duration
	switch {
	case o.Rejecting(now.At, window) && o.LastDead.After(o.FirstDead):
		lasted, f.Name, f.Action = now.At.Sub(o.FirstDead), "rejecting", l.rejectedRemedy()
		f.Cause = fmt.Sprintf("%s has rejected every event since %s: %s", v.ID, o.FirstDead.UTC().Format(time.RFC3339), o.LastRejection)
	case o.down(now.At, window):
		lasted, f.Name, f.Action = o.downFor(now.At), "failing", "fix the destination; its events are held and retried"
		f.Cause = fmt.Sprintf("%s has failed since %s: %s", v.ID, o.FailingSince.UTC().Format(time.RFC3339), o.LastError)
		if v.Addresses != nil && o.Shards == nil {
			f.Action = "start the pipeline that has that address, or correct send_to"
		}
	default:
		return found
	}
	if lasted >= window {
		f.Status = Red
	}
	return append(found, f)
}
