// Package dial holds the connections that a plugin makes to a server. A connection is made on first
// use, to the first of several addresses that answers, and is kept in a Pool. A Client is a pool of
// one for a stream without replies, and a Keeper keeps an input connected.
package dial

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	"github.com/sluice/sluice/plugin"
)

// Addresses returns each of the option's hosts as host:port, with the given port unless it names
// its own. It reports to env those that are malformed.
func Addresses(env *plugin.Env, option string, port int, hosts ...string) []string {
	if len(hosts) == 0 {
		env.Errorf(plugin.CodeInvalidOption, env.At(option), "%s names no server", option)
	}
	addresses := make([]string, len(hosts))
	for i, written := range hosts {
		host, own, err := net.SplitHostPort(written)
		if err != nil {
			host, own = strings.Trim(written, "[]"), strconv.Itoa(port)
		}
		if n, err := strconv.ParseUint(own, 10, 16); err != nil || n == 0 || host == "" || strings.ContainsAny(host, "/@ ,") {
			env.Errorf(plugin.CodeInvalidOption, env.Within(option, written), "%s takes a name or address, with or without a port", option).
				Hintf("write server.example, server.example:%d or [::1]:%[1]d", port)
		}
		addresses[i] = net.JoinHostPort(host, own)
	}
	return addresses
}

// Dialer connects to one of several equal servers. It is safe for concurrent use.
type Dialer struct {
	// Network is "tcp", "udp" or "unix".
	Network   string
	Addresses []string
	// TLS is nil for a plain connection. It applies only to the network "tcp".
	TLS *tls.Config
	// Timeout bounds connecting to one address and its handshake; 0 means 10 s.
	Timeout time.Duration
	// NoKeepAlive turns off the probes that notice a peer that vanished.
	NoKeepAlive bool

	first atomic.Int64
}

// TCP returns a dialer for one host:port, with TLS unless config is nil.
func TCP(address string, config *tls.Config) *Dialer {
	return &Dialer{Network: "tcp", Addresses: []string{address}, TLS: config}
}

// Dial tries each address once, starting with the one that last worked.
func (d *Dialer) Dial(ctx context.Context) (*Conn, error) { return d.dialAny(ctx, nil) }

// DialReading connects for an input that writes nothing. wrap goes around the socket, beneath any
// TLS. The result is a *tls.Conn if the dialer has TLS.
func (d *Dialer) DialReading(ctx context.Context, wrap func(net.Conn) net.Conn) (net.Conn, error) {
	c, err := d.dialAny(ctx, wrap)
	if err != nil {
		return nil, err
	}
	return c.Conn, nil
}

func (d *Dialer) dialAny(ctx context.Context, wrap func(net.Conn) net.Conn) (*Conn, error) {
	var failures []error
	first := int(d.first.Load())
	for n := range d.Addresses {
		index := (first + n) % len(d.Addresses)
		c, err := d.dial(ctx, index, wrap)
		if err == nil {
			return c, nil
		}
		failures = append(failures, err)
		d.skip(index)
		if ctx.Err() != nil {
			break
		}
	}
	return nil, errors.Join(failures...)
}

func (d *Dialer) dial(ctx context.Context, index int, wrap func(net.Conn) net.Conn) (*Conn, error) {
	ctx, cancel := context.WithTimeout(ctx, d.Patience())
	defer cancel()
	var dialer net.Dialer
	if d.NoKeepAlive {
		dialer.KeepAlive = -1
	}
	address := d.Addresses[index]
	socket, err := dialer.DialContext(ctx, d.Network, address)
	if err != nil {
		return nil, err
	}
	if wrap != nil {
		socket = wrap(socket)
	}
	c := &Conn{Conn: socket, socket: socket, dialer: d, index: index}
	if d.TLS == nil || d.Network != "tcp" {
		return c, nil
	}
	c.Conn, err = handshake(ctx, socket, address, d.TLS, wrap == nil)
	if err != nil {
		c.abort()
		return nil, fmt.Errorf("TLS handshake with %s: %w", address, err)
	}
	return c, nil
}

// Patience returns the timeout that holds.
func (d *Dialer) Patience() time.Duration { return cmp.Or(max(d.Timeout, 0), 10*time.Second) }

func (d *Dialer) skip(index int) {
	d.first.CompareAndSwap(int64(index), int64((index+1)%len(d.Addresses)))
}
