package event

import (
	"strings"
	"testing"
)

func TestCutFindsALargeEventHoweverItCameToBe(t *testing.T) {
	const limit, at = 1 << 20, 5
	large := String(strings.Repeat("x", 2*limit))
	for name, c := range map[string]struct {
		weighedLarge, unweighed bool
		grown                   int
	}{"from the input": {weighedLarge: true}, "from the arena": {grown: 2 * limit}, "never weighed": {unweighed: true}} {
		var b Batch
		for range 100 {
			b.New()
		}
		if bytes := engine.Weigh(b.Events); name == "from the input" {
			if n, got := engine.Cut(b.Events, 125, limit, 0); n != 100 || got != bytes {
				t.Errorf("an ordinary batch of %d bytes is cut to %d events of %d", bytes, n, got)
			}
		}
		if c.unweighed {
			b.Events[at] = New(nil, Now())
		}
		b.Events[at].Root().Set(nil, "a", large)
		if c.weighedLarge {
			engine.Weigh(b.Events)
		}
		before, _ := engine.Cut(b.Events, 125, limit, c.grown)
		alone, bytes := engine.Cut(b.Events[at:], 125, limit, c.grown)
		if before != at || alone != 1 || bytes < 2*limit {
			t.Errorf("%s: parts of %d and %d events, the second of %d bytes", name, before, alone, bytes)
		}
	}
}
