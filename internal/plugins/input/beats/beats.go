// Package beats is the input for Filebeat, the other Beats, and all that speaks Lumberjack.
package beats

import (
	"context"
	_ "embed"
	"net"
	"slices"
	"time"

	"github.com/sluice/sluice/internal/load"
	"github.com/sluice/sluice/internal/net/listen"
	"github.com/sluice/sluice/internal/net/tlsconfig"
	"github.com/sluice/sluice/internal/text/framing"
	"github.com/sluice/sluice/plugin"
)

// Options are the input's options.
type Options struct {
	Port       int           `opt:"port,required" min:"0" max:"65535" help:"The port to listen on."`
	Host       string        `opt:"host" default:"0.0.0.0" help:"The address to listen on."`
	Codec      plugin.Codec  `opt:"codec" default:"plain" help:"How the field message, or else line, is decoded. The sender's other fields are added to the result."`
	Enrich     []string      `opt:"enrich" enum:"source_metadata,codec_metadata,ssl_peer_metadata,all,none" default:"source_metadata,codec_metadata" help:"What to add to events: the sender's address, the codec's tag and [event][original], and the sender's certificate."`
	Inactivity time.Duration `opt:"client_inactivity_timeout" default:"60" min:"0" help:"A connection that is silent, and waits for no acknowledgement, is closed after this long. 0 means never."`
	listen.Options
	tlsconfig.Server

	IncludeCodecTag *bool    `opt:"include_codec_tag,advanced" deprecated:"write enrich" help:"Whether events are tagged with the codec's name."`
	SSLPeerMetadata bool     `opt:"ssl_peer_metadata,advanced" deprecated:"write enrich" help:"The same as ssl_peer_metadata in enrich."`
	AddHostname     bool     `opt:"add_hostname,advanced" default:"false" deprecated:"Beats name their host themselves" help:"Copies [beat][hostname] to host, or under ECS to [@metadata][input][beats][host][name]."`
	ExecutorThreads struct{} `opt:"executor_threads" ignored:"each connection is served on its own"`
	LoopThreads     struct{} `opt:"event_loop_threads" ignored:"each connection is served on its own"`
}

func (o Options) enriches(what string) bool {
	return slices.Contains(o.Enrich, what) || slices.Contains(o.Enrich, "all")
}

//go:embed doc.md
var doc string

// Spec describes the plugin.
func Spec() plugin.Spec { return plugin.DefineInput("beats", doc, newInput).With(plugin.AwaitsAcks) }

//go:embed agent.md
var agentDoc string

// AgentSpec describes the same input under the name that Elastic Agent's documentation uses.
func AgentSpec() plugin.Spec {
	return plugin.DefineInput("elastic_agent", agentDoc, newInput).With(plugin.AwaitsAcks)
}

type input struct {
	*listen.Server
	*format
	limits     plugin.Limits
	inactivity time.Duration
}

func newInput(o Options, env *plugin.Env) (plugin.Input, error) {
	if len(o.Enrich) > 1 && (slices.Contains(o.Enrich, "all") || slices.Contains(o.Enrich, "none")) {
		env.Errorf(plugin.CodeInvalidOption, env.At("enrich"), "in enrich, all and none must stand alone")
	}
	for _, older := range []string{"include_codec_tag", "ssl_peer_metadata"} {
		if env.IsSet(older) && env.IsSet("enrich") {
			env.Errorf(plugin.CodeInvalidOption, env.At(older), "%s and enrich are both set", older).Hintf("keep only enrich")
		}
	}
	if o.Codec != nil && framing.AsJoiner(o.Codec.NewDecoder()) != nil {
		env.Errorf(plugin.CodeInvalidOption, env.At("codec"), "the beats input cannot join lines: one connection carries those of many files").
			Hintf("use Filebeat's own multiline settings")
	}
	if len(o.SSLCertificateAuthorities) > 0 && o.SSLClientAuthentication == "" && o.SSLVerifyMode == "" {
		o.SSLClientAuthentication = "required" // as in Logstash
	}
	server := listen.New(listen.Config{
		Address: listen.Address(o.Host, o.Port), TLS: o.Config(env), HandshakeTimeout: o.SSLHandshakeTimeout,
		MaxConnections: o.MaxConnections, Log: env.Log,
	})
	in := &input{Server: server, format: newFormat(o, env), limits: env.Limits, inactivity: o.Inactivity}
	load.SiteOf(env).Hooks.Decoder = in.sampleDecoder
	return in, nil
}

func (in *input) Run(ctx context.Context, sink plugin.Sink) error {
	in.Serve(ctx, func(_ context.Context, c net.Conn) error { return in.serve(c, sink) })
	return nil
}
