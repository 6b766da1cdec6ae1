package aggregate

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/sluice/sluice/event"
	"github.com/sluice/sluice/internal/eventops"
	"github.com/sluice/sluice/internal/notice"
	"github.com/sluice/sluice/plugin"
)

const (
	// After a commit, the keeper rests for restFactor times as long as it kept the workers from
	// the maps, so that large maps are written less often.
	restFactor = 8
	leastRest  = 2 * time.Millisecond
	retryAfter = 500 * time.Millisecond
)

var errMapsLost = errors.New("the Ruby process that held the aggregate maps ended before they were stored")

// keeper commits the changes of a store's maps in groups, on a goroutine of its own.
//
// Invariants: an event that changed a map and that its source can repeat is acknowledged only after
// a commit of that map. A stored map is deleted only when it expires unpushed, or when the event
// that took its content has ended. A group's lock is taken before mu.
type keeper struct {
	plugin.LastTrouble
	store *store

	mu      sync.Mutex
	pending changes
	holds   []*event.Event // shares of the acknowledgements that wait for pending

	committing sync.Mutex // guards journal
	journal    journal
	failing    notice.Limiter

	wake          chan struct{}
	quit, stopped chan struct{}
}

func newKeeper(s *store) *keeper {
	return &keeper{
		store: s, pending: changes{}, journal: journal{fs: s.home.fs},
		wake: make(chan struct{}, 1), quit: make(chan struct{}), stopped: make(chan struct{}),
	}
}

// put has the next commit store a record, or delete it if it is nil.
func (k *keeper) put(key uint64, record []byte) {
	k.mu.Lock()
	k.pending[key] = record
	k.mu.Unlock()
	k.nudge()
}

// forgetAfter deletes a record once e has ended well.
func (k *keeper) forgetAfter(e *event.Event, key uint64) {
	eventops.Watch([]*event.Event{e}, func(_ int, err error) {
		if err == nil {
			k.put(key, nil)
		}
	})
}

func (k *keeper) nudge() {
	select {
	case k.wake <- struct{}{}:
	default:
	}
}

func (k *keeper) start() {
	go func() {
		defer close(k.stopped)
		for {
			select {
			case <-k.wake:
			case <-k.quit:
				return
			}
			rest := max(leastRest, restFactor*k.collect())
			if k.commit() != nil {
				rest = retryAfter
				k.nudge()
			}
			select {
			case <-time.After(rest):
			case <-k.quit:
				return
			}
		}
	}()
}

func (k *keeper) stop() {
	close(k.quit)
	<-k.stopped
}

// collect records the maps that acknowledgements wait for, and returns how long it held their locks.
func (k *keeper) collect() (took time.Duration) {
	for _, g := range k.store.groups {
		g.Lock()
		start := time.Now()
		if err := g.record(g.owed); err != nil {
			k.failing.Warn(k.store.log, "an aggregate map would not survive a stop or a crash", "error", err)
		}
		took += time.Since(start)
		g.Unlock()
	}
	return took
}

// commit writes what is pending, and then releases the acknowledgements that waited for it.
func (k *keeper) commit() error {
	k.committing.Lock()
	defer k.committing.Unlock()
	k.mu.Lock()
	records, holds := k.pending, k.holds
	k.pending, k.holds = changes{}, nil
	k.mu.Unlock()
	err := k.write(records)
	k.SetTrouble(err)
	if err == nil {
		eventops.Release(holds, nil)
		return nil
	}
	k.failing.Warn(k.store.log, "acknowledgements are withheld", "error", err)
	k.mu.Lock()
	defer k.mu.Unlock()
	maps.Copy(records, k.pending)
	k.pending, k.holds = records, append(holds, k.holds...)
	return err
}

func (k *keeper) write(records changes) error {
	if k.journal.path == "" {
		maps.DeleteFunc(records, func(_ uint64, record []byte) bool { return record == nil })
		if len(records) == 0 {
			return nil
		}
		if err := k.store.home.claim(); err != nil {
			return fmt.Errorf("cannot store the aggregate maps in path.data: %w", err)
		}
		k.journal.path = k.store.home.path()
	}
	if err := k.journal.commit(records); err != nil {
		return fmt.Errorf("cannot store the aggregate maps in %s: %w", k.journal.path, err)
	}
	return nil
}

// finish makes the last commit, after stop, and leaves no file if it would be empty.
func (k *keeper) finish() error {
	err := k.commit()
	k.committing.Lock()
	defer k.committing.Unlock()
	switch j := &k.journal; {
	case err != nil:
		k.mu.Lock()
		holds := k.holds
		k.holds = nil
		k.mu.Unlock()
		eventops.Release(holds, err)
	case len(j.index) > 0:
		k.store.log.Info("aggregate maps are kept for the next start", "maps", len(j.index), "file", j.path)
	case j.path != "":
		err = j.remove()
	}
	return err
}

// owe withholds the acknowledgement of e, which has changed the task's map, until that is stored.
func (g *group) owe(t *task, e *event.Event) {
	if len(g.spare) == 0 {
		g.spare = make([]event.Event, 128)
	}
	hold := &g.spare[0]
	hold.Inherit(e)
	g.spare, g.holds = g.spare[1:], append(g.holds, hold)
	if !t.owed {
		t.owed, g.owed = true, append(g.owed, t)
	}
}

// record hands the keeper the maps of the tasks, which include all that are owed, and the
// acknowledgements that wait for them. It reports the last map that has no stored form.
func (g *group) record(tasks []*task) (failure error) {
	if len(tasks) == 0 && len(g.holds) == 0 {
		return nil
	}
	for part := range slices.Chunk(tasks, mapsAtOnce) {
		p := plan{ctx: context.Background(), group: g}
		for _, t := range part {
			t.owed = false
			if t.changed && t.place != nil {
				p.add(verbSave, g.timer, t, nil)
			}
		}
		p.perform()
		for i := range p.steps {
			if s := &p.steps[i]; !s.keep() {
				failure = errors.Join(fmt.Errorf("the map of task %q cannot be stored", notice.Excerpt(s.task.id)), s.Err)
			}
		}
	}
	k := g.store.keeper
	k.mu.Lock()
	defer k.mu.Unlock()
	k.holds = append(k.holds, g.holds...)
	g.holds, g.owed = nil, nil
	return failure
}

// keep gives the keeper what a verbSave came to, and reports whether there was anything.
func (s *step) keep() bool {
	if s.forms.isEmpty() {
		return false
	}
	g := s.filter.group
	s.task.changed, s.task.stored = false, true
	g.store.keeper.put(s.task.number, taskRecord(g.pattern, s.task, s.forms))
	return true
}

// discard forgets the maps that are left when a run has finished, as Logstash does.
func (g *group) discard() {
	if g.order.Len() > 0 {
		g.timer.log.Info("the input has ended, so the aggregate maps that are left are discarded; aggregate_maps_path would keep them",
			"task_id", g.pattern, "maps", g.order.Len())
	}
	for t := range g.all() {
		g.remove(t)
		if t.stored {
			g.store.keeper.put(t.number, nil)
		}
	}
	_ = g.record(nil) // with no map, none can fail
}
