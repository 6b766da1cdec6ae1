package listen

import (
	"context"
	"log/slog"
	"net"
	"sync/atomic"
	"time"

	"github.com/sluice/sluice/internal/notice"
)

// ReceiveBuffer returns the size of the system's buffer for a socket, or 0 if it does not tell.
func ReceiveBuffer(socket *net.UDPConn) int { return inspect(socket).buffer }

// Overflow counts the datagrams that the system dropped because a socket's buffer was full. Only
// Linux tells. The zero Overflow is ready.
type Overflow struct {
	dropped atomic.Int64
	losses  notice.Limiter
}

// Count returns the total, as of a second ago at most. It may be called from any goroutine.
func (o *Overflow) Count() int64 { return o.dropped.Load() }

// Watch counts and logs drops until stop is called, which must be before the socket is closed.
func (o *Overflow) Watch(socket *net.UDPConn, log *slog.Logger, advice string) (stop func()) {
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
			if more := int32(inspect(socket).drops - uint32(o.Count())); more > 0 { // the system's count wraps round
				o.losses.Warn(log, "datagrams came faster than the pipeline took them, and were dropped; "+advice, "dropped", o.dropped.Add(int64(more)))
			}
		}
	}()
	return func() {
		cancel()
		<-done
		if o.Count() > 0 {
			log.Warn("datagrams were dropped since the start", "dropped", o.Count())
		}
	}
}
