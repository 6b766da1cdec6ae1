package kafka_test

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/sluice/sluice/internal/delivery"
	"github.com/sluice/sluice/internal/net/tlsconfig/tlstest"
	"github.com/sluice/sluice/plugin"
	"github.com/sluice/sluice/plugin/plugintest"
)

func cluster(t *testing.T, partitions int32, opts ...kfake.Opt) (*kfake.Cluster, string) {
	c, err := kfake.NewCluster(append(opts, kfake.SeedTopics(partitions, "logs"))...)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(c.Close)
	return c, strings.Join(c.ListenAddrs(), ",")
}

// refuse answers every write with the error until mend is called.
func refuse(c *kfake.Cluster, code *kerr.Error) (mend func()) {
	var mended atomic.Bool
	c.ControlKey(kmsg.Produce.Int16(), func(r kmsg.Request) (kmsg.Response, error, bool) {
		if mended.Load() {
			return nil, nil, false
		}
		c.KeepControl()
		response := r.ResponseKind().(*kmsg.ProduceResponse)
		for _, topic := range r.(*kmsg.ProduceRequest).Topics {
			answer := kmsg.ProduceResponseTopic{Topic: topic.Topic}
			for _, p := range topic.Partitions {
				answer.Partitions = append(answer.Partitions, kmsg.ProduceResponseTopicPartition{Partition: p.Partition, ErrorCode: code.Code})
			}
			response.Topics = append(response.Topics, answer)
		}
		return response, nil, true
	})
	return func() { mended.Store(true) }
}

func TestContract(t *testing.T) {
	for _, more := range []string{``, `,"acks":"all","compression_type":"lz4","message_key":"%{message}"`} {
		plugintest.Output(t, func(t *testing.T) plugintest.Destination {
			c, brokers := cluster(t, 5)
			return plugintest.Destination{
				Output:   start(t, brokers, "logs", more),
				Received: func() []string { return values(records(t, brokers, "logs")) },
				Break:    func() func() { return refuse(c, kerr.NotEnoughReplicas) },
			}
		})
	}
}

// javaPartitions is where the Java producer puts these keys in a topic of 12 partitions.
var javaPartitions = map[string]int32{
	"": 9, "a": 4, "ab": 2, "abc": 3, "abcd": 8, "abcde": 1, "user-1": 8, "user-2": 8, "10.0.0.17": 11, "żółć": 5, "日本語": 10, "a rather longer key, of 33 bytes.": 8,
}

func TestKeysGoWhereTheJavaClientPutsThem(t *testing.T) {
	_, brokers := cluster(t, 12)
	out := start(t, brokers, "logs", `,"message_key":"%{message}","message_headers":{"from":"sluice","key":"<%{message}>"}`)
	for key := range javaPartitions {
		plugintest.Deliver(t, out, messages(key)...)
	}
	got := records(t, brokers, "logs")
	for _, r := range got {
		key := string(r.Value)
		if r.Key == nil || string(r.Key) != key || r.Partition != javaPartitions[key] || time.Since(r.Timestamp).Abs() > time.Minute ||
			fmt.Sprintf("%s", r.Headers) != "[{from sluice} {key <"+key+">}]" {
			t.Errorf("%q: %+v", key, r)
		}
	}
	if len(got) != len(javaPartitions) {
		t.Errorf("%d records", len(got))
	}
}

func TestPartitionersWithoutAHash(t *testing.T) {
	for more, want := range map[string][]int{
		``:                {0, 0, 0, 8},
		`,"batch_size":0`: {2, 2, 2, 2},
		`,"partitioner":"round_robin","message_key":"k"`:             {2, 2, 2, 2},
		`,"partitioner":"uniform_sticky","message_key":"%{message}"`: {0, 0, 0, 8},
	} {
		_, brokers := cluster(t, 4)
		plugintest.Deliver(t, start(t, brokers, "logs", more), messages(strings.Fields("a b c d e f g h")...)...)
		counts := make([]int, 4)
		for _, r := range records(t, brokers, "logs") {
			if counts[r.Partition]++; (r.Key != nil) != strings.Contains(more, "key") {
				t.Errorf("%s: the key is %q", more, r.Key)
			}
		}
		if slices.Sort(counts); !slices.Equal(counts, want) {
			t.Errorf("%s: the partitions have %v", more, counts)
		}
	}
}

func TestBadEventsAreRejectedAloneAndTheRestKeepTheirOrder(t *testing.T) {
	_, brokers := cluster(t, 1, kfake.AllowAutoTopicCreation())
	out := start(t, brokers, "%{topic}", `,"max_request_size":300,"acks":"all"`)
	var objects, want []string
	for i, topic := range []string{"logs", "../x", "logs", "new", "logs", "logs"} {
		message := strings.Repeat(fmt.Sprint(i), 150+i/5*100)
		if objects = append(objects, fmt.Sprintf(`{"topic":%q,"message":%q}`, topic, message)); i%2 == 0 {
			want = append(want, message)
		}
	}
	wantOutcomes(t, plugintest.Send(t.Context(), out, plugintest.Events(t, append(objects, `{}`)...)), "ok rejected ok ok ok rejected rejected")
	if got := values(records(t, brokers, "logs")); !slices.Equal(got, want) || len(records(t, brokers, "new")) != 1 {
		t.Errorf("got %q", got)
	}
}

