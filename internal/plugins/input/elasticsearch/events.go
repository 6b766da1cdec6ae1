package elasticsearch

import (
	"errors"
	"slices"

	"github.com/sluice/sluice/event"
	"github.com/sluice/sluice/internal/load"
	"github.com/sluice/sluice/internal/text/record"
	"github.com/sluice/sluice/internal/wire/elastic"
)

const (
	tagFailure  = "_elasticsearch_input_failure"
	batchEvents = 250
)

// adder adds the event of a hit or a row to b. After an error, that event is not usable.
type adder func(b *event.Batch, result event.Value) error

// emit pushes an event for each result, and returns the tracked field of the last that has one.
func (r *run) emit(results []event.Value, add adder) (last event.Value, err error) {
	for part := range slices.Chunk(results, batchEvents) {
		var b event.Batch
		for i, result := range part {
			if add(&b, result) != nil {
				b.Events = b.Events[:i]
				e := b.New()
				_ = e.Set(load.Original(), event.String(string(result.AppendJSON(nil)))) // nothing is in the way
				e.Tag(tagFailure)
			}
		}
		if r.tracked != nil {
			if v := r.lastTracked(b.Events); !v.IsNull() {
				last = v
			}
			event.Bind(b.Events, true, r.mark.Expect(r.tracked))
		}
		if err := r.push(b.Events); err != nil {
			return last, err
		}
	}
	return last, nil
}

func (r *run) lastTracked(events []*event.Event) event.Value {
	for _, e := range slices.Backward(events) {
		if v, _ := e.Get(r.TrackingField); !v.IsNull() {
			return v.Detach()
		}
	}
	r.untracked.Warn(r.log, "events lack tracking_field, so :last_value does not advance; with target, it must start with that", "tracking_field", r.TrackingField.String())
	return event.Null()
}

// documentAt returns the adder for results whose document is at key.
func (r *run) documentAt(key string) adder {
	return func(b *event.Batch, hit event.Value) error {
		document := elastic.Dig(hit, key).Object()
		if document == nil {
			document = b.Arena.Object(2)
		}
		e := record.Add(b, r.Target, document)
		if !r.Docinfo {
			return nil
		}
		var err error
		for _, name := range r.DocinfoFields {
			err = errors.Join(err, e.Set(r.DocinfoTarget.Join(name), elastic.Dig(hit, name).Clone(&b.Arena)))
		}
		return err
	}
}

func (r *run) addRow(b *event.Batch, row event.Value) error {
	return elastic.Spread(b.New(), r.Target, row)
}
