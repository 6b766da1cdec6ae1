// Package udp is the output that sends each event as a UDP datagram.
package udp

import (
	"context"
	_ "embed"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"slices"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/sluice/sluice/event"
	"github.com/sluice/sluice/internal/headroom"
	"github.com/sluice/sluice/internal/net/dial"
	"github.com/sluice/sluice/plugin"
)

// Options are the output's options.
type Options struct {
	Host         string         `opt:"host,required" help:"The name or address to send to."`
	Port         event.Template `opt:"port,required" help:"The port to send to. It may come from the event."`
	Codec        plugin.Codec   `opt:"codec" default:"json" help:"How an event becomes a datagram."`
	RetryCount   int            `opt:"retry_count" default:"0" min:"0" help:"How often an event that the system refused to send is tried again, before it is dead-lettered."`
	RetryBackoff time.Duration  `opt:"retry_backoff_ms" unit:"ms" default:"100" min:"0" help:"The wait between those tries. A bare number is milliseconds."`
}

//go:embed doc.md
var doc string

// Spec describes the plugin.
func Spec() plugin.Spec { return plugin.DefineOutput("udp", doc, newOutput) }

// lookupEvery is how long the host's address is remembered.
const lookupEvery = 30 * time.Second

type output struct {
	opts Options

	mu       sync.Mutex
	socket   *net.UDPConn
	address  netip.Addr
	lookedUp time.Time
	buffer   []byte
}

func newOutput(o Options, env *plugin.Env) (plugin.Output, error) {
	out := &output{opts: o}
	if o.Port.IsStatic() {
		if _, err := out.port(nil); err != nil {
			env.Errorf(plugin.CodeInvalidOption, env.At("port"), "%v", err)
		}
	}
	return out, nil
}

func (out *output) Policy() plugin.Policy {
	wait := max(out.opts.RetryBackoff, time.Millisecond)
	return plugin.Policy{MaxAttempts: out.opts.RetryCount + 1, FirstBackoff: wait, MaxBackoff: wait}
}

func (out *output) port(e *event.Event) (uint16, error) {
	text, err := out.opts.Port.Append(make([]byte, 0, 8), e)
	if err != nil {
		return 0, err
	}
	port, err := strconv.ParseUint(strings.TrimSpace(string(text)), 10, 16)
	if err != nil || port == 0 {
		return 0, fmt.Errorf("%.40q is not a port from 1 to 65535", text)
	}
	return uint16(port), nil
}

func (out *output) Send(ctx context.Context, events []*event.Event, r *plugin.Results) error {
	out.mu.Lock()
	defer out.mu.Unlock()
	if err := out.prepare(ctx); err != nil {
		return err
	}
	return dial.Within(ctx, out.socket, func(net.Conn) error {
		for i, e := range events {
			if err := out.send(e); err != nil {
				r.Set(i, err)
			}
		}
		return nil
	})
}

func (out *output) send(e *event.Event) error {
	port, err := out.port(e)
	if err != nil {
		return plugin.Rejected(err)
	}
	data, err := out.opts.Codec.Encode(headroom.Grow(out.buffer[:0], e), e)
	if err != nil {
		return plugin.Rejected(err)
	}
	if len(data) <= 1<<16 {
		out.buffer = data
		_, err = out.socket.WriteToUDPAddrPort(data, netip.AddrPortFrom(out.address, port))
	}
	if len(data) > 1<<16 || errors.Is(err, syscall.EMSGSIZE) {
		return plugin.Rejected(fmt.Errorf("%d bytes do not fit a datagram", len(data)))
	}
	return err
}

// prepare looks up the host and opens the socket, where that is due. When a lookup fails, the
// address from the one before stays in use.
func (out *output) prepare(ctx context.Context) (err error) {
	if err := ctx.Err(); err != nil {
		return err
	}
	if !out.address.IsValid() || time.Since(out.lookedUp) > lookupEvery {
		found, err := net.DefaultResolver.LookupNetIP(ctx, "ip", strings.Trim(out.opts.Host, "[]"))
		if err == nil {
			out.address = found[max(slices.IndexFunc(found, func(a netip.Addr) bool { return a.Unmap().Is4() }), 0)].Unmap()
		} else if !out.address.IsValid() {
			return err
		}
		out.lookedUp = time.Now()
	}
	if out.socket == nil {
		out.socket, err = net.ListenUDP("udp", nil)
	}
	return err
}

func (out *output) Close() error {
	out.mu.Lock()
	defer out.mu.Unlock()
	if out.socket == nil {
		return nil
	}
	return out.socket.Close()
}
