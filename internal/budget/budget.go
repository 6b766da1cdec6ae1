// Package budget is the one limit, limits.memory, on what a process holds of its users' data.
//
// Each holder has an Account, which it charges when it takes bytes and releases when it lets them
// go. Data moves from Reading to Events to Working, and each Use has a share of its own, so that a
// later step never waits for memory that an earlier one holds.
//
// Invariant: an account that holds nothing is always admitted, and so is any amount while its
// share is not spent. Nothing can wait for ever on a size, and the budget is overdrawn by at most
// one amount for each account.
package budget

import (
	"cmp"
	"context"
	"slices"
	"sync"
	"time"
)

// Use is what memory is held for.
type Use int

const (
	// Reading is input that is not an event yet: unfinished lines, bodies, fetched records.
	Reading Use = iota
	// Events is events from their push to their acknowledgement.
	Events
	// Working is batches with workers and outputs: what filters add to events, and their encoded form.
	Working
	// State is what plugins keep from one event to the next, such as keyed counts and caches.
	State
	uses
)

// String names the use in the API.
func (u Use) String() string { return [...]string{"reading", "events", "working", "state"}[u] }

// Budget is safe for concurrent use. A nil Budget has no limit, and its accounts are nil.
type Budget struct {
	limit int64

	mu       sync.Mutex
	held     [uses]int64
	accounts map[Holder]*Account
	freed    chan struct{} // closed at the next release; nil while nobody waits
}

// Holder names an account.
type Holder struct {
	Pipeline, Vertex string
	Use              Use
}

// New returns a budget of limit bytes.
func New(limit int64) *Budget { return &Budget{limit: limit, accounts: map[Holder]*Account{}} }

