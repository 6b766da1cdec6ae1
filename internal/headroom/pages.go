package headroom

import (
	"context"
	"time"
)

// ReleaseStartUp gives back the pages of the program that only its start needed: at once, before the
// heap has filled, and again when slow plugins have started. It returns when that is done, or ctx is.
func ReleaseStartUp(ctx context.Context) {
	for _, wait := range []time.Duration{0, time.Second} {
		select {
		case <-time.After(wait):
			releaseCode()
		case <-ctx.Done():
			return
		}
	}
}
