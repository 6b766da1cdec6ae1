package budget

import (
	"container/list"
	"context"
	"math"
	"time"
)

const (
	// Free is what a reader may hold without a claim, so that short lines and small requests never
	// wait. The number of connections bounds it.
	Free = 4 << 10
	// smallClaim is the size up to which claims have a reserve that larger ones cannot use.
	smallClaim = 64 << 10
	// progressBytes is how much has to arrive to show that a claim's sender is still at work.
	progressBytes = 64 << 10
	// smallPatience is how long a small claim that does not lead may wait for its sender.
	smallPatience = 30 * time.Second
	// Each turn stands for turnBytes of the share, several times what one part of a message takes.
	turnBytes, minTurns, maxTurns = 2 << 20, 4, 64
)

// Claims shares one input's account among its readers, which hold memory while they wait for more:
// an unfinished line, half a request. It is safe for concurrent use.
//
// Invariants: claims stay within the share, or within an eighth of it when other inputs have taken
// the rest, and small claims have another eighth in reserve. One claim at a time, the lead, may
// overdraw by any amount. So there is always a reader that can finish, however large its message,
// unless its sender stalls; Stalled then tells it to give way. Nobody waits for memory while
// holding a turn.
type Claims struct {
	account *Account
	turns   chan struct{}

	// The budget's lock guards the rest.
	limit, held, reserved int64
	lead                  *Claim
	waiting               list.List // of *Claim, the oldest first
	wakeNewest            bool
}

// NewClaims returns the claims on an account. With a nil account they have no limit.
func NewClaims(a *Account) *Claims {
	if a == nil {
		a = New(math.MaxInt64).Account(Holder{})
	}
	turns := min(max(a.Share()/turnBytes, minTurns), maxTurns)
	return &Claims{account: a, turns: make(chan struct{}, turns), limit: math.MaxInt64}
}

// Limit keeps these claims, apart from the lead, within bytes too. Call it before use.
func (g *Claims) Limit(bytes int) { g.limit = int64(bytes) }

// Share returns the bytes that all inputs may hold together.
func (g *Claims) Share() int { return g.account.Share() }

// Turns bounds the readers that make events at once, since events take many times the memory of
// their bytes. A reader sends to it before it decodes, and receives from it once it has pushed.
func (g *Claims) Turns() chan struct{} { return g.turns }

func (g *Claims) share() int64 { return g.account.budget.share(g.account.holder.Use) }

// fits reports whether more bytes stay within the given quarters of the share.
func (g *Claims) fits(more, quarters int64) bool {
	all := g.account.budget.held[g.account.holder.Use]
	return g.held+more <= g.limit && (all+more <= g.share()/4*quarters || g.held+more <= g.share()/8)
}

func (g *Claims) add(bytes int) {
	g.held += int64(bytes)
	g.account.add(bytes)
}

// Borrow charges bytes that a reader can do without, such as a larger buffer, if there is plenty
// of room. It never waits, and reports whether it charged them.
func (g *Claims) Borrow(bytes int) bool {
	g.account.budget.mu.Lock()
	defer g.account.budget.mu.Unlock()
	if !g.fits(int64(bytes), 3) {
		return false
	}
	g.add(bytes)
	return true
}

// Return gives back bytes that were borrowed.
func (g *Claims) Return(bytes int) {
	if bytes == 0 {
		return
	}
	g.account.Release(bytes)
	g.account.budget.mu.Lock()
	defer g.account.budget.mu.Unlock()
	g.held -= int64(bytes)
	g.wake()
}

// wake admits the waiting claims that have room. It takes the oldest and the newest by turns, so
// that no claim waits for ever, and a new sender does not wait behind thousands that will stall.
func (g *Claims) wake() {
	for g.waiting.Len() > 0 {
		next := g.waiting.Front()
		if g.wakeNewest {
			next = g.waiting.Back()
		}
		c := next.Value.(*Claim)
		if !c.take(c.wanted) {
			return
		}
		g.waiting.Remove(next)
		g.wakeNewest = !g.wakeNewest
		close(c.admitted)
	}
}

