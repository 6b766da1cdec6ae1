package memory

import (
	"testing"

	"github.com/sluice/sluice/event"
	"github.com/sluice/sluice/internal/load"
)

func TestABatchOfParcelsEndsAtItsBytes(t *testing.T) {
	q := elastic{newQueue(Options{MaxEvents: 100, MaxBytes: 1 << 30}, false)}
	q.base.BatchBytes = 300 << 10
	for range 7 {
		q.PushParcel(load.Parcel{Lines: 1, Bytes: 100 << 10, Open: func(b *event.Batch) { b.New() }})
	}
	for _, want := range []int{3, 3, 1} {
		if got, err := q.Take(t.Context(), new(event.Arena), nil, 125); err != nil || len(got) != want {
			t.Fatalf("took %d events (%v), want %d", len(got), err, want)
		}
	}
}
