// Package redis is the input that reads a Redis list, or subscribes to channels.
package redis

import (
	"context"
	_ "embed"
	"log/slog"
	"sync"
	"time"

	"github.com/sluice/sluice/event"
	"github.com/sluice/sluice/internal/backoff"
	"github.com/sluice/sluice/internal/notice"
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
	plugin.LastTrouble
	client   *redisconn.Client
	list     *list
	channel  event.Path
	memory   *plugin.Account
	log      *slog.Logger
	failures notice.Limiter
}

func newInput(o Options, env *plugin.Env) (plugin.Input, error) {
	in := &input{
		Options: o, client: o.NewClient(env, o.Path), channel: event.MustPath("[@metadata][redis_channel]"),
		memory: env.Memory(plugin.Reading), log: env.Log,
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
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	var refusal error
	var once sync.Once
	push := func(events []*event.Event) error {
		err := sink.Push(events)
		if err != nil {
			once.Do(func() { refusal = err })
			stop()
		}
		return err
	}
	if in.list == nil {
		in.keep(ctx, func() error { return in.subscribe(ctx, push) })
		return refusal
	}
	var threads sync.WaitGroup
	for range in.Threads {
		threads.Go(func() { in.consume(ctx, push) })
	}
	threads.Wait()
	return refusal
}

// keep calls read again whenever it fails, until ctx ends.
func (in *input) keep(ctx context.Context, read func() error) {
	retry := backoff.Retry{First: 50 * time.Millisecond, Most: time.Second}
	for ctx.Err() == nil {
		since := time.Now()
		err := read()
		if ctx.Err() != nil {
			return
		}
		if time.Since(since) > retry.Most {
			retry.Reset()
		}
		in.SetTrouble(err)
		in.failures.Warn(in.log, "cannot read from the server; trying again", "error", err)
		retry.Wait(ctx.Done())
	}
}
