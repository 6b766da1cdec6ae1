package tune

import (
	"math"
	"time"
)

// search looks for the least values that give the most rate. It measures a round, changes one value,
// measures the next round, and keeps the change or takes it back. Its Tuner's lock guards it.
type search struct {
	*Tuner
	larger, more, fewer, smaller move

	round round
	last  *reading // of the latest round that ended, if any
	trial *trial   // nil unless this round tries a change
	// eager is the move to make after a short round, because the last one clearly paid.
	eager   *move
	fastest time.Duration // the least latency of any round
	// tooMany is the fewest events that were too large a request, or 0. It is forgotten at tooManyTo.
	tooMany   int
	tooManyTo time.Time
}

// move is one way to change a knob.
type move struct {
	knob *knob
	up   bool
	// It has not paid in the last `failures` trials, and rests unless the latency changes greatly.
	failures int
	restTo   time.Time
	latency  time.Duration
	tried    time.Time
}

type trial struct {
	*move
	from           int
	before         reading
	taken, refused int // requests
}

// round is the requests that were made with one pair of values.
type round struct {
	first int // the number of its first request
	began time.Time
	wave  int // the most that were in flight
	// warm says that the first wave has been left out. It meets new connections, and a queue at the
	// destination that has not yet grown.
	warm                   bool
	requests, full, events int
	took                   time.Duration
	crowded                time.Duration // the time in which no other request could begin
}

// reading is what a round showed.
type reading struct {
	slots   int
	latency time.Duration
	events  float64 // in a request
	full    bool    // most requests were more than half full
	crowded float64 // as a share of the time
}

const (
	// A rise is kept if it gains worthwhile, and a fall if the rate stays at harmless of what it was.
	worthwhile, harmless = 1.1, 0.95
	// A rise that gains clearly of its own proportion is kept without measuring further.
	clearly = 0.8
	// tooSlow is a latency that a rise may not cause, since it nears outputs' timeouts.
	tooSlow = 2 * time.Second
	// The rest after a failed trial doubles up to longestRest.
	longestRest = time.Minute
)

func (s *search) init(t *Tuner) {
	s.Tuner = t
	s.reset(time.Now())
}

// reset forgets what was learned.
func (s *search) reset(now time.Time) {
	s.larger, s.smaller = move{knob: &s.size, up: true}, move{knob: &s.size}
	s.more, s.fewer = move{knob: &s.inFlight, up: true}, move{knob: &s.inFlight}
	s.trial, s.eager = nil, &s.larger
	s.newRound(now)
}

func (s *search) newRound(now time.Time) { s.round = round{first: s.pacer.begun + 1, began: now} }

// observe counts a request that succeeded, and acts once the round shows enough.
func (s *search) observe(q Request, took time.Duration, now time.Time) {
	r := &s.round
	// The first requests of a trial may have been gathered before it began.
	if q.number < r.first || s.tryingSize() && q.Events <= s.trial.from && q.number <= r.first+s.slots() {
		return
	}
	if q.number == r.first && s.active == 0 && !r.warm { // the time before it was idle
		r.began, r.crowded = q.began, min(r.crowded, took)
	}
	if s.trial != nil {
		s.trial.taken++
	}
	r.wave = max(r.wave, q.rank, s.active+1)
	r.requests, r.events, r.took = r.requests+1, r.events+q.Events, r.took+took
	if 2*q.Events > s.reach(s.size.value) {
		r.full++
	}
	age := now.Sub(r.began)
	switch {
	case r.warm:
		if r.requests >= r.wave && (r.requests >= 8 && age >= 200*time.Millisecond || age >= 3*time.Second) {
			s.conclude(now)
		}
	case 2*r.requests >= r.wave && s.isClear(now):
		s.conclude(now)
	case r.requests >= r.wave && age >= s.shortest():
		*r = round{first: r.first, began: now, wave: r.wave, warm: true}
	}
}

// shortest returns how long a trial must last. A rate limit lets too much pass for a while.
func (s *search) shortest() time.Duration {
	if s.pacer.on {
		return time.Second
	}
	return 100 * time.Millisecond
}

func (s *search) read(now time.Time) reading {
	r := &s.round
	return reading{
		slots:   s.slots(),
		latency: max(r.took/time.Duration(r.requests), time.Microsecond),
		events:  float64(r.events) / float64(r.requests),
		full:    2*r.full > r.requests,
		crowded: r.crowded.Seconds() / max(now.Sub(r.began), time.Microsecond).Seconds(),
	}
}

// isClear reports whether the first answers of the round are enough to go on.
func (s *search) isClear(now time.Time) bool {
	t, r := s.trial, s.read(now)
	if t == nil {
		return s.eager != nil && s.wants(s.eager, r, now)
	}
	if now.Sub(s.round.began) < s.shortest() {
		return false
	}
	rise := float64(t.knob.value) / float64(t.from)
	if t.knob == &s.size {
		rise = r.events / t.before.events
	}
	return t.up && rise > worthwhile && s.gain(r) >= max(clearly*rise, worthwhile)
}

// gain returns the rate that the trial allows, as a multiple of the one before. It follows from the
// latencies by Little's law, since a count of deliveries would depend on where the waves fall.
func (s *search) gain(after reading) float64 {
	before := s.trial.before
	if s.trial.knob == &s.inFlight {
		return float64(after.slots) / float64(before.slots) * before.latency.Seconds() / after.latency.Seconds()
	}
	paced := time.Duration(after.slots) * s.pacer.gap()
	return after.events / before.events * max(before.latency, paced).Seconds() / max(after.latency, paced).Seconds()
}

