package engine

import (
	"context"
	"time"

	"github.com/sluice/sluice/event"
	"github.com/sluice/sluice/internal/eventops"
	"github.com/sluice/sluice/internal/load"
	"github.com/sluice/sluice/internal/monitor"
	"github.com/sluice/sluice/internal/private"
	"github.com/sluice/sluice/internal/queue"
	"github.com/sluice/sluice/plugin"
)

const (
	// quickEvent is the most that an event may cost in a stage that counts as quick. Waking a worker
	// and writing a file then take much of a batch's time, so the stage takes larger batches.
	quickEvent = 20 * time.Microsecond
	// minTimed is the fewest events whose time says more about them than about the batch.
	minTimed = 32
)

// pace notes how long a batch took.
func (st *Stage) pace(events int, took time.Duration) {
	if events < minTimed {
		return
	}
	quick := took < time.Duration(events)*st.quickEvent
	if flag := &st.Queue.Base().Quick; flag.Load() != quick {
		flag.Store(quick)
	}
}

// partSize returns the most events that n gets at once. Only a local output gains by a large part.
// One that relays to another pipeline gets none, since a reload repeats the part that waits there.
func (st *Stage) partSize(n *Node) int {
	if n.kind == plugin.KindOutput && n.Sharded == nil && n.Relayed == nil && n.Sender.Local() && st.Queue.Base().Quick.Load() {
		return queue.MaxQuickEvents
	}
	return st.BatchSize
}

// WantsParcels implements load.ParcelSink.
func (s *source) WantsParcels() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.state == attached && s.to.parcelStage() != nil
}

// PushParcel implements load.ParcelSink. It opens the parcel itself if no queue is to take it after all.
func (s *source) PushParcel(parcel load.Parcel) error {
	to, state := s.enter(context.Background())
	if state == attached {
		if st := to.parcelStage(); st != nil {
			defer s.pushed()
			to.pushParcel(st, parcel)
			return nil
		}
	}
	s.pushed()
	var b event.Batch
	parcel.Open(&b)
	return s.Push(b.Events)
}

// Fault implements load.ParcelSink.
func (s *source) Fault(err error) {
	s.mu.Lock()
	to := s.to
	s.mu.Unlock()
	to.node.Counters.Failed.Add(1)
	if count := to.node.failures.Allow(1); count > 0 {
		to.pipeline.log.Error("an input failed on lines, which go on with the tag "+plugin.InputFailureTag, "vertex", to.node.ID, "failures", count, "error", err)
	}
}

// parcelStage returns the stage that is to decode for the input, or nil. A slow stage does better
// with small batches, a lone worker with an input that works beside it, and a small memory budget
// with a decoder that can pause inside a line.
func (s sink) parcelStage() *Stage {
	targets := s.node.routes[0].targets
	st := targets[0].Stage
	if len(targets) == 1 && st.elastic != nil && st.Queue.Base().Quick.Load() && st.Workers > 1 && st.batchBytes == queue.MaxBatchBytes {
		return st
	}
	return nil
}

// pushParcel queues a parcel. What push does to events, and their count, wait until it is opened.
func (s sink) pushParcel(st *Stage, parcel load.Parcel) {
	c, open, read := &s.node.Counters, parcel.Open, event.Now()
	parcel.Open = func(b *event.Batch) {
		st.Busy.Start(monitor.Clock())
		defer st.Busy.Stop()
		eventops.SetNow(b, read)
		if st.forgets {
			eventops.Borrow(&b.Arena, parcel.Recycle)
		}
		panicked, err := private.Guard(func() error { // as the input's own goroutine is
			open(b)
			decorate(s.node, b.Events, s.warn)
			return nil
		})
		if panicked {
			for _, e := range b.Events {
				e.Tag(plugin.InputFailureTag)
			}
			s.node.source.Fault(err)
		}
		if len(b.Events) == 0 {
			return
		}
		s.node.sample(s.node.routes[0].targets, b.Events)
		count := int64(len(b.Events))
		c.Out.Add(count)
		if c.CountsBytes {
			c.Bytes.Add(eventops.PackedSize(b.Events))
		}
		c.Edges[0].Add(count)
		st.Node.Counters.In.Add(count)
	}
	c.Busy.Start(monitor.Clock())
	defer c.Busy.Stop()
	st.elastic.PushParcel(parcel)
}
