// Package logstash is the output that sends to the logstash input of Logstash or of Sluice.
package logstash

import (
	"bytes"
	"context"
	_ "embed"
	"net/http"

	"github.com/klauspost/compress/gzip"

	"github.com/sluice/sluice/event"
	"github.com/sluice/sluice/internal/delivery/shard"
	"github.com/sluice/sluice/internal/headroom"
	"github.com/sluice/sluice/internal/net/dial"
	"github.com/sluice/sluice/internal/net/httpclient"
	"github.com/sluice/sluice/plugin"
)

// Options are the output's options.
type Options struct {
	Hosts []string `opt:"hosts,required" help:"The receivers, each a host or host:port. The port is 9800 unless it is written."`
	User  string   `opt:"username" alias:"user" help:"The user for basic authentication."`
	httpclient.Options
	SSLEnabled bool     `opt:"ssl_enabled" default:"true" help:"Whether to use TLS."`
	Codec      struct{} `opt:"codec" refused:"as in Logstash, events always travel as JSON lines"`
}

//go:embed doc.md
var doc string

// Spec describes the plugin.
func Spec() plugin.Spec { return plugin.DefineOutput("logstash", doc, newOutput) }

const defaultPort = 9800

// receiver is one of the hosts. They share the client.
type receiver struct {
	*httpclient.Client
	url string
}

// balanced takes turns among the receivers, and routes round those that are unwell.
type balanced struct {
	*shard.Group
	client *httpclient.Client
}

func (b *balanced) Close() error { return b.client.Close() }

func newOutput(o Options, env *plugin.Env) (plugin.Output, error) {
	if env.IsSet("password") && o.User == "" {
		env.Errorf(plugin.CodeMissingOption, env.At("password"), "password is set without a username")
	}
	o.Options.User, o.Options.SSLEnabled = o.User, &o.SSLEnabled
	client, scheme := o.New(env), "http://"
	if o.SSLEnabled {
		scheme = "https://"
	}
	var shards []shard.Shard
	for _, address := range dial.Addresses(env, "hosts", defaultPort, o.Hosts...) {
		shards = append(shards, shard.Shard{ID: env.ID + "/" + address, Output: &receiver{client, scheme + address}})
	}
	switch len(shards) {
	case 0:
		return nil, nil // Addresses has reported it
	case 1:
		return shards[0].Output, nil
	}
	return &balanced{shard.New(shards, shard.Options{Timeout: -1, OneDestination: true, Log: env.Log}), client}, nil
}

// Policy leaves the deadline to request_timeout.
func (*receiver) Policy() plugin.Policy { return plugin.Policy{Timeout: -1} }

// Probe implements plugin.Prober.
func (r *receiver) Probe(ctx context.Context) error { return r.Reach(ctx, r.url) }

func (r *receiver) Send(ctx context.Context, events []*event.Event, _ *plugin.Results) error {
	if len(events) == 0 {
		return nil
	}
	lines := headroom.Grow(make([]byte, 0, 512*len(events)), events[0])
	for _, e := range events {
		lines = append(e.AppendJSON(lines), '\n')
	}
	response, err := r.Do(ctx, httpclient.Request{
		Method: http.MethodPost, URL: r.url, Delivery: true, StatusOnly: true,
		Header: http.Header{"Content-Type": {"application/x-ndjson"}, "Content-Encoding": {"gzip"}},
		Body:   httpclient.Gzip(new(bytes.Buffer), lines, gzip.BestSpeed),
	})
	if err != nil {
		return err
	}
	if response.Status == http.StatusBadRequest {
		return response.Retry() // the body is well formed, so this is such as a receiver that wants TLS
	}
	return response.Outcome(false)
}
