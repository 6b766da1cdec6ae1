package listen

import (
	"errors"
	"io"
	"sync"
	"time"

	"github.com/sluice/sluice/internal/budget"
)

// ErrStalled ends the read of a message that keeps memory from other senders.
var ErrStalled = errors.New("the sender stalled inside a message while others needed its part of limits.memory")

// stallCheck is how often a read that waits asks whether its memory is wanted.
const stallCheck = Patience / 4

// StallGuard is a reader for a message that cannot be delivered in pieces. It fails with ErrStalled
// when its claim has to give way.
type StallGuard struct {
	From     io.Reader
	Claim    *budget.Claim
	Patience time.Duration
	// Interrupt makes a read of From return. It is called from another goroutine.
	Interrupt func()

	mu      sync.Mutex
	timer   *time.Timer
	since   time.Time // zero between reads
	stalled bool
}

func (g *StallGuard) Read(p []byte) (int, error) {
	if g.Claim.Size() == 0 {
		return g.From.Read(p)
	}
	g.begin()
	n, err := g.From.Read(p)
	if g.end(n) && !errors.Is(err, io.EOF) {
		return n, ErrStalled
	}
	return n, err
}

func (g *StallGuard) begin() {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.since = time.Now()
	if g.timer == nil {
		g.timer = time.AfterFunc(stallCheck, g.check)
	} else {
		g.timer.Reset(stallCheck)
	}
}

func (g *StallGuard) end(n int) (stalled bool) {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.timer.Stop()
	g.stalled = g.stalled || g.Claim.Stalled(n, time.Since(g.since), g.Patience)
	g.since = time.Time{}
	return g.stalled
}

func (g *StallGuard) check() {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.since.IsZero() {
		return
	}
	g.stalled = g.stalled || g.Claim.Stalled(0, time.Since(g.since), g.Patience)
	g.since = time.Now()
	if g.stalled {
		g.Interrupt()
	}
	g.timer.Reset(stallCheck)
}
