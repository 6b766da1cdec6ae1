package fluentbit

import (
	"slices"
	"strconv"
	"strings"

	"github.com/sluice/sluice/internal/graph"
	"github.com/sluice/sluice/internal/lang/regex"
	"github.com/sluice/sluice/plugin"
)

// spelled returns the first of an option's names that is written, or else the first.
func (s *section) spelled(keys ...string) string {
	s.asked = append(s.asked, keys...)
	i := slices.IndexFunc(keys, func(key string) bool { return len(s.entries(key)) > 0 })
	return keys[max(i, 0)]
}

// commaWords returns the items of a value that has commas between them.
func (s *section) commaWords(key, fallback string) []string {
	return strings.FieldsFunc(s.text(key, fallback), func(c rune) bool { return c == ',' || c == ' ' })
}

// passRdkafka passes properties of librdkafka on to the options that have their names, with underscores.
func (c component) passRdkafka(properties ...string) component {
	for _, property := range properties {
		c.pass(strings.ReplaceAll(property, ".", "_"), "rdkafka."+property)
	}
	return c
}

// kafkaClient translates what the input and the output share.
func (c component) kafkaClient() component {
	s := c.from
	key := s.spelled("rdkafka.bootstrap.servers", "rdkafka.metadata.broker.list", "brokers")
	if s.text(key, "") == "" {
		s.need("brokers")
	}
	servers, brokers := s.passed(key, ""), s.commaWords(key, "")
	for i, broker := range brokers {
		if !strings.Contains(broker[strings.LastIndexAny(broker, "]/")+1:], ":") {
			brokers[i] += ":9092"
			servers.Text = strings.Join(brokers, ",")
		}
	}
	c.set("bootstrap_servers", servers).set("client_id", s.passed(s.spelled("rdkafka.client.id", "client_id"), "fluent-bit"))
	c.passRdkafka("request.timeout.ms", "retry.backoff.ms", "reconnect.backoff.max.ms")
	c.pass("metadata_max_age_ms", s.spelled("rdkafka.topic.metadata.refresh.interval.ms", "rdkafka.metadata.max.age.ms"))
	s.ignore("it tunes librdkafka's connections or its log", "rdkafka.socket.*", "rdkafka.log*", "rdkafka.debug", "rdkafka.api.version.*",
		"rdkafka.broker.*", "rdkafka.statistics.interval.ms", "rdkafka.connections.max.idle.ms", "rdkafka.reconnect.backoff.ms",
		"rdkafka.retry.backoff.max.ms", "rdkafka.receive.message.max.bytes", "rdkafka.client.dns.lookup", "rdkafka.topic.metadata.refresh.fast.*")
	return c.kafkaSecurity()
}

func (c component) kafkaSecurity() component {
	s := c.from
	protocol := strings.ToUpper(s.choice("rdkafka.security.protocol", "plaintext", "ssl", "sasl_plaintext", "sasl_ssl"))
	mechanism := strings.ToUpper(s.text(s.spelled("rdkafka.sasl.mechanism", "rdkafka.sasl.mechanisms"), "GSSAPI"))
	cluster := s.text("aws_msk_iam_cluster_arn", "")
	if s.flag("aws_msk_iam", false) || cluster != "" {
		protocol, mechanism = "SASL_SSL", "AWS_MSK_IAM"
	}
	c.set("security_protocol", protocol)

	if s.text("rdkafka.ssl.ca.location", "") != "probe" {
		c.pass("ssl_truststore_location", "rdkafka.ssl.ca.location")
	}
	c.pass("ssl_certificate", "rdkafka.ssl.certificate.location").pass("ssl_key", "rdkafka.ssl.key.location")
	c.passRdkafka("ssl.key.password", "ssl.keystore.location", "ssl.keystore.password")
	checksName := s.choice("rdkafka.ssl.endpoint.identification.algorithm", "https", "none") == "https"
	if !s.flag("rdkafka.enable.ssl.certificate.verification", true) {
		c.set("ssl_verification_mode", "none")
	} else if !checksName {
		c.set("ssl_verification_mode", "certificate")
	}

	if strings.HasPrefix(protocol, "SASL") {
		c.kafkaLogin(mechanism)
	}
	s.ignoreRest("this security.protocol and sasl.mechanism do not use it", "rdkafka.sasl.username", "rdkafka.sasl.password", "rdkafka.sasl.kerberos.service.name")
	return c
}

