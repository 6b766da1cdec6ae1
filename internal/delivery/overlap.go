package delivery

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"sync"

	"github.com/sluice/sluice/plugin"
)

// Overlap lets an output write a batch to its connection while those before it still await their
// confirmation, and keeps their order all the same: after a failure, none is written to the next
// connection ahead of an earlier one. The output's Policy must set InFlight. The zero Overlap is ready,
// and safe for concurrent use.
type Overlap struct {
	mu      sync.Mutex
	places  []*Place      // of the batches that are not yet delivered, oldest first
	changed chan struct{} // closed when one of them is written or delivered
	cause   error         // why the oldest last failed
}

// Place is one batch in an Overlap. It lasts from one attempt to the next.
type Place struct {
	overlap *Overlap // nil if the batch waits for no other
	turn    *Turn
	conn    any // where it was last written
}

type movableKey struct{}

// MarkMovable says that a batch which fails may go to another output, so none must wait for it.
func (p Passage) MarkMovable() { p.Notes.Store(movableKey{}, nil) }

// Join returns the place of the batch whose results r takes. End must follow.
func (o *Overlap) Join(r *plugin.Results) *Place {
	passage := PassageOf(r)
	if passage.Turn == nil {
		return new(Place)
	}
	if _, movable := passage.Notes.Load(movableKey{}); movable {
		return &Place{turn: passage.Turn}
	}
	note, known := passage.Notes.LoadOrStore(o, &Place{overlap: o, turn: passage.Turn})
	place := note.(*Place)
	if !known {
		o.mu.Lock()
		defer o.mu.Unlock()
		o.places = append(o.places, place)
	}
	return place
}

// Behind returns nil if the batch may be written to conn now. Otherwise an earlier batch must go
// first, and it returns a function that waits until it is worth asking again.
func (p *Place) Behind(conn any) (wait func(context.Context) error) {
	o := p.overlap
	if o == nil {
		return nil
	}
	o.mu.Lock()
	defer o.mu.Unlock()
	if i := slices.Index(o.places, p); i <= 0 || o.places[i-1].conn == conn {
		return nil
	}
	if o.changed == nil {
		o.changed = make(chan struct{})
	}
	changed := o.changed
	return func(ctx context.Context) error {
		select {
		case <-changed:
			return nil
		case <-ctx.Done():
		}
		o.mu.Lock()
		defer o.mu.Unlock()
		return fmt.Errorf("an earlier batch has not been delivered: %w", cmp.Or(o.cause, ctx.Err()))
	}
}

// Written records that the batch has been written to conn, and lets the next one go.
func (p *Place) Written(conn any) {
	if o := p.overlap; o != nil {
		o.mu.Lock()
		p.conn = conn
		o.announce()
		o.mu.Unlock()
	}
	p.turn.Pass()
}

// End records the outcome of the attempt. After a failure the batch keeps its place.
func (p *Place) End(outcome error) {
	o := p.overlap
	if o == nil {
		return
	}
	o.mu.Lock()
	defer o.mu.Unlock()
	i := slices.Index(o.places, p)
	if i == 0 {
		o.cause = outcome
	}
	if outcome == nil && i >= 0 {
		o.places = slices.Delete(o.places, i, i+1)
		o.announce()
	}
}

func (o *Overlap) announce() {
	if o.changed != nil {
		close(o.changed)
		o.changed = nil
	}
}
