package translate

import (
	"context"
	"log/slog"
	"sync"

	"github.com/sluice/sluice/internal/budget"
	"github.com/sluice/sluice/internal/load"
	"github.com/sluice/sluice/plugin"
)

// These estimate the memory of an entry besides its text, and that of a key that is an expression.
const entryBytes, patternBytes = 80, 2 << 10

func (d *dictionary) bytes() int {
	bytes := len(d.entries)*entryBytes + len(d.patterns)*patternBytes
	for _, e := range d.entries {
		bytes += len(e.key) + load.ValueBytes(e.value)
	}
	return bytes
}

// charge is what the memory budget holds for the dictionary in use.
type charge struct {
	budget  *budget.Budget
	account *plugin.Account
	log     *slog.Logger

	mu    sync.Mutex
	bytes int
}

// settle charges for a dictionary of so many bytes. A dictionary cannot shrink, so it gets no more
// than leaves half the share of state to the filters that would otherwise have to give theirs up.
func (c *charge) settle(bytes int) {
	if c.budget == nil {
		return
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	state := c.budget.Report().Shares[budget.State]
	room := max(int(state.Limit/2-state.Held)+c.bytes, 0)
	if bytes > room {
		c.log.Warn("the dictionary takes more memory than the budget has for it, so the process may exceed limits.memory", "bytes", bytes, "room", room)
	}
	c.bytes = c.account.Settle(c.bytes, min(bytes, room))
}

// Start charges for the dictionary, and begins to look for changes of its file.
func (f *filter) Start(ctx context.Context) error {
	f.charge.settle(f.Value().bytes())
	return f.File.Start(ctx)
}

// Close gives the dictionary's memory back to the budget.
func (f *filter) Close() error {
	defer f.charge.settle(0)
	return f.File.Close()
}

// parse reads a version of the file, and charges for it if it replaces another.
func (f *filter) parse(text string, old *dictionary, problems *plugin.Problems) *dictionary {
	d := parser(&f.Options, f.limits)(text, old, problems)
	if old != nil && problems.Errors() == 0 {
		f.charge.settle(d.bytes())
	}
	return d
}
