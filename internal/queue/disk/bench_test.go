package disk

import (
	"fmt"
	"log/slog"
	"math/rand/v2"
	"testing"

	"github.com/sluice/sluice/event"
	"github.com/sluice/sluice/internal/eventops"
	"github.com/sluice/sluice/internal/store"
)

// BenchmarkPushTake moves events of 300 bytes, one an operation, through a queue on the real disk.
// With -cpu 1 the time is about that of the CPU, the kernel's share included.
func BenchmarkPushTake(b *testing.B) {
	for _, c := range []struct {
		compression string
		perPush     int
	}{{"none", 250}, {"none", 1}, {"speed", 250}} {
		b.Run(fmt.Sprintf("%s/%d", c.compression, c.perPush), func(b *testing.B) {
			o := Options{MaxBytes: 1 << 30, PageCapacity: 64 << 20, Compression: c.compression}
			r := rig{t: b, q: newQueue(o, store.OS{}, b.TempDir(), "main", "q", slog.New(slog.DiscardHandler))}
			r.must(r.q.Start(b.Context()))
			defer r.close()
			var batch event.Batch
			random := rand.New(rand.NewPCG(1, 2))
			for range c.perPush {
				e := batch.New()
				e.Root().Set(nil, "message", event.String(fmt.Sprintf("%0100x %0100x %098d", random.Uint64(), random.Uint64(), random.Uint64())))
				e.Root().Set(nil, "host", event.String("web-1"))
			}
			b.ReportAllocs()
			b.ResetTimer()
			go func() {
				defer r.q.Seal()
				for n := 0; n < b.N; n += c.perPush {
					var arena event.Arena
					copies := make([]*event.Event, c.perPush)
					for i, e := range batch.Events {
						copies[i] = e.Copy(&arena)
					}
					if err := r.q.Push(b.Context(), copies); err != nil {
						b.Error(err)
					}
				}
			}()
			var arena event.Arena
			var events []*event.Event
			for err := error(nil); err == nil; arena.Reset() {
				events, err = r.q.Take(b.Context(), &arena, events[:0], 125)
				eventops.Release(events, nil)
			}
		})
	}
}
