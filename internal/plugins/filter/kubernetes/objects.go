package kubernetes

import (
	"context"
	"encoding/json"
	"errors"
	"log/slog"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/sluice/sluice/internal/backoff"
	"github.com/sluice/sluice/internal/notice"
	"github.com/sluice/sluice/plugin"
)

const (
	sweepEvery = time.Minute
	// keepUnused is how long what was fetched stays after its last use.
	keepUnused = 10 * time.Minute
	// mostFetches bounds the requests that are under way or waiting for a connection.
	mostFetches = 64
	// mostVainWaits is how many waits between two sweeps may end without a pod. The old files of
	// many deleted pods would otherwise each hold up the logs.
	mostVainWaits = 3
	lookupBytes   = 512
)

// objects holds the pods and namespaces that are known. They come from the watch, and from single
// requests for those that it has not brought. It is safe for concurrent use.
type objects struct {
	Options
	api      *api
	log      *slog.Logger
	memory   *plugin.Account
	file     string
	failures notice.Limiter

	ctx     context.Context // ends at stop
	cancel  context.CancelFunc
	running sync.WaitGroup
	unsaved chan struct{}

	mu      sync.Mutex
	lives   map[name][]*life // the oldest first
	lookups map[ref]*lookup
	changed chan struct{} // closed and replaced at each change
	// slow says that a single request has outlasted a wait. Nothing waits for another until one is
	// answered in time, or until the next sweep.
	slow, watchBroken  bool
	fetches, vainWaits int
	charged            int
}

// lookup is the single requests for one ref.
type lookup struct {
	// deadline ends the waiting of its events; again is when the next request may start.
	deadline, again, used time.Time
	fetching, succeeded   bool
	failures              int
}

func newObjects(o Options, a *api, env *plugin.Env) *objects {
	s := &objects{
		Options: o, api: a, log: env.Log, memory: env.Memory(plugin.State), unsaved: make(chan struct{}, 1),
		lives: map[name][]*life{}, lookups: map[ref]*lookup{}, changed: make(chan struct{}),
	}
	// The drain needs pods too, so this does not end with the context of Start.
	s.ctx, s.cancel = context.WithCancel(context.Background())
	return s
}

func (s *objects) start() error {
	if s.NodeName != "" {
		if err := s.restore(); err != nil {
			return err
		}
		s.running.Go(func() { s.follow(s.ctx) })
		s.running.Go(s.keepSaved)
	}
	s.running.Go(func() {
		for {
			select {
			case <-s.ctx.Done():
				return
			case now := <-time.After(sweepEvery):
				s.sweep(now)
			}
		}
	})
	return nil
}

func (s *objects) stop() {
	s.cancel()
	s.running.Wait()
	s.charged = s.memory.Settle(s.charged, 0)
}

