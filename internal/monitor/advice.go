package monitor

import (
	"fmt"
	"strings"
	"time"

	"github.com/sluice/sluice/internal/load"
	"github.com/sluice/sluice/plugin"
)

// name returns a vertex as advice calls it: "search (elasticsearch output, http://es:9200)".
func (v *view) name(vertex int) string {
	l := &v.Vertices[vertex]
	if l.Destination != "" {
		return fmt.Sprintf("%s (%s %s, %s)", l.ID, l.Name, l.Kind, l.Destination)
	}
	return fmt.Sprintf("%s (%s %s)", l.ID, l.Name, l.Kind)
}

func (v *view) blame(vertex int, fault bool, format string, args ...any) Cause {
	return Cause{Bottleneck: Workers, Vertex: v.Vertices[vertex].ID, Fault: fault, Advice: fmt.Sprintf(format, args...)}
}

func (v *view) lastError(output int) string { return v.now.Outputs[v.Vertices[output].Slot].LastError }

func (v *view) brokenQueue(q *QueueLayout, err string) Cause {
	if q.Remote {
		return v.blame(q.Vertex, true, "%s cannot use its topic: %s. Check the brokers and the network to them; more workers will not help.", v.name(q.Vertex), strings.TrimSuffix(err, "."))
	}
	return v.blame(q.Vertex, true, "%s cannot use its store: %s. Check the space and health of its disk; more workers will not help.", v.name(q.Vertex), err)
}

// elsewhere advises on a remote queue that is unwell although this node's workers are not the cause.
func (v *view) elsewhere(i int) Cause {
	q := &v.Queues[i]
	if v.share(v.now.Queues[i].Blocked-v.then.Queues[i].Blocked) > yellowBlocked {
		return v.blame(q.Vertex, false, "The inputs wait for the brokers of %s to take their events. Check the brokers and the network to them, or add partitions; more workers will not help.", v.name(q.Vertex))
	}
	return v.blame(q.Vertex, false, "The group that consumes %s is behind, and not for want of workers on this node. Check that the consuming nodes run with the same group_id, and read their health; "+
		"if all are busy, add nodes, up to one for each partition.", v.name(q.Vertex))
}

// deadLettersHeld names the output below the queue that has the most events outstanding.
func (v *view) deadLettersHeld(q *QueueLayout) Cause {
	c := Cause{Bottleneck: Workers, Fault: true, Advice: v.now.DeadLetters}
	output, _ := v.most(q, func(vertex int) float64 {
		if v.Vertices[vertex].Kind != plugin.KindOutput {
			return 0
		}
		return float64(v.now.Vertices[vertex].In - v.now.Vertices[vertex].Out)
	})
	if output >= 0 {
		c.Vertex = v.Vertices[output].ID
	}
	return c
}

func (v *view) outputDown(output int) Cause {
	return v.blame(output, true, "%s has been failing for %s; its events are held and retried. Fix the destination; more workers will not help. Last error: %s",
		v.name(output), max(v.failing(output).Round(time.Second), time.Second), v.lastError(output))
}

func (v *view) outputFlaky(output int) Cause {
	return v.blame(output, true, "%s works just now, but events had to wait for retries (failed attempts in the window: %d). If that goes on, check the destination; more workers will not help. Last error: %s",
		v.name(output), v.failures(output), v.lastError(output))
}

func (v *view) outputSlow(output int) Cause {
	return v.blame(output, false, "The workers have time to spare, and events are waiting on %s to answer. Check the destination and the network to it.", v.name(output))
}

func (v *view) holding(filter int) Cause {
	return v.blame(filter, false, "The workers have time to spare, and %s is holding events back. Shorten the time that it keeps them, or lengthen queue.health.window.", v.name(filter))
}

func (v *view) idle(top int, load float64) Cause {
	c := Cause{Bottleneck: Inputs, Advice: fmt.Sprintf("The workers are idle %.0f%% of the time, so the inputs are the limit. "+
		"For more throughput tune upstream: more senders, connections or partitions, or larger batches from each.", 100*(1-load))}
	if top >= 0 {
		c.Vertex = v.Vertices[top].ID
	}
	return c
}

