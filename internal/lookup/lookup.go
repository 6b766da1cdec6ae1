// Package lookup lets a filter ask a service about a whole batch at once: it gathers the distinct
// questions, runs them as one bounded set, and stops waiting on a silent service.
package lookup

import (
	"github.com/sluice/sluice/event"
	"github.com/sluice/sluice/internal/parallel"
	"github.com/sluice/sluice/internal/private"
	"github.com/sluice/sluice/plugin"
)

// Call is a question and what came of it. Several events may share it, so each takes a Clone of
// any object or array in its answer.
type Call[Q, A any] struct {
	Key      string
	Question Q
	Answer   A
	Err      error
}

// Gather returns the call of each event, and the distinct ones that are to be made. Questions with
// the same key share a call, unless the key is empty. One that ask fails on holds that error.
func Gather[A, Q, E any](events []E, ask func(E) (key string, question Q, err error)) (each, distinct []*Call[Q, A]) {
	each = make([]*Call[Q, A], len(events))
	seen := make(map[string]*Call[Q, A], len(events))
	for i, e := range events {
		key, question, err := ask(e)
		if earlier := seen[key]; earlier != nil && err == nil {
			each[i] = earlier
			continue
		}
		each[i] = &Call[Q, A]{Key: key, Question: question, Err: err}
		if err != nil {
			continue
		}
		distinct = append(distinct, each[i])
		if key != "" {
			seen[key] = each[i]
		}
	}
	return each, distinct
}

// Run answers the calls, starting them in order and at most limit at a time, and waits for them.
func Run[Q, A any](calls []*Call[Q, A], limit int, answer func(Q) (A, error)) {
	parallel.Each(calls, limit, func(c *Call[Q, A]) {
		_, c.Err = private.Guard(func() (err error) {
			c.Answer, err = answer(c.Question)
			return err
		})
	})
}

// Apply visits the batch with the call of each event. An error from store fails that event.
func Apply[Q, A any](b *plugin.Batch, each []*Call[Q, A], tags []string, store func(*event.Event, A) error) {
	for e := range b.All() {
		err := each[0].Err
		if err == nil {
			err = store(e, each[0].Answer)
		}
		each = each[1:]
		if err != nil {
			b.Fail(e, err, tags...)
		}
	}
}

// IsOneField reports whether t is one reference and nothing else. Such a field is meant to supply
// a whole query or body, so it is not escaped.
func IsOneField(t event.Template) bool {
	fields := t.Fields()
	return len(fields) == 1 && t.String() == "%{"+fields[0].String()+"}"
}
