package monitor

import (
	"slices"
	"time"
)

// Status is a colour. A greater one is worse.
type Status int

// The colours.
const (
	Green Status = iota
	Yellow
	Red
)

func (s Status) String() string { return [...]string{"green", "yellow", "red"}[s] }

// Health is the verdict on one queue.
type Health struct {
	Status Status
	// Reason is keeping_up, idle, backpressure, stalled, growing, draining, behind or blocked.
	Reason string
	// Since is when the colour last changed.
	Since time.Time
	// Blocked is the share of the window in which an input was held back.
	Blocked float64
	Backlog int64
	Age     time.Duration
	// ToFull is how long a durable queue's room will last; it is negative if there is no end in sight.
	ToFull time.Duration
	// Refusing says that the queue takes no events just now.
	Refusing bool
	// Routine says that the colour comes only from reading a source as fast as the workers can.
	Routine bool
	Cause

	// blockedOfLate is Blocked over the last few seconds.
	blockedOfLate float64
}

// The shares of blocked time above which a queue is red, and yellow.
const redBlocked, yellowBlocked = 0.5, 0.1

// Judge turns a pipeline's samples into the health of its queues. It reads no clock, and belongs
// to one goroutine at a time.
type Judge struct {
	// Links, unless it is nil, lets a cause be followed into the other pipelines of the process.
	Links *Links

	layout  *Layout
	window  time.Duration
	start   time.Time
	history history
	queues  []queueState
	health  []Health
}

type queueState struct {
	// deserved is when the measurements last called for each colour or worse, and reasons why.
	deserved [Red + 1]time.Time
	reasons  [Red + 1]string
	acked    int64
	ackedAt  time.Time
	profile  profile
	// cleared is the first sample after the latest outage, and held the latest cause that held the workers up.
	cleared *Sample
	held    Cause
}

// samplesPerWindow is how finely a window is kept.
const samplesPerWindow = 60

// NewJudge returns a judge for a pipeline that starts with the given sample.
func NewJudge(layout *Layout, window time.Duration, first *Sample) *Judge {
	j := &Judge{
		layout: layout, window: window, start: first.At, history: history{span: window, step: window / samplesPerWindow},
		queues: make([]queueState, len(layout.Queues)), health: make([]Health, len(layout.Queues)),
	}
	for i := range j.queues {
		j.queues[i].ackedAt, j.health[i].Since = first.At, first.At
	}
	j.Add(first)
	return j
}

// Health returns the latest verdicts, in the order of the layout. The slice is never changed.
func (j *Judge) Health() []Health { return j.health }

// Add judges the pipeline by a sample that is later than all before it.
func (j *Judge) Add(now *Sample) {
	j.history.add(now)
	v := &view{Layout: j.layout, now: now, then: j.history.before(now.At, j.window)}
	health := make([]Health, len(j.queues))
	for i := range slices.Backward(j.queues) { // a queue's cause may be that of one below it
		health[i] = j.judge(v, i, health)
	}
	for i := range health { // and an idle queue's may be that of one above it
		if health[i].Kind == Idle {
			health[i].Cause = j.starvedBy(i, health)
		}
	}
	j.health = health
	j.Links.publish(j)
}

func (j *Judge) judge(v *view, i int, below []Health) Health {
	q, state, last := &v.now.Queues[i], &j.queues[i], &j.health[i]
	h := Health{Blocked: min(v.share(q.Blocked-v.then.Queues[i].Blocked), 1), Backlog: q.Backlog, Since: last.Since}
	if !q.Oldest.IsZero() {
		h.Age = max(v.now.At.Sub(q.Oldest), 0)
	}
	if q.Acked != state.acked {
		state.acked, state.ackedAt = q.Acked, v.now.At
	}
	deserved, reason := j.measure(v, i, &h)
	h.Status, h.Reason = state.settle(deserved, reason, v.now.At, j.window/2)
	if h.Status != last.Status {
		h.Since = v.now.At
	}
	h.Refusing = q.Err != "" || j.shut(v, i)
	h.ToFull = j.toFull(v, i, &h)
	h.Cause = j.diagnose(v, i, &h, deserved, below)
	own := j.layout.Queues[i].Vertex
	flowing := v.now.At.Sub(state.ackedAt) < j.window/6 || v.now.Vertices[own].Out > j.history.before(v.now.At, j.window/12).Vertices[own].Out
	h.Routine = j.layout.Queues[i].Greedy && deserved > Green && flowing && !h.Fault
	h.Routine = h.Routine && h.Kind != CaughtUp
	h.Advice = j.preface(i, &h) + h.Advice
	return h
}

