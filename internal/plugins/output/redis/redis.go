// Package redis is the output that pushes events to a Redis list, or publishes them.
package redis

import (
	"cmp"
	"context"
	_ "embed"
	"fmt"
	"math"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/sluice/sluice/event"
	"github.com/sluice/sluice/internal/wire/redisconn"
	"github.com/sluice/sluice/plugin"
)

// Options are the output's options.
type Options struct {
	Key                 event.Template `opt:"key,required" help:"The name of the list or channel."`
	DataType            string         `opt:"data_type,required" enum:"list,channel" help:"Whether events are appended to a list or published to a channel."`
	ShuffleHosts        bool           `opt:"shuffle_hosts" default:"true" help:"Try the hosts in a random order."`
	Codec               plugin.Codec   `opt:"codec" default:"json" help:"How each event is written."`
	ReconnectInterval   time.Duration  `opt:"reconnect_interval" default:"1" min:"0" help:"The longest wait between attempts."`
	CongestionThreshold int64          `opt:"congestion_threshold" default:"0" min:"0" help:"Events wait while their list is longer than this; 0 means no limit."`
	CongestionInterval  time.Duration  `opt:"congestion_interval" default:"1" min:"0" help:"How long they wait before the list is measured again."`
	Batch               struct{}       `opt:"batch" ignored:"events that wait are always sent together"`
	BatchEvents         struct{}       `opt:"batch_events" ignored:"the size of a batch is tuned, unless pipeline.batch.size is set"`
	BatchTimeout        struct{}       `opt:"batch_timeout" ignored:"events are never held back"`
	redisconn.Options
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
	client *redisconn.Client
}

func newOutput(o Options, env *plugin.Env) (plugin.Output, error) {
	env.Sets()
	client := o.NewClient(env, "")
	client.Connections = maxConnections
	if o.ShuffleHosts {
		client.Shuffle()
	}
	return &output{o, client}, nil
}

func (o *output) Policy() plugin.Policy {
	p := plugin.Policy{MaxBackoff: o.ReconnectInterval, MaxInFlight: maxConnections}
	if o.CongestionThreshold > 0 { // a list is measured before a batch, which must not take it far beyond
		p.MaxEvents = int(min(max(o.CongestionThreshold/maxConnections, 125), math.MaxInt32))
	}
	return p
}

// Probe logs in and pings. A user who may only write is refused the ping, which shows as much.
func (o *output) Probe(ctx context.Context) error {
	return o.client.Do(ctx, func(c redis.UniversalClient) error {
		err := c.Ping(ctx).Err()
		if redis.HasErrorPrefix(err, "NOPERM") {
			return nil
		}
		return err
	})
}

func (o *output) Close() error { return o.client.Close() }

// command is one RPUSH or PUBLISH.
type command struct {
	key    string
	words  []any
	bytes  int
	events []int
}

func (c *command) settle(r *plugin.Results, outcome error) {
	for _, i := range c.events {
		r.Set(i, outcome)
	}
}

// once is a command that the cluster client may redirect, but does not send again after a failure.
type once struct{ *redis.Cmd }

func (once) NoRetry() bool { return true }

func (o *output) Send(ctx context.Context, events []*event.Event, r *plugin.Results) error {
	commands := o.encode(events, r)
	if len(commands) == 0 {
		return nil
	}
	return o.client.Do(ctx, func(c redis.UniversalClient) error {
		if o.DataType == "channel" || o.CongestionThreshold == 0 {
			return o.run(ctx, c, commands, r)
		}
		ready, unmeasured := o.uncongested(ctx, c, commands, r)
		return cmp.Or(o.run(ctx, c, ready, r), unmeasured)
	})
}

func (o *output) encode(events []*event.Event, r *plugin.Results) (commands []*command) {
	verb := "rpush"
	if o.DataType == "channel" {
		verb = "publish"
	}
	var key, value []byte
	lists := map[string]*command{}
	for i, e := range events {
		var err error
		key, err = o.Key.Append(key[:0], e)
		if err == nil {
			value, err = o.Codec.Encode(value[:0], e)
		}
		if err != nil {
			r.Set(i, plugin.Rejected(err))
			continue
		}
		c := lists[string(key)]
		if c == nil || c.bytes > maxCommand {
			c = &command{key: string(key), words: []any{verb, string(key)}}
			commands = append(commands, c)
			if o.DataType == "list" {
				lists[c.key] = c
			}
		}
		c.words = append(c.words, string(value))
		c.bytes += len(value)
		c.events = append(c.events, i)
	}
	return commands
}

// uncongested throttles the commands whose list is too long, and returns those that can be sent. The
// error is for those whose list could not be measured.
func (o *output) uncongested(ctx context.Context, client redis.UniversalClient, commands []*command, r *plugin.Results) (ready []*command, failure error) {
	replies := exchange(ctx, client, commands, func(c *command) []any { return []any{"llen", c.key} })
	for i, c := range commands {
		length, err := replies[i].Int64()
		switch {
		case err != nil && !isWrongType(err):
			failure = err
		case length > o.CongestionThreshold:
			c.settle(r, plugin.Throttled(fmt.Errorf("the list %.100q has %d items, above congestion_threshold", c.key, length), o.CongestionInterval))
		default:
			ready = append(ready, c)
		}
	}
	return ready, failure
}

// run sends the commands. It returns the last failure that was no event's fault, such as READONLY or
// OOM, so that the next attempt tries the next host.
func (o *output) run(ctx context.Context, client redis.UniversalClient, commands []*command, r *plugin.Results) (failure error) {
	replies := exchange(ctx, client, commands, func(c *command) []any { return c.words })
	for i, c := range commands {
		reply, err := replies[i].Result()
		_, counted := reply.(int64)
		switch {
		case isWrongType(err) && !o.Key.IsStatic():
			c.settle(r, plugin.Rejected(fmt.Errorf("key %.100q: %w", c.key, err)))
		case err != nil:
			failure = fmt.Errorf("%s %.100q: %w", c.words[0], c.key, err)
		case !counted:
			failure = fmt.Errorf("%s got the unexpected reply %.40v", c.words[0], reply)
		default:
			c.settle(r, nil)
		}
	}
	return failure
}

// exchange sends words for each command, without waiting between them, and returns the replies.
func exchange(ctx context.Context, client redis.UniversalClient, commands []*command, words func(*command) []any) []*redis.Cmd {
	pipeline := client.Pipeline()
	replies := make([]*redis.Cmd, len(commands))
	for i, c := range commands {
		replies[i] = redis.NewCmd(ctx, words(c)...)
		_ = pipeline.Process(ctx, once{replies[i]}) // only queues it
	}
	_, _ = pipeline.Exec(ctx) // each reply has its own error
	return replies
}

func isWrongType(err error) bool { return redis.HasErrorPrefix(err, "WRONGTYPE") }
