package kafka

import (
	"cmp"
	_ "embed"
	"time"

	"github.com/sluice/sluice/event"
	"github.com/sluice/sluice/internal/queue"
	"github.com/sluice/sluice/internal/queue/kafka/consumer"
	"github.com/sluice/sluice/internal/wire/kafkaclient"
	"github.com/sluice/sluice/plugin"
)

// connection lets Options embed two structs that have the same name.
type connection = kafkaclient.Options

// Options are the options of queue-kafka.
type Options struct {
	Topic   string          `opt:"topic,required" help:"The topic that holds the events. Nothing but Sluice's queues should write to it."`
	GroupID string          `opt:"group_id" help:"The consumer group that shares the work. Nodes that only produce need the same one, to measure the backlog. Default: sluice- and the topic."`
	Role    string          `opt:"role" default:"both" enum:"both,produce,consume" help:"produce only writes to the topic, so a graph may end here; consume only reads it, so a graph may start here."`
	Key     *event.Template `opt:"key" help:"Events for which this gives the same text go to one partition, and so to one node, in order. Without it events are spread evenly."`
	queue.Options

	Compression     string        `opt:"compression_type,advanced" default:"snappy" enum:"none,gzip,snappy,lz4,zstd" help:"How batches of records are compressed."`
	MaxMessageBytes plugin.Size   `opt:"max_message_bytes,advanced" default:"1048576" min:"1024" max:"67108864" help:"The most bytes in a batch of records, before compression; at most the topic's max.message.bytes. A larger event is dead-lettered."`
	BufferBytes     plugin.Size   `opt:"buffer_bytes,advanced" default:"8mb" min:"1" help:"Inputs wait once this many bytes of encoded events have yet to be acknowledged by the brokers, or fewer if limits.memory is small."`
	LagInterval     time.Duration `opt:"lag_interval,advanced" default:"1" help:"How often to ask the brokers for the group's lag."`
	consumer.Membership
	connection
}

//go:embed doc.md
var doc string

// Spec describes queue-kafka.
func Spec() plugin.Spec {
	return queue.Define("kafka", doc, func(o Options, env *plugin.Env) (queue.Queue, error) {
		if err := kafkaclient.CheckTopic(o.Topic); err != nil {
			env.Errorf(plugin.CodeInvalidOption, env.At("topic"), "topic: %v", err)
		}
		if o.LagInterval < 10*time.Millisecond {
			env.Errorf(plugin.CodeInvalidOption, env.At("lag_interval"), "lag_interval must be at least 10 ms")
		}
		o.checkKey(env)
		o.GroupID = cmp.Or(o.GroupID, "sluice-"+o.Topic)
		if o.Role == "produce" {
			o.Workers = 1 // it only waits for the end
		} else {
			env.Sets(event.Path{}) // other nodes may have set any field
		}
		return newQueue(o, env), nil
	})
}

func (o Options) checkKey(env *plugin.Env) {
	switch {
	case o.Key == nil:
	case o.Key.Err() != nil:
		env.Errorf(plugin.CodeInvalidOption, env.At("key"), "key: %v", o.Key.Err())
	case o.Role == "consume":
		env.Warnf(plugin.CodeIgnored, env.At("key"), "key has no effect, since this queue only consumes")
	case o.Key.IsStatic():
		env.Warnf(plugin.CodeSuspicious, env.At("key"), "this key is the same for every event, so one node does all the work").
			Hintf(`name a field, as in "%%{[host][name]}"`)
	default:
		env.Reads("key", o.Key.Fields()...)
	}
}
