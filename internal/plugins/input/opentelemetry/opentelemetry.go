// Package opentelemetry is the input that receives OTLP logs.
package opentelemetry

import (
	"context"
	_ "embed"
	"log/slog"
	"net/http"
	"slices"
	"sync"
	"time"

	"github.com/sluice/sluice/event"
	"github.com/sluice/sluice/internal/budget"
	"github.com/sluice/sluice/internal/load"
	"github.com/sluice/sluice/internal/net/intake"
	"github.com/sluice/sluice/internal/net/listen"
	"github.com/sluice/sluice/internal/net/tlsconfig"
	"github.com/sluice/sluice/internal/notice"
	"github.com/sluice/sluice/internal/wire/otlp"
	"github.com/sluice/sluice/plugin"
)

// Options are the input's options.
type Options struct {
	Host       string        `opt:"host" default:"0.0.0.0" help:"The address to listen on."`
	Port       int           `opt:"port" default:"4318" min:"0" max:"65535" help:"The port to listen on, for both HTTP and gRPC."`
	AnswerWhen string        `opt:"answer_when" default:"safe" enum:"safe,queued" help:"safe answers once the events are delivered or on disk. queued answers once they are in the queue; a crash then loses those in memory."`
	User       string        `opt:"user" help:"The user that basic authentication must name."`
	Password   plugin.Secret `opt:"password" help:"That user's password."`
	Token      plugin.Secret `opt:"token" help:"The bearer token that senders must present. With user and password too, either will do."`

	ResponseCode     int           `opt:"response_code,advanced" default:"200" help:"The HTTP status of success: 200, as the specification asks, or 201, 202 or 204."`
	MaxContentLength plugin.Size   `opt:"max_content_length" default:"64mb" min:"1" help:"The largest request, packed or unpacked."`
	MaxPendingBytes  plugin.Size   `opt:"max_pending_bytes,advanced" default:"256mb" min:"1" help:"The most memory for requests that are not in the queue yet, if limits.memory leaves more. Past it, requests go one at a time."`
	QueueTimeout     time.Duration `opt:"queue_timeout,advanced" default:"2s" min:"0" help:"How long a request waits for memory, or for room in the queue, before it is told to try again. Keep it below the senders' timeout."`
	ReadTimeout      time.Duration `opt:"read_timeout,advanced" default:"30s" min:"0.001" help:"How long a request's headers may take, and how long its body may pause."`
	IdleTimeout      time.Duration `opt:"idle_timeout,advanced" default:"15m" min:"0.001" help:"How long a connection stays open between requests."`
	RecordOptions
	listen.Options
	tlsconfig.Server
}

//go:embed doc.md
var doc string

// Spec describes the plugin.
func Spec() plugin.Spec { return plugin.DefineInput("opentelemetry", doc, newInput) }

type input struct {
	*listen.Server
	opts     Options
	settings intake.Settings
	add      func(*event.Batch, *otlp.Record)
	log      *slog.Logger
	refusals notice.Limiter
}

func newInput(o Options, env *plugin.Env) (plugin.Input, error) {
	if !slices.Contains([]int{200, 201, 202, 204}, o.ResponseCode) {
		env.Errorf(plugin.CodeInvalidOption, env.At("response_code"), "response_code takes 200, 201, 202 or 204, not %d", o.ResponseCode)
	}
	if env.IsSet("user") != env.IsSet("password") || env.IsSet("user") && o.User == "" {
		env.Errorf(plugin.CodeMissingOption, env.At("password"), "user and password go together").Hintf("set both, or neither")
	}
	if env.IsSet("token") && o.Token == "" {
		env.Errorf(plugin.CodeInvalidOption, env.At("token"), "the token is empty").Hintf("set it, or remove the option to let anyone send")
	}
	safe := o.AnswerWhen == "safe"
	if safe {
		env.Declare(plugin.AwaitsAcks)
	}
	secure := o.Config(env)
	if secure != nil {
		secure.NextProtos = []string{"h2", "http/1.1"}
	}
	in := &input{
		Server: listen.New(listen.Config{
			Address: listen.Address(o.Host, o.Port), TLS: secure, HandshakeTimeout: o.SSLHandshakeTimeout, MaxConnections: o.MaxConnections, Log: env.Log,
		}),
		settings: intake.Settings{
			Safe: safe, MaxContentLength: int(o.MaxContentLength), QueueTimeout: o.QueueTimeout, ReadTimeout: o.ReadTimeout, Limits: env.Limits,
		},
		opts: o, add: o.adder(env), log: env.Log,
	}
	load.SiteOf(env).Hooks.Decoder = in.sampleDecoder
	return in, nil
}

// SetClaims keeps the requests within max_pending_bytes.
func (in *input) SetClaims(claims *budget.Claims) {
	claims.Limit(int(in.opts.MaxPendingBytes))
	in.Server.SetClaims(claims)
}

// An HTTP/2 connection's window has room for those of all its streams, so that requests which wait
// for memory cannot hold up the one that has it.
const maxStreams, streamWindow = 15, 256 << 10

func (in *input) Run(ctx context.Context, sink plugin.Sink) error {
	protocols := new(http.Protocols)
	protocols.SetHTTP1(true)
	protocols.SetHTTP2(true)
	protocols.SetUnencryptedHTTP2(true)
	var handlers sync.RWMutex // each holds it for reading, and the end of Run for writing
	in.RunHTTP(ctx, &http.Server{
		Handler: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			handlers.RLock()
			defer handlers.RUnlock()
			q := request{input: in, Request: intake.Request{Settings: &in.settings, Running: ctx, Sink: sink, W: w, R: r}}
			q.answer(q.take())
		}),
		Protocols: protocols, ReadHeaderTimeout: in.opts.ReadTimeout, IdleTimeout: in.opts.IdleTimeout, MaxHeaderBytes: intake.MaxHeaderBytes,
		HTTP2: &http.HTTP2Config{
			MaxConcurrentStreams: maxStreams, MaxReceiveBufferPerStream: streamWindow, MaxReceiveBufferPerConnection: maxStreams * streamWindow,
			MaxReadFrameSize: streamWindow,
		},
	})
	handlers.Lock()
	defer handlers.Unlock()
	return nil
}
