package shard

import (
	"errors"
	"slices"
	"time"

	"github.com/sluice/sluice/event"
	"github.com/sluice/sluice/plugin"
)

// A shard's Policy may cap the attempts at an event. An event that has had them all is spent on
// that shard, and goes to the others. It is rejected only once it is spent on them all.

// spentError is why a Group rejects such an event.
type spentError struct{ error }

func (e spentError) Unwrap() error { return e.error }

// spentBelow reports whether a shard that is a Group itself has rejected an event as spent on all
// of its own shards, which are only some of ours.
func spentBelow(outcome error) bool {
	rejected, ok := errors.AsType[*plugin.RejectedError](outcome)
	if ok {
		_, ok = errors.AsType[spentError](rejected)
	}
	return ok
}

// spentEverywhere reports whether an event that is spent on one shard has no other to go to.
func (j *job) spentEverywhere(e *event.Event) bool {
	if j.group.options.KeepAffinity {
		return true
	}
	return !slices.ContainsFunc(j.group.members, func(m *member) bool {
		note, tried := j.passage.Notes.Load(pairing{m, e})
		return !tried || !note.(*history).spent
	})
}

// spentOn reports whether any event of the batch is spent on the shard.
func (j *job) spentOn(m *member) bool {
	_, spent := j.passage.Notes.Load(pairing{member: m})
	return spent
}

// avoided returns the shards that a batch which comes back is not offered to: those that it is spent
// on. While all the others are down it is none, or the batch would hold up a shard that has recovered.
func (j *job) avoided() (spent []*member) {
	g := j.group
	for _, m := range g.members {
		if !g.options.KeepAffinity && j.spentOn(m) {
			spent = append(spent, m)
		}
	}
	if spent == nil {
		return nil
	}
	g.mu.Lock()
	defer g.mu.Unlock()
	now := time.Now()
	if slices.ContainsFunc(g.members, func(m *member) bool { return m.usable(now) && !slices.Contains(spent, m) }) {
		return spent
	}
	return nil
}
