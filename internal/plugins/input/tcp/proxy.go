package tcp

import (
	"bytes"
	"crypto/tls"
	"encoding/binary"
	"errors"
	"io"
	"net"
	"net/netip"
	"strings"
)

// proxyHeader is what a load balancer says of a connection. Both are invalid if it names nobody.
type proxyHeader struct{ source, proxy netip.AddrPort }

var errProxyHeader = errors.New("proxy_protocol is on, but the connection does not start with a PROXY header")

// proxiedConn is a connection whose start has been read.
type proxiedConn struct {
	net.Conn
	from   io.Reader
	header *proxyHeader
}

func (c *proxiedConn) Read(p []byte) (int, error) { return c.from.Read(p) }

// beforeTLS reads a header that precedes TLS, as load balancers send it. Logstash expects one inside.
func beforeTLS(c net.Conn) (net.Conn, error) {
	const tlsHandshake = 0x16
	first := make([]byte, 1)
	if _, err := io.ReadFull(c, first); err != nil {
		return nil, err
	}
	p := &proxiedConn{Conn: c, from: io.MultiReader(bytes.NewReader(first), c)}
	var err error
	if first[0] != tlsHandshake {
		p.header, err = readProxyHeader(p)
	}
	return p, err
}

func proxyHeaderOf(c net.Conn) (*proxyHeader, error) {
	if secure, ok := c.(*tls.Conn); ok {
		if p, ok := secure.NetConn().(*proxiedConn); ok && p.header != nil {
			return p.header, nil
		}
	}
	return readProxyHeader(c)
}

// readProxyHeader reads nothing beyond the header.
func readProxyHeader(r io.Reader) (*proxyHeader, error) {
	const signature, longestLine = "\r\n\r\n\x00\r\nQUIT\n", 107
	line := make([]byte, len(signature), longestLine)
	if _, err := io.ReadFull(r, line); err != nil {
		return nil, err
	}
	if string(line) == signature {
		return readBinaryHeader(r)
	}
	for !bytes.HasSuffix(line, []byte("\r\n")) {
		if len(line) == longestLine || !bytes.HasPrefix(line, []byte("PROXY ")) {
			return nil, errProxyHeader
		}
		line = line[:len(line)+1]
		if _, err := io.ReadFull(r, line[len(line)-1:]); err != nil {
			return nil, err
		}
	}
	words := strings.Fields(string(line))
	if len(words) >= 2 && words[0] == "PROXY" && words[1] == "UNKNOWN" {
		return new(proxyHeader), nil
	}
	if len(words) != 6 || words[0] != "PROXY" {
		return nil, errProxyHeader
	}
	source, badSource := netip.ParseAddrPort(net.JoinHostPort(words[2], words[4]))
	proxy, badProxy := netip.ParseAddrPort(net.JoinHostPort(words[3], words[5]))
	if badSource != nil || badProxy != nil || source.Addr().Zone() != "" || proxy.Addr().Zone() != "" {
		return nil, errProxyHeader
	}
	return &proxyHeader{source, proxy}, nil
}

// readBinaryHeader reads version 2, after its signature.
func readBinaryHeader(r io.Reader) (*proxyHeader, error) {
	const local, proxied, tcp4, tcp6 = 0x20, 0x21, 0x11, 0x21
	var head [4]byte
	if _, err := io.ReadFull(r, head[:]); err != nil {
		return nil, err
	}
	h, length, size := new(proxyHeader), int(binary.BigEndian.Uint16(head[2:])), 0
	switch {
	case head[0] != local && head[0] != proxied:
		return nil, errProxyHeader
	case head[0] == proxied && head[1] == tcp4:
		size = net.IPv4len
	case head[0] == proxied && head[1] == tcp6:
		size = net.IPv6len
	}
	if size > 0 {
		ends := make([]byte, 2*size+4)
		length -= len(ends)
		if length < 0 {
			return nil, errProxyHeader
		}
		if _, err := io.ReadFull(r, ends); err != nil {
			return nil, err
		}
		end := func(n int) netip.AddrPort {
			ip, _ := netip.AddrFromSlice(ends[n*size:][:size])
			return netip.AddrPortFrom(ip, binary.BigEndian.Uint16(ends[2*size+2*n:]))
		}
		h.source, h.proxy = end(0), end(1)
	}
	_, err := io.CopyN(io.Discard, r, int64(length))
	return h, err
}
