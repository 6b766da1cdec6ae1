// Package tune chooses how hard one destination is driven: how many requests may be in flight, how
// many events each may hold, and how soon one may follow another.
//
// A Tuner has two parts. The search (search.go) changes one value at a time while events wait, and
// keeps the change only if the rate follows. It compares each trial with the round just before it,
// because any fixed idea of a normal latency goes wrong when requests grow or the path changes. The
// pacer (pacer.go) takes over from the first refusal, and spaces requests out just under the rate
// at which they were refused. Fewer requests in flight would not do: one at a time can still be too
// many for a rate limit.
package tune

import (
	"cmp"
	"context"
	"math"
	"sync"
	"time"

	"github.com/sluice/sluice/plugin"
)

// Settings are what the pipeline gives to the tuners below it.
type Settings struct {
	// InFlight and BatchSize are the values to start from.
	InFlight, BatchSize int
	// InFlightSetting and BatchSetting name the setting by which the user chose that value, which is
	// then never exceeded. They are empty for a default.
	InFlightSetting, BatchSetting string
	// Ordered keeps the requests in flight as they are.
	Ordered bool
	// Memory says how much the destination may hold just now.
	Memory func() Memory
}

// Memory is in bytes.
type Memory struct {
	// InFlight is the most for all requests together, and Request the most for one.
	InFlight, Request int
	// Event is the usual size of an event, and at least 1.
	Event int
}

// MostInFlight is the most requests that tuning ever puts in flight to one destination.
const MostInFlight = 1024

const (
	mostEvents = 16_000
	// perEventStart is the requests in flight to start from, where each holds one event.
	perEventStart = 25
	// connectionBytes is what a request in flight costs besides its events.
	connectionBytes = 64 << 10
)

// knob is one of the two values that the search changes.
type knob struct {
	value, start, most int
	setting            string // the user's, if that is what most comes from
}

// newKnob returns a knob that stays within the output's limit, unless that is 0.
func newKnob(start, ceiling, limit int, setting string) knob {
	k := knob{most: max(start, ceiling), setting: setting}
	if setting != "" {
		k.most = start
	}
	if limit > 0 && limit <= k.most {
		k.most, k.setting = limit, ""
	}
	k.start = min(start, k.most)
	k.value = k.start
	return k
}

// Tuner drives one destination. It is safe for concurrent use, once Tune has been called.
type Tuner struct {
	policy   plugin.Policy
	settings Settings
	// Requests wait in line for the turnstile, and the one that holds it waits for ended.
	turnstile, ended chan struct{}

	mu             sync.Mutex
	inFlight, size knob
	active         int  // the requests in flight
	waiting        bool // another is waiting to begin
	changed        time.Time
	latency        time.Duration // a moving average over successes
	memory         Memory
	search         search
	pacer          pacer
}

// New returns a tuner for an output with the given Policy. Tune must follow.
func New(p plugin.Policy) *Tuner {
	return &Tuner{policy: p, turnstile: make(chan struct{}, 1), ended: make(chan struct{}, 1)}
}

// Tune sets the values to start from. No request may have begun.
func (t *Tuner) Tune(s Settings) {
	p := &t.policy
	t.settings, t.memory = s, s.Memory()
	t.inFlight = newKnob(s.InFlight*max(p.InFlight, 1), MostInFlight, p.MaxInFlight, s.InFlightSetting)
	t.size = newKnob(s.BatchSize, mostEvents, p.MaxEvents, s.BatchSetting)
	switch {
	case p.PerEvent && s.Ordered:
		t.size.most = t.size.start
	case p.PerEvent:
		t.inFlight = newKnob(perEventStart, MostInFlight, p.MaxInFlight, "")
		t.size = newKnob(1, 1, 1, "")
	}
	if s.Ordered || t.unforgiving() {
		t.inFlight.most = t.inFlight.start
	}
	if t.unforgiving() {
		t.size.most = t.size.start
	}
	t.search.init(t)
}

