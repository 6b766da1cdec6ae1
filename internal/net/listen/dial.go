package listen

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"time"
)

// Dialer opens TCP connections, with TLS if that is not nil.
type Dialer struct {
	// Address is host:port; see Address.
	Address string
	TLS     *tls.Config
	// Timeout covers connecting and the handshake (default 10 s).
	Timeout time.Duration
	// NoKeepAlive turns off the probes that notice a peer that vanished.
	NoKeepAlive bool
}

// refusalWait is how long a server gets to refuse our certificate. In TLS 1.3 it does so after our
// side of the handshake has ended, and what was written meanwhile would be lost unnoticed.
const refusalWait = 250 * time.Millisecond

// Link is an open connection.
type Link struct {
	// Conn is a *tls.Conn if the Dialer has TLS.
	net.Conn
	socket net.Conn
	early  []byte // what was read while waiting for a refusal
}

func (l *Link) Read(p []byte) (int, error) {
	if len(l.early) > 0 {
		n := copy(p, l.early)
		l.early = l.early[n:]
		return n, nil
	}
	return l.Conn.Read(p)
}

// Dial connects within ctx.
func (d Dialer) Dial(ctx context.Context) (*Link, error) {
	return d.dial(ctx, func(socket net.Conn) net.Conn { return socket }, refusalWait)
}

// DialReading connects for an input. When ctx ends, reads end as those of a connection from Serve.
func (d Dialer) DialReading(ctx context.Context) (net.Conn, error) {
	l, err := d.dial(ctx, func(socket net.Conn) net.Conn { return Stoppable(ctx, socket) }, 0)
	if err != nil {
		return nil, err
	}
	return l.Conn, nil
}

func (d Dialer) dial(ctx context.Context, wrap func(net.Conn) net.Conn, wait time.Duration) (*Link, error) {
	ctx, cancel := context.WithTimeout(ctx, cmp.Or(d.Timeout, 10*time.Second))
	defer cancel()
	var dialer net.Dialer
	if d.NoKeepAlive {
		dialer.KeepAlive = -1
	}
	socket, err := dialer.DialContext(ctx, "tcp", d.Address)
	if err != nil {
		return nil, err
	}
	socket = wrap(socket)
	l := &Link{Conn: socket, socket: socket}
	if d.TLS != nil {
		if err := l.secure(ctx, d, wait); err != nil {
			_ = socket.Close() // the handshake's error is the one to tell
			return nil, fmt.Errorf("TLS handshake with %s: %w", d.Address, err)
		}
	}
	return l, nil
}

func (l *Link) secure(ctx context.Context, d Dialer, wait time.Duration) error {
	config, asked := d.TLS.Clone(), false
	if config.ServerName == "" {
		config.ServerName, _, _ = net.SplitHostPort(d.Address) // it has been dialled
	}
	config.GetClientCertificate = func(request *tls.CertificateRequestInfo) (*tls.Certificate, error) {
		asked = true
		if d.TLS.GetClientCertificate != nil {
			return d.TLS.GetClientCertificate(request)
		}
		if len(config.Certificates) > 0 {
			return &config.Certificates[0], nil
		}
		return new(tls.Certificate), nil
	}
	secure := tls.Client(l.socket, config)
	if err := secure.HandshakeContext(ctx); err != nil {
		return err
	}
	if l.Conn = secure; !asked || wait == 0 || secure.ConnectionState().Version < tls.VersionTLS13 {
		return nil
	}
	first := make([]byte, 1)
	_ = secure.SetReadDeadline(time.Now().Add(wait)) // the read reports a closed connection
	if n, err := secure.Read(first); n > 0 {
		l.early = first
	} else if !errors.Is(err, os.ErrDeadlineExceeded) {
		return err
	}
	return secure.SetReadDeadline(time.Time{})
}

// alive discards what the peer has sent unasked, and reports whether it has not closed. A write to
// a peer that has closed would succeed, and be lost.
func (l *Link) alive() bool {
	if !readable(l.socket) {
		return true
	}
	_ = l.SetReadDeadline(time.Now().Add(5 * time.Millisecond)) // the read reports a closed connection
	_, err := io.Copy(io.Discard, struct{ io.Reader }{l})
	return errors.Is(err, os.ErrDeadlineExceeded)
}

// Within calls use, and makes the reads and writes of conn fail once ctx ends.
func Within(ctx context.Context, conn net.Conn, use func(net.Conn) error) error {
	if err := conn.SetDeadline(time.Time{}); err != nil {
		return err
	}
	expired := make(chan struct{})
	stop := context.AfterFunc(ctx, func() {
		defer close(expired)
		_ = conn.SetDeadline(time.Now()) // fails only once closed
	})
	defer func() {
		if !stop() {
			<-expired // or it could strike the next user
		}
	}()
	return use(conn)
}
