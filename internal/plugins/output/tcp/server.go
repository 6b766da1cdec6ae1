package tcp

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"maps"
	"net"
	"slices"
	"sync"
	"time"

	"github.com/sluice/sluice/event"
	"github.com/sluice/sluice/internal/net/dial"
	"github.com/sluice/sluice/internal/net/listen"
	"github.com/sluice/sluice/internal/text/stream"
	"github.com/sluice/sluice/plugin"
)

// stragglerWait is how long a client may lag once another has taken the batch.
const stragglerWait = 5 * time.Second

// server writes each batch to all the clients that are connected.
type server struct {
	*listen.Server
	codec   plugin.Codec
	log     *slog.Logger
	wait    time.Duration
	stop    context.CancelFunc
	serving sync.WaitGroup
	turn    chan struct{} // a lock on writing that can be awaited under a context

	mu      sync.Mutex
	clients map[net.Conn]bool
}

func newServer(codec plugin.Codec, config listen.Config) *server {
	return &server{
		Server: listen.New(config), codec: codec, log: config.Log, wait: stragglerWait,
		stop: func() {}, turn: make(chan struct{}, 1), clients: map[net.Conn]bool{},
	}
}

func (s *server) Start(ctx context.Context) error {
	if err := s.Server.Start(ctx); err != nil {
		return err
	}
	ctx, s.stop = context.WithCancel(context.WithoutCancel(ctx))
	s.serving.Go(func() { s.Serve(ctx, s.keep) })
	return nil
}

// keep lists a client until it closes.
func (s *server) keep(_ context.Context, c net.Conn) error {
	s.mu.Lock()
	s.clients[c] = true
	s.mu.Unlock()
	defer s.forget(c)
	_, err := io.Copy(io.Discard, c)
	return err
}

func (s *server) forget(c net.Conn) {
	s.mu.Lock()
	defer s.mu.Unlock()
	delete(s.clients, c)
}

func (s *server) connected() []net.Conn {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Collect(maps.Keys(s.clients))
}

func (s *server) Close() error {
	s.stop()
	s.serving.Wait()
	return s.Server.Close()
}

func (s *server) Policy() plugin.Policy { return plugin.Policy{MaxBackoff: time.Second} }

func (s *server) Send(ctx context.Context, events []*event.Event, r *plugin.Results) error {
	b := stream.Encode(s.codec, events, r)
	defer b.Release()
	select {
	case s.turn <- struct{}{}:
		defer func() { <-s.turn }()
	case <-ctx.Done():
	}
	if err := ctx.Err(); err != nil || len(b.Bytes) == 0 {
		return err
	}
	return s.broadcast(ctx, b.Bytes)
}

// broadcast succeeds if the host of any client takes all of data, and disconnects those that do not.
func (s *server) broadcast(ctx context.Context, data []byte) error {
	clients := s.connected()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	outcomes := make(chan error)
	for _, c := range clients {
		go func() { outcomes <- s.write(ctx, c, data) }()
	}
	var failure error
	var patience *time.Timer
	for range clients {
		if err := <-outcomes; err != nil {
			failure = err
		} else if patience == nil {
			patience = time.AfterFunc(s.wait, cancel)
		}
	}
	switch {
	case patience != nil:
		patience.Stop()
		return nil
	case failure == nil:
		return errors.New("no client is connected to " + s.Addr().String())
	}
	return fmt.Errorf("no client took the events: %w", failure)
}

func (s *server) write(ctx context.Context, c net.Conn, data []byte) error {
	err := dial.Confirmed(ctx, c, func() error {
		return dial.Within(ctx, writeSide{c}, func(c net.Conn) error {
			_, err := c.Write(data)
			return err
		})
	})
	if err != nil {
		s.log.Warn("disconnected a client that does not take events", "peer", c.RemoteAddr().String(), "error", err)
		s.forget(c)
		_ = c.SetReadDeadline(time.Now()) // ends keep, unless the connection has ended already
	}
	return err
}

// writeSide is a connection whose deadline leaves alone the read that watches for its end.
type writeSide struct{ net.Conn }

func (w writeSide) SetDeadline(t time.Time) error { return w.SetWriteDeadline(t) }
