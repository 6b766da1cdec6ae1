package unix

import (
	"context"
	"errors"
	"io/fs"
	"net"
	"os"
	"time"

	"github.com/sluice/sluice/event"
	"github.com/sluice/sluice/internal/net/listen"
	"github.com/sluice/sluice/internal/text/framing"
	"github.com/sluice/sluice/internal/text/stream"
	"github.com/sluice/sluice/plugin"
)

const (
	// longestDatagram is above what Linux lets a socket send by default.
	longestDatagram = 256 << 10
	// lastReads is how long the datagrams that have arrived are read after a stop.
	lastReads = 100 * time.Millisecond
)

// receiver reads a socket of datagrams. It needs no backlog, since senders wait while it is full.
type receiver struct {
	reader
	mode   fs.FileMode
	socket net.PacketConn
}

func (r *receiver) Start(ctx context.Context) error {
	if err := r.unlink(); err != nil {
		return err
	}
	return listen.OpenSocket(ctx, "unixgram", r.opts.Path, r.mode, func() (err error) {
		r.socket, err = new(net.ListenConfig).ListenPacket(ctx, "unixgram", r.opts.Path)
		return err
	})
}

func (r *receiver) Close() error {
	if r.socket == nil {
		return nil
	}
	_ = os.Remove(r.opts.Path) // the next start removes one that stays
	return r.socket.Close()
}

func (r *receiver) Run(ctx context.Context, sink plugin.Sink) error {
	// Setting a deadline fails only on a closed socket, which the read reports.
	defer context.AfterFunc(ctx, func() { _ = r.socket.SetReadDeadline(time.Now().Add(lastReads)) })()
	var b event.Batch
	d, buffer := r.opts.Codec.NewDecoder(), make([]byte, longestDatagram+1)
	for {
		n, _, err := r.socket.ReadFrom(buffer)
		if errors.Is(err, os.ErrDeadlineExceeded) {
			return nil
		} else if err != nil {
			return err
		}
		d.Decode(&b, string(buffer[:min(n, longestDatagram)]))
		d.Flush(&b)
		if n > longestDatagram { // the system has dropped the rest
			for _, e := range b.Events {
				e.Tag(framing.TagTooLong)
			}
		}
		if err := stream.Push(&b, sink.Push); err != nil {
			return err
		}
	}
}
