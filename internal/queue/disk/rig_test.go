package disk

import (
	"bytes"
	"context"
	"errors"
	"io"
	"log/slog"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing/synctest"
	"time"

	"github.com/sluice/sluice/event"
	"github.com/sluice/sluice/internal/eventops"
	"github.com/sluice/sluice/internal/queue"
	"github.com/sluice/sluice/internal/store"
	"github.com/sluice/sluice/internal/store/storetest"
)

type tester interface {
	Helper()
	Fatalf(string, ...any)
}

// rig is a queue on a faulty disk, inside a synctest bubble. Its events are numbered from 0.
type rig struct {
	t    tester
	opts Options
	fs   *storetest.FS
	q    *diskQueue
	log  bytes.Buffer
	size int // of each message
	made int

	mu       sync.Mutex
	outcomes map[int]error
}

func newRig(t tester, o Options) *rig {
	if o.PageCapacity == 0 {
		o.PageCapacity = 64 << 20
	}
	r := &rig{t: t, opts: o, fs: storetest.New(), size: 20, outcomes: map[int]error{}}
	r.start()
	return r
}

func (r *rig) tryStart() error {
	r.q = newQueue(r.opts, r.fs, "root", "main", "q", slog.New(slog.NewTextHandler(&r.log, nil)))
	return r.q.Start(context.Background())
}

func (r *rig) start() {
	r.t.Helper()
	r.must(r.tryStart())
}

func (r *rig) stop() {
	r.t.Helper()
	r.must(r.q.Close())
}

func (r *rig) close() { _ = r.q.Close() }

// crashed ends the old process, whose disk is dead, and moves to the next one's.
func (r *rig) crashed(next *storetest.FS) {
	r.close()
	r.fs = next
}

func (r *rig) must(err error) {
	r.t.Helper()
	if err != nil {
		r.t.Fatalf("%v", err)
	}
}

func message(id, size int) string { return strings.Repeat(string(rune('a'+id%26)), size) }

// events makes n events, each with an acknowledgement of its own.
func (r *rig) events(n int, awaited bool) []*event.Event {
	events := make([]*event.Event, n)
	for i := range events {
		id, fields := r.made, new(event.Object)
		r.made++
		fields.Set(nil, "id", event.Int(int64(id)))
		fields.Set(nil, "message", event.String(message(id, r.size)))
		events[i] = event.Restore(nil, fields, nil)
		done := func(err error) {
			r.mu.Lock()
			defer r.mu.Unlock()
			r.outcomes[id] = err
		}
		if awaited {
			event.BindAwaited(events[i:i+1], done)
		} else {
			event.Bind(events[i:i+1], false, done)
		}
	}
	return events
}

func ended() context.Context {
	ctx, cancel := context.WithCancel(context.Background())
	cancel()
	return ctx
}

// offer pushes if there is room.
func (r *rig) offer(n int, awaited bool) bool {
	r.t.Helper()
	err := r.q.Push(ended(), r.events(n, awaited))
	if errors.Is(err, queue.ErrFull) {
		r.made -= n
		return false
	}
	r.must(err)
	return true
}

// push pushes, and gives the queue time to commit.
func (r *rig) push(n int) {
	r.t.Helper()
	r.must(r.q.Push(context.Background(), r.events(n, false)))
	pass(2 * commitInterval)
}

// acked returns the events whose input was told that they are safe.
func (r *rig) acked() (ids []int) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for id, err := range r.outcomes {
		if err == nil {
			ids = append(ids, id)
		}
	}
	slices.Sort(ids)
	return ids
}

func (r *rig) outcome(id int) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.outcomes[id]
}

// take returns what is waiting, which may be nothing.
func (r *rig) take(limit int) []*event.Event {
	r.t.Helper()
	events, err := r.q.Take(ended(), new(event.Arena), nil, limit)
	if !errors.Is(err, context.Canceled) && !errors.Is(err, io.EOF) {
		r.must(err)
	}
	return events
}

// ids checks that the events are intact, and returns their numbers.
func (r *rig) ids(events []*event.Event) (ids []int) {
	r.t.Helper()
	for _, e := range events {
		v, _ := e.Root().Get("id")
		id, ok := v.Int()
		v, _ = e.Root().Get("message")
		if text, _ := v.Str(); !ok || int(id) >= r.made || text == "" || text != message(int(id), len(text)) || !e.Replayable() {
			r.t.Fatalf("invented or altered: %s", e.Root().Value().AppendJSON(nil))
		}
		ids = append(ids, int(id))
	}
	return ids
}

// drain takes and ends all that is waiting.
func (r *rig) drain() (ids []int) {
	r.t.Helper()
	for {
		events := r.take(7)
		if len(events) == 0 {
			return ids
		}
		ids = append(ids, r.ids(events)...)
		eventops.Release(events, nil)
	}
}

func (r *rig) want(what string, got, want []int) {
	r.t.Helper()
	if !slices.Equal(got, want) {
		r.t.Fatalf("%s: got %v, want %v\n%s", what, got, want, &r.log)
	}
}

// wantWorking checks that the queue is empty, and that a fresh event passes.
func (r *rig) wantWorking() {
	r.t.Helper()
	r.push(1)
	r.want("a fresh event", r.drain(), []int{r.made - 1})
	synctest.Wait()
	if s := r.q.Stats(); s.Backlog != 0 || s.Err != nil || !s.Oldest.IsZero() {
		r.t.Fatalf("stats at rest: %+v", s)
	}
}

func (r *rig) files(suffix string) (paths []string) {
	entries, _ := r.fs.List(r.q.dir)
	for _, e := range entries {
		if strings.HasSuffix(e.Name, suffix) {
			paths = append(paths, filepath.Join(r.q.dir, e.Name))
		}
	}
	return paths
}

func (r *rig) read(path string) []byte {
	r.t.Helper()
	data, err := store.ReadFile(r.fs, path)
	r.must(err)
	return data
}

// failing makes every call of one kind on a segment, or on the folder, fail.
func (r *rig) failing(op storetest.Op, err error) {
	r.fs.Hook(func(called storetest.Op, path string) error {
		if called == op && !strings.HasSuffix(path, checkpointName) {
			return err
		}
		return nil
	})
}

func run(from, to int) (ids []int) {
	for id := from; id < to; id++ {
		ids = append(ids, id)
	}
	return ids
}

// pass lets time go by, and everything settle.
func pass(d time.Duration) {
	time.Sleep(d)
	synctest.Wait()
}
