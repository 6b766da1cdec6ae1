package listen

import (
	"cmp"
	"context"
	"crypto/tls"
	"crypto/x509/pkix"
	"encoding/asn1"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"log/slog"
	"net"
	"net/netip"
	"sync"
	"syscall"
	"time"

	"github.com/sluice/sluice/internal/backoff"
	"github.com/sluice/sluice/internal/budget"
	"github.com/sluice/sluice/internal/notice"
	"github.com/sluice/sluice/internal/private"
)

// Options is embedded by every plugin that accepts connections.
type Options struct {
	MaxConnections int `opt:"max_connections,advanced" default:"10000" min:"1" help:"The most connections that are open at once. Further clients wait until one closes."`
}

// Config configures a Server.
type Config struct {
	// Network is "unix" for a socket whose path is Address, and otherwise empty.
	Network string
	// Address is host:port; see Address.
	Address string
	// Mode, unless it is 0, is the permissions of a Unix domain socket.
	Mode fs.FileMode
	// TLS is nil for plain TCP.
	TLS *tls.Config
	// HandshakeTimeout covers Preamble and the TLS handshake (default 10 s).
	HandshakeTimeout time.Duration
	// MaxConnections defaults to 10,000.
	MaxConnections int
	// NoKeepAlive turns off the probes that notice a peer that vanished.
	NoKeepAlive bool
	// Preamble, if not nil, reads what precedes TLS, such as a PROXY header. The connection it
	// returns takes the place of the one it was given.
	Preamble func(net.Conn) (net.Conn, error)
	Log      *slog.Logger
}

// Server accepts the connections of one port.
type Server struct {
	// Streams is for a handler whose connection is a plain stream of text.
	Streams Streams

	config                Config
	listener              net.Listener
	slots                 chan struct{}
	wideBuffer            int // the listener's own size while it is narrowed, and otherwise 0
	full, failed, refused notice.Limiter
}

// New returns a server that has not opened its port.
func New(c Config) *Server {
	c.HandshakeTimeout = cmp.Or(c.HandshakeTimeout, 10*time.Second)
	return &Server{config: c, slots: make(chan struct{}, cmp.Or(c.MaxConnections, 10_000)), Streams: Streams{Claims: budget.NewClaims(nil), Log: c.Log}}
}

// SetClaims gives the server the input's memory. The loader calls it.
func (s *Server) SetClaims(claims *budget.Claims) { s.Streams.Claims = claims }

// Claims returns the memory that the connections share.
func (s *Server) Claims() *budget.Claims { return s.Streams.Claims }

// Start opens the port. Clients can connect from then on, and are served once Serve runs.
func (s *Server) Start(ctx context.Context) error {
	if s.config.Network == "unix" {
		return OpenSocket(ctx, "unix", s.config.Address, s.config.Mode, func() error { return s.open(ctx) })
	}
	return s.open(ctx)
}

func (s *Server) open(ctx context.Context) (err error) {
	if s.listener, err = listenOn(ctx, cmp.Or(s.config.Network, "tcp"), s.config.Address); err == nil {
		s.config.Log.Info("listening", "address", s.Addr().String(), "tls", s.config.TLS != nil)
	}
	return err
}

// Addr returns the address that Start opened, which tells the port if 0 was asked for.
func (s *Server) Addr() net.Addr { return s.listener.Addr() }

// Close closes the port, if it is open still.
func (s *Server) Close() error {
	if s.listener == nil {
		return nil
	}
	if err := s.listener.Close(); !errors.Is(err, net.ErrClosed) {
		return err
	}
	return nil
}

// Serve calls handle on a goroutine for each connection, after its handshake, and closes the
// connection when handle returns. A TLS connection is a *tls.Conn. An error or a panic of handle
// is logged, and ends that connection alone.
//
// When ctx ends the port closes, and reads go on to return what has arrived already, and then
// ErrStopped. Writes are not affected, so that handle can still acknowledge. Serve returns when
// every handle has.
func (s *Server) Serve(ctx context.Context, handle func(ctx context.Context, c net.Conn) error) {
	s.accept(ctx, func(raw *conn, c net.Conn) {
		defer c.Close()
		defer context.AfterFunc(ctx, raw.stop)()
		if _, err := private.Guard(func() error { return handle(ctx, c) }); !Ended(err) {
			s.failed.Warn(s.config.Log, "closed a connection", "peer", c.RemoteAddr().String(), "error", err)
		}
	})
}

// Ended reports whether err is nil, or only says that the peer left or the server stopped.
func Ended(err error) bool {
	return err == nil || errors.Is(err, io.EOF) || errors.Is(err, ErrStopped) || errors.Is(err, net.ErrClosed) ||
		errors.Is(err, syscall.ECONNRESET) || errors.Is(err, context.Canceled)
}

