package monitor

import (
	"time"

	"github.com/sluice/sluice/plugin"
)

// view is a stretch of a pipeline's life, between two samples.
type view struct {
	*Layout
	now, then *Sample
}

func (v *view) perSecond(amount float64) float64 {
	if span := v.now.At.Sub(v.then.At); span > 0 {
		return amount / span.Seconds()
	}
	return 0
}

// share returns a time as a multiple of the view's: the workers or cores that it stands for.
func (v *view) share(d time.Duration) float64 { return max(v.perSecond(d.Seconds()), 0) }

// busy returns how many workers were in the vertex, on average.
func (v *view) busy(vertex int) float64 {
	return v.share(v.now.Vertices[vertex].Busy - v.then.Vertices[vertex].Busy)
}

// output returns the two samples of an output, or empty ones for any other vertex.
func (v *view) output(vertex int) (now, then *OutputSample) {
	l := &v.Vertices[vertex]
	if l.Kind != plugin.KindOutput {
		return &noOutput, &noOutput
	}
	return &v.now.Outputs[l.Slot], &v.then.Outputs[l.Slot]
}

var noOutput OutputSample

// sending returns how many requests an output had under way, on average.
func (v *view) sending(vertex int) float64 {
	now, then := v.output(vertex)
	return v.share(now.Sending - then.Sending)
}

// starving returns how many goroutines waited for memory in the vertices, on average.
func (v *view) starving(vertices ...int) (sum float64) {
	for _, vertex := range vertices {
		id := v.Vertices[vertex].ID
		sum += v.share(v.now.Memory.Waited[id] - v.then.Memory.Waited[id])
	}
	return sum
}

// strain is what a queue and its workers did, as shares of the view's time.
type strain struct {
	// load is the share of their time that the workers were busy.
	load float64
	// starved is the time in which the queue or its inputs waited for memory. The others are those of Held.
	blocked, full, awaited, starved float64
}

func (v *view) strain(queue int) strain {
	q, now, then := &v.Queues[queue], &v.now.Queues[queue], &v.then.Queues[queue]
	return strain{
		load:    min(v.share(now.Busy-then.Busy)/float64(q.Workers), 1),
		blocked: v.share(now.Blocked - then.Blocked),
		full:    v.share(now.Full - then.Full),
		awaited: min(v.share(now.Awaited-then.Awaited), 1),
		starved: v.starving(q.Vertex) + v.starving(q.Inputs...),
	}
}

// most returns the one of the vertices with the greatest measure, or -1 if none is above zero.
func most(vertices []int, measure func(vertex int) float64) int {
	found, greatest := -1, 0.0
	for _, vertex := range vertices {
		if m := measure(vertex); m > greatest {
			found, greatest = vertex, m
		}
	}
	return found
}

// fullLoad is the share of their time from which workers, or cores, count as fully used.
const fullLoad = 0.8

// cpuView is the process's use of the CPU, in cores.
type cpuView struct {
	// used is what it got. wanted adds the time that its threads stood in line for a core, and so
	// does not shrink when other processes compete.
	used, wanted, cores float64
	// work is the time of all workers in the process, but for waits on queues and remote outputs.
	work float64
	// limited says that a quota sets the cores.
	limited bool
}

func (v *view) cpu() cpuView {
	now, then := &v.now.CPU, &v.then.CPU
	c := cpuView{used: v.share(now.Used - then.Used), cores: now.Cores, work: v.share(now.Work - then.Work), limited: now.Limited}
	c.wanted = min(c.used+v.share(now.Denied-then.Denied), c.cores)
	return c
}

func (c cpuView) saturated() bool { return c.wanted >= fullLoad*c.cores }

func (c cpuView) contended() bool { return c.wanted > 0.5 && c.used < 0.7*c.wanted }

// work is how a vertex spends the time that it takes.
type work int

const (
	unclear work = iota
	computing
	waiting
)

// classify compares a vertex's time with the CPU that could account for it. It is that time, and
// not the machine's size, that sets the scale: one worker can keep only one of many cores busy.
func (v *view) classify(vertex int) work {
	l, c := &v.Vertices[vertex], v.cpu()
	own := min(v.busy(vertex), c.cores)
	switch {
	case l.Parts != nil || l.Kind == plugin.KindPredicate:
		return computing
	case l.Remote || l.Kind == plugin.KindQueue: // only CPU that no other work explains can be theirs
		if c.wanted-c.work >= 0.7*max(own, min(0.7, c.cores)) {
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
