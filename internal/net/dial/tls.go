package dial

import (
	"context"
	"crypto/tls"
	"errors"
	"net"
	"os"
	"time"
)

// refusalWait is how long a server gets to refuse our certificate. In TLS 1.3 it does so after our
// side of the handshake has ended, and what was written meanwhile would be lost unnoticed.
const refusalWait = 250 * time.Millisecond

// handshake starts TLS on a socket. It waits for a refusal of our certificate only if willWrite.
func handshake(ctx context.Context, socket net.Conn, address string, base *tls.Config, willWrite bool) (net.Conn, error) {
	config := base.Clone()
	if config.ServerName == "" {
		config.ServerName, _, _ = net.SplitHostPort(address) // it has been dialled
	}
	asked := false
	config.GetClientCertificate = func(request *tls.CertificateRequestInfo) (*tls.Certificate, error) {
		asked = true
		if base.GetClientCertificate != nil {
			return base.GetClientCertificate(request)
		}
		if len(config.Certificates) > 0 {
			return &config.Certificates[0], nil
		}
		return new(tls.Certificate), nil
	}
	secure := tls.Client(socket, config)
	if err := secure.HandshakeContext(ctx); err != nil {
		return nil, err
	}
	if !asked || !willWrite || secure.ConnectionState().Version < tls.VersionTLS13 {
		return secure, nil
	}
	first := make([]byte, 1)
	_ = secure.SetReadDeadline(time.Now().Add(refusalWait)) // the read reports a closed connection
	n, err := secure.Read(first)
	if n == 0 && !errors.Is(err, os.ErrDeadlineExceeded) {
		return nil, err
	}
	return &readAhead{secure, first[:n]}, secure.SetReadDeadline(time.Time{})
}

// readAhead is a connection that first gives back what was read while waiting for a refusal.
type readAhead struct {
	*tls.Conn
	early []byte
}

func (r *readAhead) Read(p []byte) (int, error) {
	if len(r.early) == 0 {
		return r.Conn.Read(p)
	}
	n := copy(p, r.early)
	r.early = r.early[n:]
	return n, nil
}