// accept hands over each connection, which keeps its slot until it is closed.
func (s *Server) accept(ctx context.Context, take func(raw *conn, c net.Conn)) {
	var running sync.WaitGroup
	defer running.Wait()
	closed := make(chan struct{})
	running.Go(func() {
		<-ctx.Done()
		time.Sleep(backlogGrace)
		_ = s.Close() // nothing depends on it
		close(closed)
	})
	retry := backoff.Retry{First: 5 * time.Millisecond, Most: time.Second}
	for s.reserve(closed) {
		socket, err := s.listener.Accept()
		if err == nil {
			retry.Reset()
			s.fitBuffers()
			running.Go(func() { s.greet(ctx, socket, take) })
			continue
		}
		<-s.slots
		if errors.Is(err, net.ErrClosed) {
			return
		}
		s.full.Warn(s.config.Log, "cannot accept a connection; trying again", "error", err)
		retry.Wait(closed)
	}
}

// The system's buffer for a new connection is usually usualBuffer, and narrowBuffer in a crowd.
const usualBuffer, narrowBuffer = 128 << 10, 8 << 10

// fitBuffers lets new connections start with a small buffer while many are open. What the system
// holds for those that are pushed back counts against a container's memory.
func (s *Server) fitBuffers() {
	crowded := len(s.slots) > s.Streams.Claims.Share()/2/usualBuffer
	if crowded && s.wideBuffer == 0 {
		s.wideBuffer = setFirstBuffer(s.listener, narrowBuffer)
	} else if !crowded && s.wideBuffer > 0 {
		setFirstBuffer(s.listener, s.wideBuffer)
		s.wideBuffer = 0
	}
}

// backlogGrace lets clients that connected just before a stop, and may have written, be accepted.
const backlogGrace = 10 * time.Millisecond

func (s *Server) reserve(closed <-chan struct{}) bool {
	if len(s.slots) == cap(s.slots) {
		s.full.Warn(s.config.Log, "max_connections are open; further clients wait", "max_connections", cap(s.slots))
	}
	select {
	case s.slots <- struct{}{}:
		return true
	case <-closed:
		return false
	}
}

func (s *Server) greet(ctx context.Context, socket net.Conn, take func(*conn, net.Conn)) {
	if tcp, ok := socket.(*net.TCPConn); ok && s.config.NoKeepAlive {
		_ = tcp.SetKeepAlive(false) // fails only if the peer has left, which a read will tell
	}
	raw := &conn{Conn: socket, release: sync.OnceFunc(func() { <-s.slots })}
	c, err := s.handshake(ctx, raw)
	if err != nil {
		_ = raw.Close()
		if !Ended(err) {
			s.refused.Warn(s.config.Log, "refused a connection", "peer", socket.RemoteAddr().String(), "error", err)
		}
		return
	}
	take(raw, c)
}

func (s *Server) handshake(ctx context.Context, raw *conn) (c net.Conn, err error) {
	c = raw
	if s.config.TLS == nil && s.config.Preamble == nil {
		return c, nil
	}
	defer context.AfterFunc(ctx, raw.stop)()
	if err := raw.SetDeadline(time.Now().Add(s.config.HandshakeTimeout)); err != nil {
		return nil, err
	}
	if s.config.Preamble != nil {
		if c, err = s.config.Preamble(c); err != nil {
			return nil, err
		}
	}
	if s.config.TLS != nil {
		secure := tls.Server(c, s.config.TLS)
		if err := secure.Handshake(); err != nil {
			return nil, fmt.Errorf("TLS handshake: %w", err)
		}
		c = secure
	}
	return c, raw.SetDeadline(time.Time{})
}

// Peer returns the address of a TCP or UDP peer, with an IPv4 address in its own form.
func Peer(addr net.Addr) netip.AddrPort {
	a, ok := addr.(interface{ AddrPort() netip.AddrPort })
	if !ok {
		return netip.AddrPort{}
	}
	return netip.AddrPortFrom(a.AddrPort().Addr().Unmap(), a.AddrPort().Port())
}

// Subject returns the subject of the certificate that the peer presented, or "" without one.
func Subject(c net.Conn) string {
	if secure, ok := c.(*tls.Conn); ok {
		if certs := secure.ConnectionState().PeerCertificates; len(certs) > 0 {
			var written pkix.RDNSequence // in the certificate's own order, which Subject has lost
			if _, err := asn1.Unmarshal(certs[0].RawSubject, &written); err == nil {
				return written.String()
			}
			return certs[0].Subject.String()
		}
	}
	return ""
}