// unforgiving reports whether a trial that failed would cost events, since none is sent twice.
func (t *Tuner) unforgiving() bool { return t.policy.MaxAttempts == 1 }

// Limits returns the most requests that may be in flight, and the most events for a new one.
func (t *Tuner) Limits() (inFlight, size int) {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.slots(), t.size.value
}

func (t *Tuner) slots() int {
	if t.pacer.on && !t.settings.Ordered {
		return min(t.pacer.slots(), t.inFlight.most, max(t.search.affordable(t.size.value), t.inFlight.start))
	}
	return t.inFlight.value
}

// Cut returns how many of the events a request may hold, given how often they have failed.
func (t *Tuner) Cut(events, retries int) int {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.cut(events, retries)
}

// suspect is how often events fail before they themselves, or their number, may be the cause.
const suspect = 2

func (t *Tuner) cut(events, retries int) int {
	switch {
	case t.policy.InFlight > 0: // it knows a batch from one attempt to the next, so that must stay whole
		return min(events, cmp.Or(t.policy.MaxEvents, math.MaxInt))
	case retries >= suspect && events > t.size.start:
		return min((events+1)/2, t.size.value)
	}
	return min(events, t.size.value)
}

// PushedBack reports whether the destination is getting less because it refused requests.
func (t *Tuner) PushedBack() bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.pacer.on
}

// Request is leave to make one request.
type Request struct {
	// Events is how many it may hold.
	Events int
	// Grown says that this is more than it would hold without tuning.
	Grown bool

	began   time.Time
	number  int // it counts up from 1
	retries int
	rank    int // the requests in flight when it began, itself included
}

// Begin waits until a request may be made for events that have failed that many times, or returns
// ctx's error. End must follow a success.
func (t *Tuner) Begin(ctx context.Context, events, retries int) (Request, error) {
	select {
	case t.turnstile <- struct{}{}:
	case <-ctx.Done():
		return Request{}, ctx.Err()
	}
	defer func() { <-t.turnstile }()
	for paced := retries > 0; ; {
		q, wait := t.admit(events, retries, paced)
		if q.number > 0 {
			return q, nil
		}
		var due <-chan time.Time
		if wait > 0 {
			due, paced = time.After(wait), true
		}
		select {
		case <-due:
		case <-t.ended:
		case <-ctx.Done():
			t.mu.Lock()
			defer t.mu.Unlock()
			t.waiting = false
			return Request{}, ctx.Err()
		}
	}
}

// admit begins a request if it can. Otherwise it returns the zero Request, with the time until the
// pacer allows one, or 0 if another must end first.
func (t *Tuner) admit(events, retries int, paced bool) (Request, time.Duration) {
	t.mu.Lock()
	defer t.mu.Unlock()
	now := t.advance()
	t.waiting = true
	if t.active >= t.slots() {
		return Request{}, 0
	}
	if wait := t.pacer.next.Sub(now); wait > 0 {
		return Request{}, wait
	}
	t.waiting = false
	t.active++
	q := Request{Events: t.cut(events, retries), retries: retries, began: now, number: t.pacer.begin(now, paced), rank: t.active}
	q.Grown = q.Events > t.size.start
	return q, 0
}

// advance accounts for the time since the last change, and returns the present.
func (t *Tuner) advance() time.Time {
	now := time.Now()
	if t.waiting || t.active >= t.slots() {
		t.search.round.crowded += now.Sub(t.changed)
	}
	t.changed = now
	t.pacer.update(now, t.search.trial != nil)
	if t.pacer.isFarPastWall() {
		t.inFlight.value = max(t.slots(), t.inFlight.start)
		t.pacer.lift()
	}
	return now
}

// Result is how a request ended. What is not counted here was delivered.
type Result struct {
	// Failed counts the events to be retried, and Rejected those refused for good.
	Failed, Rejected int
	// Throttled says that the destination asked for less.
	Throttled bool
	// TooLarge says that the destination would not take that many events, or that one event, at once.
	TooLarge bool
}

