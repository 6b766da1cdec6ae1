package listen

import (
	"context"
	"log/slog"
	"net"
	"sync/atomic"
	"time"

	"github.com/sluice/sluice/internal/notice"
)

// overflow counts the datagrams that the system dropped because a socket's buffer was full. Only
// Linux tells, and the count is up to a second old.
type overflow struct {
	dropped atomic.Int64
	losses  notice.Limiter
}

// watch counts and logs drops until stop is called, which must be before the socket is closed.
func (o *overflow) watch(socket *net.UDPConn, log *slog.Logger, advice string) (stop func()) {
	ctx, cancel := context.WithCancel(context.Background())
	done := make(chan struct{})
	go func() {
		defer close(done)
		for tick, last := time.Tick(time.Second), false; !last; {
			select {
			case <-tick:
			case <-ctx.Done():
				last = true
			}
			if more := int32(inspect(socket).drops - uint32(o.dropped.Load())); more > 0 { // the system's count wraps round
				o.losses.Warn(log, "datagrams came faster than the pipeline took them, and were dropped; "+advice, "dropped", o.dropped.Add(int64(more)))
			}
		}
	}()
	return func() {
		cancel()
		<-done
		if o.dropped.Load() > 0 {
			log.Warn("datagrams were dropped since the start", "dropped", o.dropped.Load())
		}
	}
}
