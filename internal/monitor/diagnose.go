package monitor

import (
	"time"

	"github.com/sluice/sluice/plugin"
)

// inquiry is the search for what limits one queue. The colour comes from the whole window, but a
// cause comes from the last few seconds, so that its advice ends when it does.
type inquiry struct {
	// view is the recent past, and strain what the queue went through in it. brief is the latter half
	// of it. Neither reaches back into an outage that has ended, as whole, the window, may.
	*view
	strain
	brief, whole *view

	judge  *Judge
	index  int
	queue  *QueueLayout
	health *Health
	// below holds the verdicts on the queues below this one.
	below []Health
}

// recentSpan returns how far back a cause is looked for.
func recentSpan(window time.Duration) time.Duration {
	return max(window/6, min(window/2, 3*time.Second))
}

// patience returns how long an output may fail before that is more than a hiccup.
func patience(window time.Duration) time.Duration { return min(window/6, time.Second) }

// diagnose returns the cause for queue i. h is its health but for that.
func (j *Judge) diagnose(whole *view, i int, h *Health, deserved Status, below []Health) Cause {
	state := &j.queues[i]
	q := &inquiry{whole: whole, judge: j, index: i, queue: &j.layout.Queues[i], health: h, below: below}
	q.lookBack()
	h.blockedOfLate = q.blocked
	c, found := q.fault()
	if !found {
		c = q.withoutFault(deserved)
	}
	if c.holdsUp() {
		state.held = c
	}
	return c
}

// withoutFault returns the cause for a queue in whose own stage everything works.
func (q *inquiry) withoutFault(deserved Status) Cause {
	state, window := &q.judge.queues[q.index], q.judge.window
	sinceOutage := window
	if !q.belowIsOut() {
		if q.judge.health[q.index].isOutage() {
			state.cleared = q.now
			q.lookBack()
		}
		if state.cleared != nil {
			sinceOutage = q.now.At.Sub(state.cleared.At)
		}
	}
	if sinceOutage < patience(window) { // nothing else can be measured yet
		return q.caughtUp(state.held, q.health.Age <= patience(window))
	}
	if q.strained(deserved) {
		return q.limit()
	}
	if c, found := q.blemish(); found {
		return c
	}
	if q.health.Status > Green || sinceOutage < window/2 {
		return q.caughtUp(state.held, true)
	}
	return q.idle()
}

// isOutage reports whether the cause stops events altogether, so that what was measured while it
// lasted says nothing about the time after it.
func (c *Cause) isOutage() bool {
	switch c.Kind {
	case FailingOutput, NoReceiver, DeadLettersHeld, BrokenStore:
		return true
	}
	return c.Kind == Silent && c.Shard == ""
}

// belowIsOut reports whether a queue or pipeline that this one feeds has an outage.
func (q *inquiry) belowIsOut() bool {
	_, found := q.follow(q.queue.Below, func(next *feed) bool { return next.isOutage() })
	return found
}

// lookBack sets the recent and the brief view.
func (q *inquiry) lookBack() {
	recent := recentSpan(q.judge.window)
	q.view, q.brief = q.since(recent), q.since(recent/2)
	q.strain = q.view.strain(q.index)
}

// since returns a view of the last span, or of the time since the latest outage if that is less.
func (q *inquiry) since(span time.Duration) *view {
	then := q.judge.history.before(q.whole.now.At, span)
	if cleared := q.judge.queues[q.index].cleared; cleared != nil && cleared.At.After(then.At) {
		then = cleared
	}
	return &view{Layout: q.whole.Layout, now: q.whole.now, then: then}
}

const (
	// awaitedShare is the share of the time from which it matters that senders wait for their
	// acknowledgements, and noticeable the time of a request from which it is worth naming.
	awaitedShare = 0.3
	noticeable   = 20 * time.Millisecond
)

// strained reports whether something below the queue limits it now.
func (q *inquiry) strained(deserved Status) bool {
	now := q.brief.strain(q.index)
	if q.health.Backlog == 0 { // a burst that is over needs no advice
		now = q.since(min(2*patience(q.judge.window), recentSpan(q.judge.window)/2)).strain(q.index)
	}
	threshold := yellowBlocked
	if q.health.Status == Green {
		threshold = redBlocked
	}
	sixth := q.judge.window / 6
	backlogged := deserved > Green && q.health.Age > sixth
	return now.blocked > threshold || now.load >= fullLoad || now.starved > redBlocked || backlogged
}

// queued reports whether events have had to wait for a worker, without which more cannot help.
func (q *inquiry) queued() bool {
	if q.full > yellowBlocked || q.awaited < awaitedShare || q.queue.Durable {
		return true
	}
	samples, waiting := 0, 0
	for _, s := range q.judge.history.samples {
		if s.At.Before(q.then.At) {
			continue
		}
		samples++
		if own := &s.Vertices[q.queue.Vertex]; own.In > own.Out {
			waiting++
		}
	}
	return 4*waiting > samples
}