// find returns the object of a ref whose line was written at the given time. If there is none it
// returns known, which is what the ref had before, or nil.
func (s *objects) find(ctx context.Context, r ref, written time.Time, known *object) *object {
	if !r.valid() {
		return nil
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	l, sure := choose(s.lives[r.name], r, written)
	if !sure || !s.follows(l) {
		asked := s.ask(r)
		for !sure && known == nil && s.await(ctx, asked, l != nil) {
			l, sure = choose(s.lives[r.name], r, written)
		}
	}
	if l == nil {
		return known
	}
	l.used = time.Now()
	return l.Object
}

// follows reports whether the watch keeps a pod up to date.
func (s *objects) follows(l *life) bool { return s.onNode(l) && !s.watchBroken }

func (s *objects) onNode(l *life) bool {
	return s.NodeName != "" && l.Object.Spec.NodeName == s.NodeName
}

// ask starts a request for the ref's object, if one is due.
func (s *objects) ask(r ref) *lookup {
	now := time.Now()
	asked := s.lookups[r]
	if asked == nil {
		asked = &lookup{deadline: now.Add(s.Wait)}
		if !s.memory.TryReserve(lookupBytes) {
			return &lookup{}
		}
		s.charged += lookupBytes
		s.lookups[r] = asked
	}
	asked.used = now
	if !asked.fetching && !now.Before(asked.again) && s.fetches < mostFetches {
		asked.fetching = true
		s.fetches++
		s.running.Go(func() { s.fetch(r, asked) })
	}
	return asked
}

func (s *objects) fetch(r ref, asked *lookup) {
	began := time.Now()
	o, err := s.api.fetch(s.ctx, r.name)
	s.mu.Lock()
	defer s.mu.Unlock()
	defer s.wake()
	s.fetches--
	asked.fetching, asked.succeeded = false, err == nil
	s.slow = time.Since(began) > s.Wait
	if err != nil && !errors.Is(err, errNotFound) && s.ctx.Err() == nil {
		s.failures.Warn(s.log, "cannot fetch from Kubernetes; events go on with what is known", "namespace", r.namespace, "pod", r.pod, "error", err)
	}
	if err != nil {
		asked.failures++
		asked.again = time.Now().Add(backoff.Delay(time.Second, 30*time.Second, asked.failures))
		return
	}
	if l := s.lifeOf(o); l == nil || l.version <= o.version() {
		s.put(o)
	}
	refresh := s.Refresh
	if r.ofNamespace {
		refresh = s.NamespaceRefresh
	}
	if refresh == 0 {
		refresh = 100 * 365 * 24 * time.Hour
	}
	asked.again, asked.failures = time.Now().Add(refresh), 0
	// The kubelet reports a container's id and image some time after its first lines.
	if _, sure := choose(s.lives[r.name], r, time.Now()); !sure && time.Since(asked.deadline) < time.Minute {
		asked.again = time.Now().Add(min(refresh, 10*time.Second))
	}
}

// await waits for the next change, if one may bring the object soon, and reports whether it did.
// guessed says that there is a pod that will do.
func (s *objects) await(ctx context.Context, asked *lookup, guessed bool) bool {
	watchMayBring := s.NodeName != "" && !s.watchBroken && !guessed && !asked.succeeded && s.vainWaits < mostVainWaits
	left := time.Until(asked.deadline)
	if left <= 0 || s.slow || ctx.Err() != nil || !asked.fetching && !watchMayBring {
		return false
	}
	changed := s.changed
	s.mu.Unlock()
	select {
	case <-changed:
	case <-ctx.Done():
	case <-time.After(left):
	}
	s.mu.Lock()
	if time.Until(asked.deadline) <= 0 {
		s.vainWaits++
		s.slow = s.slow || asked.fetching
	}
	return true
}

func (s *objects) wake() {
	close(s.changed)
	s.changed = make(chan struct{})
}

func (s *objects) lifeOf(o *object) *life {
	for _, l := range s.lives[o.name()] {
		if l.Object.Metadata.UID == o.Metadata.UID {
			return l
		}
	}
	return nil
}

// put stores a state of an object. One that differs in nothing that the filter uses keeps the old
// pointer, and so its views.
func (s *objects) put(o *object) *life {
	l := s.lifeOf(o)
	if l == nil {
		l = &life{used: time.Now()}
		s.lives[o.name()] = append(s.lives[o.name()], l)
	}
	l.version, o.Metadata.ResourceVersion = o.version(), ""
	text, _ := json.Marshal(o) // it was read from JSON
	if string(text) != l.text {
		s.charged = s.memory.Settle(s.charged, s.charged+bytesOf(string(text))-bytesOf(l.text))
		l.Object, l.text = o, string(text)
		l.noteContainers()
		slices.SortStableFunc(s.lives[o.name()], func(a, b *life) int { return a.Object.Metadata.Created.Compare(b.Object.Metadata.Created) })
		s.markUnsaved()
	}
	return l
}

// bytesOf estimates what an object takes: its text, its values and their JSON.
func bytesOf(text string) int { return 4 * len(text) }

// watched stores what the list or the watch says, which is the last word on whether a pod exists.
func (s *objects) watched(o *object, deleted bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.setDeleted(s.put(o), deleted)
	s.wake()
}

func (s *objects) setDeleted(l *life, deleted bool) {
	if deleted == !l.Deleted.IsZero() {
		return
	}
	l.Deleted = time.Time{}
	if deleted {
		l.Deleted = time.Now()
	}
	s.markUnsaved()
}

// deleteOthers takes the node's pods for deleted, apart from those with the uids.
func (s *objects) deleteOthers(uids map[string]bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, lives := range s.lives {
		for _, l := range lives {
			if s.onNode(l) && !uids[l.Object.Metadata.UID] {
				s.setDeleted(l, true)
			}
		}
	}
}

func (s *objects) setWatchBroken(broken bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.watchBroken = broken
	s.wake()
}

// sweep forgets the pods that were deleted long ago, and what was fetched and is no longer used.
func (s *objects) sweep(now time.Time) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.vainWaits, s.slow = 0, false
	maps.DeleteFunc(s.lookups, func(_ ref, asked *lookup) bool { return now.Sub(asked.used) > keepUnused })
	held := lookupBytes * len(s.lookups)
	for n, lives := range s.lives {
		lives = slices.DeleteFunc(lives, func(l *life) bool {
			if !l.Deleted.IsZero() {
				return now.Sub(l.Deleted) > s.KeepDeleted
			}
			return !s.onNode(l) && now.Sub(l.used) > keepUnused
		})
		for _, l := range lives {
			held += bytesOf(l.text)
		}
		s.lives[n] = lives
		if len(lives) == 0 {
			delete(s.lives, n)
		}
	}
	s.charged = s.memory.Settle(s.charged, held)
}
