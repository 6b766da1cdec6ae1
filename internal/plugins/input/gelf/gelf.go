// Package gelf is the input that receives the Graylog Extended Log Format.
package gelf

import (
	"cmp"
	"context"
	_ "embed"
	"errors"
	"log/slog"
	"net"
	"net/netip"
	"strings"
	"sync/atomic"
	"time"

	"github.com/sluice/sluice/event"
	"github.com/sluice/sluice/internal/budget"
	"github.com/sluice/sluice/internal/load"
	"github.com/sluice/sluice/internal/net/listen"
	"github.com/sluice/sluice/internal/notice"
	"github.com/sluice/sluice/internal/text/framing"
	"github.com/sluice/sluice/internal/text/stream"
	"github.com/sluice/sluice/internal/text/unpack"
	"github.com/sluice/sluice/internal/textview"
	"github.com/sluice/sluice/plugin"
)

// Options are the input's options.
type Options struct {
	Host    string `opt:"host" default:"0.0.0.0" help:"The address to listen on."`
	Port    int    `opt:"port" default:"12201" min:"0" max:"65535" help:"The port to listen on."`
	UseUDP  bool   `opt:"use_udp" default:"true" help:"Listen for UDP."`
	UseTCP  bool   `opt:"use_tcp" default:"false" help:"Listen for TCP."`
	PortUDP int    `opt:"port_udp" min:"1" max:"65535" help:"The UDP port, if it is not port."`
	PortTCP int    `opt:"port_tcp" min:"1" max:"65535" help:"The TCP port, if it is not port."`
	Remap   bool   `opt:"remap" default:"true" help:"Move full_message, or else short_message, to message."`
	Strip   bool   `opt:"strip_leading_underscore" default:"true" help:"Take the leading underscore off the names of additional fields."`
	listen.Options
}

//go:embed doc.md
var doc string

// Spec describes the plugin.
func Spec() plugin.Spec { return plugin.DefineInput("gelf", doc, newInput) }

type input struct {
	*listen.Dual
	opts    Options
	limits  plugin.Limits
	frames  *framing.Format
	memory  *budget.Account
	log     *slog.Logger
	dropped notice.Limiter
	// incomplete and malformed count the messages that were dropped.
	incomplete, malformed atomic.Int64
}

func newInput(o Options, env *plugin.Env) (plugin.Input, error) {
	var tcpAddress, udpAddress string
	if o.UseUDP {
		udpAddress = listen.Address(o.Host, cmp.Or(o.PortUDP, o.Port))
	}
	if o.UseTCP {
		tcpAddress = listen.Address(o.Host, cmp.Or(o.PortTCP, o.Port))
	} else if !o.UseUDP {
		env.Errorf(plugin.CodeInvalidOption, env.At("use_udp"), "with use_udp and use_tcp both off, nothing can arrive")
	}
	in := &input{
		Dual: listen.NewDual(tcpAddress, udpAddress, o.Options, env.Log), opts: o, limits: env.Limits, memory: env.Memory(plugin.Reading),
		frames: framing.LineOptions{Options: framing.Options{Charset: "UTF-8"}, Delimiter: "\x00"}.Format(env), log: env.Log,
	}
	load.SiteOf(env).Hooks.Decoder = in.sampleDecoder
	return in, nil
}

func (in *input) Run(ctx context.Context, sink plugin.Sink) error {
	chunks := newAssembler(in.memory, in.drop)
	defer chunks.release()
	return in.Serve(ctx, func(ctx context.Context, c net.Conn) error {
		p := in.newParser()
		p.source = event.String(listen.Peer(c.RemoteAddr()).Addr().String())
		return in.TCP.Streams.Read(ctx, c, in.frames.Lines(p.parse), stream.Route{Push: sink.Push})
	}, in.datagramReader(chunks, sink.Push))
}

// Drops implements plugin.Dropping.
func (in *input) Drops() map[string]int64 {
	drops := in.Dual.Drops()
	drops["incomplete"], drops["malformed"] = in.incomplete.Load(), in.malformed.Load()
	return drops
}

func (in *input) drop(from netip.Addr, why error) {
	if errors.Is(why, errIncomplete) {
		in.incomplete.Add(1)
	} else {
		in.malformed.Add(1)
	}
	in.dropped.Warn(in.log, "dropped a message", "peer", from, "reason", why)
}

func (in *input) datagramReader(chunks *assembler, push func([]*event.Event) error) func([]listen.Datagram) error {
	b := event.Batch{Drain: push}
	p := in.newParser()
	d := in.frames.Messages(p.parse)
	return func(datagrams []listen.Datagram) error {
		now := time.Now()
		for _, g := range datagrams {
			text, err := in.unpack(chunks.add(g, now))
			if err != nil {
				in.drop(g.From, err)
				continue
			}
			p.source = event.String(g.From.String())
			d.Decode(&b, text)
			b.Decoded(len(text))
		}
		return b.Finish()
	}
}

// unpack decompresses a message if its first bytes say that it is compressed.
func (in *input) unpack(packed string) (string, error) {
	var decompress func([]byte, unpack.Bounds) ([]byte, error)
	switch {
	case strings.HasPrefix(packed, "\x1f\x8b"):
		decompress = unpack.Gzip
	case len(packed) > 2 && packed[0]&0x8f == 8 && (int(packed[0])<<8|int(packed[1]))%31 == 0:
		decompress = unpack.Zlib
	default:
		return packed, nil
	}
	bounds := unpack.Bounds{Limit: in.limits.EventBytes, Cut: true} // the framing cuts and tags it
	if in.limits.DecompressedBytes < bounds.Limit {
		bounds = unpack.Bounds{Limit: in.limits.DecompressedBytes}
	}
	text, err := decompress([]byte(packed), bounds)
	return textview.Of(text), err
}
