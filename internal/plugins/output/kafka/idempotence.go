package kafka

import (
	"fmt"
	"math"
	"slices"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/sluice/sluice/event"
	"github.com/sluice/sluice/internal/delivery"
)

// producer is an identity under which batches are numbered, so that a broker knows one that it has
// already written. One attempt uses it at a time. Once the fate of a batch is in doubt, so is the
// next number, and the producer makes no more batches.
type producer struct {
	id        int64
	epoch     int16
	sequences map[place]int32
	spent     bool
}

func (p *producer) advance(at place, records int) {
	p.sequences[at] += int32(records)
	p.spent = p.spent || p.sequences[at] > math.MaxInt32/2 || len(p.sequences) > maxTopics
}

func (a *attempt) borrowProducer() (*producer, error) {
	a.mu.Lock()
	if n := len(a.producers); n > 0 {
		defer a.mu.Unlock()
		p := a.producers[n-1]
		a.producers = a.producers[:n-1]
		return p, nil
	}
	a.mu.Unlock()
	for try := 1; ; try++ {
		response, err := await(a.ctx, func() (*kmsg.InitProducerIDResponse, error) {
			return kmsg.NewPtrInitProducerIDRequest().RequestWith(a.ctx, a.client)
		})
		if err == nil {
			err = kerr.ErrorForCode(response.ErrorCode)
		}
		if err == nil {
			return &producer{id: response.ProducerID, epoch: response.ProducerEpoch, sequences: map[place]int32{}}, nil
		}
		// A broker that has just started has no ids to give for a moment.
		if !kerr.IsRetriable(err) || try == maxLookups || !pause(a.ctx) {
			return nil, fmt.Errorf("asking for a producer id: %w", err)
		}
	}
}

func (a *attempt) returnProducer() {
	if !a.producer.spent {
		a.mu.Lock()
		defer a.mu.Unlock()
		a.producers = append(a.producers, a.producer)
	}
}

// doubt is a numbered batch that may or may not have been written. It is noted in the passage of
// its events, and if they come to this output again, the very same bytes are sent.
type doubt struct {
	place
	events []*event.Event
	data   []byte
}

// doubtKey finds a doubt by its first event.
type doubtKey struct {
	*output
	*event.Event
}

func (a *attempt) noteDoubt(at place, b *batch) {
	d := &doubt{place: at, data: b.data}
	for _, i := range b.events {
		d.events = append(d.events, a.events[i])
	}
	a.notes.Store(doubtKey{a.output, d.events[0]}, d)
}

// resumeDoubts puts the batches that earlier attempts left in doubt first in their lanes. It
// returns which events those cover, or nil if none.
func (a *attempt) resumeDoubts() (covered []bool) {
	a.notes = delivery.PassageOf(a.results).Notes
	var index map[*event.Event]int
	for key, note := range a.notes.Range {
		if k, ok := key.(doubtKey); !ok || k.output != a.output {
			continue
		}
		if index == nil {
			index, covered = make(map[*event.Event]int, len(a.events)), make([]bool, len(a.events))
			for i, e := range a.events {
				index[e] = i
			}
		}
		d := note.(*doubt)
		if slices.ContainsFunc(d.events, func(e *event.Event) bool { i, ok := index[e]; return !ok || covered[i] }) {
			continue
		}
		a.notes.Delete(key)
		b := &batch{data: slices.Clone(d.data), sealed: true, resumed: true}
		for _, e := range d.events {
			b.events, covered[index[e]] = append(b.events, index[e]), true
		}
		l := a.laneAt(d.place)
		l.batches = append(l.batches, b)
	}
	return covered
}
