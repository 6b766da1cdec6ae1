package kafka

import (
	"strings"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/sluice/sluice/internal/lang/regex"
	"github.com/sluice/sluice/internal/queue/kafka/consumer"
	"github.com/sluice/sluice/internal/wire/kafkaclient"
	"github.com/sluice/sluice/plugin"
)

// Options are the input's options.
type Options struct {
	Topics          []string     `opt:"topics" default:"logstash" help:"The topics to read."`
	TopicsPattern   *string      `opt:"topics_pattern" help:"Read every topic whose whole name matches this regular expression, and not topics. New ones are found every metadata_max_age_ms."`
	GroupID         string       `opt:"group_id" default:"logstash" help:"The consumer group. Its members share the partitions, and it keeps their offsets."`
	Codec           plugin.Codec `opt:"codec" default:"plain" help:"How a record's value becomes events."`
	ConsumerThreads int          `opt:"consumer_threads" default:"1" min:"1" max:"1024" help:"How many members of the group this input is. Each decodes on a core of its own."`
	AutoOffsetReset string       `opt:"auto_offset_reset" default:"latest" enum:"earliest,latest,none" help:"Where to start in a partition for which the group has no usable offset; none reads nothing of it, and reports that."`
	DecorateEvents  string       `opt:"decorate_events" default:"none" enum:"none,basic,extended,false,true" help:"basic (or true) sets topic, consumer_group, partition, offset, key and timestamp in [@metadata][kafka]; extended adds the headers that are UTF-8."`

	Strategy        string        `opt:"partition_assignment_strategy" help:"range, round_robin, sticky or cooperative_sticky, or a list of their Java classes. By default range, then cooperative_sticky, as in Logstash."`
	GroupProtocol   string        `opt:"group_protocol,advanced" default:"classic" enum:"classic,consumer" help:"With consumer the brokers assign the partitions, which needs Kafka 4."`
	GroupInstanceID string        `opt:"group_instance_id,advanced" help:"A name under which this member keeps its partitions over a quick restart. With several threads, each adds -0, -1 and so on."`
	IsolationLevel  string        `opt:"isolation_level,advanced" default:"read_uncommitted" enum:"read_uncommitted,read_committed" help:"read_committed leaves out the records of aborted and open transactions."`
	AutoCreate      bool          `opt:"auto_create_topics,advanced" default:"true" help:"Ask the brokers to create a topic that is missing."`
	ExcludeInternal bool          `opt:"exclude_internal_topics,advanced" default:"true" help:"Keep topics_pattern from matching Kafka's own topics."`
	CheckCRCs       bool          `opt:"check_crcs,advanced" default:"true" help:"Verify the checksums of records."`
	OnOversized     string        `opt:"on_oversized_batch,advanced" default:"read" enum:"read,halt,skip" help:"What a batch of records that unpacks to more than limits.decompressed_bytes causes: it is unpacked a record at a time, its partition is not read further, or its records are lost and counted."`
	AutoCommit      bool          `opt:"enable_auto_commit,advanced" default:"true" help:"false overrides auto_commit_interval_ms. Either way, only what is safe is committed."`
	CommitInterval  time.Duration `opt:"auto_commit_interval_ms,advanced" unit:"ms" min:"0" help:"The least time between two commits. By default an offset is committed within 100 ms of its events being safe."`
	MaxPollRecords  int           `opt:"max_poll_records,advanced" default:"500" min:"1" help:"The most records to decode and queue at once."`
	MaxPollInterval time.Duration `opt:"max_poll_interval_ms,advanced" unit:"ms" default:"300000" min:"0" help:"How long the group waits for this member in a rebalance. A member that is held back for longer still stays in the group."`
	FetchMaxBytes   int           `opt:"fetch_max_bytes,advanced" default:"52428800" min:"0" max:"2147483647" help:"The most bytes to fetch from one broker at once, up to 512 MiB, or fewer if limits.memory is small. A larger batch of records still gets through."`
	PartitionBytes  int           `opt:"max_partition_fetch_bytes,advanced" default:"1048576" min:"0" max:"2147483647" help:"The same for one partition."`
	FetchMinBytes   int           `opt:"fetch_min_bytes,advanced" default:"1" min:"0" max:"2147483647" help:"How many bytes a broker gathers before it answers a fetch."`
	FetchMaxWait    time.Duration `opt:"fetch_max_wait_ms,advanced" unit:"ms" default:"500" min:"0" help:"How long a broker waits for fetch_min_bytes; at least 10 ms."`

	KeyDeserializer   string `opt:"key_deserializer_class,advanced" enum:"org.apache.kafka.common.serialization.StringDeserializer,org.apache.kafka.common.serialization.ByteArrayDeserializer" help:"Either gives the key as text."`
	ValueDeserializer string `opt:"value_deserializer_class,advanced" enum:"org.apache.kafka.common.serialization.StringDeserializer,org.apache.kafka.common.serialization.ByteArrayDeserializer" help:"The first, the default, replaces what is not UTF-8. The second gives the codec the bytes as they are."`
	Envelope          string `opt:"envelope,advanced" enum:"text,json" help:"In place of the codec, make Fluent Bit's records, with the keys topic, partition, offset, error, key and payload. With json, a payload that is JSON is parsed."`
	RecordTag         string `opt:"record_tag,advanced" help:"The tag of those records."`
	Registry
	consumer.Membership
	kafkaclient.Options

	PollTimeout struct{} `opt:"poll_timeout_ms" ignored:"records are read as soon as they arrive"`
}

