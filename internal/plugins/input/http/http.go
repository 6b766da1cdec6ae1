// Package http is the input that takes events from HTTP requests.
package http

import (
	"cmp"
	"context"
	_ "embed"
	"io"
	"log/slog"
	"net/http"
	"runtime"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/sluice/sluice/event"
	"github.com/sluice/sluice/internal/budget"
	"github.com/sluice/sluice/internal/load"
	"github.com/sluice/sluice/internal/net/intake"
	"github.com/sluice/sluice/internal/net/listen"
	"github.com/sluice/sluice/internal/net/tlsconfig"
	"github.com/sluice/sluice/internal/notice"
	"github.com/sluice/sluice/internal/text/framing"
	"github.com/sluice/sluice/plugin"
)

// Options are the input's options.
type Options struct {
	Host               string                           `opt:"host" default:"0.0.0.0" help:"The address to listen on."`
	Port               int                              `opt:"port" default:"8080" min:"0" max:"65535" help:"The port to listen on."`
	Codec              plugin.Codec                     `opt:"codec" default:"plain" help:"How a body becomes events, unless additional_codecs has its content type."`
	AdditionalCodecs   plugin.Map[string, plugin.Codec] `opt:"additional_codecs" default:"application/json,json" help:"Content types, and the codec for each."`
	AnswerWhen         string                           `opt:"answer_when" default:"safe" enum:"safe,queued" help:"safe answers once the events are delivered or on disk. queued answers once they are in the queue, as Logstash does; a crash then loses those in memory."`
	User               string                           `opt:"user" help:"The user that basic authentication must name."`
	Password           plugin.Secret                    `opt:"password" help:"That user's password."`
	ResponseCode       int                              `opt:"response_code" default:"200" help:"The status of success: 200, 201, 202 or 204."`
	ResponseHeaders    plugin.Map[string, string]       `opt:"response_headers" default:"Content-Type,text/plain" help:"Headers of a successful response."`
	RemoteHostField    event.Path                       `opt:"remote_host_target_field" help:"The field for the client's address. Default: [host][ip], or host with ECS off."`
	HeadersField       event.Path                       `opt:"request_headers_target_field" help:"The field for the request's headers. Default: [@metadata][input][http][request][headers], or headers with ECS off."`
	MaxContentLength   plugin.Size                      `opt:"max_content_length" default:"100mb" min:"0" help:"The largest body, packed or unpacked. A larger one gets 413."`
	MaxPendingRequests int                              `opt:"max_pending_requests,advanced" default:"200" min:"0" help:"How many requests, beyond threads, may be waiting to enter the queue. Further ones get 429."`
	MaxPendingBytes    plugin.Size                      `opt:"max_pending_bytes,advanced" default:"256mb" min:"1" help:"The most memory for requests that are not in the queue yet, if limits.memory leaves more. Past it, requests go one at a time."`
	QueueTimeout       time.Duration                    `opt:"queue_timeout,advanced" default:"5s" min:"0" help:"How long a request waits for memory, or for room in the queue, before it gets 429."`
	ReadTimeout        time.Duration                    `opt:"read_timeout,advanced" default:"30s" min:"0.001" help:"How long a request's headers may take, and how long its body may pause."`
	IdleTimeout        time.Duration                    `opt:"idle_timeout,advanced" default:"15m" min:"0.001" help:"How long a connection stays open between requests."`
	Threads            int                              `opt:"threads,advanced" min:"1" help:"How many bodies are decoded at once. Default: the number of cores."`
	listen.Options
	tlsconfig.Server
}

//go:embed doc.md
var doc string

// Spec describes the plugin.
func Spec() plugin.Spec { return plugin.DefineInput("http", doc, newInput) }

type input struct {
	*listen.Server
	opts        Options
	settings    intake.Settings
	log         *slog.Logger
	fields      fields
	codec       func() codec
	byType      map[string]func() codec
	credentials string // user:password, or empty if anyone may send
	success     http.Header
	records     *recordRules // nil for Logstash's rules

	pending  atomic.Int64
	decoding chan struct{}
	refusals notice.Limiter
}