// preface returns what is to be said of the queue itself, before the advice on its cause.
func (j *Judge) preface(i int, h *Health) string {
	switch {
	case h.Routine:
		return "The input is read as fast as the workers can go, which is normal for a file. "
	case h.Kind == CaughtUp || h.Kind == BrokenStore:
		return ""
	case h.ToFull == 0 && !j.layout.Queues[i].Remote:
		return "The disk queue is full, so its inputs wait. "
	case h.Reason == "draining" && !h.Fault:
		return "The backlog is shrinking. "
	}
	return ""
}

// measure returns the colour that the window calls for.
func (j *Judge) measure(v *view, i int, h *Health) (Status, string) {
	acked := v.now.Queues[i].Acked - v.then.Queues[i].Acked
	rate, sixth := v.perSecond(float64(acked)), j.window/6
	switch {
	case v.now.At.Sub(j.start) < sixth:
	case h.Blocked > redBlocked:
		return Red, "blocked"
	case h.Blocked > yellowBlocked:
		return Yellow, "backpressure"
	case float64(h.Backlog) > rate*sixth.Seconds() && h.Age > sixth:
		return Yellow, j.trend(v, i, rate)
	case h.Age > j.window:
		return Yellow, "stalled"
	}
	if acked == 0 && h.Backlog == 0 {
		return Green, "idle"
	}
	return Green, "keeping_up"
}

// trend says what a backlog is doing. A change by less than a sixtieth of the window's work is noise.
func (j *Judge) trend(v *view, i int, rate float64) string {
	if v.now.At.Sub(j.queues[i].ackedAt) >= j.window/2 {
		return "stalled"
	}
	noise, backlog := int64(rate*j.window.Seconds()/samplesPerWindow), v.now.Queues[i].Backlog
	var peak, drop int64
	for _, s := range j.history.samples {
		peak = max(peak, s.Queues[i].Backlog)
		drop = max(drop, peak-s.Queues[i].Backlog)
	}
	rise := backlog - v.then.Queues[i].Backlog
	switch {
	case rise > noise && max(drop, peak-backlog) <= max(noise, rise/10):
		return "growing"
	case peak-backlog > noise && backlog < j.history.before(v.now.At, j.window/6).Queues[i].Backlog:
		return "draining"
	}
	return "behind"
}

// settle returns the worst colour that was deserved within the last hold.
func (s *queueState) settle(deserved Status, reason string, now time.Time, hold time.Duration) (Status, string) {
	for c := Green; c <= deserved; c++ {
		s.deserved[c] = now
	}
	s.reasons[deserved] = reason
	status := Red
	for status > deserved && (s.deserved[status].IsZero() || now.Sub(s.deserved[status]) >= hold) {
		status--
	}
	return status, s.reasons[status]
}

// shut reports whether the inputs have been held back for the last sixth of the window, and got
// nothing in.
func (j *Judge) shut(v *view, i int) bool {
	then, vertex := j.history.before(v.now.At, j.window/6), j.layout.Queues[i].Vertex
	span := v.now.At.Sub(then.At)
	return span >= j.window/6 && v.now.Vertices[vertex].In == then.Vertices[vertex].In &&
		v.now.Queues[i].Blocked-then.Queues[i].Blocked > span*9/10
}

// toFull extends the growth of the last sixth of the window to the nearest limit.
func (j *Judge) toFull(v *view, i int, h *Health) time.Duration {
	if !j.layout.Queues[i].Durable {
		return -1
	}
	then := j.history.before(v.now.At, j.window/6)
	q, old, span := &v.now.Queues[i], &then.Queues[i], v.now.At.Sub(then.At)
	if h.Refusing || q.Blocked-old.Blocked > span/2 {
		return 0
	}
	if h.Status == Green || q.Backlog <= old.Backlog {
		return -1
	}
	const never = 1 << 62
	soonest := float64(never)
	limit := func(known bool, room, growth int64) {
		if known && growth > 0 {
			soonest = min(soonest, float64(span)*float64(max(room, 0))/float64(growth))
		}
	}
	limit(q.MaxEvents > 0, q.MaxEvents-q.Backlog, q.Backlog-old.Backlog)
	limit(q.MaxBytes > 0, q.MaxBytes-q.Bytes, q.Bytes-old.Bytes)
	limit(q.FreeBytes > 0, q.FreeBytes, q.Bytes-old.Bytes)
	if soonest == never {
		return -1
	}
	return time.Duration(soonest)
}

// Worst returns the verdict that speaks for a whole pipeline: the worst colour, and among equals
// the first with a fault, or else the first whose workers are the limit. health must not be empty.
func Worst(health []Health) Health {
	worst := health[0]
	for _, h := range health[1:] {
		if h.Status > worst.Status || h.Status == worst.Status && h.urgency() > worst.urgency() {
			worst = h
		}
	}
	return worst
}
