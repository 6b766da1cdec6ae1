// Package link holds the connections that a plugin makes to a server: made on first use, to the
// first of several addresses that answers, and bounded by a context.
package link

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	"github.com/sluice/sluice/internal/net/listen"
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
	Network   string
	Addresses []string
	// TLS is nil for a plain connection. It applies only to the network "tcp".
	TLS *tls.Config
	// Timeout bounds connecting to one address; 0 means 10 s.
	Timeout time.Duration

	first atomic.Int64
}

// Conn is a connection that a Dialer made.
type Conn struct {
	net.Conn
	raw    net.Conn
	dialer *Dialer
	index  int
}

// Dial tries each address once, starting with the one that last worked.
func (d *Dialer) Dial(ctx context.Context) (*Conn, error) {
	var failures []error
	for first, n := int(d.first.Load()), 0; n < len(d.Addresses); n++ {
		index := (first + n) % len(d.Addresses)
		c, err := d.dial(ctx, index)
		if err == nil {
			return c, nil
		}
		failures = append(failures, err)
		if d.skip(index); ctx.Err() != nil {
			break
		}
	}
	return nil, errors.Join(failures...)
}

func (d *Dialer) dial(ctx context.Context, index int) (*Conn, error) {
	ctx, cancel := context.WithTimeout(ctx, d.Patience())
	defer cancel()
	if d.TLS != nil && d.Network == "tcp" {
		secure, err := listen.Dialer{Address: d.Addresses[index], TLS: d.TLS, Timeout: d.Patience()}.Dial(ctx)
		if err != nil {
			return nil, err
		}
		return &Conn{Conn: secure, raw: secure.Conn.(*tls.Conn).NetConn(), dialer: d, index: index}, nil
	}
	raw, err := new(net.Dialer).DialContext(ctx, d.Network, d.Addresses[index])
	if err != nil {
		return nil, err
	}
	return &Conn{Conn: raw, raw: raw, dialer: d, index: index}, nil
}

// Patience returns the timeout that holds.
func (d *Dialer) Patience() time.Duration {
	if d.Timeout > 0 {
		return d.Timeout
	}
	return 10 * time.Second
}

func (d *Dialer) skip(index int) {
	d.first.CompareAndSwap(int64(index), int64((index+1)%len(d.Addresses)))
}

// Do runs work, and closes c to interrupt it if ctx ends first. After an error, which names the
// server, c is closed and its Dialer prefers the next address.
func (c *Conn) Do(ctx context.Context, work func() error) error {
	stop := context.AfterFunc(ctx, func() { c.raw.Close() })
	err := work()
	interrupted := !stop()
	if err == nil {
		return nil
	}
	if interrupted {
		err = fmt.Errorf("%w (%w)", ctx.Err(), err)
	}
	c.raw.Close()
	c.dialer.skip(c.index)
	return fmt.Errorf("%s: %w", c.dialer.Addresses[c.index], err)
}