func (c component) kafkaLogin(mechanism string) {
	s := c.from
	c.set("sasl_mechanism", textAt(s.place(s.spelled("rdkafka.sasl.mechanism", "rdkafka.sasl.mechanisms")), mechanism))
	switch mechanism {
	case "AWS_MSK_IAM":
	case "GSSAPI":
		c.set("sasl_kerberos_service_name", s.passed("rdkafka.sasl.kerberos.service.name", "kafka"))
		c.set("sasl_username", s.passed("rdkafka.sasl.kerberos.principal", "kafkaclient")).passRdkafka("sasl.kerberos.keytab")
		s.ignore("each connection gets a ticket of its own", "rdkafka.sasl.kerberos.min.time.before.relogin")
		s.refuse("name a keytab in rdkafka.sasl.kerberos.keytab, or run kinit beside Sluice", "rdkafka.sasl.kerberos.kinit.cmd")
	case "OAUTHBEARER":
		s.choice("rdkafka.sasl.oauthbearer.method", "oidc")
		c.pass("sasl_username", "rdkafka.sasl.oauthbearer.client.id").pass("sasl_password", "rdkafka.sasl.oauthbearer.client.secret")
		c.passRdkafka("sasl.oauthbearer.scope", "sasl.oauthbearer.token.endpoint.url")
		module := "OAuthBearerLoginModule required"
		for _, extension := range s.commaWords("rdkafka.sasl.oauthbearer.extensions", "") {
			name, value, _ := strings.Cut(extension, "=")
			module += " extension_" + name + "=" + strconv.Quote(value)
		}
		c.set("sasl_jaas_config", module+";")
	default:
		c.passRdkafka("sasl.username", "sasl.password")
	}
}

func kafkaInput(s *section) component {
	c := s.input("kafka").kafkaClient().kafkaTopics().set("record_tag", s.passed("tag", s.instance))
	c.set("envelope", strings.Replace(s.choice("format", "none", "json"), "none", "text", 1))
	c.set("group_id", s.passed(s.spelled("rdkafka.group.id", "group_id"), "fluent-bit"))
	start := s.choice("rdkafka.auto.offset.reset", "latest", "largest", "end", "earliest", "smallest", "beginning", "error")
	switch start {
	case "earliest", "smallest", "beginning":
		c.set("auto_offset_reset", "earliest")
	case "error":
		c.set("auto_offset_reset", "none")
	}
	c.set("isolation_level", s.choice("rdkafka.isolation.level", "read_committed", "read_uncommitted"))
	c.set("auto_create_topics", s.flag("rdkafka.allow.auto.create.topics", false)).passFlag("check_crcs", "rdkafka.check.crcs")
	c.passRdkafka("group.instance.id", "group.protocol", "session.timeout.ms", "heartbeat.interval.ms", "max.poll.interval.ms",
		"fetch.min.bytes", "fetch.max.bytes", "auto.commit.interval.ms", "client.rack")
	c.pass("fetch_max_wait_ms", "rdkafka.fetch.wait.max.ms")
	c.pass("max_partition_fetch_bytes", s.spelled("rdkafka.max.partition.fetch.bytes", "rdkafka.fetch.message.max.bytes"))
	if s.text("rdkafka.group.protocol", "") != "consumer" {
		strategies := s.text("rdkafka.partition.assignment.strategy", "range,roundrobin")
		c.set("partition_assignment_strategy", strings.NewReplacer("roundrobin", "round_robin", "-", "_").Replace(strategies))
	}
	s.ignore("an offset is committed once its records are safe", "enable_auto_commit", "rdkafka.enable.auto.commit", "rdkafka.enable.auto.offset.store")
	s.ignore("records are read as they arrive, within limits.memory", "poll_ms", "poll_timeout_ms", "buffer_max_size",
		"rdkafka.queued.*", "rdkafka.message.max.bytes", "rdkafka.fetch.error.backoff.ms", "rdkafka.fetch.queue.backoff.ms")
	return c
}

