package cache

import (
	"sync"
	"time"

	"github.com/sluice/sluice/internal/budget"
	"github.com/sluice/sluice/internal/load"
	"github.com/sluice/sluice/plugin"
)

const (
	// allowanceStep is how much an allowance takes from the budget at a time, and the least that it gets.
	allowanceStep = 256 << 10
	// askAgainAfter is how long an allowance that was refused leaves the budget alone.
	askAgainAfter = time.Second
)

// Allowance is the memory of one vertex's caches. A cache is the state that is cheapest to do
// without, so it gets at most an eighth of the budget's share for state, and grows only while
// half of that share is free. It is safe for concurrent use.
type Allowance struct {
	budget  *budget.Budget
	account *budget.Account
	limit   int

	mu            sync.Mutex
	used, charged int
	refused       time.Time
}

// NewAllowance returns an allowance that charges the vertex's account. The vertex must Close it.
func NewAllowance(env *plugin.Env) *Allowance {
	account := env.Memory(plugin.State)
	return &Allowance{budget: load.SiteOf(env).Budget, account: account, limit: max(account.Share()/8, allowanceStep)}
}

// take counts bytes, and reports whether there was room for them. A negative amount gives room back.
func (a *Allowance) take(bytes int) bool {
	a.mu.Lock()
	defer a.mu.Unlock()
	if lack := a.used + bytes - a.charged; lack > 0 && bytes > 0 && !a.grow(lack) {
		return false
	}
	a.used += bytes
	return true
}

func (a *Allowance) grow(lack int) bool {
	more := (lack + allowanceStep - 1) / allowanceStep * allowanceStep
	if a.charged+more > a.limit || time.Since(a.refused) < askAgainAfter {
		return false
	}
	for _, share := range a.budget.Report().Shares {
		if share.Use == budget.State && share.Held > share.Limit/2 && a.charged+more > allowanceStep {
			a.refused = time.Now()
			return false
		}
	}
	a.account.Charge(more)
	a.charged += more
	return true
}

// Close releases what the allowance has charged.
func (a *Allowance) Close() error {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.account.Release(a.charged)
	a.used, a.charged = 0, 0
	return nil
}
