package listen

import (
	"context"
	"errors"
	"log/slog"
	"net"
	"net/netip"
	"os"
	"sync"
	"time"

	"github.com/sluice/sluice/internal/budget"
	"github.com/sluice/sluice/internal/notice"
)

// Dual serves a protocol that comes over TCP, UDP or both. Embedding it gives Start and Close.
type Dual struct {
	// TCP is nil, and UDPAddress empty, to leave that transport out.
	TCP        *Server
	UDPAddress string
	Log        *slog.Logger

	socket   *net.UDPConn
	claims   *budget.Claims
	overflow Overflow
	failures notice.Limiter
}

// Datagram is one that has arrived.
type Datagram struct {
	Text string
	From netip.Addr
}

// waitingDatagrams of at most 64 KiB each wait in memory, besides the system's buffer.
const waitingDatagrams, systemBuffer = 512, 4 << 20

// SetClaims implements plugin.Claimer.
func (d *Dual) SetClaims(claims *budget.Claims) {
	d.claims = claims
	if d.TCP != nil {
		d.TCP.SetClaims(claims)
	}
}

// Start opens the ports.
func (d *Dual) Start(ctx context.Context) (err error) {
	if d.claims == nil {
		d.SetClaims(budget.NewClaims(nil))
	}
	if d.UDPAddress != "" {
		if d.socket, err = ListenUDP(ctx, d.UDPAddress); err != nil {
			return err
		}
		_ = d.socket.SetReadBuffer(systemBuffer) // the system may allow less
		d.Log.Info("listening", "address", d.UDPAddr().String(), "transport", "udp")
	}
	if d.TCP != nil {
		if err := d.TCP.Start(ctx); err != nil {
			return errors.Join(err, d.Close())
		}
	}
	return nil
}

// UDPAddr returns the UDP address that Start opened.
func (d *Dual) UDPAddr() net.Addr { return d.socket.LocalAddr() }

// Drops implements plugin.Dropping.
func (d *Dual) Drops() map[string]int64 { return map[string]int64{"overflow": d.overflow.Count()} }

// Close closes the ports.
func (d *Dual) Close() error {
	if d.socket != nil {
		_ = d.socket.Close() // fails only if it is closed already
	}
	if d.TCP != nil {
		return d.TCP.Close()
	}
	return nil
}

// Serve is Server.Serve that also hands datagrams to take, in order and in batches that it may not
// keep. When ctx ends it reads those that have arrived. An error from take ends it too.
func (d *Dual) Serve(ctx context.Context, handle func(context.Context, net.Conn) error, take func([]Datagram) error) (err error) {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	var running sync.WaitGroup
	defer running.Wait()
	if d.TCP != nil {
		running.Go(func() { d.TCP.Serve(ctx, handle) })
	}
	if d.socket == nil {
		return nil
	}
	waiting := NewBacklog(waitingDatagrams, d.claims)
	running.Go(func() { d.receive(ctx, waiting) })
	var batch []Datagram
	for {
		batch = waiting.Take(batch[:0], waitingDatagrams)
		if len(batch) == 0 {
			return err
		}
		if err == nil {
			if err = take(batch); err != nil {
				stop()
			}
		}
		clear(batch)
	}
}

func (d *Dual) receive(ctx context.Context, waiting *Backlog) {
	defer waiting.Close()
	defer d.socket.Close()
	defer d.overflow.Watch(d.socket, d.Log, "find the bottleneck, or send over TCP")()
	// Setting a deadline fails only on a closed socket, which the read reports.
	defer context.AfterFunc(ctx, func() { _ = d.socket.SetReadDeadline(time.Now()) })()
	buffer := make([]byte, 64<<10)
	var drained drain
	for stopping := false; !drained.exceeds(1); {
		since := time.Now()
		if stopping {
			_ = d.socket.SetReadDeadline(since.Add(drainQuiet))
		}
		n, from, err := d.socket.ReadFromUDPAddrPort(buffer)
		if stopping {
			drained.add(since, n)
		}
		switch late := errors.Is(err, os.ErrDeadlineExceeded); {
		case late && stopping || errors.Is(err, net.ErrClosed):
			return
		case late:
			stopping = true
		case err != nil:
			d.failures.Warn(d.Log, "cannot read a datagram", "error", err)
			time.Sleep(drainQuiet)
		case n > 0:
			waiting.Add(Datagram{Text: string(buffer[:n]), From: from.Addr().Unmap()})
		}
	}
}