// kafkaTopics translates the topics to read. To librdkafka, one that starts with ^ is a pattern.
func (c component) kafkaTopics() component {
	s := c.from
	s.need("topics")
	var names []graph.Value
	var patterns []string
	for _, topic := range s.commaWords("topics", "") {
		if strings.HasPrefix(topic, "^") {
			patterns = append(patterns, "(?:"+topic+").*")
			continue
		}
		name, _, hasPartitions := strings.Cut(topic, ":")
		if hasPartitions {
			s.problems.Warnf(plugin.CodeIgnored, s.place("topics"), "the partitions in %s are ignored", topic).Hintf("as in Fluent Bit, the group assigns them")
		}
		names = append(names, textAt(s.place("topics"), name))
		patterns = append(patterns, regex.Quote(name))
	}
	if len(patterns) > len(names) {
		return c.set("topics_pattern", textAt(s.place("topics"), strings.Join(patterns, "|")))
	}
	return c.setList("topics", names)
}

func kafkaOutput(s *section) component {
	c := s.component("output-kafka").kafkaClient().set("codec", s.kafkaCodec())
	var topics []graph.Value
	for _, topic := range s.commaWords("topics", "fluent-bit") {
		topics = append(topics, textAt(s.place("topics"), topic))
	}
	if len(topics) > 0 {
		c.set("topic_id", topics[0])
	}
	c.passKey("topic_field", "topic_key").passKey("message_key_field", "message_key_field").pass("message_key", "message_key")
	if dynamic := s.flag("dynamic_topic", false); !dynamic && s.text("topic_key", "") != "" {
		c.setList("allowed_topics", topics)
	}

	acks := s.choice(s.spelled("rdkafka.request.required.acks", "rdkafka.acks"), "all", "-1", "0", "1")
	c.set("acks", strings.Replace(acks, "-1", "all", 1)).pass("max_request_size", "rdkafka.message.max.bytes")
	c.passChoice("compression_type", s.spelled("rdkafka.compression.codec", "rdkafka.compression.type"), "none", "gzip", "snappy", "lz4", "zstd")
	switch s.choice("rdkafka.partitioner", "consistent_random", "consistent", "murmur2_random", "murmur2", "random") {
	case "consistent_random", "consistent":
		c.set("partitioner", "consistent_random")
	case "random":
		c.set("partitioner", "uniform_sticky")
	}
	s.ignore("Sluice sizes and sends its requests itself", "queue_full_retries", "group_id", "rdkafka.queue.buffering.*", "rdkafka.linger.ms", "rdkafka.batch.*",
		"rdkafka.max.in.flight*", "rdkafka.compression.level", "rdkafka.sticky.partitioning.linger.ms", "rdkafka.delivery.report.only.error")
	s.ignore("writes are idempotent whenever acks is all", "rdkafka.enable.idempotence")
	s.ignore("Retry_Limit says how often a record is tried", "rdkafka.retries", "rdkafka.message.send.max.retries", "rdkafka.message.timeout.ms", "rdkafka.delivery.timeout.ms")
	return c
}

// passKey is pass for one key of a record, which is no accessor, and an option that takes a field.
func (c component) passKey(option, key string) component {
	if name := c.from.text(key, ""); name != "" {
		c.set(option, textAt(c.from.place(key), "["+name+"]"))
	}
	return c
}

func (s *section) kafkaCodec() component {
	codec := s.component("codec-record").set("date_key", s.passed("timestamp_key", "@timestamp"))
	codec.passChoice("date_format", "timestamp_format", "double", "iso8601", "iso8601_ns")
	format := s.choice("format", "json", "msgpack", "raw")
	s.ignore("it is for a Format that Sluice does not write", "gelf_*", "schema*", "serializer.framing", "otlp_logs_partition_by_resource")
	if format == "raw" {
		s.need("raw_log_key")
		return codec.set("format", "raw").pass("value_key", "raw_log_key")
	}
	s.ignore("it needs Format raw", "raw_log_key")
	if format == "msgpack" {
		return codec.set("format", "msgpack_map")
	}
	return codec.set("format", "json_stream")
}
