// Package redis is the input that reads a Redis list, or subscribes to channels.
package redis

import (
	"context"
	_ "embed"
	"time"

	"github.com/sluice/sluice/event"
	"github.com/sluice/sluice/internal/net/dial"
	"github.com/sluice/sluice/internal/wire/redisconn"
	"github.com/sluice/sluice/plugin"
)

// Options are the input's options.
type Options struct {
	Key          string                     `opt:"key,required" help:"The name of the list or channel, or the pattern of channels."`
	DataType     string                     `opt:"data_type,required" enum:"list,channel,pattern_channel" help:"What key names."`
	Path         string                     `opt:"path" help:"The server's Unix socket, in place of host and port."`
	Codec        plugin.Codec               `opt:"codec" default:"json" help:"How a message becomes events."`
	BatchCount   int                        `opt:"batch_count" default:"125" min:"1" help:"The most items to claim at once. A claim ends early at 1 MiB."`
	Threads      int                        `opt:"threads" default:"1" min:"1" max:"1024" help:"How many connections read the list. A channel has one."`
	ClaimTimeout time.Duration              `opt:"claim_timeout,advanced" default:"30" min:"1" help:"How long this input may be silent before another puts its unacknowledged items back on the list."`
	CommandMap   plugin.Map[string, string] `opt:"command_map,advanced" help:"The server's names for the commands that it has renamed."`
	redisconn.Options
}

//go:embed doc.md
var doc string

// Spec describes the plugin.
func Spec() plugin.Spec { return plugin.DefineInput("redis", doc, newInput) }

type input struct {
	Options
	*dial.Keeper
	client  *redisconn.Client
	list    *list
	channel event.Path
	memory  *plugin.Account
}

func newInput(o Options, env *plugin.Env) (plugin.Input, error) {
	in := &input{
		Options: o, client: o.NewClient(env, o.Path), channel: event.MustPath("[@metadata][redis_channel]"),
		memory: env.Memory(plugin.Reading), Keeper: &dial.Keeper{Log: env.Log, MaxWait: time.Second},
	}
	in.client.Connections = 2 * o.Threads // one waits for items while the other releases
	in.client.Names = redisconn.NewNames(o.CommandMap)
	env.Sets()
	if o.DataType == "list" {
		env.Declare(plugin.AwaitsAcks) // a thread claims only so far ahead
		in.list = newList(o, in.client, env)
	} else {
		env.Sets(in.channel)
	}
	return in, nil
}

func (in *input) Run(ctx context.Context, sink plugin.Sink) error {
	defer in.client.Close()
	if in.list != nil {
		return dial.Readers(ctx, sink, in.Threads, in.consume)
	}
	return dial.Readers(ctx, sink, 1, func(ctx context.Context, push func([]*event.Event) error) {
		in.Repeat(ctx, func() error { return in.subscribe(ctx, push) })
	})
}
