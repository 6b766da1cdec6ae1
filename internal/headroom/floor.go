package headroom

import (
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"time"
)

const (
	minFloor = 4 << 20
	// floorPerCore and maxFloor bound the floor, since more cores make garbage faster.
	floorPerCore = 7 << 20
	maxFloor     = 128 << 20
	// The floor doubles when collections come sooner than hurried, and halves when they come later than rested.
	hurried = 100 * time.Millisecond
	rested  = 2 * time.Second
	// goHeapMinimum is the live heap below which Go acts as if it had this much.
	goHeapMinimum = 4 << 20
)

// floor is how much more garbage may gather than Go would allow, which is as much as is live.
type floor struct {
	bytes, most int64
	collected   time.Time
	wasHurried  bool
}

// KeepFloor lets up to most bytes of further garbage gather between collections, for as long as the
// process makes it quickly. Without that, the tiny live heap of a pipeline would be collected constantly.
func KeepFloor(most int64) {
	cores := int64(max(runtime.GOMAXPROCS(0), 2))
	f := &floor{most: min(most, cores*floorPerCore, maxFloor)}
	f.bytes = min(minFloor, f.most)
	f.apply(0)
}

// apply sets the collector's goal for a live heap, and has the next collection call it again.
func (f *floor) apply(live int64) {
	debug.SetGCPercent(int(100 + 100*f.bytes/max(live, goHeapMinimum)))
	runtime.AddCleanup(new(*byte), func(f *floor) {
		live := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
		metrics.Read(live)
		f.adapt(time.Now())
		f.apply(int64(live[0].Value.Uint64()))
	}, f)
}

// adapt follows a collection. One hurried collection alone, as at the start, changes nothing.
func (f *floor) adapt(now time.Time) {
	since := now.Sub(f.collected)
	switch {
	case since < hurried && f.wasHurried:
		f.bytes *= 2
	case since > rested:
		f.bytes = max(f.bytes/2, minFloor)
	}
	f.bytes, f.collected, f.wasHurried = min(f.bytes, f.most), now, since < hurried
}