// maxFetchBytes leaves room, within the largest response that the client reads, for one more batch.
const maxFetchBytes = 512 << 20

// keyAndHeaderBytes is the room in a record beside a value of limits.event_bytes.
const keyAndHeaderBytes = 64 << 10

// config checks the options, and returns what all the input's consumers have in common.
func (o Options) config(env *plugin.Env) consumer.Config {
	opts := append(append(o.Load(env), o.Opts(env)...), o.balancing(env)...)
	opts = append(opts, kgo.RebalanceTimeout(max(o.MaxPollInterval, 100*time.Millisecond)), kgo.BrokerMaxReadBytes(2*maxFetchBytes),
		kgo.FetchMinBytes(int32(o.FetchMinBytes)), kgo.FetchMaxWait(max(o.FetchMaxWait, 10*time.Millisecond)))
	if o.AutoCreate && o.TopicsPattern == nil { // a topic that matched, and was deleted, must not come back
		opts = append(opts, kgo.AllowAutoTopicCreation())
	}
	if !o.CheckCRCs {
		opts = append(opts, kgo.DisableFetchCRCValidation())
	}
	if o.GroupID == "" {
		env.Errorf(plugin.CodeInvalidOption, env.At("group_id"), "group_id is empty")
	}
	config := consumer.Config{
		Client: opts, Group: o.GroupID, Topics: o.Topics, Rescan: max(o.MetadataMaxAge, 100*time.Millisecond), Reset: o.AutoOffsetReset,
		ReadCommitted: o.IsolationLevel == "read_committed", Log: env.Log,
		FetchBytes: min(max(o.FetchMaxBytes, 1), maxFetchBytes), PartitionBytes: max(o.PartitionBytes, 1),
		Memory: env.Memory(plugin.Reading), Members: o.ConsumerThreads,
		DecompressedBytes: env.Limits.DecompressedBytes, OnOversized: consumer.Oversized(o.OnOversized),
		RecordBytes: min(env.Limits.DecompressedBytes, env.Limits.EventBytes+keyAndHeaderBytes),
	}
	if o.AutoCommit {
		config.CommitInterval = o.CommitInterval
	}
	if o.TopicsPattern != nil {
		config.Match = o.matcher(env)
		return config
	}
	if len(o.Topics) == 0 {
		env.Errorf(plugin.CodeInvalidOption, env.At("topics"), "topics names no topic")
	}
	for _, topic := range o.Topics {
		if err := kafkaclient.CheckTopic(topic); err != nil {
			env.Errorf(plugin.CodeInvalidOption, env.Within("topics", topic), "topics: %v", err).
				Hintf(`list several as ["one", "two"], or match them with topics_pattern`)
		}
	}
	return config
}

// matcher uses our own engine, since patterns that leave topics out need lookahead.
func (o Options) matcher(env *plugin.Env) func(string, bool) bool {
	pattern, err := regex.Compile(*o.TopicsPattern, regex.Options{})
	if err == nil {
		pattern, err = regex.Compile(`\A(?:`+*o.TopicsPattern+`)\z`, regex.Options{})
	}
	if err != nil {
		env.Errorf(plugin.CodeInvalidOption, env.At("topics_pattern"), "topics_pattern: %v", err)
	}
	return func(topic string, internal bool) bool {
		matched, err := pattern.NewMatcher().Find(topic, 0)
		if err != nil {
			env.Log.Warn("cannot tell whether topics_pattern matches, so the topic is not read", "topic", topic, "error", err)
		}
		return matched && (!internal || !o.ExcludeInternal)
	}
}

func (o Options) balancing(env *plugin.Env) []kgo.Opt {
	const option = "partition_assignment_strategy"
	if o.GroupProtocol == "consumer" {
		for _, classic := range []string{option, "heartbeat_interval_ms", "session_timeout_ms"} {
			if env.IsSet(classic) {
				env.Warnf(plugin.CodeIgnored, env.At(classic), "%s has no effect, since with group_protocol consumer the brokers set it", classic)
			}
		}
		return []kgo.Opt{kgo.ServerSideBalancer(), kgo.Balancers(kgo.CooperativeStickyBalancer())}
	}
	if o.Strategy == "" {
		return []kgo.Opt{kgo.Balancers(kgo.RangeBalancer(), kgo.CooperativeStickyBalancer())}
	}
	var balancers []kgo.GroupBalancer
	for name := range strings.SplitSeq(o.Strategy, ",") {
		switch strings.TrimPrefix(strings.TrimSpace(name), "org.apache.kafka.clients.consumer.") {
		case "range", "RangeAssignor":
			balancers = append(balancers, kgo.RangeBalancer())
		case "round_robin", "RoundRobinAssignor":
			balancers = append(balancers, kgo.RoundRobinBalancer())
		case "sticky", "StickyAssignor":
			balancers = append(balancers, kgo.StickyBalancer())
		case "cooperative_sticky", "CooperativeStickyAssignor":
			balancers = append(balancers, kgo.CooperativeStickyBalancer())
		default:
			env.Errorf(plugin.CodeUnsupported, env.At(option), "the %s %q is not supported", option, name).
				Hintf("write range, round_robin, sticky or cooperative_sticky")
		}
	}
	return []kgo.Opt{kgo.Balancers(balancers...)}
}