// Claim is what one reader holds. It belongs to one goroutine at a time, which ends it with
// Shrink(0). A call that changes nothing takes no lock.
type Claim struct {
	claims   *Claims
	size     int
	reserved int  // how much of size is from the reserve
	proven   bool // it has finished something
	// beforeLead is the size at which it took the lead.
	beforeLead int
	wanted     int
	admitted   chan struct{}
	// stalled is how long it has waited for its sender, and arrived what it got meanwhile.
	stalled time.Duration
	arrived int
}

// New returns a claim that holds nothing.
func (g *Claims) New() *Claim { return &Claim{claims: g} }

// Size returns the bytes that are charged.
func (c *Claim) Size() int { return c.size }

// useReserve counts more of the claim's bytes against the reserve, if they fit. Half of the reserve
// is only for readers that have finished something, so senders that never do cannot use it up.
func (c *Claim) useReserve(size, more int) bool {
	g := c.claims
	reserve := min(g.share(), g.limit) / 8
	if !c.proven {
		reserve /= 2
	}
	if size > smallClaim || g.reserved+int64(more) > reserve {
		return false
	}
	g.reserved += int64(more)
	c.reserved += more
	return true
}

// take grows the claim if there is room, or if it can have the lead.
func (c *Claim) take(size int) bool {
	g, more := c.claims, size-c.size
	switch {
	case g.lead == c || g.fits(int64(more), 4) || c.useReserve(size, more):
	case g.lead == nil:
		g.lead, c.beforeLead = c, c.size
	default:
		return false
	}
	g.add(more)
	c.size = size
	return true
}

// TryGrow is Grow that does not wait. It reports whether the claim now covers size.
func (c *Claim) TryGrow(size int) bool {
	if size <= max(c.size, Free) {
		return true
	}
	b := c.claims.account.budget
	b.mu.Lock()
	defer b.mu.Unlock()
	return c.take(size)
}

// Grow waits until the claim covers size bytes in all. If ctx ends first it returns ctx's error.
func (c *Claim) Grow(ctx context.Context, size int) error {
	if size <= max(c.size, Free) {
		return nil
	}
	g, b := c.claims, c.claims.account.budget
	b.mu.Lock()
	defer b.mu.Unlock()
	if c.take(size) {
		return nil
	}
	c.wanted, c.admitted = size, make(chan struct{})
	place, start := g.waiting.PushBack(c), time.Now()
	b.mu.Unlock()
	select {
	case <-c.admitted:
	case <-ctx.Done():
	}
	b.mu.Lock()
	g.account.waited += time.Since(start)
	if c.size == size {
		return nil
	}
	g.waiting.Remove(place)
	g.wake()
	return ctx.Err()
}

// Shrink gives back what the claim holds beyond size. It says that the reader has finished something.
func (c *Claim) Shrink(size int) {
	if size <= Free {
		size = 0
	}
	c.stalled, c.arrived, c.proven = 0, 0, true
	if size >= c.size {
		return
	}
	g, less := c.claims, c.size-size
	g.account.Release(less)
	g.account.budget.mu.Lock()
	defer g.account.budget.mu.Unlock()
	g.held -= int64(less)
	unreserved := min(less, c.reserved)
	g.reserved -= int64(unreserved)
	c.reserved -= unreserved
	c.size = size
	if g.lead == c && (size <= c.beforeLead || g.fits(0, 4) || c.useReserve(size, size-c.beforeLead)) {
		g.lead = nil
	}
	g.wake()
}

// Stalled counts a wait for the sender, which brought bytes. It reports whether the reader has to
// give up what it holds: next to nothing has arrived for patience, and other claims wait for memory.
func (c *Claim) Stalled(bytes int, waited, patience time.Duration) bool {
	if c.size == 0 {
		return false
	}
	c.stalled, c.arrived = c.stalled+waited, c.arrived+bytes
	if c.arrived >= progressBytes {
		c.stalled, c.arrived = 0, 0
	}
	if c.stalled < patience {
		return false
	}
	g := c.claims
	g.account.budget.mu.Lock()
	defer g.account.budget.mu.Unlock()
	return g.waiting.Len() > 0 && (g.lead == c || c.size > smallClaim || c.stalled >= smallPatience)
}
