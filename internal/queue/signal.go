package queue

import (
	"context"
	"sync"
)

// Nudge wakes whoever receives from c, which has room for one signal, and never blocks.
func Nudge(c chan<- struct{}) {
	select {
	case c <- struct{}{}:
	default:
	}
}

// AwaitWork is Wait for a worker that has nothing to take, which counts as idle meanwhile.
func (b *Base) AwaitWork(ctx context.Context, work *sync.Cond) {
	b.Pressure.Idle(1)
	defer b.Pressure.Idle(-1)
	Wait(ctx, work)
}

// HoldBack has an input wait for room while it is blocked, which counts as back-pressure. It
// reports false if ctx ended first. The caller holds room.L.
func (b *Base) HoldBack(ctx context.Context, room *sync.Cond, blocked func() bool) bool {
	if !blocked() {
		return true
	}
	b.Pressure.Waiting(1)
	defer b.Pressure.Waiting(-1)
	for blocked() {
		if ctx.Err() != nil {
			return false
		}
		Wait(ctx, room)
	}
	return true
}

// Wait is cond.Wait that also returns once ctx ends. The caller holds cond.L, and checks ctx in
// its loop.
func Wait(ctx context.Context, cond *sync.Cond) {
	if ctx.Done() == nil {
		cond.Wait()
		return
	}
	stop := context.AfterFunc(ctx, func() {
		cond.L.Lock()
		defer cond.L.Unlock()
		cond.Broadcast()
	})
	cond.Wait()
	stop()
}
