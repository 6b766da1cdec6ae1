package shard

import (
	"errors"
	"time"

	"github.com/sluice/sluice/internal/delivery"
	"github.com/sluice/sluice/plugin"
)

// Uploads implements delivery.Uploading.
func (g *Group) Uploads() (all []*delivery.Uploads) {
	for _, m := range g.members {
		all = append(all, delivery.UploadsOf(m.Output)...)
	}
	return all
}

// judgeUpload takes the outcome of a shard's upload. That its spool takes events says nothing of
// the destination, so only uploads clear these strikes, and the retried upload is the probe.
func (g *Group) judgeUpload(m *member, outcome error) {
	g.mu.Lock()
	defer g.mu.Unlock()
	now := time.Now()
	defer g.dispatch(now)
	if outcome != nil {
		m.failures, m.lastError = m.failures+1, outcome
	}
	// A shard that stayed ejected for a rejected upload would never get another to prove itself with.
	if _, rejected := errors.AsType[*plugin.RejectedError](outcome); rejected || outcome == nil {
		if m.cutOff {
			m.restore(now)
		}
		m.uploadStrikes, m.cutOff = 0, false
		return
	}
	if _, throttled := errors.AsType[*plugin.ThrottledError](outcome); throttled {
		return
	}
	m.uploadStrikes++
	if m.uploadStrikes >= maxStrikes || m.state != healthy || refused(outcome) {
		m.cutOff = true
		if m.state != ejected {
			g.eject(m, now)
		}
	}
}
