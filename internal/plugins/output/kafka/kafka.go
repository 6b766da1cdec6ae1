// Package kafka is the output that writes to Kafka topics.
//
// It uses franz-go for connections, authentication, requests and compression, but not its producer:
// that one buffers records and retries them out of sight, and an attempt here must be over when it
// returns.
package kafka

import (
	"context"
	_ "embed"
	"math/rand/v2"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"
	"github.com/twmb/franz-go/pkg/kversion"

	"github.com/sluice/sluice/event"
	"github.com/sluice/sluice/internal/wire/kafkaclient"
	"github.com/sluice/sluice/plugin"
)

// Options are the output's options.
type Options struct {
	TopicID        event.Template                     `opt:"topic_id,required" help:"The topic to write to."`
	Codec          plugin.Codec                       `opt:"codec" default:"plain" help:"How an event becomes a record's value. Use json to keep its fields."`
	MessageKey     *event.Template                    `opt:"message_key" help:"The record's key. Records with the same key go to the same partition."`
	MessageHeaders plugin.Map[string, event.Template] `opt:"message_headers" help:"The record's headers; each value is a template."`
	Acks           string                             `opt:"acks" default:"all" enum:"0,1,all" help:"Who must have a record before it counts as delivered: nobody, the leader, or all replicas in sync. all also makes writes idempotent."`
	Compression    string                             `opt:"compression_type" default:"none" enum:"none,gzip,snappy,lz4,zstd" help:"How batches of records are compressed."`
	Partitioner    string                             `opt:"partitioner" help:"round_robin deals records out one by one, and uniform_sticky batch_size bytes at a time, whatever their keys. By default a key is hashed as in Java, or with consistent_random as in librdkafka, and records without one are dealt as by uniform_sticky."`
	BatchSize      int                                `opt:"batch_size,advanced" default:"16384" min:"0" help:"How many bytes of records without a key go to one partition before the next."`
	MaxRequestSize int                                `opt:"max_request_size,advanced" default:"1048576" min:"1" max:"1000000000" help:"The most bytes of records in a request, before compression. A larger record is dead-lettered."`
	Retries        *int                               `opt:"retries" min:"0" help:"Dead-letter an event after this many retries. By default it is retried until it is delivered."`

	TopicField    event.Path `opt:"topic_field,advanced" help:"A field whose text, if it is the name of a topic, wins over topic_id."`
	AllowedTopics []string   `opt:"allowed_topics,advanced" help:"The only topics that topic_field may choose; by default any."`
	KeyField      event.Path `opt:"message_key_field,advanced" help:"A field whose text, if it has any, wins over message_key."`

	KeySerializer   string `opt:"key_serializer,advanced" enum:"org.apache.kafka.common.serialization.StringSerializer,org.apache.kafka.common.serialization.ByteArraySerializer" help:"Either writes the key's bytes as they are."`
	ValueSerializer string `opt:"value_serializer,advanced" enum:"org.apache.kafka.common.serialization.StringSerializer,org.apache.kafka.common.serialization.ByteArraySerializer" help:"Either writes the codec's bytes as they are."`
	kafkaclient.Options

	Linger               struct{} `opt:"linger_ms" ignored:"each batch of the pipeline is sent at once; pipeline.batch.size sets its size"`
	BufferMemory         struct{} `opt:"buffer_memory" ignored:"the output buffers nothing; the queue before it does"`
	MetadataFetchTimeout struct{} `opt:"metadata_fetch_timeout_ms" ignored:"request_timeout_ms bounds the whole of an attempt"`
}

//go:embed doc.md
var doc string

// Spec describes the plugin.
func Spec() plugin.Spec { return plugin.DefineOutput("kafka", doc, newOutput) }

type partitioner int

const (
	byKey partitioner = iota
	byChecksum
	roundRobin
	sticky
)

type output struct {
	Options
	partitioner partitioner
	acks        int16
	compressor  kgo.Compressor // nil for none
	connect     []kgo.Opt
	client      *kgo.Client

	mu        sync.Mutex
	topics    map[string]*topic
	producers []*producer // those that no attempt is using
}

