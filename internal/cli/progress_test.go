package cli

import (
	"testing"
	"time"
)

func TestTheProgressLineNeverWraps(t *testing.T) {
	line := progressLine(5<<20, 10<<20, 2000, 2*time.Second)
	for width, want := range map[int]string{
		0:  line,
		80: "[##########          ]  50% of 10 MiB, 1,000 events/s, 2s left",
		50: " 50% of 10 MiB, 1,000 events/s, 2s left",
		15: " 50% of 10 MiB",
	} {
		if got := fitted(line, width); got != want {
			t.Errorf("%d columns: got %q, want %q", width, got, want)
		}
	}
}