// conclude ends the round, and starts the next with the move that is most due.
func (s *search) conclude(now time.Time) {
	r := s.read(now)
	s.memory = s.settings.Memory()
	if now.After(s.tooManyTo) {
		s.tooMany = 0
	}
	if s.fastest == 0 || r.latency < s.fastest {
		s.fastest = r.latency
	}
	if s.trial != nil && !s.pays(r) {
		s.abort(now)
		return
	}
	if t := s.trial; t != nil {
		s.trial, s.eager, t.failures = nil, nil, 0
		if !s.round.warm {
			s.eager = t.move
		}
		if s.pacer.on {
			s.pacer.remeasure(now)
		}
	}
	s.last = &r
	s.newRound(now)
	if s.fitMemory() {
		return
	}
	if m := s.choose(r, now); m != nil {
		s.trial, m.tried = &trial{move: m, from: m.knob.value, before: r}, now
		m.knob.value = s.target(m)
	}
}

func (s *search) pays(r reading) bool {
	t := s.trial
	switch {
	case !t.up:
		return s.gain(r) >= harmless
	case r.latency > tooSlow && 2*r.latency > 3*t.before.latency:
		return false
	}
	cleared := t.knob == &s.size && !r.full // there were no more events to gain
	return s.gain(r) >= worthwhile || cleared
}

// abort takes back the trial, if there is one, and starts another round.
func (s *search) abort(now time.Time) {
	if t := s.trial; t != nil {
		t.knob.value = min(t.from, t.knob.value)
		if !t.up {
			t.knob.value = t.from
		}
		t.failures++
		t.latency = t.before.latency
		t.restTo = now.Add(min(max(time.Second, 4*t.latency)<<min(t.failures-1, 6), longestRest))
		if s.pacer.on { // each such trial costs refusals
			t.restTo = t.restTo.Add(3 * t.restTo.Sub(now))
		}
	}
	s.trial, s.eager = nil, nil
	s.newRound(now)
}

func (s *search) tryingSize() bool { return s.trial != nil && s.trial.move == &s.larger }

// refuseTrial counts a refusal, and reports whether the trial has met too many for chance.
func (s *search) refuseTrial() bool {
	s.trial.refused++
	return 10*s.trial.refused > s.trial.taken
}

// sizeRefused keeps requests below that many events for a long while.
func (s *search) sizeRefused(events int, now time.Time) {
	s.abort(now)
	if s.tooMany == 0 || events < s.tooMany {
		s.tooMany, s.tooManyTo = events, now.Add(longestRest)
	}
}

// choose returns the eager move, or else the one that was tried longest ago, or nil if none is due.
func (s *search) choose(r reading, now time.Time) (chosen *move) {
	if s.eager != nil && s.wants(s.eager, r, now) {
		return s.eager
	}
	for _, m := range []*move{&s.larger, &s.more, &s.fewer, &s.smaller} {
		if s.wants(m, r, now) && (chosen == nil || m.tried.Before(chosen.tried)) {
			chosen = m
		}
	}
	return chosen
}

// wants reports whether a move is worth a trial after the given round.
func (s *search) wants(m *move, r reading, now time.Time) bool {
	changed := m.latency > 0 && (r.latency > 2*m.latency || 2*r.latency < m.latency)
	switch {
	case now.Before(m.restTo) && !changed, s.target(m) == m.knob.value:
		return false
	case m == &s.larger:
		return r.crowded > 0.1 && r.full
	case s.pacer.on:
		return false
	case m == &s.more:
		return r.crowded > 0.1 && !s.pacer.isDeaf(now)
	}
	// Only a latency that has risen suggests that less would do as well.
	return r.saturated() && r.latency > 2*s.fastest
}

// saturated reports whether events were waiting for the destination nearly all the time.
func (r *reading) saturated() bool { return r.full && r.crowded > 0.5 }

// target returns the value that a move would try, which is the present one if it can go no further.
func (s *search) target(m *move) int {
	k := m.knob
	switch m {
	case &s.fewer:
		return min(max(k.value*2/3, k.start), k.value)
	case &s.smaller:
		return min(max(k.value/2, k.start), k.value)
	case &s.more:
		return max(min(2*k.value, k.most, s.affordable(s.size.value)), k.value)
	}
	if s.isBoundByBytes() {
		return k.value
	}
	steps := []int{2}
	if m == s.eager {
		steps = []int{4, 2}
	}
	for _, step := range steps {
		size := min(step*k.value, k.most)
		if s.tooMany > 0 {
			size = min(size, (k.value+s.tooMany)/2)
		}
		worthTrying := 10*size >= 11*k.value || size == k.most
		if worthTrying && s.reach(size) > s.reach(size/2) && (size <= k.start || s.affordable(size) >= s.slots()) {
			return size
		}
	}
	return k.value
}

// reach returns the events that a request of the given size can hold, for their bytes.
func (s *search) reach(size int) int { return min(size, max(s.memory.Request/s.memory.Event, 1)) }

// isBoundByBytes reports whether requests are so near their limit in bytes that no trial of larger
// ones could pay. Its failure would be blamed on the destination.
func (s *search) isBoundByBytes() bool {
	return float64(s.reach(math.MaxInt)) < worthwhile*float64(s.size.value)
}

// affordable returns how many requests of the given size the memory allows.
func (s *search) affordable(size int) int {
	return s.memory.InFlight / (s.reach(size)*s.memory.Event + connectionBytes)
}

// fitMemory lowers the values if the memory has shrunk or the events have grown, and reports whether it did.
func (s *search) fitMemory() bool {
	most := s.affordable(s.size.value)
	switch {
	case s.slots() <= most+most/4:
		return false
	case s.inFlight.value > s.inFlight.start:
		s.inFlight.value = max(most, s.inFlight.start)
	case s.size.value > s.size.start:
		s.size.value = max(s.size.value/2, s.size.start)
	default:
		return false
	}
	return true
}
