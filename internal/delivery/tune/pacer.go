package tune

import (
	"math"
	"time"
)

// pacer spaces out the requests to a destination that has refused some.
//
// The wall is the rate at which that happened. A cycle starts a tenth below it, comes back to it
// slowly, and then rises faster and faster, until a refusal starts the next cycle or the pace is
// lifted. Both the gap between requests and the number in flight follow from the rate, so the pacer
// need not know whether the destination limits requests at once, requests a second or events a second.
type pacer struct {
	on         bool
	wall, rate float64       // in requests a second
	latency    time.Duration // when the cycle began
	next       time.Time     // no request begins before it

	begun int // the number of the latest request
	acted int // that number when the pacer last changed its mind
	cycle cycle
	span  span

	tolerance float64   // the refusals that may be put down to chance
	futile    int       // the cycles in a row that ended well short of their wall, and found no lower one
	deafTo    time.Time // refusals are ignored until then
}

// cycle is the time from one refusal that lowers the rate to the next.
type cycle struct {
	began, resumed      time.Time // resumed is the first success, or zero
	successes, refusals int
	paused              time.Duration // after the latest of those
	counted             bool          // the wall comes from a count of the requests in flight
	holds               int           // the refusals in a row, with nothing taken between them
	throttled           bool          // the latest of those asked for less
}

// span measures what the destination takes between two refusals. A rate limit has nothing to spare
// at either end, so that is its very rate, whatever burst it allows.
type span struct {
	began   time.Time
	first   int     // the number of its first request
	paced   int     // the requests that had to wait for their time, or for a retry
	refused float64 // in requests, of which a part may be refused
}

const (
	// successesPerRefusal is how many requests must succeed, for each of the first two refused, before
	// the wall is tried again. With the tolerance, that keeps refusals near 2%.
	successesPerRefusal = 60
	tolerance           = 0.01
	// The wall is tried again no sooner than shortestCycle, and no later than longestCycle.
	shortestCycle, longestCycle = 2 * time.Second, 20 * time.Second
	// After futileCycles, the refusals do not seem to depend on the load, and for deafness they are
	// left to the backoff of their own events.
	futileCycles = 4
	deafness     = 30 * time.Second
	// While every request is refused, the pause between them grows from firstPause to lastPause.
	firstPause, lastPause = 50 * time.Millisecond, time.Second
	// A span is measured once it is shortestSpan long.
	shortestSpan = 500 * time.Millisecond
	// timerSlack is how late a request may begin without putting off those after it.
	timerSlack = 2 * time.Millisecond
)

// update works out the present rate. In a trial it stays well under the wall, so that a refusal can
// be put down to the trial.
func (p *pacer) update(now time.Time, trial bool) {
	switch {
	case !p.on:
	case trial:
		p.rate = 0.8 * p.wall
	default:
		x := min(p.cycle.progress(p.latency, now), 4)
		p.rate = p.wall * math.Pow(0.9, 1-x*x)
	}
}

// isFarPastWall reports whether the limit seems to be gone.
func (p *pacer) isFarPastWall() bool { return p.on && p.rate > 4*p.wall }

// progress is 0 at the start of the cycle, and 1 when it is time to try the wall again.
func (c *cycle) progress(latency time.Duration, now time.Time) float64 {
	if c.resumed.IsZero() {
		return 0
	}
	shortest := max(shortestCycle, 8*latency)
	if c.holds == 0 { // where one refusal stalls everything, as it does in order, it must be rare in time too
		shortest = max(shortest, 10*c.resumed.Sub(c.began))
	}
	elapsed := now.Sub(c.resumed).Seconds()
	earned := float64(c.successes) / float64(successesPerRefusal*min(max(c.refusals, 1), 2))
	return max(min(earned, elapsed/shortest.Seconds()), elapsed/longestCycle.Seconds())
}

// slots returns how many requests may be in flight. While all are turned away, one at a time asks.
func (p *pacer) slots() int {
	if p.cycle.paused > 0 && p.cycle.resumed.IsZero() {
		return 1
	}
	return max(int(math.Ceil(p.rate*p.latency.Seconds())), 1)
}

// gap returns the time from one request to the next, or 0 if the pace is lifted.
func (p *pacer) gap() time.Duration {
	if !p.on {
		return 0
	}
	return time.Duration(float64(time.Second) / p.rate)
}

func (p *pacer) lift() { p.on, p.next, p.futile = false, time.Time{}, 0 }

// begin counts a request, and returns its number.
func (p *pacer) begin(now time.Time, paced bool) int {
	p.begun++
	if !p.on {
		return p.begun
	}
	if paced {
		p.span.paced++
	}
	earliest := now.Add(-max(p.gap()/2, timerSlack))
	if p.next.Before(earliest) {
		p.next = earliest
	}
	p.next = p.next.Add(p.gap())
	return p.begun
}