// End learns from a request.
func (t *Tuner) End(q Request, r Result) {
	t.mu.Lock()
	defer t.mu.Unlock()
	now := t.advance()
	t.active--
	switch {
	case r.TooLarge:
		t.tooLarge(q, now)
	// Without retries, to slow down for a failure would only hold up the events behind it.
	case r.Throttled || r.Failed > 0 && !t.unforgiving():
		t.refused(q, r, now)
	case r.Failed == 0:
		t.succeeded(q, now)
	}
	select {
	case t.ended <- struct{}{}:
	default:
	}
}

func (t *Tuner) succeeded(q Request, now time.Time) {
	took := now.Sub(q.began)
	t.latency = cmp.Or(t.latency, took)
	t.latency += (took - t.latency) / 4
	if t.pacer.succeeded(q, now) { // and so an outage is over
		t.pacer.lift()
		t.search.reset(now)
	}
	t.search.observe(q, took, now)
}

func (t *Tuner) tooLarge(q Request, now time.Time) {
	if q.Events == 1 { // so it was that event, and not the number of them
		t.size.value = max(t.size.value, t.size.start)
		t.search.tooMany = 0
		return
	}
	t.search.sizeRefused(q.Events, now)
	if q.Events <= t.size.value {
		t.halveSize(q, 1)
	}
}

// halveSize makes requests at most half as large as q, but no smaller than least.
func (t *Tuner) halveSize(q Request, least int) {
	most := max((q.Events+1)/2, least)
	for t.size.value > most && t.size.value/2 >= t.size.start { // so that shards' sizes divide each other
		t.size.value /= 2
	}
	t.size.value = min(t.size.value, most)
}

// unknownLatency is the most that is assumed of a destination which has never taken a request.
const unknownLatency = 100 * time.Millisecond

func (t *Tuner) refused(q Request, r Result, now time.Time) {
	p, took := &t.pacer, now.Sub(q.began)
	whole, others := r.Failed == q.Events, max(q.rank-1, t.active, 1)
	// A destination may show in any way at all that a request is too large for it.
	keepsFailing := q.retries >= suspect && !r.Throttled || q.retries >= 2*suspect && p.refusesAll(q)
	timedOut := !r.Throttled && took > max(2*t.latency, time.Second)
	if whole && (keepsFailing || timedOut) {
		t.halveSize(q, t.size.start)
	}
	switch {
	case t.search.tryingSize() && q.Events > t.search.trial.from && !p.isDeaf(now):
		if t.search.refuseTrial() {
			t.largerRefused(now)
		}
	case p.recount(q, others, now), p.isOld(q):
	case whole && p.refusesAll(q):
		t.search.abort(now)
		p.hold(r.Throttled, timedOut, now)
	case q.retries > 0 && !r.Throttled, p.tolerates(now):
	case whole && p.isTooSoon(q):
		t.search.abort(now)
		p.hold(r.Throttled, timedOut, now)
	default:
		t.search.abort(now)
		if !p.on { // a trial that was refused just now may only have met this limit
			t.search.larger.failures = 0
		}
		latency := cmp.Or(t.latency, min(took, unknownLatency))
		if last := t.search.last; last != nil { // the average may remember larger requests that were only tried
			latency = min(latency, last.latency)
		}
		p.slow(q, others, latency, now)
		t.inFlight.value = t.inFlight.start // for when the pace is given up
	}
	p.count(q, float64(r.Failed)/float64(q.Events))
}

// largerRefused ends a trial of larger requests. At a steady pace, the refusal shows that the
// destination counts events and not requests, so smaller ones deliver as much, and more smoothly.
func (t *Tuner) largerRefused(now time.Time) {
	t.search.abort(now)
	t.pacer.remeasure(now)
	if !t.pacer.on {
		return
	}
	smaller := min(max(t.size.value/4, t.size.start), t.size.value)
	t.pacer.wall *= float64(t.size.value) / float64(smaller)
	t.pacer.update(now, false)
	t.size.value = smaller
}
