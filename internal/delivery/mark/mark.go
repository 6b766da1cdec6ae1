// Package mark keeps the place of an input that runs one query after another.
package mark

import (
	"errors"
	"log/slog"
	"sync"

	"github.com/sluice/sluice/event"
)

// Store is where a value survives a restart.
type Store interface {
	// Load returns the stored value, or the one to start from. After an error nothing is held.
	Load() (event.Value, error)
	Save(event.Value) error
	// Release ends what Load began.
	Release() error
}

// Mark holds the value that queries start from. The next query starts where the last one ended,
// but a value is stored only once the rows of its run, and of all before it, are acknowledged. If a
// row is given up, the next query goes back to the stored value.
type Mark struct {
	store Store
	log   *slog.Logger

	mu         sync.Mutex
	next, safe event.Value
	runs       []*Run // oldest first
	unsaved    bool

	wake, quit chan struct{}
	saving     sync.WaitGroup
}

// Run is one query. The lock of its Mark guards it.
type Run struct {
	open  int // unacknowledged batches, and one for the query itself
	value event.Value
	void  bool // it began before a row was given up
}

// New returns a mark that has not read its store.
func New(store Store, log *slog.Logger) *Mark {
	return &Mark{store: store, log: log, wake: make(chan struct{}, 1)}
}

// Open loads the value, and from then on stores each that becomes safe.
func (m *Mark) Open() (err error) {
	if m.safe, err = m.store.Load(); err != nil {
		return err
	}
	m.next, m.quit = m.safe, make(chan struct{})
	m.saving.Go(func() {
		for {
			select {
			case <-m.wake:
				if err := m.flush(); err != nil {
					m.log.Error("cannot store the last value, so a restart will read rows again", "error", err)
				}
			case <-m.quit:
				return
			}
		}
	})
	return nil
}

// Close stores the last safe value.
func (m *Mark) Close() error {
	if m.quit == nil {
		return nil
	}
	close(m.quit)
	m.saving.Wait()
	m.quit = nil
	return errors.Join(m.flush(), m.store.Release())
}

func (m *Mark) flush() (err error) {
	m.mu.Lock()
	v, unsaved := m.safe, m.unsaved
	m.unsaved = false
	m.mu.Unlock()
	if unsaved {
		err = m.store.Save(v)
	}
	if err != nil {
		m.mu.Lock()
		m.unsaved = true
		m.mu.Unlock()
	}
	return err
}

// Begin returns a new run, and the value from which it starts.
func (m *Mark) Begin() (*Run, event.Value) {
	m.mu.Lock()
	defer m.mu.Unlock()
	r := &Run{open: 1}
	m.runs = append(m.runs, r)
	return r, m.next
}

// End takes the value that the run has reached, or null if it failed.
func (m *Mark) End(r *Run, v event.Value) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if r.value = v; !v.IsNull() && !r.void {
		m.next = v
	}
	m.settle(r)
}

// Expect returns the acknowledgement of one more batch of the run.
func (m *Mark) Expect(r *Run) func(error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	r.open++
	return func(err error) {
		m.mu.Lock()
		defer m.mu.Unlock()
		if err != nil && !r.void {
			for _, other := range m.runs {
				other.void = true
			}
			m.runs, m.next = nil, m.safe
		}
		m.settle(r)
	}
}

func (m *Mark) settle(r *Run) {
	for r.open--; len(m.runs) > 0 && m.runs[0].open == 0; m.runs = m.runs[1:] {
		if v := m.runs[0].value; !v.IsNull() && !event.Equal(v, m.safe) {
			m.safe, m.unsaved = v, true
		}
	}
	select {
	case m.wake <- struct{}{}:
	default:
	}
}
