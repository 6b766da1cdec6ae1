package listen

import (
	"context"
	"errors"
	"net"
	"os"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/sluice/sluice/internal/budget"
)

const (
	// aheadAfter is how long a wait lasts before the connection is read ahead.
	aheadAfter = 100 * time.Millisecond
	// aheadBytes are borrowed at a time, up to maxAhead for one connection.
	aheadBytes, maxAhead = 16 << 10, 64 << 20
)

// Inbound reads the connection of a sender that sends again whatever is not acknowledged.
//
// Such a sender writes a few messages ahead, and gives up a connection on which a write blocks for
// long. So while the pipeline is full, Inbound reads ahead as far as memory can be borrowed, which
// also shows when the sender has left. It belongs to one goroutine, which must call Release.
type Inbound struct {
	// Claim is for the message that is being read. A read fails with ErrStalled if it has to give way.
	Claim *budget.Claim

	conn    net.Conn
	claims  *budget.Claims
	guard   StallGuard
	wanted  context.Context
	abandon context.CancelFunc
	left    atomic.Pointer[time.Time]
	hasTurn bool

	timer   *time.Timer
	resumed atomic.Bool
	filled  chan struct{}
	ahead   [][]byte // each has aheadBytes borrowed
	err     error    // follows ahead
}

// NewInbound returns the reader of c. patience is that of its StallGuard.
func NewInbound(c net.Conn, claims *budget.Claims, patience time.Duration) *Inbound {
	in := &Inbound{Claim: claims.New(), conn: c, claims: claims, filled: make(chan struct{}, 1)}
	in.guard = StallGuard{From: c, Claim: in.Claim, Patience: patience, Interrupt: in.interrupt}
	in.wanted, in.abandon = context.WithCancel(context.Background())
	return in
}

func (in *Inbound) interrupt() { _ = in.conn.SetReadDeadline(time.Now()) } // fails only once closed

// Release gives back all its memory, and its turn.
func (in *Inbound) Release() {
	in.EndTurn()
	in.Claim.Shrink(0)
	in.claims.Return(len(in.ahead) * aheadBytes)
	in.ahead = nil
}

// HasTurn reports whether the connection has one of the input's turns; see budget.Claims.Turns.
func (in *Inbound) HasTurn() bool { return in.hasTurn }

// TryTurn takes a turn if it has none and one is free, and reports whether it has one now.
func (in *Inbound) TryTurn() bool {
	if !in.hasTurn {
		select {
		case in.claims.Turns() <- struct{}{}:
			in.hasTurn = true
		default:
		}
	}
	return in.hasTurn
}

// AwaitTurn waits for a turn, after TryTurn has failed.
func (in *Inbound) AwaitTurn(ctx context.Context) error {
	select {
	case in.claims.Turns() <- struct{}{}:
		in.hasTurn = true
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

// EndTurn gives back the turn, if it has one.
func (in *Inbound) EndTurn() {
	if in.hasTurn {
		<-in.claims.Turns()
		in.hasTurn = false
	}
}

// Abandon says that no acknowledgement can reach the sender. It may be called from any goroutine.
func (in *Inbound) Abandon() {
	in.noteEnd(net.ErrClosed)
	in.abandon()
}

// Left returns when the end of the connection was seen, if it was. It may be called from any goroutine.
func (in *Inbound) Left() (at time.Time, left bool) {
	if seen := in.left.Load(); seen != nil {
		return *seen, true
	}
	return time.Time{}, false
}

func (in *Inbound) noteEnd(err error) {
	if err == nil || errors.Is(err, os.ErrDeadlineExceeded) {
		return
	}
	in.left.CompareAndSwap(nil, new(time.Now()))
	if errors.Is(err, syscall.ECONNRESET) {
		in.abandon()
	}
}

func (in *Inbound) Read(p []byte) (int, error) {
	if len(in.ahead) > 0 {
		n := copy(p, in.ahead[0])
		in.ahead[0] = in.ahead[0][n:]
		if len(in.ahead[0]) == 0 {
			in.ahead[0], in.ahead = nil, in.ahead[1:]
			in.claims.Return(aheadBytes)
		}
		return n, nil
	}
	if in.err != nil {
		return 0, in.err
	}
	n, err := in.guard.Read(p)
	in.noteEnd(err)
	return n, err
}

// While calls wait, and reads ahead if that takes long, which clears the read deadline. wait's
// context ends once no acknowledgement can reach the sender.
func (in *Inbound) While(wait func(context.Context) error) error {
	in.resumed.Store(false)
	if in.timer == nil {
		in.timer = time.AfterFunc(aheadAfter, in.fill)
	} else {
		in.timer.Reset(aheadAfter)
	}
	defer in.resume()
	return wait(in.wanted)
}

func (in *Inbound) resume() {
	if in.timer.Stop() {
		return
	}
	in.resumed.Store(true)
	in.interrupt()
	<-in.filled
	_ = in.conn.SetReadDeadline(time.Time{}) // fails only once closed
}

func (in *Inbound) fill() {
	defer func() { in.filled <- struct{}{} }()
	_ = in.conn.SetReadDeadline(time.Time{}) // before resumed is read, so that no interruption is undone
	for in.err == nil && !in.resumed.Load() {
		n, err := in.readAhead()
		in.noteEnd(err)
		if err != nil && !errors.Is(err, os.ErrDeadlineExceeded) {
			in.err = err
		} else if n == 0 && err == nil {
			time.Sleep(aheadAfter) // until there is memory
		}
	}
}

// readAhead makes one read, unless there is no memory for it.
func (in *Inbound) readAhead() (int, error) {
	if n := len(in.ahead); n > 0 && len(in.ahead[n-1]) < cap(in.ahead[n-1]) {
		last := in.ahead[n-1]
		read, err := in.conn.Read(last[len(last):cap(last)])
		in.ahead[n-1] = last[:len(last)+read]
		return read, err
	}
	if len(in.ahead)*aheadBytes >= maxAhead || !in.claims.Borrow(aheadBytes) {
		return 0, nil
	}
	chunk := make([]byte, aheadBytes)
	n, err := in.conn.Read(chunk)
	if n == 0 {
		in.claims.Return(aheadBytes)
	} else {
		in.ahead = append(in.ahead, chunk[:n])
	}
	return n, err
}