// limit finds what holds up a strained queue.
func (q *inquiry) limit() Cause {
	top := most(q.queue.Below, q.busy)
	workersBusy := q.load >= fullLoad/2 || q.blocked > yellowBlocked && q.load >= 0.7*q.blocked
	if top >= 0 && workersBusy && (q.starved < yellowBlocked || q.load >= fullLoad) {
		return q.vertexLimit(top)
	}
	if c, found := q.follow(q.queue.Below, (*feed).holdsBack); found {
		return c
	}
	slowest := q.slowestOutput()
	if q.starved >= yellowBlocked && (slowest < 0 || !q.atItsLimit(slowest)) {
		return q.memorySpent()
	}
	if c, found := q.blemish(); found && c.holdsUp() && (c.Fault || q.awaited >= awaitedShare) {
		return c
	}
	if slowest >= 0 && (top < 0 || q.sending(slowest) > q.busy(top)/2) {
		return q.outputLimit(slowest)
	}
	if holder := most(q.queue.Below, q.holding); holder >= 0 {
		return q.holder(holder)
	}
	switch {
	case q.queue.Remote:
		return q.elsewhere()
	case top >= 0 && q.busy(top) > yellowBlocked:
		return q.vertexLimit(top)
	case q.health.Backlog > 0:
		return q.unfinished()
	}
	return q.idle()
}

// vertexLimit explains the vertex in which the workers spend the most time.
func (q *inquiry) vertexLimit(top int) Cause {
	share := min(q.busy(top)/float64(q.queue.Workers), 1)
	pushesBack := func(next *feed) bool { return next.holdsUp() && (next.Fault || next.blockedOfLate > share/2) }
	if c, found := q.follow([]int{top}, pushesBack); found {
		return c
	}
	switch q.Vertices[top].Kind {
	case plugin.KindQueue:
		return q.storeLimit(top)
	case plugin.KindOutput:
		return q.outputLimit(top)
	}
	return q.filterLimit(top)
}

// blemish finds what is failing or awaited at a queue whose workers have time to spare.
func (q *inquiry) blemish() (Cause, bool) {
	for _, find := range []func() (Cause, bool){q.troubledBelow, q.unwellOutput, q.failingLookup, q.awaitedVertex, q.unwellInput} {
		if c, found := find(); found {
			return c, true
		}
	}
	return Cause{}, false
}

// troubledBelow follows to a queue or pipeline below that could not take more events, or that the
// senders wait for.
func (q *inquiry) troubledBelow() (Cause, bool) {
	awaited := q.brief.strain(q.index).awaited >= awaitedShare
	return q.follow(q.queue.Below, func(next *feed) bool {
		return next.holdsUp() && (next.Fault || next.Status > Green || awaited && !next.durable)
	})
}

// awaitedVertex finds where the time goes for which senders wait for their acknowledgements.
func (q *inquiry) awaitedVertex() (Cause, bool) {
	if q.brief.strain(q.index).awaited < awaitedShare {
		return Cause{}, false
	}
	top, slowest := most(q.queue.Below, q.busy), q.slowestOutput()
	if slowest >= 0 && q.latency(slowest) >= noticeable && (top < 0 || top == slowest || q.sending(slowest) >= q.busy(top)) {
		return q.outputLimit(slowest), true
	}
	if top >= 0 && q.Vertices[top].Kind == plugin.KindFilter && q.busy(top) >= max(q.awaited/2, awaitedShare) {
		return q.filterLimit(top), true
	}
	return Cause{}, false
}

// slowestOutput returns the output that events spend the most time waiting for, or -1 if they
// spend little on any.
func (q *inquiry) slowestOutput() int {
	return most(q.queue.Below, func(vertex int) float64 {
		if q.sending(vertex) < yellowBlocked && q.tuning(vertex).Limit != ByThrottling {
			return 0
		}
		return min(max(q.sending(vertex), yellowBlocked), 1) * (q.latency(vertex) + 1).Seconds()
	})
}

// holding returns how many events a filter keeps.
func (q *inquiry) holding(vertex int) float64 {
	if !q.Vertices[vertex].Traits.Has(plugin.Holds) {
		return 0
	}
	return float64(q.now.Vertices[vertex].In - q.now.Vertices[vertex].Out)
}

// outstanding returns how many events an output has taken and not finished with.
func (q *inquiry) outstanding(vertex int) float64 {
	if q.Vertices[vertex].Kind != plugin.KindOutput {
		return 0
	}
	counts := &q.now.Vertices[vertex]
	return float64(counts.In - counts.Out - counts.Failed)
}