// topic is what is known of one. Only dealt changes.
type topic struct {
	name    string
	leaders []int32 // by partition; negative if it has none
	led     []int32 // the partitions that have a leader; never empty
	expires time.Time
	dealt   atomic.Uint32
}

func (t *topic) deal() int32 { return t.led[t.dealt.Add(1)%uint32(len(t.led))] }

func newTopic(name string, partitions int, maxAge time.Duration) *topic {
	t := &topic{name: name, leaders: make([]int32, partitions), expires: time.Now().Add(maxAge)}
	t.dealt.Store(rand.Uint32())
	return t
}

func newOutput(o Options, env *plugin.Env) (plugin.Output, error) {
	env.Sets()
	out := &output{Options: o, topics: map[string]*topic{}, connect: o.Load(env)}
	out.checkTemplates(env)
	switch strings.TrimPrefix(strings.TrimPrefix(o.Partitioner, "org.apache.kafka.clients.producer."), "internals.") {
	case "", "default", "DefaultPartitioner":
	case "consistent_random":
		out.partitioner = byChecksum
	case "round_robin", "RoundRobinPartitioner":
		out.partitioner = roundRobin
	case "uniform_sticky", "UniformStickyPartitioner":
		out.partitioner = sticky
	default:
		env.Errorf(plugin.CodeUnsupported, env.At("partitioner"), "the partitioner %q is not supported", o.Partitioner).
			Hintf("write default, consistent_random, round_robin or uniform_sticky")
	}
	if o.RequestTimeout <= 0 {
		env.Errorf(plugin.CodeInvalidOption, env.At("request_timeout_ms"), "request_timeout_ms must be more than 0")
	}
	acks := kgo.LeaderAck()
	out.acks = 1
	switch o.Acks {
	case "0":
		acks, out.acks = kgo.NoAck(), 0
	case "all":
		acks, out.acks = kgo.AllISRAcks(), -1
	}
	out.connect = append(out.connect, kgo.RequiredAcks(acks), kgo.DisableIdempotentWrite(),
		kgo.ProduceRequestTimeout(max(o.RequestTimeout, time.Second)), kgo.BrokerMaxWriteBytes(1<<30), kgo.BrokerMaxReadBytes(1<<30),
		// Only questions that any broker can answer are repeated, so that one dead broker fails none.
		kgo.RequestRetries(len(o.Seeds())+2), kgo.RetryBackoffFn(func(int) time.Duration { return time.Millisecond }))
	var err error
	out.compressor, err = kgo.DefaultCompressor(kafkaclient.Compression(o.Compression))
	return out, err
}

func (o *output) checkTemplates(env *plugin.Env) {
	check := func(option string, t event.Template) {
		env.Reads(option, t.Fields()...)
		if t.Err() != nil {
			env.Errorf(plugin.CodeInvalidOption, env.Within(option, t.String()), "%s: %v", option, t.Err())
		}
	}
	check("topic_id", o.TopicID)
	if o.MessageKey != nil {
		check("message_key", *o.MessageKey)
	}
	for _, header := range o.MessageHeaders {
		check("message_headers", header.Value)
	}
	if err := kafkaclient.CheckTopic(o.TopicID.String()); err != nil && o.TopicID.IsStatic() {
		env.Errorf(plugin.CodeInvalidOption, env.At("topic_id"), "topic_id: %v", err)
	}
}

// Start makes the client, which connects when it is first used.
func (o *output) Start(context.Context) (err error) {
	versions := kversion.Stable()
	versions.SetMaxKeyVersion(kmsg.Produce.Int16(), 12) // later ones name topics by an id that can go stale
	o.client, err = kgo.NewClient(append(o.connect, kgo.MaxVersions(versions))...)
	return err
}

func (o *output) Close() error {
	if o.client != nil {
		o.client.Close()
	}
	return nil
}

// Policy sets InFlight in order to get a delivery.Passage, where batches in doubt are noted.
func (o *output) Policy() plugin.Policy {
	p := plugin.Policy{Timeout: o.RequestTimeout, FirstBackoff: max(o.RetryBackoff, time.Millisecond), InFlight: 1}
	p.MaxBackoff = max(o.ReconnectBackoffMax, p.FirstBackoff)
	if o.Retries != nil {
		p.MaxAttempts = *o.Retries + 1
	}
	return p
}
