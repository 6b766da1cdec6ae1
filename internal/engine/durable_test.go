package engine

import (
	"context"
	"testing"

	"github.com/sluice/sluice/plugin"
)

type closerFunc func() error

func (f closerFunc) Close() error { return f() }

// An input saves its checkpoint when it is closed, so a later acknowledgement would repeat events.
func TestAStopClosesAnInputOnlyOnceTheDiskQueueHasItsEvents(t *testing.T) {
	r := newRig(t, 20*pushSize)
	p, problems := r.build(`
	in: {component: input-numbers, to: [disk]}
	disk: {component: queue-persisted, to: [out]}
	out: {component: output-record}`)
	if p == nil {
		t.Fatal(problems)
	}
	in := p.node("in")
	in.Input = inputFunc(func(ctx context.Context, sink plugin.Sink) error {
		p.Stop()
		return r.numbers(ctx, sink)
	})
	in.Closer = closerFunc(func() error {
		r.wantAcks(20, nil)
		return nil
	})
	if err := p.Start(); err != nil {
		t.Fatal(err)
	}
	if err := p.Run(); err != nil {
		t.Fatal(err)
	}
}