func TestWhatEachRefusalMeans(t *testing.T) {
	for _, c := range []struct {
		topic string
		code  *kerr.Error
		want  string
	}{
		{"logs", kerr.MessageTooLarge, "halve"},
		{"logs", kerr.InvalidRecord, "halve"},
		{"logs", kerr.TopicAuthorizationFailed, "retry"},
		{"%{message}", kerr.TopicAuthorizationFailed, "retry"},
		{"%{message}", kerr.InvalidTopicException, "rejected"},
		{"%{message}", kerr.RequestTimedOut, "retry"},
	} {
		fake, brokers := cluster(t, 1)
		refuse(fake, c.code)
		wantOutcomes(t, plugintest.Send(t.Context(), start(t, brokers, c.topic, ""), plugintest.Events(t, messages("logs")...)), c.want)
	}
}

func TestAMovedLeaderIsFollowed(t *testing.T) {
	c, brokers := cluster(t, 1)
	out := start(t, brokers, "logs", `,"acks":"all"`)
	for node := range int32(3) {
		if err := c.MoveTopicPartition("logs", 0, node); err != nil {
			t.Fatal(err)
		}
		plugintest.Deliver(t, out, messages(fmt.Sprint(node))...)
	}
	if got := values(records(t, brokers, "logs")); !slices.Equal(got, []string{"0", "1", "2"}) {
		t.Errorf("got %q", got)
	}
}

// lossy is a listener whose connections can be made to lose what the broker answers.
type lossy struct {
	net.Listener
	mute *atomic.Bool
}

type lossyConn struct {
	net.Conn
	mute *atomic.Bool
}

func (l lossy) Accept() (net.Conn, error) {
	conn, err := l.Listener.Accept()
	return lossyConn{conn, l.mute}, err
}

func (c lossyConn) Write(p []byte) (int, error) {
	if c.mute.Load() {
		return len(p), nil
	}
	return c.Conn.Write(p)
}

func mutable(t *testing.T) (brokers string, mute *atomic.Bool) {
	mute = new(atomic.Bool)
	_, brokers = cluster(t, 1, kfake.NumBrokers(1), kfake.ListenFn(func(network, address string) (net.Listener, error) {
		l, err := net.Listen(network, address)
		return lossy{l, mute}, err
	}))
	return brokers, mute
}

func TestALostAnswerDuplicatesOnlyWithoutIdempotence(t *testing.T) {
	for acks, want := range map[string]string{"all": "^first a b last$", "1": "^first( a b){2,3} last$"} {
		brokers, mute := mutable(t)
		out, events := start(t, brokers, "logs", `,"acks":"`+acks+`"`), plugintest.Events(t, messages("a", "b")...)
		plugintest.Deliver(t, out, messages("first")...)
		passage := delivery.Passage{Notes: new(sync.Map)}
		send := func(ctx context.Context) []error {
			var results plugin.Results
			passage.Attach(&results)
			rest := out.Plugin.(plugin.Output).Send(ctx, events, &results)
			return []error{results.Outcome(0, rest), results.Outcome(1, rest)}
		}
		ctx, cancel := context.WithTimeout(t.Context(), 300*time.Millisecond)
		mute.Store(true)
		wantOutcomes(t, send(ctx), "retry retry")
		cancel()
		mute.Store(false)
		// The first try may find the connection that the deadline broke, and lose its answer too.
		if errors.Join(send(t.Context())...) != nil {
			wantOutcomes(t, send(t.Context()), "ok ok")
		}
		plugintest.Deliver(t, out, messages("last")...)
		if got := strings.Join(values(records(t, brokers, "logs")), " "); !regexp.MustCompile(want).MatchString(got) {
			t.Errorf("acks %s: got %s", acks, got)
		}
	}
}

func TestAnAttemptEndsAtItsDeadlineBehindAnotherToASilentBroker(t *testing.T) {
	brokers, mute := mutable(t)
	out := start(t, brokers, "logs", `,"request_timeout_ms":4000`)
	mute.Store(true)
	patient, stop := context.WithCancel(t.Context())
	ended := make(chan []error)
	go func() { ended <- plugintest.Send(patient, out, plugintest.Events(t, messages("patient")...)) }()
	time.Sleep(20 * time.Millisecond)
	ctx, cancel := context.WithTimeout(t.Context(), 50*time.Millisecond)
	defer cancel()
	if err := plugintest.Send(ctx, out, plugintest.Events(t, messages("hasty")...))[0]; !errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("got %v", err)
	}
	stop()
	wantOutcomes(t, <-ended, "retry")
	mute.Store(false)
	plugintest.Deliver(t, out, messages("later")...)
	if got := values(records(t, brokers, "logs")); !slices.Equal(got, []string{"later"}) {
		t.Errorf("events were sent after their attempt had ended: %q", got)
	}
}

