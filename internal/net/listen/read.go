package listen

import (
	"context"
	"errors"
	"io"
	"log/slog"
	"net"
	"os"
	"time"

	"github.com/sluice/sluice/internal/budget"
	"github.com/sluice/sluice/internal/notice"
	"github.com/sluice/sluice/internal/text/framing"
	"github.com/sluice/sluice/internal/text/stream"
	"github.com/sluice/sluice/plugin"
)

const (
	// idleAfter is how long a silent connection keeps the buffers that a burst made it grow.
	idleAfter = time.Second
	// Patience is how long a sender may stall while it holds memory that others wait for.
	Patience = 2 * time.Second
	// stopPatience is how long a connection still waits for memory after a stop.
	stopPatience = 5 * time.Second
	// maxOverrun bounds the bytes that are read, one by one, to end the last line after a stop.
	maxOverrun = 64 << 10
)

// Streams reads the connections of one input, which share its memory.
type Streams struct {
	Claims *budget.Claims
	Log    *slog.Logger
	cuts   notice.Limiter
}

// Read decodes a connection from Serve or Stoppable to its end, and pushes the events of each read
// at once, the decoder's remainder last. It returns the error of the connection or of push; the
// end of the stream or a stop is none. It owns the connection's read deadline.
//
// It reads on only when the input has memory for the unfinished line. If the sender stalls while
// other connections wait for that memory, the line so far is pushed as a tagged piece.
func (s *Streams) Read(ctx context.Context, c net.Conn, d plugin.Decoder, to stream.Route) error {
	r := &reader{Streams: s, conn: c, feeder: stream.NewFeeder(d, to), claim: s.Claims.New()}
	r.chunks.Memory = s.Claims
	defer r.claim.Shrink(0)
	defer r.chunks.Release()
	err := r.run(ctx)
	if errors.Is(err, io.EOF) || errors.Is(err, ErrStopped) {
		err = nil
	}
	return errors.Join(err, r.feeder.End())
}

// reader is one connection that Read reads.
type reader struct {
	*Streams
	conn     net.Conn
	chunks   stream.Chunks
	feeder   *stream.Feeder
	claim    *budget.Claim
	buffered int // by the decoder, when the claim was last settled
	drained  drain
	overrun  int
	// waitedSinceStop is for memory.
	waitedSinceStop time.Duration
}

// run returns the connection's error, or nil after one of push, which the feeder keeps.
func (r *reader) run(ctx context.Context) error {
	for {
		since := time.Now()
		lent := r.feeder.Copies()
		data, err := r.next(ctx, lent)
		now := time.Now()
		if r.feed(data, lent) != nil {
			return nil //nolint:nilerr // End reports it
		}
		idle := errors.Is(err, os.ErrDeadlineExceeded)
		if err != nil && !idle {
			return err
		}
		if idle {
			r.shrink()
		}
		if r.settle(ctx, len(data), now.Sub(since)) != nil {
			return nil //nolint:nilerr // End reports one of push, and a stop is none
		}
		var deadline time.Time
		if !idle || r.claim.Size() > 0 {
			deadline = time.Now().Add(idleAfter)
		}
		_ = r.conn.SetReadDeadline(deadline) // fails only on a closed connection, which the next read reports
	}
}

func (r *reader) next(ctx context.Context, lent bool) (string, error) {
	if ctx.Err() == nil && lent {
		return r.chunks.Lend(r.conn)
	}
	if ctx.Err() == nil {
		return r.chunks.Next(r.conn)
	}
	if !r.drained.exceeds(1) {
		since := time.Now()
		data, err := r.chunks.Next(r.conn)
		r.drained.add(since, len(data))
		return data, err
	}
	r.overrun++
	if r.feeder.MidLine() && r.overrun <= maxOverrun {
		return r.chunks.Next(io.LimitReader(r.conn, 1))
	}
	return "", ErrStopped
}

func (r *reader) feed(data string, lent bool) error {
	if data == "" {
		return nil
	}
	turns := r.Claims.Turns()
	turns <- struct{}{}
	defer func() { <-turns }()
	return r.feeder.Feed(data, lent)
}

func (r *reader) shrink() {
	r.chunks.Release()
	r.feeder.Shrink()
}

// settle makes the claim cover what the decoder holds, after a read of n bytes that took waited.
func (r *reader) settle(ctx context.Context, n int, waited time.Duration) error {
	before := r.buffered
	r.buffered = r.feeder.Buffered()
	if r.buffered < before+n && (r.buffered <= n || r.buffered < before) { // a line has ended
		r.claim.Shrink(cost(r.buffered))
	} else if r.claim.Stalled(r.buffered-before, waited, Patience) {
		return r.cut()
	}
	if r.claim.TryGrow(cost(r.buffered)) {
		return nil
	}
	r.shrink()
	if r.claim.Grow(ctx, cost(r.buffered)) == nil {
		return nil
	}
	since := time.Now()
	last, cancel := context.WithTimeout(context.WithoutCancel(ctx), stopPatience-r.waitedSinceStop)
	defer cancel()
	err := r.claim.Grow(last, cost(r.buffered))
	r.waitedSinceStop += time.Since(since)
	if err != nil {
		return errors.Join(err, r.cut())
	}
	return nil
}

// cost is the memory of a buffer that has grown to hold the given bytes.
func cost(buffered int) int {
	if buffered <= budget.Free {
		return 0
	}
	return buffered + buffered/2
}

func (r *reader) cut() error {
	r.cuts.Warn(r.Log, "a sender stalled inside a line while others needed the memory, so the line is delivered in pieces; raise limits.memory to wait longer",
		"peer", r.conn.RemoteAddr().String(), "bytes", r.buffered, "tag", framing.TagPiece)
	err := r.feeder.Cut()
	r.buffered = r.feeder.Buffered()
	r.claim.Shrink(cost(r.buffered))
	return err
}
