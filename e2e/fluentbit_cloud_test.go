//go:build unix

package e2e

import (
	"compress/gzip"
	"context"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/sasl/plain"

	"github.com/sluice/sluice/internal/wire/kafkaclient/kafkatest"
)

func TestFluentBitKafkaOutput(t *testing.T) {
	t.Parallel()
	topic := kafkatest.Fake(t, 7, kfake.SeedTopics(7, "audit", "unlisted"))
	for _, format := range []string{"format: json, timestamp_format: iso8601_ns", "format: raw, raw_log_key: k", "format: msgpack, timestamp_key: t"} {
		config := writeFile(t, "f.yaml", fmt.Sprintf(`pipeline:
  inputs: [{name: stdin}]
  outputs: [{name: kafka, match: '*', brokers: %q, topics: 'logs, audit', topic_key: to, message_key_field: k,
    rdkafka.request.required.acks: -1, rdkafka.compression.codec: gzip, rdkafka.log.connection.close: false, %s}]`, topic.Address, format))
		output(t, `[1.5, {"to":"audit","k":"123456789"}]`+"\n"+`[1.5, {"to":"unlisted","k":7}]`+"\n", "-c", config, "--api.enabled=false")
	}
	reader, err := kgo.NewClient(kgo.SeedBrokers(topic.Address), kgo.ConsumeTopics("logs", "audit"))
	if err != nil {
		t.Fatal(err)
	}
	defer reader.Close()
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	var got []string
	for len(got) < 6 && ctx.Err() == nil {
		reader.PollFetches(ctx).EachRecord(func(r *kgo.Record) {
			const crc32OfKey = 0xcbf43926
			if (r.Topic == "audit") != (r.Key != nil) || r.Key != nil && r.Partition != crc32OfKey%7 {
				t.Errorf("the key %q is in partition %d of %s", r.Key, r.Partition, r.Topic)
			}
			got = append(got, string(r.Value))
		})
	}
	for _, want := range []string{
		`{"@timestamp":"1970-01-01T00:00:01.500000000Z","to":"unlisted","k":7}`,
		"123456789",
		"\x83\xa1t\xcb\x3f\xf8\x00\x00\x00\x00\x00\x00\xa2to\xa8unlisted\xa1k\x07",
	} {
		if !slices.Contains(got, want) {
			t.Errorf("%q is not among %q", want, got)
		}
	}
}

func TestFluentBitKafkaInput(t *testing.T) {
	t.Parallel()
	topic := kafkatest.Fake(t, 1, kfake.EnableSASL(), kfake.Superuser("PLAIN", "u", `p"w`))
	login := kgo.SASL(plain.Auth{User: "u", Pass: `p"w`}.AsMechanism())
	writer, err := kgo.NewClient(kgo.SeedBrokers(topic.Address), login)
	if err != nil {
		t.Fatal(err)
	}
	defer writer.Close()
	if err := writer.ProduceSync(t.Context(), &kgo.Record{Topic: "logs", Key: []byte("k"), Value: []byte(`{"a":1}`)}).FirstErr(); err != nil {
		t.Fatal(err)
	}
	dir := t.TempDir()
	d := startDaemon(t, "--api.enabled=false", "-c", writeFile(t, "f.yaml", fmt.Sprintf(`pipeline:
  inputs: [{name: kafka, tag: in, brokers: %q, topics: '^lo,other', format: json, poll_ms: 100, rdkafka.auto.offset.reset: smallest, rdkafka.client.rack: a,
    rdkafka.security.protocol: sasl_plaintext, rdkafka.sasl.mechanisms: PLAIN, rdkafka.sasl.username: u, rdkafka.sasl.password: 'p"w'}]
  outputs: [{name: file, match: in, path: %q}]`, topic.Address, dir)))
	d.until("the record", func() bool {
		return strings.Contains(strings.Join(linesOf(dir+"/in"), ""), `{"topic":"logs","partition":0,"offset":0,"error":null,"key":"k","payload":{"a":1}}`)
	})
	d.terminate()
}

func TestFluentBitS3Output(t *testing.T) {
	t.Parallel()
	uploads := make(chan string, 10)
	bucket := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		var body io.Reader = r.Body
		if r.Header.Get("Content-Encoding") == "gzip" {
			body, _ = gzip.NewReader(body)
		}
		text, _ := io.ReadAll(body)
		uploads <- fmt.Sprint(r.URL.Path, " ", r.Header.Get("X-Amz-Acl"), " ", string(text))
	}))
	defer bucket.Close()
	for options, want := range map[string]string{
		`upload_timeout: 1m, total_file_size: 1M`: `^/b/fluent-bit-logs/a\.%d-c/1970/01/02/00/00/00-object\w{8}  \{"date":"1970-01-02T00:00:00.000000Z","log":"hi"\}\n$`,
		`s3_key_format: '/$TAG[2]/$TAG[1]/%j/$UUID.gz', s3_key_format_tag_delimiters: .-, compression: gzip, log_key: log, canned_acl: private`: `^/b/c/%d/002/\w{8}\.gz private hi\n$`,
	} {
		run := command(t, "--api.enabled=false", "-c", writeFile(t, "f.yaml", fmt.Sprintf(`pipeline:
  inputs: [{name: stdin, tag: a.%%d-c}]
  outputs: [{name: s3, match: '*', bucket: b, endpoint: %q, %s}]`, bucket.URL, options)))
		run.Env = append(run.Environ(), "AWS_ACCESS_KEY_ID=id", "AWS_SECRET_ACCESS_KEY=secret", "AWS_EC2_METADATA_DISABLED=true")
		run.Stdin = strings.NewReader(`[86400, {"log":"hi"}]` + "\n")
		if out, err := run.CombinedOutput(); err != nil || len(uploads) != 1 {
			t.Fatalf("%v, after %d uploads:\n%s", err, len(uploads), out)
		}
		if got := <-uploads; !regexp.MustCompile(want).MatchString(got) {
			t.Errorf("got %q, want %s", got, want)
		}
	}
}
