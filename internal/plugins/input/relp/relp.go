// Package relp is the input for the Reliable Event Logging Protocol, which rsyslog's omrelp speaks.
package relp

import (
	"context"
	_ "embed"
	"net"

	"github.com/sluice/sluice/event"
	"github.com/sluice/sluice/internal/load"
	"github.com/sluice/sluice/internal/net/listen"
	"github.com/sluice/sluice/internal/net/tlsconfig"
	"github.com/sluice/sluice/internal/text/framing"
	"github.com/sluice/sluice/plugin"
)

// Options are the input's options.
type Options struct {
	Host  string       `opt:"host" default:"0.0.0.0" help:"The address to listen on."`
	Port  int          `opt:"port,required" min:"0" max:"65535" help:"The port to listen on."`
	Codec plugin.Codec `opt:"codec" default:"plain" help:"How each message becomes events."`
	listen.Options
	tlsconfig.Either
}

//go:embed doc.md
var doc string

// Spec describes the plugin.
func Spec() plugin.Spec { return plugin.DefineInput("relp", doc, newInput).With(plugin.AwaitsAcks) }

type input struct {
	*listen.Server
	codec plugin.Codec
	limit int
}

func newInput(o Options, env *plugin.Env) (plugin.Input, error) {
	if o.Codec != nil && framing.AsJoiner(o.Codec.NewDecoder()) != nil {
		env.Errorf(plugin.CodeInvalidOption, env.At("codec"), "the relp input cannot join messages, since it acknowledges each only once it is safe").
			Hintf("join the lines in rsyslog, with startmsg.regex of imfile")
	}
	config := listen.Config{
		Address: listen.Address(o.Host, o.Port), TLS: o.ServerConfig(env, "required"), HandshakeTimeout: o.SSLHandshakeTimeout,
		MaxConnections: o.MaxConnections, Log: env.Log,
	}
	env.Sets(event.PathOf("host"))
	if config.TLS != nil {
		env.Sets(event.PathOf("sslsubject"))
	}
	in := &input{Server: listen.New(config), codec: o.Codec, limit: env.Limits.EventBytes}
	load.SiteOf(env).Hooks.Decoder = in.sampleDecoder
	return in, nil
}

func (in *input) Run(ctx context.Context, sink plugin.Sink) error {
	in.Serve(ctx, func(ctx context.Context, c net.Conn) error { return in.newSession(c, sink).run(ctx) })
	return nil
}
