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
	futile    int       // the cycles in a row that ended almost at once
	deafTo    time.Time // refusals are ignored until then
}

// cycle is the time from one refusal that lowers the rate to the next.
type cycle struct {
	began, resumed      time.Time // resumed is the first success, or zero
	successes, refusals int
	holds               int  // the refusals in a row, with nothing taken between them
	throttled           bool // the latest of those asked for less
}

// span measures what the destination takes between two refusals. A rate limit has nothing to spare
// at either end, so that is its very rate, whatever burst it allows.
type span struct {
	began   time.Time
	first   int     // the number of its first request
	paced   int     // the requests that had to wait for their time
	refused float64 // in requests, of which a part may be refused
}

const (
	// successesPerRefusal is how many requests must succeed, for each one refused, before the wall is
	// tried again. With the tolerance, that keeps refusals near 2%.
	successesPerRefusal = 60
	tolerance           = 0.01
	// The wall is tried again no sooner than shortestCycle, and no later than longestCycle.
	shortestCycle, longestCycle = 2 * time.Second, 20 * time.Second
	// After futileCycles, the refusals do not seem to depend on the load, and for deafness they are
	// left to the backoff of their own events.
	futileCycles = 6
	deafness     = 30 * time.Second
	// While every request is throttled, the pause between them grows from firstPause to lastPause.
	firstPause, lastPause = 50 * time.Millisecond, time.Second
	// timerSlack is how late a request may begin without putting off those after it.
	timerSlack = 2 * time.Millisecond
)

// update works out the present rate, and returns the requests that it would keep in flight.
func (p *pacer) update(now time.Time) float64 {
	if !p.on {
		return 0
	}
	x := min(p.cycle.progress(p.latency, now), 20)
	p.rate = p.wall * math.Pow(0.9, 1-x*x)
	return p.rate * p.latency.Seconds()
}

// progress is 0 at the start of the cycle, and 1 when it is time to try the wall again.
func (c *cycle) progress(latency time.Duration, now time.Time) float64 {
	if c.resumed.IsZero() {
		return 0
	}
	// A refusal that stalled everything for a while must be rare in time, too.
	shortest := max(shortestCycle, 8*latency, 10*c.resumed.Sub(c.began))
	elapsed := now.Sub(c.resumed).Seconds()
	earned := float64(c.successes) / float64(successesPerRefusal*max(c.refusals, 1))
	return max(min(earned, elapsed/shortest.Seconds()), elapsed/longestCycle.Seconds())
}

// slots returns how many requests may be in flight. While all are throttled, one at a time asks.
func (p *pacer) slots() int {
	if p.cycle.throttled && p.cycle.resumed.IsZero() {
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

// tolerates reports whether a refusal is to be passed over.
func (p *pacer) tolerates(now time.Time) bool {
	if p.tolerance >= 1 {
		p.tolerance--
		return true
	}
	return now.Before(p.deafTo)
}

// hold answers a refusal that follows another. That says nothing of the rate, only that it is too soon.
func (p *pacer) hold(throttled bool, now time.Time) {
	c := &p.cycle
	c.holds, c.throttled, p.acted = c.holds+1, throttled, p.begun
	if throttled {
		p.next = now.Add(max(p.gap(), min(firstPause<<(2*min(c.holds-1, 4)), lastPause)))
	} else {
		p.wall = max(p.wall/2, min(p.wall, 1/p.latency.Seconds()))
	}
}

// stepBack keeps the rate under the wall for a while, so that a refusal can be put down to a trial.
func (p *pacer) stepBack(now time.Time) {
	if p.on {
		p.wall = max(p.wall, p.rate)
		p.cycle = cycle{began: now, resumed: now, refusals: p.cycle.refusals}
		p.update(now)
	}
}

// remeasure starts a new span, since requests have changed in size.
func (p *pacer) remeasure(now time.Time) {
	p.span, p.acted = span{began: now, first: p.begun + 1}, p.begun
}

// slow starts a cycle, after q was refused beside the given number of other requests.
func (p *pacer) slow(q Request, others int, latency time.Duration, now time.Time) {
	latency = max(latency, 100*time.Microsecond)
	wall := float64(others) / latency.Seconds()
	if p.on && 2*p.span.paced >= p.begun-p.span.first {
		measured := p.taken(q) / max(q.began.Sub(p.span.began), time.Microsecond).Seconds()
		wall = min(max(1.08*measured, p.rate/10), p.rate) // a cycle runs a little below its wall on the whole
	} else if p.on {
		wall = min(wall, p.rate)
	}
	if p.on && p.cycle.successes < successesPerRefusal/3 && now.Sub(p.cycle.began) < longestCycle/2 {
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
	p.cycle, p.span = cycle{began: now}, span{began: q.began, first: q.number}
	p.update(now)
	p.next = now.Add(p.gap())
}