// isOld reports whether a request began before the pacer last acted, and so says nothing of that.
func (p *pacer) isOld(q Request) bool { return q.number <= p.acted }

// succeeded counts a success. It reports whether that ends an outage, which is no guide to the rate.
func (p *pacer) succeeded(q Request, now time.Time) (outage bool) {
	p.tolerance = min(p.tolerance+tolerance, 2)
	c := &p.cycle
	if !p.on || p.isOld(q) {
		return false
	}
	c.successes++
	if !c.resumed.IsZero() {
		return false
	}
	c.resumed = now
	return c.holds > 0 && !c.throttled && q.began.Sub(c.began) >= time.Second
}

// count notes that a share of a request was refused.
func (p *pacer) count(q Request, share float64) {
	p.cycle.refusals++
	if q.number >= p.span.first {
		p.span.refused += share
	}
}

// taken returns how many requests of the span the destination took before q.
func (p *pacer) taken(q Request) float64 { return float64(q.number-p.span.first) - p.span.refused }

// refusesAll reports whether the destination has taken nothing from the last refusal up to q.
func (p *pacer) refusesAll(q Request) bool { return p.on && p.taken(q) < 0.01 }

// isTooSoon reports whether the span up to q is too short to measure a rate by.
func (p *pacer) isTooSoon(q Request) bool { return p.on && q.began.Sub(p.span.began) < shortestSpan }

// tolerates reports whether a refusal is to be passed over.
func (p *pacer) tolerates(now time.Time) bool {
	if p.tolerance >= 1 {
		p.tolerance--
		return true
	}
	return p.isDeaf(now)
}

func (p *pacer) isDeaf(now time.Time) bool { return now.Before(p.deafTo) }

// recount lowers a wall that was counted a moment ago, when some of the requests then in flight were
// about to be refused too. That shows at once, or else as soon as a request takes the last of the
// slots. It reports whether it did.
func (p *pacer) recount(q Request, others int, now time.Time) bool {
	wall := float64(others) / p.latency.Seconds()
	moment := p.latency / 2
	if q.rank >= p.slots() {
		moment = 3 * p.latency
	}
	if !p.on || !p.cycle.counted || now.Sub(p.cycle.began) > moment || wall >= p.wall {
		return false
	}
	p.wall, p.acted = wall, p.begun
	p.update(now, false)
	return true
}

// hold answers a refusal that follows another. That says nothing of the rate, only that it is too soon.
func (p *pacer) hold(throttled, timedOut bool, now time.Time) {
	c := &p.cycle
	c.holds, c.throttled, p.acted = c.holds+1, throttled, p.begun
	if timedOut {
		p.wall = max(p.wall/2, min(p.wall, 1/p.latency.Seconds()))
		return
	}
	c.paused = min(firstPause<<(2*min(c.holds-1, 4)), lastPause)
	p.next = now.Add(max(min(p.gap(), lastPause), c.paused))
}

// remeasure starts a new span, since requests have changed in size.
func (p *pacer) remeasure(now time.Time) {
	p.span, p.acted = span{began: now, first: p.begun + 1}, p.begun
	p.cycle.holds, p.cycle.paused = 0, 0
}

// measure returns the wall that the span up to q shows.
func (p *pacer) measure(q Request) float64 {
	// The destination was ready again at some time within the last pause.
	length := max(q.began.Sub(p.span.began)-p.cycle.paused/2, time.Millisecond)
	// A cycle runs a little below its wall on the whole, and far below it only if it began too low.
	least := p.rate / 10
	if length >= shortestCycle && p.rate > p.wall {
		least = 0.85 * p.rate
	}
	return min(max(1.08*p.taken(q)/length.Seconds(), least), p.rate)
}

// slow starts a cycle, after q was refused beside the given number of other requests.
func (p *pacer) slow(q Request, others int, latency time.Duration, now time.Time) {
	latency = max(latency, 100*time.Microsecond)
	wall := float64(others) / latency.Seconds()
	measurable := p.on && 2*p.span.paced >= p.begun-p.span.first
	if measurable {
		wall = p.measure(q)
	} else if p.on {
		wall = min(wall, p.rate)
	}
	if p.on && p.rate < 0.95*p.wall && wall > 0.8*p.rate {
		p.futile++
	} else {
		p.futile = 0
	}
	if p.futile >= futileCycles {
		p.lift()
		p.deafTo = now.Add(deafness)
		return
	}
	p.on, p.wall, p.latency, p.acted = true, wall, latency, p.begun
	p.cycle, p.span = cycle{began: now, counted: !measurable}, span{began: q.began, first: q.number}
	p.update(now, false)
	p.next = now.Add(min(p.gap(), lastPause))
}
