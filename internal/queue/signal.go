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
