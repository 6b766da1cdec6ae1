// Package redis is the input that pops a Redis list, or subscribes to channels.
package redis

import (
	"context"
	_ "embed"
	"errors"
	"net"
	"os"
	"strconv"
	"strings"
	"time"

	"github.com/sluice/sluice/event"
	"github.com/sluice/sluice/internal/budget"
	"github.com/sluice/sluice/internal/net/dial"
	"github.com/sluice/sluice/internal/net/tlsconfig"
	"github.com/sluice/sluice/internal/wire/resp"
	"github.com/sluice/sluice/plugin"
)

// Options are the input's options.
type Options struct {
	Key        string                     `opt:"key,required" help:"The name of the list or channel, or the pattern of channels."`
	DataType   string                     `opt:"data_type,required" enum:"list,channel,pattern_channel" help:"What key names."`
	Host       string                     `opt:"host" default:"127.0.0.1" help:"The server."`
	Port       int                        `opt:"port" default:"6379" min:"1" max:"65535" help:"The server's port."`
	Path       string                     `opt:"path" help:"The server's Unix socket, in place of host and port."`
	DB         int                        `opt:"db" default:"0" min:"0" help:"The number of the database."`
	Username   string                     `opt:"username" help:"The user, on a server with access control lists."`
	Password   plugin.Secret              `opt:"password" help:"The password."`
	Codec      plugin.Codec               `opt:"codec" default:"json" help:"How a message becomes events."`
	BatchCount int                        `opt:"batch_count" default:"125" min:"1" help:"The most items to pop at once. A pop ends early at 1 MiB."`
	Threads    int                        `opt:"threads" default:"1" min:"1" max:"1024" help:"How many connections pop the list. A channel has one."`
	Timeout    time.Duration              `opt:"timeout" default:"5" min:"0" help:"How long connecting, or an answer, may take."`
	CommandMap plugin.Map[string, string] `opt:"command_map,advanced" help:"The server's names for the commands that it has renamed."`
	tlsconfig.Client
}

//go:embed doc.md
var doc string

// Spec describes the plugin.
func Spec() plugin.Spec { return plugin.DefineInput("redis", doc, newInput) }

// popWait is how long one blocking pop waits, and so how long a stop can take: interrupting a pop
// would lose its item.
const popWait = time.Second

// popBytes ends a pop early, so that batch_count large items are not in memory at once.
const popBytes = 1 << 20

// popScript pops many items at once, on any version of Redis and with the rights that Logstash needs.
// It stops at the item that reaches a number of bytes.
const popScript = `local items = redis.call(ARGV[1], KEYS[1], 0, ARGV[3] - 1)
local room, n = tonumber(ARGV[4]), 0
while n < #items and room > 0 do
  n = n + 1
  room = room - #items[n]
end
for i = #items, n + 1, -1 do items[i] = nil end
redis.call(ARGV[2], KEYS[1], n, -1)
return items`

type input struct {
	Options
	*dial.Keeper
	login   resp.Login
	channel event.Path
	memory  *budget.Account
}

func newInput(o Options, env *plugin.Env) (plugin.Input, error) {
	dialer := &dial.Dialer{Network: "unix", Addresses: []string{o.Path}, TLS: o.Config(env, false), Timeout: o.Timeout}
	if o.Path == "" {
		dialer.Network, dialer.Addresses = "tcp", dial.Addresses(env, "host", o.Port, o.Host)
	} else if dialer.TLS != nil {
		env.Errorf(plugin.CodeUnsupported, env.At("path"), "TLS over a Unix socket is not supported").Hintf("leave ssl out")
	}
	in := &input{
		Options: o, Keeper: &dial.Keeper{Dialer: dialer, Log: env.Log, MaxWait: time.Second}, channel: event.MustPath("[@metadata][redis_channel]"),
		memory: env.Memory(plugin.Reading),
		login: resp.Login{
			Username: o.Username, Password: string(o.Password), DB: o.DB, Timeout: dialer.Patience(), Renamed: map[string]string{},
			Limit: env.Limits.EventBytes + 1, // so that the codec sees that it is too long
		},
	}
	for _, renamed := range o.CommandMap {
		in.login.Renamed[strings.ToLower(renamed.Key)] = renamed.Value
	}
	if env.Sets(); o.DataType != "list" {
		env.Sets(in.channel)
	}
	return in, nil
}

