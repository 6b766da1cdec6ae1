package memory

import (
	"context"

	"github.com/sluice/sluice/event"
	"github.com/sluice/sluice/internal/eventops"
	"github.com/sluice/sluice/internal/load"
)

// eventBytes is what an event is expected to take besides its text.
const eventBytes = 256

// elastic is queue-memory. The synchronous queue has no backlog to take large batches from.
type elastic struct{ *memoryQueue }

// PushParcel implements queue.Elastic. Until the parcel is opened, each line counts as an event.
func (q elastic) PushParcel(parcel load.Parcel) {
	p := &push{open: parcel.Open, waiting: parcel.Lines, awaited: parcel.Awaited, bytes: parcel.Bytes + parcel.Lines*eventBytes}
	_ = q.admit(context.Background(), p) // it fails only when the context ends
}

func (q *memoryQueue) nextIsParcel() bool { return q.next != nil && q.next.Value.(*push).open != nil }

// takeParcels opens the next parcel, and as many more as make at most limit events and a batch's bytes.
func (q *memoryQueue) takeParcels(a *event.Arena, dst []*event.Event, limit int) []*event.Event {
	before := len(dst)
	for taken := 0; q.nextIsParcel() && taken < q.base.BatchLimit(); {
		p := q.next.Value.(*push)
		if len(dst) > before && len(dst)-before+p.waiting > limit {
			break
		}
		taken += p.bytes
		dst = q.takeParcel(a, dst)
		if len(dst) == before {
			a.Reset() // what it may have borrowed is not for other pushes
			break
		}
	}
	return dst
}

// takeParcel opens the next push, which is a parcel. It gives up the lock meanwhile.
func (q *memoryQueue) takeParcel(a *event.Arena, dst []*event.Event) []*event.Event {
	element := q.next
	p := element.Value.(*push)
	q.waiting, q.bytes, q.next = q.waiting-p.waiting, q.bytes-p.bytes, element.Next()
	q.taken()
	q.mu.Unlock()

	b := event.Batch{Arena: *a, Events: dst[len(dst):]}
	p.open(&b)
	*a, b.Arena = b.Arena, event.Arena{} // the events still point to it, and must share no free room with a
	eventops.Share(b.Events, p.charged)
	eventops.Watch(b.Events, func(n int, _ error) { q.ended(element, n) })

	q.mu.Lock()
	q.backlog += int64(len(b.Events) - p.unacked)
	if p.awaited {
		q.base.Pressure.Withheld(len(b.Events) - p.unacked)
	}
	p.open, p.unacked = nil, len(b.Events)
	q.settle(element)
	return append(dst, b.Events...)
}
