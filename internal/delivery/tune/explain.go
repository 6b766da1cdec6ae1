package tune

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/sluice/sluice/internal/monitor"
)

// Tuning returns what is chosen just now, and why.
func (t *Tuner) Tuning() monitor.Tuning {
	t.mu.Lock()
	defer t.mu.Unlock()
	chosen := monitor.Tuning{InFlight: t.slots(), BatchSize: t.search.reach(t.size.value)}
	chosen.Limit = t.limit(time.Now())
	switch chosen.Limit {
	case monitor.BySetting:
		chosen.Setting = cmp.Or(t.size.setting, t.inFlight.setting)
	case monitor.ByOrder:
		chosen.Setting = cmp.Or(t.inFlight.setting, "pipeline.ordered")
	}
	chosen.Why = fmt.Sprintf("Up to %s of %s at once. %s", count(chosen.InFlight, "request"), count(chosen.BatchSize, "event"), t.reason(chosen))
	return chosen
}

// idleAfter is how long an output has had nothing to send when its last round no longer describes it.
const idleAfter = 2 * time.Second

func (t *Tuner) limit(now time.Time) monitor.Limit {
	s, p := &t.search, &t.pacer
	saturated := t.active >= t.slots()
	if s.last != nil {
		saturated = s.last.saturated()
	}
	switch {
	case p.on && p.cycle.resumed.IsZero():
		return monitor.ByThrottling
	case t.active == 0 && !t.waiting && now.Sub(t.changed) > idleAfter:
		return monitor.ByDemand
	case p.on && (saturated || t.waiting) || p.isDeaf(now):
		return monitor.ByThrottling
	case !saturated && s.trial != nil && s.trial.move == &s.more: // events wait, although not enough to fill requests
		return monitor.Rising
	case !saturated:
		return monitor.ByDemand
	}
	// Of what stops the two knobs, the first here is the one that would help or explain most.
	ranking := []monitor.Limit{monitor.Rising, monitor.ByMemory, monitor.ByDestination, monitor.BySetting, monitor.ByOrder, monitor.ByCeiling}
	return ranking[min(slices.Index(ranking, t.obstacle(&s.larger)), slices.Index(ranking, t.obstacle(&s.more)))]
}

// obstacle returns what keeps a knob from rising.
func (t *Tuner) obstacle(m *move) monitor.Limit {
	s, k := &t.search, m.knob
	switch {
	case m.failures > 0:
		return monitor.ByDestination
	case s.target(m) > k.value || s.trial != nil && s.trial.move == m:
		return monitor.Rising
	case k == &t.size && s.tooMany > 0:
		return monitor.ByDestination
	case k == &t.size && s.isBoundByBytes():
		return monitor.ByCeiling
	case k.value < k.most:
		return monitor.ByMemory
	case k == &t.inFlight && t.settings.Ordered:
		return monitor.ByOrder
	case k.setting != "" && !t.unforgiving():
		return monitor.BySetting
	}
	return monitor.ByCeiling
}

func (t *Tuner) reason(chosen monitor.Tuning) string {
	switch chosen.Limit {
	case monitor.ByDemand:
		return "That is enough for the events that arrive."
	case monitor.Rising:
		return "Events are waiting, so higher values are being tried."
	case monitor.ByDestination:
		if t.search.tooMany > 0 {
			return "The destination refused larger requests."
		}
		return fmt.Sprintf("The destination answers in %s, and sending more at once did not make it take more.", rounded(t.latency))
	case monitor.ByThrottling:
		return t.pacer.reason()
	case monitor.ByMemory:
		return "More would not fit in this output's part of limits.memory."
	case monitor.ByOrder:
		return "Order is kept, so no more can overlap, and they are as large as they may be."
	case monitor.BySetting:
		return fmt.Sprintf("Events are waiting, but %s is set, and that value is never exceeded.", chosen.Setting)
	}
	if t.unforgiving() {
		return "This output does not retry, so higher values are not tried."
	}
	return "That is the most that this output and its options allow."
}

func (p *pacer) reason() string {
	switch {
	case !p.on:
		return "The destination refuses some requests however few are sent, so those are only retried."
	case p.cycle.resumed.IsZero():
		return "The latest requests were refused or failed, so fewer are sent."
	case p.rate < 10:
		return fmt.Sprintf("The destination pushed back, so requests are paced at %.2g a second.", p.rate)
	}
	return fmt.Sprintf("The destination pushed back, so requests are paced at %.0f a second.", p.rate)
}

func count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}

func rounded(d time.Duration) string {
	if d >= time.Second {
		return fmt.Sprintf("%.1f s", d.Seconds())
	}
	return fmt.Sprintf("%d ms", max(d.Round(time.Millisecond).Milliseconds(), 1))
}
