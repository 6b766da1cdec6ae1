package monitor

import (
	"time"

	"github.com/sluice/sluice/plugin"
)

// Cause says what limits a queue, and what to do about it.
type Cause struct {
	// Bottleneck is Workers or Inputs.
	Bottleneck string
	// Vertex is where the workers' time goes, behind any chained queues; it is empty if they have
	// had no work.
	Vertex string
	Advice string
	// Fault says that something is failing, and not just slow.
	Fault bool
}

// The two bottlenecks.
const (
	Workers = "workers"
	Inputs  = "inputs"
)

// view is one window of a pipeline.
type view struct {
	*Layout
	now, then *Sample
	window    time.Duration
	health    []Health // of the queues judged so far
}

func (v *view) perSecond(amount float64) float64 {
	if span := v.now.At.Sub(v.then.At); span > 0 {
		return amount / span.Seconds()
	}
	return 0
}

// share returns a time as a multiple of the window's: the workers or cores that it stands for.
func (v *view) share(d time.Duration) float64 { return max(v.perSecond(d.Seconds()), 0) }

func (v *view) busy(vertex int) float64 {
	return v.share(v.now.Vertices[vertex].Busy - v.then.Vertices[vertex].Busy)
}

func (v *view) sending(vertex int) float64 {
	if v.Vertices[vertex].Kind != plugin.KindOutput {
		return 0
	}
	slot := v.Vertices[vertex].Slot
	return v.share(v.now.Outputs[slot].Sending - v.then.Outputs[slot].Sending)
}

// failing returns for how long an output has failed, or 0.
func (v *view) failing(vertex int) time.Duration {
	if l := &v.Vertices[vertex]; l.Kind == plugin.KindOutput && !v.now.Outputs[l.Slot].FailingSince.IsZero() {
		return max(v.now.At.Sub(v.now.Outputs[l.Slot].FailingSince), 1)
	}
	return 0
}

// failures returns how many of an output's attempts failed in the window.
func (v *view) failures(vertex int) int64 {
	if l := &v.Vertices[vertex]; l.Kind == plugin.KindOutput {
		return v.now.Outputs[l.Slot].Failures - v.then.Outputs[l.Slot].Failures
	}
	return 0
}

// most returns the vertex below the queue with the greatest measure, or -1 if none is above zero.
func (v *view) most(q *QueueLayout, measure func(vertex int) float64) (found int, greatest float64) {
	found = -1
	for _, vertex := range q.Below {
		if m := measure(vertex); m > greatest {
			found, greatest = vertex, m
		}
	}
	return found, greatest
}

// fullLoad is the share of their time from which workers, or cores, count as fully used.
const fullLoad = 0.8

// cause finds what limits queue i, given the verdicts on the queues below it.
func (v *view) cause(i int, status Status, parts *profile) Cause {
	q := &v.Queues[i]
	if err := v.now.Queues[i].Err; err != "" {
		return v.brokenQueue(q, err)
	}
	load := min(v.share(v.now.Queues[i].Busy-v.then.Queues[i].Busy)/float64(q.Workers), 1)
	top, _ := v.most(q, v.busy)
	if v.now.DeadLetters != "" && v.now.Queues[i].Backlog > 0 {
		return v.deadLettersHeld(q)
	}
	down, since := v.most(q, func(vertex int) float64 { return v.failing(vertex).Seconds() })
	// One failure among many good attempts must not hide what the workers are busy with.
	if down >= 0 && (since >= (v.window/6).Seconds() || status > Green && (down == top || load < fullLoad/2)) {
		return v.outputDown(down)
	}
	if status == Green && load < fullLoad || top < 0 && v.now.Queues[i].Backlog == 0 {
		return v.idle(top, load)
	}
	if load < fullLoad/2 {
		if c, ok := v.withheld(q, load); ok {
			return c
		}
	}
	if q.Remote && load < fullLoad/2 {
		return v.elsewhere(i)
	}
	if top < 0 {
		return v.idle(top, load)
	}
	if next := &v.Vertices[top]; next.Kind == plugin.KindQueue {
		if below := &v.health[next.Slot]; below.Blocked > v.busy(top)/float64(q.Workers)/2 && below.Bottleneck == Workers {
			return below.Cause
		}
	}
	return v.slow(q, top, parts)
}

// withheld finds where events are kept while the workers have time to spare: behind a queue that
// passes acknowledgements through, in an output, or in a filter.
func (v *view) withheld(q *QueueLayout, load float64) (Cause, bool) {
	next, _ := v.most(q, func(vertex int) float64 {
		l := &v.Vertices[vertex]
		if l.Kind != plugin.KindQueue || v.health[l.Slot].Bottleneck != Workers {
			return 0
		}
		below := &v.health[l.Slot]
		if v.Queues[l.Slot].Durable {
			return below.Blocked
		}
		return 1 + float64(below.Status) + below.Blocked
	})
	if next >= 0 {
		return v.health[v.Vertices[next].Slot].Cause, true
	}
	if output, _ := v.most(q, func(vertex int) float64 { return float64(v.failures(vertex)) }); output >= 0 {
		return v.outputFlaky(output), true
	}
	if output, sending := v.most(q, v.sending); sending > max(load*float64(q.Workers), yellowBlocked) {
		return v.outputSlow(output), true
	}
	holder, _ := v.most(q, func(vertex int) float64 {
		if c := &v.now.Vertices[vertex]; v.Vertices[vertex].Holds {
			return float64(c.In - c.Out)
		}
		return 0
	})
	if holder >= 0 {
		return v.holding(holder), true
	}
	return Cause{}, false
}

// work is how a vertex spends the time that it takes.
type work int

const (
	unclear work = iota
	computing
	waiting
)

// cpuView is the process's use of the CPU over the window, in cores.
type cpuView struct {
	// used is what it got. wanted adds the time that its threads stood in line for a core, and so
	// does not shrink when other processes compete.
	used, wanted, cores float64
	// work is the time of all workers in the process, but for waits on queues and remote outputs.
	work float64
}

func (v *view) cpu() cpuView {
	now, then := &v.now.CPU, &v.then.CPU
	c := cpuView{used: v.share(now.Used - then.Used), cores: now.Cores, work: v.share(now.Work - then.Work)}
	c.wanted = min(c.used+v.share(now.Denied-then.Denied), c.cores)
	return c
}

func (c cpuView) saturated() bool { return c.wanted >= fullLoad*c.cores }

func (c cpuView) contended() bool { return c.wanted > 0.5 && c.used < 0.7*c.wanted }

// classify compares a vertex's time with the CPU that could account for it. It is that time, and
// not the machine's size, that sets the scale: one worker can keep only one of many cores busy.
func (v *view) classify(vertex int, c cpuView) work {
	l, own := &v.Vertices[vertex], min(v.busy(vertex), c.cores)
	switch {
	case l.Parts != nil || l.Kind == plugin.KindPredicate:
		return computing
	case l.Remote || l.Kind == plugin.KindQueue: // only CPU that no other work explains can be theirs
		if c.wanted-c.work >= 0.7*own {
			return computing
		}
		return waiting
	case c.wanted < 0.5*own:
		return waiting
	case c.wanted >= 0.7*min(max(c.work, own), c.cores):
		return computing
	}
	return unclear
}