func TestADeadBroker(t *testing.T) {
	gone, dead := cluster(t, 1, kfake.NumBrokers(1))
	gone.Close()
	if err := plugintest.Send(t.Context(), start(t, dead, "logs", ""), plugintest.Events(t, `{}`))[0]; !errors.Is(err, syscall.ECONNREFUSED) {
		t.Errorf("got %v", err)
	}
	_, alive := cluster(t, 1, kfake.NumBrokers(1))
	for _, seeds := range []string{dead + ", PLAINTEXT://" + alive, alive + "," + dead} {
		plugintest.Deliver(t, start(t, seeds, "logs", `,"acks":"all"`), `{}`)
	}
}

func TestTLSAndSASL(t *testing.T) {
	ca := tlstest.NewCA(t)
	me, server := ca.Issue("me"), ca.Server(true)
	server.Certificates[0] = ca.Issue("broker", "elsewhere.test").TLS
	_, brokers := cluster(t, 1, kfake.TLS(server), kfake.EnableSASL(), kfake.Superuser("SCRAM-SHA-512", "me", `pa"ss`))
	write := func(name string, text ...string) string {
		path := filepath.Join(t.TempDir(), name)
		if err := os.WriteFile(path, []byte(strings.Join(text, "")), 0o600); err != nil {
			t.Fatal(err)
		}
		return path
	}
	certificate, _ := os.ReadFile(me.File)
	key, _ := os.ReadFile(me.KeyFile)
	jaas := write("jaas.conf", `KafkaClient { a.ScramLoginModule required username="me" password="pa\"ss"; };`)
	send := func(keystore, truststore, more string) error {
		return plugintest.Send(t.Context(), start(t, brokers, "logs", fmt.Sprintf(`,"security_protocol":"SASL_SSL","sasl_mechanism":"SCRAM-SHA-512","jaas_path":%q,
			"ssl_keystore_location":%q,"ssl_keystore_password":"changeit","ssl_truststore_location":%q,"ssl_truststore_password":"changeit"%s`,
			jaas, keystore, truststore, more)), plugintest.Events(t, `{}`))[0]
	}
	const anyHost = `,"ssl_endpoint_identification_algorithm":""`
	pem := write("me.pem", string(key), string(certificate))
	for keystore, truststore := range map[string]string{me.JKS("changeit"): ca.JKS("changeit"), me.PKCS12("changeit"): ca.PKCS12("changeit"), pem: ca.File} {
		if err := send(keystore, truststore, anyHost); err != nil {
			t.Errorf("%s: %v", keystore, err)
		}
	}
	wantOutcomes(t, []error{
		send(pem, ca.File, ""),
		send(pem, tlstest.NewCA(t).File, anyHost),
		send(pem, ca.File, anyHost+`,"sasl_jaas_config":"a.B required username=me password=wrong;"`),
	}, "retry retry retry")
}

func TestBadOptions(t *testing.T) {
	const sasl = `"topic_id":"t","security_protocol":"SASL_PLAINTEXT"`
	for _, c := range []struct {
		options string
		code    plugin.Code
		text    string
	}{
		{`"topic_id":"a b"`, plugin.CodeInvalidOption, "not a topic's name"},
		{`"topic_id":"t","bootstrap_servers":"one:9092,two"`, plugin.CodeInvalidOption, `"two" in bootstrap_servers is not host:port`},
		{`"topic_id":"t","partitioner":"com.example.Mine"`, plugin.CodeUnsupported, "com.example.Mine"},
		{`"topic_id":"t","linger_ms":5`, plugin.CodeIgnored, "linger_ms"},
		{`"topic_id":"t","sasl_jaas_config":"x"`, plugin.CodeIgnored, "security_protocol is PLAINTEXT"},
		{fmt.Sprintf(`"topic_id":"t","security_protocol":"SSL","ssl_keystore_location":%q,"ssl_keystore_password":"wrong"`,
			tlstest.NewCA(t).Issue("me").JKS("changeit")), plugin.CodeInvalidOption, "ssl_keystore_password"},
		{sasl, plugin.CodeMissingOption, "GSSAPI"},
		{sasl + `,"sasl_mechanism":"PLAIN"`, plugin.CodeMissingOption, "sasl_jaas_config or jaas_path"},
		{sasl + `,"sasl_mechanism":"PLAIN","sasl_jaas_config":"a.B required username=u;"`, plugin.CodeInvalidOption, "a username and a password"},
	} {
		plugintest.WantProblem(t, plugintest.Problems(t, loader(t), "{"+c.options+"}"), c.code, c.text)
	}
}
