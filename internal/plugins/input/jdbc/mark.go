package jdbc

import (
	"errors"
	"sync"

	"github.com/sluice/sluice/event"
	"github.com/sluice/sluice/plugin"
)

// mark holds sql_last_value. The next query starts where the last one ended, but a value is stored
// only once the rows of its run, and of all before it, are acknowledged. If a row is given up, the
// next query goes back to the stored value.
type mark struct {
	checkpoint
	mu         sync.Mutex
	next, safe event.Value
	runs       []*run // oldest first
	unsaved    bool

	wake, quit chan struct{}
	saving     sync.WaitGroup
}

// run is one query. The lock of mark guards it.
type run struct {
	open  int // unacknowledged batches, and one for the query itself
	value event.Value
	void  bool // it began before a row was given up
}

func newMark(o *Options, env *plugin.Env) *mark {
	return &mark{checkpoint: newCheckpoint(o, env), wake: make(chan struct{}, 1)}
}

func (m *mark) open() (err error) {
	if m.safe, err = m.load(); err != nil {
		return err
	}
	m.next, m.quit = m.safe, make(chan struct{})
	m.saving.Go(func() {
		for {
			select {
			case <-m.wake:
				if err := m.flush(); err != nil {
					m.log.Error("cannot store sql_last_value, so a restart will read rows again", "error", err)
				}
			case <-m.quit:
				return
			}
		}
	})
	return nil
}

func (m *mark) close() error {
	if m.quit == nil {
		return nil
	}
	close(m.quit)
	m.saving.Wait()
	m.quit = nil
	return errors.Join(m.flush(), m.release())
}

func (m *mark) flush() (err error) {
	m.mu.Lock()
	v, unsaved := m.safe, m.unsaved
	m.unsaved = false
	m.mu.Unlock()
	if unsaved {
		err = m.save(v)
	}
	if err != nil {
		m.mu.Lock()
		m.unsaved = true
		m.mu.Unlock()
	}
	return err
}

// begin returns a new run, and the value from which it starts.
func (m *mark) begin() (*run, event.Value) {
	m.mu.Lock()
	defer m.mu.Unlock()
	r := &run{open: 1}
	m.runs = append(m.runs, r)
	return r, m.next
}

// end takes the value that the run has reached, or null if it failed.
func (m *mark) end(r *run, v event.Value) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if r.value = v; !v.IsNull() && !r.void {
		m.next = v
	}
	m.settle(r)
}

// expect returns the acknowledgement of one more batch of the run.
func (m *mark) expect(r *run) func(error) {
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

func (m *mark) settle(r *run) {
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