// recovering is the cause while only the hysteresis keeps a queue from green.
func recovering(last Cause, hold time.Duration) Cause {
	return Cause{Bottleneck: last.Bottleneck, Vertex: last.Vertex, Advice: fmt.Sprintf("The workers have caught up. The queue turns green once they have kept up for %s.", hold)}
}

// slow advises on the vertex that takes the most of the workers' time.
func (v *view) slow(q *QueueLayout, top int, parts *profile) Cause {
	l, c := &v.Vertices[top], v.cpu()
	percent := 100 * min(v.busy(top)/float64(q.Workers), 1)
	workers := "pipeline.workers"
	if q.OwnWorkers {
		workers = "the workers of " + v.Vertices[q.Vertex].ID
	}
	raise := fmt.Sprintf("Raise %s (now %d)", workers, q.Workers)
	if q.Ordered {
		raise = fmt.Sprintf("If the order of events does not matter, raise %s (now 1)", workers)
	}
	usage := fmt.Sprintf("%.1f of %.3g cores in use", c.used, c.cores)
	more := "add cores"
	if v.now.CPU.Limited {
		more = "raise the CPU limit"
	}

	kind := v.classify(top, c)
	if kind == computing {
		text := fmt.Sprintf("Workers spend %.0f%% of their time in %s, which is CPU-bound (%s).%s", percent, v.name(top), usage, parts.costliest(v, top))
		switch {
		case c.contended():
			return v.blame(top, false, "%s Other processes take the rest, so more workers will not help: free some CPU, or make %s cheaper.", text, l.ID)
		case c.saturated() || float64(q.Workers) >= c.cores:
			return v.blame(top, false, "%s More workers will not help: make %s cheaper, or %s.", text, l.ID, more)
		}
		return v.blame(top, false, "%s %s up to the number of cores, or make %s cheaper.", text, raise, l.ID)
	}
	if v.failures(top) > 0 && v.sending(top) < v.busy(top)/2 { // the wait is for backoff, not for answers
		return v.outputFlaky(top)
	}
	if kind == unclear {
		text := fmt.Sprintf("Workers spend %.0f%% of their time in %s (%s).", percent, v.name(top), usage)
		return v.blame(top, false, "%s %s, or make %s faster.", text, raise, l.ID)
	}
	text := fmt.Sprintf("Workers spend %.0f%% of their time waiting on %s", percent, v.name(top))
	switch {
	case l.Kind == plugin.KindQueue:
		return v.blame(top, false, "%s to store events. Raise pipeline.batch.size (now %d), or give it faster storage.", text, q.BatchSize)
	case l.Kind == plugin.KindOutput && !l.Remote:
		return v.blame(top, false, "%s. What it writes to is slow: speed up that disk or reader; more workers will not help.", text)
	case c.saturated():
		return v.blame(top, false, "%s, and other work keeps the CPUs busy (%s). Raise pipeline.batch.size (now %d), or speed up what it talks to.", text, usage, q.BatchSize)
	}
	return v.blame(top, false, "%s while the CPU has room (%s). %s or pipeline.batch.size (now %d), or speed up what it talks to.", text, usage, raise, q.BatchSize)
}

// profile remembers earlier readings of one filter's parts, so that old costs do not count for ever.
type profile struct {
	vertex     int
	at         time.Time
	old, newer []load.Part
}

// costliest returns a sentence on the part of a filter that has cost the most of late, if it knows.
func (p *profile) costliest(v *view, vertex int) string {
	if v.Vertices[vertex].Parts == nil {
		return ""
	}
	parts := v.Vertices[vertex].Parts()
	if age := v.now.At.Sub(p.at); p.vertex != vertex || age > 2*v.window {
		*p = profile{vertex: vertex, at: v.now.At, newer: parts}
	} else if age > v.window {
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