func (in *input) Run(ctx context.Context, sink plugin.Sink) error {
	if in.DataType == "list" {
		return in.Keep(ctx, sink, in.Threads, in.pop)
	}
	return in.Keep(ctx, sink, 1, in.subscribe)
}

func (in *input) pop(ctx context.Context, c net.Conn, up func(), push func([]*event.Event) error) error {
	s, err := in.login.Open(c)
	if err != nil {
		return err
	}
	var script event.Value
	if in.BatchCount > 1 {
		if script, err = s.Do("script", "load", popScript); err != nil {
			return err
		}
	}
	if _, err := s.Do("lrange", in.Key, "1", "0"); err != nil { // takes nothing, but shows a wrong key or password
		return err
	}
	up()
	s.Timeout += popWait
	b := event.Batch{Drain: push}
	for d := in.Codec.NewDecoder(); ctx.Err() == nil; {
		if in.memory.Reserve(ctx, 0) != nil {
			break
		}
		items, err := in.take(s, script.Text())
		if err := errors.Join(err, in.deliver(&b, d, items)); err != nil {
			return err
		}
	}
	return nil
}

// deliver pushes the events of items, which are charged meanwhile.
func (in *input) deliver(b *event.Batch, d plugin.Decoder, items []event.Value) error {
	bytes := 0
	for _, item := range items {
		bytes += len(item.Text())
	}
	in.memory.Charge(bytes)
	defer in.memory.Release(bytes)
	for _, item := range items {
		d.Decode(b, item.Text())
		d.Flush(b)
		b.Decoded(len(item.Text()))
	}
	return b.Finish()
}

// take removes and returns the first items of the list, after waiting a while for one.
func (in *input) take(s *resp.Session, script string) ([]event.Value, error) {
	if in.BatchCount > 1 {
		reply, err := s.Do("evalsha", script, "1", in.Key, s.Name("lrange"), s.Name("ltrim"), strconv.Itoa(in.BatchCount), strconv.Itoa(popBytes))
		if err != nil || len(reply.Items()) > 0 {
			return reply.Items(), err
		}
	}
	reply, err := s.Do("blpop", in.Key, strconv.Itoa(int(popWait.Seconds())))
	if keyAndItem := reply.Items(); len(keyAndItem) == 2 {
		return keyAndItem[1:], nil
	}
	return nil, err
}

func (in *input) subscribe(ctx context.Context, c net.Conn, up func(), push func([]*event.Event) error) error {
	s, err := in.login.Open(c)
	if err != nil {
		return err
	}
	command := "subscribe"
	if in.DataType == "pattern_channel" {
		command = "psubscribe"
	}
	if _, err := s.Do(command, in.Key); err != nil {
		return err
	}
	up()
	// The answer to this follows every message that was published before the stop.
	defer context.AfterFunc(ctx, func() { _ = s.Send(resp.AppendCommand(nil, s.Name("ping"), "stop")) })()
	var (
		b       event.Batch
		channel event.Value
		named   int // the events of b that have their channel
	)
	name := func(events []*event.Event) {
		for _, e := range events[named:] {
			_ = e.Set(in.channel, channel) // @metadata is always an object
		}
		named = len(events)
	}
	b.Drain = func(events []*event.Event) error {
		name(events)
		named = 0
		return push(events)
	}
	for d := in.Codec.NewDecoder(); ; {
		reply, err := next(s)
		words, stopped := reply.Items(), false
		if n := len(words); n >= 3 {
			text := words[n-1].Text()
			channel = words[n-2]
			in.memory.Charge(len(text))
			d.Decode(&b, text)
			d.Flush(&b)
			name(b.Events)
			b.Decoded(len(text))
			in.memory.Release(len(text))
		} else if n == 2 {
			stopped = words[1].Text() == "stop"
		}
		if err != nil || stopped || !s.Pending() || len(b.Events) >= in.BatchCount {
			if err := errors.Join(err, b.Finish()); err != nil || stopped {
				return err
			}
		}
	}
}

// next waits for a message, and after a silence asks whether the server is still there.
func next(s *resp.Session) (event.Value, error) {
	err := s.Wait()
	if errors.Is(err, os.ErrDeadlineExceeded) {
		return s.Do("ping")
	} else if err != nil {
		return event.Null(), err
	}
	return s.Receive()
}