// codec is a codec, and whether it finds the ends of events itself and so takes a body in pieces.
type codec struct {
	plugin.Codec
	frames bool
	// textOnly says that it reads text in which ASCII is ASCII, and so has no use for a binary body.
	textOnly bool
}

// probe returns a function that tries the codec on first use, by when that has been started.
func probe(c plugin.Codec) func() codec {
	return sync.OnceValue(func() codec {
		d := c.NewDecoder()
		var b event.Batch
		d.Decode(&b, "{}")
		_, joins := d.(framing.Joiner) // which holds whole messages too
		frames := !joins && d.Held() > 0 && len(b.Events) == 0
		return codec{Codec: c, frames: frames, textOnly: framing.ReadsASCII(d)}
	})
}

// SetClaims keeps the requests within max_pending_bytes.
func (in *input) SetClaims(claims *budget.Claims) {
	claims.Limit(int(in.opts.MaxPendingBytes))
	in.Server.SetClaims(claims)
}

func newInput(o Options, env *plugin.Env) (plugin.Input, error) {
	in := build(o, env)
	in.fields = newFields(o, env)
	return in, nil
}

// build returns an input that adds no field.
func build(o Options, env *plugin.Env) *input {
	if !slices.Contains([]int{200, 201, 202, 204}, o.ResponseCode) {
		env.Errorf(plugin.CodeInvalidOption, env.At("response_code"), "response_code takes 200, 201, 202 or 204, not %d", o.ResponseCode)
	}
	if o.AnswerWhen == "safe" {
		env.Declare(plugin.AwaitsAcks)
	}
	in := &input{
		Server: listen.New(listen.Config{
			Address: listen.Address(o.Host, o.Port), TLS: o.Config(env), HandshakeTimeout: o.SSLHandshakeTimeout,
			MaxConnections: o.MaxConnections, Log: env.Log,
		}),
		opts: o, log: env.Log, codec: probe(o.Codec), byType: map[string]func() codec{},
		success: http.Header{}, decoding: make(chan struct{}, cmp.Or(o.Threads, runtime.GOMAXPROCS(0))),
	}
	in.settings = intake.Settings{
		Safe: o.AnswerWhen == "safe", MaxContentLength: int(o.MaxContentLength), QueueTimeout: o.QueueTimeout, ReadTimeout: o.ReadTimeout, Limits: env.Limits,
	}
	load.SiteOf(env).Hooks.Decoder = in.sampleDecoder
	for _, pair := range o.AdditionalCodecs {
		in.byType[strings.ToLower(pair.Key)] = probe(pair.Value)
	}
	for _, pair := range o.ResponseHeaders {
		in.success.Set(pair.Key, pair.Value)
	}
	if o.ResponseCode != http.StatusNoContent {
		in.success.Set("Content-Type", "text/plain")
		in.success.Del("Content-Length")
	}
	if user, password := env.IsSet("user") || o.User != "", env.IsSet("password"); user && password {
		in.credentials = o.User + ":" + string(o.Password)
	} else if user || password {
		env.Warnf(plugin.CodeSuspicious, env.At("user"), "anyone may send, because authentication needs both user and password").Hintf("set both")
	}
	return in
}

// codecFor returns the codec for a body of the content type.
func (in *input) codecFor(mediaType string) codec {
	if c, ok := in.byType[mediaType]; ok {
		return c()
	}
	return in.codec()
}

func (in *input) Run(ctx context.Context, sink plugin.Sink) error {
	in.RunHTTP(ctx, &http.Server{
		Handler: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if in.records.isProbe(r) {
				w.Header().Set("Content-Type", "application/json")
				_, _ = io.WriteString(w, `{"status":"ok"}`) // fails only if the client has left
				return
			}
			q := request{in, intake.Request{Settings: &in.settings, Running: ctx, Sink: sink, W: w, R: r}}
			q.answer(q.take())
		}),
		ReadHeaderTimeout: in.opts.ReadTimeout, IdleTimeout: in.opts.IdleTimeout, MaxHeaderBytes: intake.MaxHeaderBytes,
	})
	return nil
}
