package engine

import (
	"context"
	"slices"

	"github.com/sluice/sluice/event"
	"github.com/sluice/sluice/internal/delivery/dlq"
	"github.com/sluice/sluice/internal/monitor"
	"github.com/sluice/sluice/internal/queue"
)

// maxReason bounds a reason, which may quote a destination's whole reply.
const maxReason = 4096

func (p *Pipeline) newDeadLetterWriter() *dlq.Writer {
	s := p.Settings.DeadLetters
	if !s.KeepDeadLetters {
		return nil
	}
	return &dlq.Writer{Store: dlq.At(s.DeadLetterDir, p.Settings.PipelineID), MaxBytes: int64(s.Capacity), Policy: s.Policy, Retain: s.Retain, Log: p.log}
}

// DeadLetterStats describes the pipeline's dead-letter store. It reports false if that is off.
func (p *Pipeline) DeadLetterStats() (dlq.Stats, bool) {
	if p.deadLetters == nil {
		return dlq.Stats{}, false
	}
	return p.deadLetters.Stats(), true
}

// deadLetter returns where an output's undeliverable events go. Its Sender logs and counts them,
// which is all that happens if the store is off.
func (p *Pipeline) deadLetter(n *Node) func(context.Context, []*event.Event, []error) error {
	var pressures []*monitor.Pressure
	for _, st := range upstream(n.above) {
		pressures = append(pressures, &st.Queue.Base().Pressure)
	}
	var recyclers []dlq.Recycler
	for _, other := range p.Nodes {
		if r, ok := other.Plugin.(dlq.Recycler); ok {
			recyclers = append(recyclers, r)
		}
	}
	return func(ctx context.Context, events []*event.Event, reasons []error) error {
		if p.deadLetters == nil {
			return nil
		}
		letters := make([]dlq.Letter, len(events))
		for i, e := range events {
			reason := reasons[i].Error()
			letters[i] = dlq.Letter{Vertex: n.ID, Component: n.Vertex.Component, Reason: reason[:min(len(reason), maxReason)], Event: e}
			letters[i].Recycled = slices.ContainsFunc(recyclers, func(r dlq.Recycler) bool { return r.Recycles(e) })
		}
		return p.deadLetters.Write(ctx, letters, pressures...)
	}
}

// exits returns where a remote queue ends the events that it cannot store or read.
func (p *Pipeline) exits(n *Node) queue.Exits {
	store := p.deadLetter(n)
	return queue.Exits{
		Working: p.working,
		SetAside: func(events []*event.Event) {
			n.Stage.returned.Add(int64(len(events)))
			p.setAside(n, events)
		},
		DeadLetter: func(ctx context.Context, events []*event.Event, reasons []error) error {
			err := store(ctx, events, reasons)
			if err == nil {
				n.Counters.Failed.Add(int64(len(events)))
			}
			return err
		},
	}
}
