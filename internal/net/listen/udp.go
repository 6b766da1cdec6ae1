package listen

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"net"
	"os"
	"sync"
	"time"

	"github.com/sluice/sluice/event"
	"github.com/sluice/sluice/internal/budget"
	"github.com/sluice/sluice/internal/notice"
	"github.com/sluice/sluice/internal/private"
)

const (
	longestDatagram = 64 << 10
	// batchDatagrams are handed on at once.
	batchDatagrams = 256
	// defaultSystemBuffer is asked for unless the input names a size. The system may allow less.
	defaultSystemBuffer = 4 << 20
)

// UDP receives the datagrams of one port. Embedding it gives Start, Close and Drops.
type UDP struct {
	// Address is host:port; see Address.
	Address string
	// SystemBuffer is the option receive_buffer_bytes, or 0.
	SystemBuffer int
	// QueueSize is how many datagrams may wait in memory, besides those in the system's buffer.
	QueueSize int
	// KeptBytes, unless it is 0, is how much of each datagram is kept.
	KeptBytes int
	// Advice ends the warning that datagrams were dropped.
	Advice string
	Memory *budget.Claims
	Log    *slog.Logger

	socket   *net.UDPConn
	overflow overflow
	failures notice.Limiter
}

// Start opens the port.
func (u *UDP) Start(ctx context.Context) error {
	socket, err := new(net.ListenConfig).ListenPacket(ctx, "udp", u.Address)
	if err != nil {
		return explain("udp", u.Address, err)
	}
	u.socket = socket.(*net.UDPConn)
	err = u.socket.SetReadBuffer(cmp.Or(u.SystemBuffer, defaultSystemBuffer))
	got := inspect(u.socket).buffer
	if u.SystemBuffer > 0 && (err != nil || 0 < got && got < u.SystemBuffer) {
		u.Log.Warn("the system allows less than receive_buffer_bytes; on Linux, raise net.core.rmem_max", "wanted", u.SystemBuffer, "got", got)
	}
	u.Log.Info("listening", "address", u.Addr().String(), "transport", "udp")
	return nil
}

// Addr returns the address that Start opened.
func (u *UDP) Addr() net.Addr { return u.socket.LocalAddr() }

// Drops implements plugin.Dropping.
func (u *UDP) Drops() map[string]int64 {
	return map[string]int64{"overflow": u.overflow.dropped.Load()}
}

// Close closes the port, if it is open still.
func (u *UDP) Close() error {
	if u.socket != nil {
		_ = u.socket.Close() // fails only if it is closed already
	}
	return nil
}

// Serve hands datagrams to take, in order and in batches that it may not keep. When ctx ends it
// reads those that have arrived, and closes the port. An error or a panic of take ends it too.
func (u *UDP) Serve(ctx context.Context, take func([]Datagram) error) (err error) {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	waiting := newBacklog(u.QueueSize, u.Memory)
	var receiving sync.WaitGroup
	defer receiving.Wait()
	receiving.Go(func() { u.receive(ctx, waiting) })
	var batch []Datagram
	for {
		batch = waiting.take(batch[:0], batchDatagrams)
		if len(batch) == 0 {
			return err
		}
		if err == nil {
			_, err = private.Guard(func() error { return take(batch) })
		}
		if err != nil {
			stop()
		}
		clear(batch)
	}
}

// receive does nothing but empty the system's buffer. While the backlog is full it leaves that
// buffer to fill too, so nothing is dropped while there is room in either.
func (u *UDP) receive(ctx context.Context, waiting *backlog) {
	defer waiting.close()
	defer u.socket.Close()
	defer u.overflow.watch(u.socket, u.Log, u.Advice)()
	// Setting a deadline fails only on a closed socket, which the read reports.
	defer context.AfterFunc(ctx, func() { _ = u.socket.SetReadDeadline(time.Now()) })()
	var (
		buffer   = make([]byte, longestDatagram)
		kept     = cmp.Or(u.KeptBytes, longestDatagram)
		texts    event.Arena
		stopping bool
		drained  drain
	)
	for drained.waited <= drainTime && drained.bytes <= max(drainBytes, 2*u.SystemBuffer) {
		var since time.Time
		if stopping {
			since = time.Now()
			_ = u.socket.SetReadDeadline(since.Add(drainQuiet))
		}
		n, from, err := u.socket.ReadFromUDPAddrPort(buffer)
		if stopping {
			drained.add(since, n+datagramCost)
		}
		late := errors.Is(err, os.ErrDeadlineExceeded)
		switch {
		case late && stopping || errors.Is(err, net.ErrClosed):
			return
		case late:
			stopping = true
		case err != nil:
			u.failures.Warn(u.Log, "cannot read a datagram", "error", err)
			time.Sleep(drainQuiet)
		case n > 0:
			waiting.add(Datagram{Text: texts.Text(buffer[:min(n, kept)]), From: from.Addr().Unmap(), Port: from.Port()})
		}
	}
}
