package headroom

import (
	"slices"
	"testing"
	"time"
)

func TestTheFloorFollowsHowOftenTheCollectorRuns(t *testing.T) {
	f, now := floor{bytes: minFloor, most: 20 << 20}, time.Now()
	var got []int64
	for _, millis := range []time.Duration{0, 10, 500, 10, 10, 10, 10, 10, 500, 5000, 5000, 5000} {
		now = now.Add(millis * time.Millisecond)
		f.adapt(now)
		got = append(got, f.bytes>>20)
	}
	if want := []int64{4, 4, 4, 4, 8, 16, 20, 20, 20, 10, 5, 4}; !slices.Equal(got, want) {
		t.Errorf("got %v MiB, want %v", got, want)
	}
}
