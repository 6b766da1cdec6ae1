package listen

import (
	"context"
	"errors"
	"log/slog"
	"net"
	"sync"

	"github.com/sluice/sluice/internal/budget"
)

// Dual serves a protocol that comes over TCP, UDP or both. Embedding it gives Start and Close.
type Dual struct {
	// Either is nil if that transport is left out.
	TCP *Server
	UDP *UDP
}

// NewDual returns a Dual that has not opened its ports. An empty address leaves its transport out.
func NewDual(tcpAddress, udpAddress string, o Options, log *slog.Logger) *Dual {
	d := new(Dual)
	if tcpAddress != "" {
		d.TCP = New(Config{Address: tcpAddress, MaxConnections: o.MaxConnections, Log: log})
	}
	if udpAddress != "" {
		d.UDP = &UDP{Address: udpAddress, QueueSize: 512, Advice: "find the bottleneck, or send over TCP", Memory: budget.NewClaims(nil), Log: log}
	}
	return d
}

// SetClaims gives both transports the input's memory.
func (d *Dual) SetClaims(claims *budget.Claims) {
	if d.UDP != nil {
		d.UDP.Memory = claims
	}
	if d.TCP != nil {
		d.TCP.SetClaims(claims)
	}
}

// Start opens the ports.
func (d *Dual) Start(ctx context.Context) error {
	if d.UDP != nil {
		if err := d.UDP.Start(ctx); err != nil {
			return err
		}
	}
	if d.TCP != nil {
		if err := d.TCP.Start(ctx); err != nil {
			return errors.Join(err, d.Close())
		}
	}
	return nil
}

// Drops implements plugin.Dropping.
func (d *Dual) Drops() map[string]int64 {
	if d.UDP == nil {
		return map[string]int64{"overflow": 0}
	}
	return d.UDP.Drops()
}

// Close closes the ports.
func (d *Dual) Close() error {
	if d.UDP != nil {
		_ = d.UDP.Close() // never fails
	}
	if d.TCP != nil {
		return d.TCP.Close()
	}
	return nil
}

// Serve is Server.Serve and UDP.Serve at once. An error from take ends both.
func (d *Dual) Serve(ctx context.Context, handle func(context.Context, net.Conn) error, take func([]Datagram) error) error {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	var running sync.WaitGroup
	defer running.Wait()
	if d.TCP != nil {
		running.Go(func() { d.TCP.Serve(ctx, handle) })
	}
	if d.UDP == nil {
		return nil
	}
	err := d.UDP.Serve(ctx, take)
	stop()
	return err
}
