package engine

import (
	"context"
	"errors"
	"sync"

	"github.com/sluice/sluice/event"
	"github.com/sluice/sluice/internal/eventops"
	"github.com/sluice/sluice/internal/monitor"
	"github.com/sluice/sluice/plugin"
)

// sink takes the events of one input into one pipeline. Every target of an input is a queue.
type sink struct {
	pipeline *Pipeline
	node     *Node
}

func (s sink) Push(events []*event.Event) error {
	return s.push(events, s.pipeline.enqueue)
}

// Offer gives the first queue nothing until the others have room, or each refused request would
// leave its events there once more.
func (s sink) Offer(ctx context.Context, events []*event.Event) error {
	return s.push(events, func(first *Node, events []*event.Event) error {
		err := s.awaitOthers(ctx)
		if err == nil {
			err = first.push(ctx, events)
			first.Stage.Queue.Base().Pressure.Refused(err != nil)
		}
		if err != nil {
			eventops.Release(events, err)
		}
		return err
	})
}

func (s sink) awaitOthers(ctx context.Context) error {
	for _, n := range s.node.routes[0].targets[1:] {
		err := n.Stage.Queue.AwaitRoom(ctx)
		if n.Stage.Queue.Base().Pressure.Refused(err != nil); err != nil {
			return err
		}
	}
	return nil
}

// push gives each queue its own events. The first queue decides, through first, whether they are
// taken at all; the others then have to take them.
func (s sink) push(events []*event.Event, first func(*Node, []*event.Event) error) error {
	if len(events) == 0 {
		return nil
	}
	c, targets, count := &s.node.Counters, s.node.routes[0].targets, int64(len(events))
	s.decorate(events)
	s.node.sample(targets, events)
	var bytes int64
	if c.CountsBytes {
		bytes = eventops.PackedSize(events)
	}
	copies := make([][]*event.Event, len(targets)-1)
	for i := range copies {
		copies[i] = cloneAll(new(event.Arena), events)
	}
	c.Busy.Start(monitor.Clock())
	defer c.Busy.Stop()
	err := first(targets[0], events)
	if err != nil && s.pipeline.working.Err() == nil {
		for _, unwanted := range copies {
			eventops.Release(unwanted, err)
		}
		return err
	}
	for i, t := range targets[1:] {
		err = errors.Join(err, s.pipeline.enqueue(t, copies[i]))
	}
	c.Out.Add(count)
	c.Bytes.Add(bytes)
	for i := range targets {
		c.Edges[i].Add(count)
	}
	return err
}

// arenas serve decorate. The input's own arena has gone on to its next batch, and growing these
// events there would chain each batch to the one before it.
var arenas = sync.Pool{New: func() any { return new(event.Arena) }}

func (s sink) decorate(events []*event.Event) {
	if s.node.Decorations == nil && s.node.Annotator == nil {
		return
	}
	arena := arenas.Get().(*event.Arena)
	defer arenas.Put(arena)
	defer arena.Reset()
	eventops.Adopt(arena, events)
	decorate(s.node, events, s.warn)
}

func (s sink) warn(err error) {
	if count := s.node.failures.Allow(1); count > 0 {
		s.pipeline.log.Warn("cannot apply add_field or tags; the events are tagged "+plugin.InputFailureTag, "vertex", s.node.ID, "events", count, "error", err)
	}
}

// decorate applies an input's type, tags and add_field, and then its own annotations.
func decorate(n *Node, events []*event.Event, failed func(error)) {
	if n.Decorations != nil {
		for _, e := range events {
			if err := n.Decorations.Apply(e); err != nil {
				e.Tag(plugin.InputFailureTag)
				n.Counters.Failed.Add(1)
				failed(err)
			}
		}
	}
	if n.Annotator != nil {
		n.Annotator.Annotate(events)
	}
}

// setAside keeps events for the queues of a pipeline that has ended.
func (s sink) setAside(events []*event.Event) {
	s.decorate(events)
	for _, t := range s.node.routes[0].targets {
		s.pipeline.setAside(t, cloneAll(nil, events))
	}
	eventops.Release(events, nil)
}