// Account returns the holder's account, which is the same one after a reload.
func (b *Budget) Account(h Holder) *Account {
	if b == nil {
		return nil
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.accounts[h] == nil {
		b.accounts[h] = &Account{budget: b, holder: h}
	}
	return b.accounts[h]
}

// share returns the bytes that a use may hold. Events give way to state, which cannot wait.
func (b *Budget) share(u Use) int64 {
	eighth := b.limit / 8
	switch u {
	case Reading, Working:
		return 2 * eighth
	case State:
		return 3 * eighth
	}
	return max(min(3*eighth, 4*eighth-b.held[State]), eighth)
}

// Report is the budget at one moment.
type Report struct {
	Limit, Held int64
	Shares      []Share
	// Holdings are the accounts that have held anything, the largest first.
	Holdings []Holding
}

// Share is one use's part of the budget.
type Share struct {
	Use         Use
	Limit, Held int64
}

// Holding is what one account holds, the most that it has held, and how long it has waited.
type Holding struct {
	Holder
	Held, Peak int64
	Waited     time.Duration
}

// Report says who holds what.
func (b *Budget) Report() Report {
	if b == nil {
		return Report{}
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	r := Report{Limit: b.limit}
	for u := range uses {
		r.Held += b.held[u]
		r.Shares = append(r.Shares, Share{u, b.share(u), b.held[u]})
	}
	for h, a := range b.accounts {
		if a.peak > 0 {
			r.Holdings = append(r.Holdings, Holding{h, a.held, a.peak, a.waited})
		}
	}
	slices.SortFunc(r.Holdings, func(x, y Holding) int {
		return cmp.Or(cmp.Compare(y.Held, x.Held), cmp.Compare(x.Pipeline, y.Pipeline), cmp.Compare(x.Vertex, y.Vertex), cmp.Compare(x.Use, y.Use))
	})
	return r
}

// Account is what one vertex holds for one use. Its methods take a lock, so call them once a read
// or a batch, and not once an event. A nil Account admits everything.
type Account struct {
	budget     *Budget
	holder     Holder
	held, peak int64
	lent       int64 // the part of held that Lend charged
	waited     time.Duration
}

func (a *Account) admits() bool {
	b, u := a.budget, a.holder.Use
	return a.held <= a.lent || b.held[u] < b.share(u)
}

func (a *Account) add(bytes int) {
	a.held += int64(bytes)
	a.peak = max(a.peak, a.held)
	a.budget.held[a.holder.Use] += int64(bytes)
}

// Reserve waits until the account is admitted, and charges it. If ctx ends first, or had ended and
// there is no room, it charges nothing and returns ctx's error. The caller must not be what keeps
// earlier charges of this account from being released.
func (a *Account) Reserve(ctx context.Context, bytes int) error {
	if a == nil {
		return nil
	}
	a.budget.mu.Lock()
	defer a.budget.mu.Unlock()
	for !a.admits() {
		if err := a.awaitRelease(ctx); err != nil {
			return err
		}
	}
	a.add(bytes)
	return nil
}

// awaitRelease gives up the lock until some account releases memory, or ctx ends.
func (a *Account) awaitRelease(ctx context.Context) error {
	b := a.budget
	if err := ctx.Err(); err != nil {
		return err
	}
	if b.freed == nil {
		b.freed = make(chan struct{})
	}
	freed, start := b.freed, time.Now()
	b.mu.Unlock()
	select {
	case <-freed:
	case <-ctx.Done():
	}
	b.mu.Lock()
	a.waited += time.Since(start)
	return nil
}

// TryReserve is Reserve that does not wait. It reports whether it charged the account.
func (a *Account) TryReserve(bytes int) bool {
	if a == nil {
		return true
	}
	a.budget.mu.Lock()
	defer a.budget.mu.Unlock()
	admitted := a.admits()
	if admitted {
		a.add(bytes)
	}
	return admitted
}

// Charge counts memory that is held already, whether or not there is room for it.
func (a *Account) Charge(bytes int) {
	if a == nil {
		return
	}
	a.budget.mu.Lock()
	defer a.budget.mu.Unlock()
	a.add(bytes)
}

// Lend is Charge for bytes that the holder has passed on, and cannot hasten the end of. An account
// that holds no others counts as holding nothing. giveBack releases them.
func (a *Account) Lend(bytes int) (giveBack func()) {
	if a == nil {
		return func() {}
	}
	a.budget.mu.Lock()
	defer a.budget.mu.Unlock()
	a.add(bytes)
	a.lent += int64(bytes)
	return func() {
		a.budget.mu.Lock()
		a.lent -= int64(bytes)
		a.budget.mu.Unlock()
		a.Release(bytes)
	}
}

// Settle brings a charge of so many bytes to a new size, and returns that.
func (a *Account) Settle(charged, bytes int) int {
	if bytes > charged {
		a.Charge(bytes - charged)
	} else if bytes < charged {
		a.Release(charged - bytes)
	}
	return bytes
}

// Release gives back bytes that were reserved or charged.
func (a *Account) Release(bytes int) {
	if a == nil {
		return
	}
	b := a.budget
	b.mu.Lock()
	defer b.mu.Unlock()
	a.add(-bytes)
	if b.freed != nil {
		close(b.freed)
		b.freed = nil
	}
}

// Spent reports whether Reserve would wait.
func (a *Account) Spent() bool { return !a.TryReserve(0) }

// Overdrawn reports whether the holders together have more than the whole budget.
func (a *Account) Overdrawn() bool {
	if a == nil {
		return false
	}
	b := a.budget
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.held[Reading]+b.held[Events]+b.held[Working]+b.held[State] > b.limit
}

// Share returns the bytes that all the accounts of this one's use may hold together, for sizing a
// buffer or a cache.
func (a *Account) Share() int {
	if a == nil {
		return unlimited
	}
	a.budget.mu.Lock()
	defer a.budget.mu.Unlock()
	return int(min(a.budget.share(a.holder.Use), unlimited))
}

const unlimited = 1<<31 - 1
