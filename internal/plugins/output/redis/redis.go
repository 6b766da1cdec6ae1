// Package redis is the output that pushes events to a Redis list, or publishes them.
package redis

import (
	"context"
	_ "embed"
	"errors"
	"fmt"
	"math/rand/v2"
	"strings"
	"time"

	"github.com/sluice/sluice/event"
	"github.com/sluice/sluice/internal/net/dial"
	"github.com/sluice/sluice/internal/net/tlsconfig"
	"github.com/sluice/sluice/internal/wire/resp"
	"github.com/sluice/sluice/plugin"
)

// Options are the output's options.
type Options struct {
	Key                 event.Template `opt:"key,required" help:"The name of the list or channel."`
	DataType            string         `opt:"data_type,required" enum:"list,channel" help:"Whether events are appended to a list or published to a channel."`
	Host                []string       `opt:"host" default:"127.0.0.1" help:"The servers, each with or without a port. One is used until it fails."`
	Port                int            `opt:"port" default:"6379" min:"1" max:"65535" help:"The port of hosts that name none."`
	ShuffleHosts        bool           `opt:"shuffle_hosts" default:"true" help:"Try the hosts in a random order."`
	DB                  int            `opt:"db" default:"0" min:"0" help:"The number of the database."`
	Username            string         `opt:"username" help:"The user, on a server with access control lists."`
	Password            plugin.Secret  `opt:"password" help:"The password."`
	Codec               plugin.Codec   `opt:"codec" default:"json" help:"How each event is written."`
	Timeout             time.Duration  `opt:"timeout" default:"5" min:"0" help:"How long connecting, or a read or write, may take."`
	ReconnectInterval   time.Duration  `opt:"reconnect_interval" default:"1" min:"0" help:"The longest wait between attempts."`
	CongestionThreshold int64          `opt:"congestion_threshold" default:"0" min:"0" help:"Events wait while their list is longer than this; 0 means no limit."`
	CongestionInterval  time.Duration  `opt:"congestion_interval" default:"1" min:"0" help:"How long they wait before the list is measured again."`
	Batch               struct{}       `opt:"batch" ignored:"each of the pipeline's batches is always sent at once"`
	BatchEvents         struct{}       `opt:"batch_events" ignored:"use pipeline.batch.size"`
	BatchTimeout        struct{}       `opt:"batch_timeout" ignored:"events are never held back"`
	tlsconfig.Client
}

//go:embed doc.md
var doc string

// Spec describes the plugin.
func Spec() plugin.Spec { return plugin.DefineOutput("redis", doc, newOutput) }

const (
	maxConnections = 8
	// maxCommand keeps a command far below the server's client-query-buffer-limit.
	maxCommand = 8 << 20
)

type output struct {
	Options
	*dial.Pool[*resp.Session]
}

func newOutput(o Options, env *plugin.Env) (plugin.Output, error) {
	env.Sets()
	hosts := dial.Addresses(env, "host", o.Port, o.Host...)
	if o.ShuffleHosts {
		rand.Shuffle(len(hosts), func(i, j int) { hosts[i], hosts[j] = hosts[j], hosts[i] })
	}
	dialer := &dial.Dialer{Network: "tcp", Addresses: hosts, TLS: o.Config(env, false), Timeout: o.Timeout}
	login := resp.Login{Username: o.Username, Password: string(o.Password), DB: o.DB, Timeout: o.Timeout}
	return &output{o, dial.NewPool(dialer, maxConnections, login.Open)}, nil
}

func (o *output) Policy() plugin.Policy { return plugin.Policy{MaxBackoff: o.ReconnectInterval} }

// command is one RPUSH or PUBLISH.
type command struct {
	key    string
	values []byte
	events []int
}

func (c *command) settle(r *plugin.Results, outcome error) {
	for _, i := range c.events {
		r.Set(i, outcome)
	}
}

func (o *output) Send(ctx context.Context, events []*event.Event, r *plugin.Results) error {
	commands := o.encode(events, r)
	if len(commands) == 0 {
		return nil
	}
	return o.Do(ctx, func(s *resp.Session) (err error) {
		if o.DataType == "channel" {
			return o.run(s, "PUBLISH", commands, r)
		}
		if o.CongestionThreshold > 0 {
			if commands, err = o.uncongested(s, commands, r); err != nil {
				return err
			}
		}
		return o.run(s, "RPUSH", commands, r)
	})
}

func (o *output) encode(events []*event.Event, r *plugin.Results) (commands []*command) {
	var key, value []byte
	lists := map[string]*command{}
	for i, e := range events {
		var err error
		if key, err = o.Key.Append(key[:0], e); err == nil {
			value, err = o.Codec.Encode(value[:0], e)
		}
		if err != nil {
			r.Set(i, plugin.Rejected(err))
			continue
		}
		c := lists[string(key)]
		if c == nil || len(c.values) > maxCommand {
			c = &command{key: string(key)}
			if commands = append(commands, c); o.DataType == "list" {
				lists[c.key] = c
			}
			if o.DataType == "list" && o.Key.IsStatic() {
				c.values = make([]byte, 0, min((len(value)+32)*(len(events)-i), maxCommand))
			}
		}
		c.values, c.events = resp.AppendWord(c.values, value), append(c.events, i)
	}
	return commands
}

// uncongested throttles the commands whose list is too long, and returns the others.
func (o *output) uncongested(s *resp.Session, commands []*command, r *plugin.Results) (rest []*command, err error) {
	var request []byte
	for _, c := range commands {
		request = resp.AppendCommand(request, "LLEN", c.key)
	}
	if err := s.Send(request); err != nil {
		return nil, err
	}
	for _, c := range commands {
		reply, err := s.Receive()
		if err != nil && !isWrongType(err) {
			return nil, err
		}
		if n, _ := reply.Int(); n > o.CongestionThreshold {
			c.settle(r, plugin.Throttled(fmt.Errorf("the list %.100q has %d items, above congestion_threshold", c.key, n), o.CongestionInterval))
		} else {
			rest = append(rest, c)
		}
	}
	return rest, nil
}

// run sends the commands in one write. It returns the last refusal that was the server's fault,
// such as READONLY or OOM, so that the next attempt tries the next host.
func (o *output) run(s *resp.Session, verb string, commands []*command, r *plugin.Results) (refusal error) {
	var request []byte
	for _, c := range commands {
		request = resp.AppendArray(request, 2+len(c.events))
		request = append(resp.AppendWord(resp.AppendWord(request, verb), c.key), c.values...)
	}
	if err := s.Send(request); err != nil {
		return err
	}
	for _, c := range commands {
		reply, err := s.Receive()
		_, refused := errors.AsType[resp.Error](err)
		switch {
		case isWrongType(err) && !o.Key.IsStatic():
			c.settle(r, plugin.Rejected(fmt.Errorf("key %.100q: %w", c.key, err)))
		case refused:
			refusal = fmt.Errorf("%s %.100q: %w", verb, c.key, err)
		case err != nil:
			return err
		case reply.Kind() != event.KindInt:
			return fmt.Errorf("%s got the unexpected reply %.40s", verb, reply)
		default:
			c.settle(r, nil)
		}
	}
	return refusal
}

func isWrongType(err error) bool {
	refusal, _ := errors.AsType[resp.Error](err)
	return strings.HasPrefix(string(refusal), "WRONGTYPE")
}
