// Package syslog is the input that receives syslog messages over TCP and UDP.
package syslog

import (
	"cmp"
	"context"
	_ "embed"
	"math"
	"net"
	"sync"

	"github.com/sluice/sluice/event"
	"github.com/sluice/sluice/internal/lang/record"
	"github.com/sluice/sluice/internal/load"
	"github.com/sluice/sluice/internal/net/listen"
	"github.com/sluice/sluice/internal/net/tlsconfig"
	"github.com/sluice/sluice/internal/text/stream"
	"github.com/sluice/sluice/plugin"
)

// Options are the input's options.
type Options struct {
	Host           string       `opt:"host" default:"0.0.0.0" help:"The address to listen on."`
	Port           int          `opt:"port" default:"514" min:"0" max:"65535" help:"The port to listen on, for both TCP and UDP."`
	Transport      string       `opt:"transport" default:"both" enum:"both,tcp,udp" help:"Whether to listen on TCP, UDP or both. TLS applies only to TCP."`
	Codec          plugin.Codec `opt:"codec" default:"plain" help:"How a message becomes events, before syslog_field is parsed."`
	SyslogField    event.Path   `opt:"syslog_field" default:"message" help:"The field that holds the syslog message."`
	GrokPattern    string       `opt:"grok_pattern" help:"The pattern that parses it, in place of those for RFC 3164 and RFC 5424. It should capture priority and timestamp."`
	Timezone       string       `opt:"timezone" help:"The zone of times that have none; by default the machine's."`
	Locale         string       `opt:"locale" help:"The language of month names, such as de."`
	UseLabels      bool         `opt:"use_labels" default:"true" help:"Add the names of the facility and the severity."`
	FacilityLabels []string     `opt:"facility_labels,advanced" default:"kernel,user-level,mail,system,security/authorization,syslogd,line printer,network news,UUCP,clock,security/authorization,FTP,NTP,log audit,log alert,clock,local0,local1,local2,local3,local4,local5,local6,local7" help:"The name of each facility, from 0."`
	SeverityLabels []string     `opt:"severity_labels,advanced" default:"Emergency,Alert,Critical,Error,Warning,Notice,Informational,Debug" help:"The name of each severity, from 0."`
	ServiceType    string       `opt:"service_type" default:"system" help:"Under ECS, the value of [service][type]; empty for none."`
	ProxyProtocol  bool         `opt:"proxy_protocol" default:"false" help:"Each TCP connection starts with a PROXY header of version 1, which names the real sender."`
	listen.Options
	tlsconfig.Server
}

//go:embed doc.md
var doc string

// Spec describes the plugin.
func Spec() plugin.Spec { return plugin.DefineInput("syslog", doc, newInput) }

type input struct {
	*listen.Dual
	codec   plugin.Codec
	proxied bool
	limit   int
	parser  *parser // nil for records, which the codec parses
	// senders holds, by its first event, the senders of each batch that is being pushed.
	senders sync.Map
}

func newInput(o Options, env *plugin.Env) (plugin.Input, error) {
	address := listen.Address(o.Host, o.Port)
	in := &input{Dual: listen.NewDual("", address, o.Options, env.Log), codec: o.Codec, proxied: o.ProxyProtocol, limit: env.Limits.EventBytes}
	secure := o.Config(env)
	if o.Transport != "udp" {
		in.TCP = listen.New(listen.Config{Address: address, TLS: secure, HandshakeTimeout: o.SSLHandshakeTimeout, MaxConnections: o.MaxConnections, Log: env.Log})
	}
	if o.Transport == "tcp" {
		in.UDP = nil
	} else if secure != nil {
		env.Errorf(plugin.CodeInvalidOption, env.At("ssl_enabled"), "UDP has no TLS").Hintf("set transport to tcp")
	}
	if !record.IsCodec(o.Codec) {
		in.parser = newParser(o, env)
	}
	load.SiteOf(env).Hooks.Decoder = in.sampleDecoder
	return in, nil
}

func (in *input) Run(ctx context.Context, sink plugin.Sink) error {
	return in.Serve(ctx, func(ctx context.Context, c net.Conn) error {
		f := &framer{codec: in.codec.NewDecoder(), limit: in.limit, proxied: in.proxied, sender: listen.Peer(c.RemoteAddr()).Addr()}
		f.records = in.parser == nil
		record.TellPeer(f.codec, "tcp", listen.Peer(c.RemoteAddr()))
		err := in.TCP.Streams.Read(ctx, framed{c, f}, f, stream.Route{Push: func(events []*event.Event) error {
			return in.push(sink, events, []event.Value{event.String(f.sender.String())})
		}})
		return cmp.Or(f.err, err)
	}, in.datagramReader(sink))
}

// framed is a connection that ends when its framer has failed.
type framed struct {
	net.Conn
	framer *framer
}

func (c framed) Read(p []byte) (int, error) {
	if c.framer.err != nil {
		return 0, c.framer.err
	}
	return c.Conn.Read(p)
}

func (in *input) datagramReader(sink plugin.Sink) func([]listen.Datagram) error {
	return listen.DecodeDatagrams(in.codec.NewDecoder(), math.MaxInt, func(events []*event.Event, senders []event.Value) error {
		return in.push(sink, events, senders)
	})
}

// push pushes events that have one sender each, or one for them all.
func (in *input) push(sink plugin.Sink, events []*event.Event, senders []event.Value) error {
	in.senders.Store(events[0], senders)
	defer in.senders.Delete(events[0])
	return sink.Push(events)
}

// Annotate parses the messages after type, tags and add_field, as Logstash does.
func (in *input) Annotate(events []*event.Event) {
	if senders, ok := in.senders.Load(events[0]); ok && in.parser != nil {
		in.parser.setSenders(events, senders.([]event.Value))
		in.parser.parse(events)
	}
}
