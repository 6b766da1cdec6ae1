package listen

import (
	"context"
	"log/slog"
	"net"
	"net/http"
	"sync"
	"time"
)

// RunHTTP is Serve for an HTTP server, whose ConnState and ErrorLog it sets. When ctx ends,
// the port and the connections without a request are closed. It returns once every handler has,
// so a handler that reads a body or streams should watch ctx. A server that sets Protocols may speak
// HTTP/2, whose handlers can outlive their connection, and must wait for those itself.
func (s *Server) RunHTTP(ctx context.Context, server *http.Server) {
	handed := &handover{addr: s.Addr(), conns: make(chan net.Conn), closed: make(chan struct{})}
	var open sync.WaitGroup
	var waiting sync.Map // the connections that are between requests, or before their first
	server.ErrorLog = slog.NewLogLogger(s.config.Log.Handler(), slog.LevelWarn)
	dismiss := expire
	http2 := server.Protocols != nil
	if http2 {
		dismiss = func(c net.Conn) { time.AfterFunc(lastFrames, func() { expire(c) }) }
	}
	server.ConnState = func(c net.Conn, state http.ConnState) {
		switch state {
		case http.StateNew, http.StateIdle:
			waiting.Store(c, nil)
			if ctx.Err() != nil {
				dismiss(c)
			}
		case http.StateActive:
			waiting.Delete(c)
		case http.StateClosed, http.StateHijacked:
			waiting.Delete(c)
			open.Done()
		}
	}
	served := make(chan struct{})
	go func() {
		defer close(served)
		_ = server.Serve(handed) // fails only when handed is closed
	}()
	s.accept(ctx, func(_ *conn, c net.Conn) {
		open.Add(1)
		handed.conns <- c
	})
	_ = handed.Close() // never fails
	<-served
	server.SetKeepAlivesEnabled(false)
	if http2 {
		_ = server.Shutdown(ctx) // sends GOAWAY, and returns at once since ctx has ended
	}
	waiting.Range(func(c, _ any) bool {
		dismiss(c.(net.Conn))
		return true
	})
	open.Wait()
}

// lastFrames is how long an HTTP/2 connection gets to flush its last answer after a stop.
const lastFrames = 500 * time.Millisecond

// expire closes a connection that carries no request. Its sender has had no answer, so it loses nothing.
func expire(c net.Conn) {
	_ = c.SetWriteDeadline(time.Now().Add(drainQuiet)) // for TLS's goodbye
	_ = c.Close()
}

// handover is the listener through which an HTTP server gets connections that are ready.
type handover struct {
	addr   net.Addr
	conns  chan net.Conn
	closed chan struct{}
	once   sync.Once
}

func (h *handover) Accept() (net.Conn, error) {
	select {
	case c := <-h.conns:
		return c, nil
	case <-h.closed:
		return nil, net.ErrClosed
	}
}

func (h *handover) Close() error {
	h.once.Do(func() { close(h.closed) })
	return nil
}

func (h *handover) Addr() net.Addr { return h.addr }
