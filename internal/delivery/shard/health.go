package shard

import (
	"errors"
	"slices"
	"syscall"
	"time"

	"github.com/sluice/sluice/internal/backoff"
	"github.com/sluice/sluice/internal/delivery"
	"github.com/sluice/sluice/plugin"
)

const (
	maxStrikes = 3
	// The wait for a probe doubles from firstProbe to lastProbe.
	firstProbe, lastProbe = time.Second, 30 * time.Second
	// rampTime is how long a shard must stay healthy after a probe to have its whole share back.
	// It begins with rampStart of it.
	rampTime  = 5 * time.Second
	rampStart = 0.1
)

type state int

const (
	healthy state = iota
	ejected
	probing // ejected, with the one attempt that tests it under way
	ramping
)

// member is a shard and what is known of it.
type member struct {
	Shard
	*delivery.Driver

	slot      *slot // the one that it owns or stands in for
	state     state
	epoch     int // rises at each ejection, so that attempts from before it decide nothing
	strikes   int
	ejections int       // since it was last healthy
	probeAt   time.Time // while ejected
	rampFrom  time.Time // while ramping
	pausedTo  time.Time // the destination asked for nothing before this

	unreachable bool // its latest Probe failed, and it has taken no events since

	uploadStrikes int
	cutOff        bool // ejected until an upload succeeds

	inFlight int
	limit    int // a lowered room while it comes back from an ejection, or 0
	earned   int // successes towards raising limit
	line     delivery.Line

	credit   float64       // events that it is owed by its weight
	latency  time.Duration // a moving average over successes
	progress time.Time     // when an attempt last ended, or began on an idle shard

	out, successes, failures int64
	lastError                error
}

func (m *member) describe() string {
	switch {
	case m.state == ejected:
		return "ejected"
	case m.state != healthy:
		return "probing"
	case m.slot == nil:
		return "spare"
	}
	return "active"
}

func (m *member) up() bool { return m.state == healthy || m.state == ramping }

func (m *member) probeDue(now time.Time) bool {
	return m.state == ejected && !m.cutOff && !now.Before(m.probeAt)
}

// restore begins to give its share back, after a probe has succeeded.
func (m *member) restore(now time.Time) {
	m.state, m.rampFrom, m.limit, m.earned, m.latency = ramping, now, 1, 0, 0
	m.unreachable = false
}

// usable reports whether events may be routed to it, room aside.
func (m *member) usable(now time.Time) bool { return m.up() || m.probeDue(now) }

func (m *member) paused(now time.Time) bool { return now.Before(m.pausedTo) }

// share returns how much of its slot's traffic an owner takes just now.
func (m *member) share(now time.Time) float64 {
	if m.state != ramping {
		return 1
	}
	return max(rampStart, float64(now.Sub(m.rampFrom))/float64(rampTime))
}

// refresh makes the changes that time alone brings, and moves spares in and out of slots.
func (g *Group) refresh(now time.Time) {
	for _, m := range g.members {
		if m.state == ramping && now.Sub(m.rampFrom) >= rampTime {
			m.state, m.ejections = healthy, 0
			g.forgive()
			g.options.Log.Info("the shard is healthy again", "shard", m.ID)
		}
	}
	if len(g.spares) == 0 || g.options.KeepAffinity {
		return
	}
	for _, s := range g.slots {
		if s.standIn != nil && (s.owner.state == healthy || !s.standIn.up() || slices.ContainsFunc(g.preferred(), isHealthy)) {
			s.standIn.slot, s.standIn = nil, nil
		}
	}
	vacancy := false
	for _, s := range g.slots {
		if s.owner.state == healthy || s.standIn != nil {
			continue
		}
		if i := slices.IndexFunc(g.spares, func(m *member) bool { return m.slot == nil && m.up() }); i >= 0 {
			s.standIn, g.spares[i].slot = g.spares[i], s
			g.options.Log.Info("a spare takes the place of a shard", "shard", s.owner.ID, "spare", s.standIn.ID)
		} else {
			vacancy = true
		}
	}
	// No events go to a spare that is not needed, so none can prove that it has recovered.
	for _, m := range g.spares {
		if !vacancy && m.probeDue(now) && !m.unreachable && !slices.Contains(g.preferred(), m) {
			m.giveChance()
		}
	}
}

// giveChance makes an ejected spare healthy, until its next failure.
func (m *member) giveChance() {
	m.state, m.strikes, m.limit = healthy, maxStrikes-1, 1
}

func isHealthy(m *member) bool { return m.state == healthy }

// preferred returns the spares that Failover would rather use than the one that stands in.
func (g *Group) preferred() []*member {
	if g.options.Strategy != Failover {
		return nil
	}
	return g.spares[:max(slices.Index(g.spares, g.slots[0].standIn), 0)]
}

// forgive forgets what the shards owe each other, when the set that shares the traffic changes.
func (g *Group) forgive() {
	for _, m := range g.members {
		m.credit = 0
	}
}

// report is what an attempt says about its shard.
type report struct {
	delivered int
	// failure is the cause of a retry, and throttled that of a request to slow down.
	failure   error
	throttled *plugin.ThrottledError
	// excused says that the events which failed had done so before, while others got through.
	excused bool
}

// judge ends a lease.
func (g *Group) judge(l lease, r report, now time.Time) {
	m := l.member
	m.inFlight, m.progress, m.out = m.inFlight-1, now, m.out+int64(r.delivered)
	if r.throttled != nil {
		m.lastError, m.pausedTo = r.throttled, now.Add(min(r.throttled.Wait, delivery.MaxThrottleWait))
	}
	if r.failure != nil {
		m.lastError = r.failure
	}
	if r.failure != nil || r.throttled != nil {
		m.failures++
	}
	switch {
	case l.epoch != m.epoch:
	case r.failure != nil && (!r.excused || m.state == probing):
		m.strikes++
		if m.strikes >= maxStrikes || m.state != healthy || refused(r.failure) {
			g.eject(m, now)
		}
	case r.delivered > 0 || r.throttled != nil:
		m.strikes = 0
		switch m.state {
		case probing:
			m.restore(now)
		case healthy:
			m.ejections = 0
		}
		if r.throttled == nil && r.failure == nil {
			g.reward(m, now.Sub(l.start))
		}
	case m.state == probing: // nothing was learned, so the next batch probes again
		m.state = ejected
	}
}

func (g *Group) reward(m *member, took time.Duration) {
	m.successes++
	if m.latency == 0 || m.successes <= warmUp {
		m.latency = took
	} else {
		m.latency += (took - m.latency) / 8
	}
	m.earned++
	if m.limit > 0 && m.earned >= m.limit {
		m.limit, m.earned = m.limit+1, 0
		if m.limit >= g.startRoom(m) {
			m.limit = 0
		}
	}
}

func (g *Group) eject(m *member, now time.Time) {
	m.ejections++
	wait := backoff.Delay(firstProbe, lastProbe, m.ejections)
	if later, ok := errors.AsType[*delivery.PostponedError](m.lastError); ok {
		wait = min(wait, max(later.Wait, firstProbe)) // it has shards, and probes them itself
	}
	if m.state != probing {
		g.forgive()
		g.options.Log.Warn("the shard is ejected until a probe succeeds", "shard", m.ID, "error", m.lastError)
	}
	m.state, m.probeAt, m.epoch, m.strikes = ejected, now.Add(wait), m.epoch+1, 0
}

func refused(err error) bool {
	const onWindows = syscall.Errno(10061)
	return errors.Is(err, syscall.ECONNREFUSED) || errors.Is(err, onWindows)
}
