package backoff

import (
	"testing"
	"testing/synctest"
	"time"
)

func TestDelayDoublesUpToTheMostWithJitter(t *testing.T) {
	for failures, most := range map[int]time.Duration{0: time.Second, 1: time.Second, 2: 2 * time.Second, 5: 16 * time.Second, 1000: 30 * time.Second} {
		seen := map[time.Duration]bool{}
		for range 20 {
			got := Delay(time.Second, 30*time.Second, failures)
			seen[got] = true
			if got > most || got < most*3/4 {
				t.Errorf("after %d failures: %v", failures, got)
			}
		}
		if len(seen) == 1 {
			t.Errorf("after %d failures there is no jitter", failures)
		}
	}
}

func TestRetryGrowsResetsAndStops(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		retry := Retry{First: time.Second, Most: time.Minute}
		want := func(most time.Duration) {
			t.Helper()
			start := time.Now()
			if !retry.Wait(nil) || time.Since(start) > most || time.Since(start) < most*3/4 {
				t.Errorf("waited %v, want about %v", time.Since(start), most)
			}
		}
		want(time.Second)
		want(2 * time.Second)
		retry.Reset()
		want(time.Second)
		stop := make(chan struct{})
		close(stop)
		if retry.Wait(stop) {
			t.Error("a stop did not end the wait")
		}
	})
}
