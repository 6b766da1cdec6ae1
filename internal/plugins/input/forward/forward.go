// Package forward is the input that receives the Fluent forward protocol.
package forward

import (
	"cmp"
	"context"
	_ "embed"
	"log/slog"
	"net"
	"time"

	"github.com/sluice/sluice/event"
	"github.com/sluice/sluice/internal/load"
	"github.com/sluice/sluice/internal/net/listen"
	"github.com/sluice/sluice/internal/net/tlsconfig"
	"github.com/sluice/sluice/internal/notice"
	"github.com/sluice/sluice/internal/wire/fluent"
	"github.com/sluice/sluice/plugin"
)

// Options are the input's options.
type Options struct {
	Host         string                            `opt:"host" default:"0.0.0.0" help:"The address to listen on."`
	Port         int                               `opt:"port" default:"24224" min:"0" max:"65535" help:"The port to listen on."`
	Target       event.Path                        `opt:"target" help:"The field that takes each record. Without it, the record's keys become top-level fields."`
	TagField     event.Path                        `opt:"tag_field" default:"[tags]" help:"The field for the record's tag, or empty for none. In tags it is added to the others."`
	SharedKey    plugin.Secret                     `opt:"shared_key" help:"A key that senders have to prove that they know."`
	SelfHostname string                            `opt:"self_hostname,advanced" help:"Our name in the handshake; by default the machine's."`
	Users        plugin.Map[string, plugin.Secret] `opt:"users" help:"Names and passwords, one of which a sender needs as well as shared_key."`
	EmptyKey     bool                              `opt:"empty_shared_key,advanced" help:"Asks for the handshake even though shared_key is empty."`
	UnixPath     string                            `opt:"unix_path,advanced" help:"A Unix domain socket to listen on, in place of host and port."`
	RecordOptions
	listen.SocketOptions
	listen.Options
	tlsconfig.Server
}

//go:embed doc.md
var doc string

// Spec describes the plugin.
func Spec() plugin.Spec { return plugin.DefineInput("forward", doc, newInput).With(plugin.AwaitsAcks) }

// patience bounds the handshake, and the writing of each acknowledgement.
const patience = 30 * time.Second

type input struct {
	*listen.Server
	peer             fluent.Peer
	handshakes       bool
	records          RecordOptions
	users            map[string]string
	limits           plugin.Limits
	target, tagField event.Path
	// tagAsTag says that tagField is tags.
	tagAsTag bool
	metadata event.Path
	flights  *flights
	log      *slog.Logger
	cuts     notice.Limiter
}

func newInput(o Options, env *plugin.Env) (plugin.Input, error) {
	if len(o.Users) > 0 && o.SharedKey == "" && !o.EmptyKey {
		env.Errorf(plugin.CodeMissingOption, env.At("users"), "users needs shared_key, since they are checked in that handshake")
	}
	o.check(env)
	config := listen.Config{
		Address: listen.Address(o.Host, o.Port), TLS: o.Config(env), HandshakeTimeout: o.SSLHandshakeTimeout, MaxConnections: o.MaxConnections, Log: env.Log,
	}
	if o.UnixPath != "" {
		config.Network, config.Address, config.Mode = "unix", o.UnixPath, o.Mode(env)
	}
	in := &input{
		Server: listen.New(config), handshakes: o.SharedKey != "" || o.EmptyKey, records: o.RecordOptions,
		peer: fluent.Peer{Hostname: cmp.Or(o.SelfHostname, env.Hostname), SharedKey: string(o.SharedKey)}, users: map[string]string{}, limits: env.Limits,
		target: o.Target, tagField: o.TagField, tagAsTag: o.TagField.Equal(event.PathOf(event.TagsKey)), metadata: event.MustPath("[@metadata][fluent]"),
		flights: newFlights(), log: env.Log,
	}
	for _, user := range o.Users {
		in.users[user.Key] = string(user.Value)
	}
	if o.Records {
		load.SiteOf(env).Hooks.Decoder = func() plugin.Decoder { return sampleRecords{in} }
		return in, nil
	}
	env.Sets(o.Target, in.metadata)
	if !o.TagField.IsZero() {
		env.Sets(o.TagField)
	}
	return in, nil
}

func (in *input) Run(ctx context.Context, sink plugin.Sink) error {
	in.Serve(ctx, func(ctx context.Context, c net.Conn) (err error) {
		s := in.newSession(c, sink.Push)
		if in.handshakes {
			_ = c.SetDeadline(time.Now().Add(patience)) // a closed connection shows in the handshake
			if err := in.peer.Challenge(s.reader, c, in.users); err != nil {
				return err
			}
			_ = c.SetDeadline(time.Time{})
		}
		return s.run(ctx)
	})
	return nil
}
