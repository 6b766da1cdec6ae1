package disk

import (
	"bytes"
	"errors"
	"flag"
	"fmt"
	"path/filepath"
	"slices"
	"syscall"
	"testing"
	"testing/synctest"
	"time"

	"pgregory.net/rapid"

	"github.com/sluice/sluice/event"
	"github.com/sluice/sluice/internal/eventops"
	"github.com/sluice/sluice/internal/store"
	"github.com/sluice/sluice/internal/store/storetest"
	"github.com/sluice/sluice/plugin"
)

// model is the judge. Within one run events come in order, once each and intact; and in the end
// every acknowledged event was delivered, unless the test itself damaged its frame.
type model struct {
	*rig
	batches            [][]*event.Event // taken, and not ended
	last               int              // the latest event of this run
	delivered, excused map[int]bool
}

func TestModel(t *testing.T) {
	if seed := flag.Lookup("rapid.seed"); seed.Value.String() == "0" {
		_ = seed.Value.Set("1")
	}
	rapid.Check(t, func(t *rapid.T) {
		rapid.SyncTest(t, func(t *rapid.T) {
			m := &model{last: -1, delivered: map[int]bool{}, excused: map[int]bool{}, rig: newRig(t, Options{
				PageCapacity: rapid.SampledFrom([]plugin.Size{1, 600, 1 << 20}).Draw(t, "page_capacity"),
				MaxBytes:     rapid.SampledFrom([]plugin.Size{0, 5000}).Draw(t, "max_bytes"),
				MaxEvents:    rapid.SampledFrom([]int{0, 20}).Draw(t, "max_events"),
			})}
			defer m.close()
			steps := []func(*rapid.T){m.write, m.write, m.write, m.write, m.read, m.read, m.end, m.end, m.wait, m.wait, m.fault, m.restart}
			for range rapid.IntRange(20, 150).Draw(t, "steps") {
				steps[rapid.IntRange(0, len(steps)-1).Draw(t, "step")](t)
				synctest.Wait()
			}
			m.judge(t)
		})
	})
}

func (m *model) write(t *rapid.T) {
	m.size = rapid.IntRange(1, 200).Draw(t, "size")
	m.offer(rapid.IntRange(1, 6).Draw(t, "events"), rapid.Bool().Draw(t, "awaited"))
}

func (m *model) read(t *rapid.T) {
	limit := rapid.IntRange(1, 8).Draw(t, "limit")
	events, _ := m.q.Take(ended(), nil, nil, limit) // it may meet a fault
	if m.inOrder(t, m.ids(events)); len(events) > limit {
		t.Fatalf("took %d events", len(events))
	}
	if len(events) > 0 {
		m.batches = append(m.batches, events)
	}
}

func (m *model) inOrder(t *rapid.T, ids []int) {
	for _, id := range ids {
		if id <= m.last {
			t.Fatalf("event %d came after %d", id, m.last)
		}
		m.last = id
	}
}

func (m *model) end(t *rapid.T) {
	if len(m.batches) == 0 {
		return
	}
	i := rapid.IntRange(0, len(m.batches)-1).Draw(t, "batch")
	if rapid.IntRange(0, 9).Draw(t, "outcome") == 9 {
		eventops.Release(m.batches[i], errors.New("given up"))
	} else {
		m.deliver(m.ids(m.batches[i]))
		eventops.Release(m.batches[i], nil)
	}
	m.batches = slices.Delete(m.batches, i, i+1)
}

func (m *model) deliver(ids []int) {
	for _, id := range ids {
		m.delivered[id] = true
	}
}

func (m *model) wait(t *rapid.T) {
	pass(rapid.SampledFrom([]time.Duration{commitInterval, sweepInterval, 2 * time.Second}).Draw(t, "time"))
}

// fault fails the next few calls of some kinds, or changes the size of the disk.
func (m *model) fault(t *rapid.T) {
	if capacity := rapid.SampledFrom([]int64{0, 0, 1500, 1 << 30}).Draw(t, "capacity"); capacity > 0 {
		m.fs.SetCapacity(capacity)
		return
	}
	ops := rapid.SliceOfN(rapid.SampledFrom([]storetest.Op{
		storetest.Sync, storetest.Write, storetest.SyncDir, storetest.Create, storetest.Remove, storetest.Read, storetest.Open,
	}), 1, 3).Draw(t, "calls")
	left := rapid.IntRange(1, 6).Draw(t, "times")
	m.fs.Hook(func(op storetest.Op, _ string) error {
		m.mu.Lock()
		defer m.mu.Unlock()
		if left > 0 && slices.Contains(ops, op) {
			left--
			return syscall.EIO
		}
		return nil
	})
}

func (m *model) restart(t *rapid.T) {
	switch rapid.IntRange(0, 2).Draw(t, "how") {
	case 0:
		m.close()
		m.fs.Hook(nil)
	case 1:
		m.crashed(m.fs.Kill())
	case 2:
		crash := m.crashAfter(rapid.IntRange(1, 8).Draw(t, "calls"), rapid.Uint64Range(0, 1000).Draw(t, "seed"))
		m.write(t)
		m.end(t)
		m.wait(t)
		crash()
	}
	if files := append(m.files(".seg"), m.files(checkpointName)...); len(files) > 0 && rapid.IntRange(0, 2).Draw(t, "damage") == 2 {
		m.damage(t, files[rapid.IntRange(0, len(files)-1).Draw(t, "file")])
	}
	m.batches, m.last = nil, -1
	m.start()
}

// damage flips one bit, and excuses the events of the frame that it is in.
func (m *model) damage(t *rapid.T, path string) {
	data := m.rig.read(path)
	if len(data) == 0 {
		return
	}
	at := int64(rapid.IntRange(0, len(data)-1).Draw(t, "offset"))
	var s segment
	if _, err := fmt.Sscanf(filepath.Base(path), segmentFormat, &s.number, &s.first, &s.salt); err == nil {
		frames := store.Reader{File: bytes.NewReader(data), Salt: s.salt, Limit: int64(len(data))}
		var f store.Frame
		for frames.Offset <= at {
			f, _ = frames.Next()
		}
		events, _ := eventops.DecodeBinary(nil, nil, f.Payload)
		for _, e := range events {
			id, _ := e.Root().Fields()[0].Value.Int()
			m.excused[int(id)] = true
		}
	}
	data[at] ^= 1 << rapid.IntRange(0, 7).Draw(t, "bit")
	m.fs.Put(path, data)
}

func (m *model) judge(t *rapid.T) {
	m.fs.Hook(nil)
	m.fs.SetCapacity(1 << 30)
	pass(2 * maxRetry)
	m.stop()
	m.last, m.size = -1, 20
	m.start()
	ids := m.drain()
	m.inOrder(t, ids)
	m.deliver(ids)
	for _, id := range m.acked() {
		if !m.delivered[id] && !m.excused[id] {
			t.Fatalf("event %d was acknowledged, and lost\n%s", id, &m.log)
		}
	}
	m.wantWorking()
	if m.stop(); len(m.files(".seg")) > 0 || m.q.Stats().Bytes != 0 {
		t.Fatalf("a drained queue takes %d bytes, in %v", m.q.Stats().Bytes, m.files(".seg"))
	}
}
