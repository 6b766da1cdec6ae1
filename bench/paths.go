//go:build unix

package main

import (
	"bytes"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net"
	"net/http/httptest"
	"os"
	"time"

	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"
)

const (
	// envelopeShare is how many lines of -lines go to one of Filebeat's events, which is about as many times as long.
	envelopeShare = 4

	lineInput = `stdin { }`
	// envelopeInput keeps no copy of each event's JSON, since the beats input keeps none.
	envelopeInput = `stdin { ecs_compatibility => disabled codec => json_lines { ecs_compatibility => disabled } }`
	kafkaInput    = `kafka { bootstrap_servers => "${KAFKA}" topics => ["filebeat"] group_id => "${GROUP}" auto_offset_reset => "earliest" codec => json }`
	fileOutput    = `file { path => "${OUT}" codec => json_lines }`
	// filebeatOutput writes where Filebeat itself would, and streamOutput to the default data stream.
	filebeatOutput = `elasticsearch { hosts => ["${BULK}"] index => "%{[@metadata][beat]}-%{[@metadata][version]}" action => "create" manage_template => false }`
	streamOutput   = `elasticsearch { hosts => ["${BULK}"] }`
)

// route is a pipeline without filters.
type route struct{ name, input, queue, output string }

// traffic is Filebeat's events, in the form that each input takes.
type traffic struct {
	events           int
	lines, recording string
	windows          []int64
	broker           string
}

// paths times the ways in and out that most estates use, each alone and then together.
func (b *bench) paths() error {
	t := traffic{events: max(b.lines/envelopeShare, 1), lines: b.path("filebeat.json"), recording: b.path("filebeat.beats")}
	err := writeEnvelopes(t.lines, b.input, t.events)
	if err != nil {
		return err
	}
	if t.windows, err = recordFilebeat(t.recording, t.lines, t.events); err != nil {
		return err
	}
	broker, err := kfake.NewCluster(kfake.NumBrokers(1), kfake.SeedTopics(4, "filebeat"))
	if err != nil {
		return err
	}
	defer broker.Close()
	t.broker = broker.ListenAddrs()[0]
	if err := t.produce(); err != nil {
		return err
	}
	for _, r := range []route{
		{"beats in", beatsInput, "memory", fileOutput},
		{"disk queue", envelopeInput, "persisted", fileOutput},
		{"elasticsearch out", envelopeInput, "memory", filebeatOutput},
		{"beats, disk queue and elasticsearch", beatsInput, "persisted", filebeatOutput},
		{"kafka in", kafkaInput, "memory", fileOutput},
		{"bare lines, disk queue", lineInput, "persisted", fileOutput},
		{"bare lines, elasticsearch out", lineInput, "memory", streamOutput},
	} {
		contenders := []contender{{"Sluice", func() (sample, error) { return b.runRoute(b.sluice, r, t) }}}
		if b.baseline != "" {
			contenders = append(contenders, contender{"Baseline", func() (sample, error) { return b.runRoute(b.baseline, r, t) }})
		}
		if _, err := b.table(r.name, contenders...); err != nil {
			return err
		}
	}
	return nil
}

// produce fills the topic as Filebeat does by default: in batches of up to 1 MB, with gzip at level 4.
func (t traffic) produce() error {
	client, err := kgo.NewClient(kgo.SeedBrokers(t.broker), kgo.DefaultProduceTopic("filebeat"),
		kgo.ProducerBatchCompression(kgo.GzipCompression().WithLevel(4)))
	if err != nil {
		return err
	}
	defer client.Close()
	var produced kgo.FirstErrPromise
	err = eachLine(t.lines, func(line []byte) bool {
		client.Produce(context.Background(), &kgo.Record{Value: bytes.Clone(line)}, produced.Promise())
		return true
	})
	return errors.Join(err, produced.Err())
}

// runRoute runs a binary, with Logstash's default of ECS, until every event has come out.
func (b *bench) runRoute(binary string, r route, t traffic) (sample, error) {
	receiver := new(bulkReceiver)
	server := httptest.NewServer(receiver)
	defer server.Close()
	config := b.path("route.conf")
	address, err := freeAddress()
	text := fmt.Sprintf("input { %s } output { %s }", r.input, r.output)
	if err = errors.Join(err, b.clean(), os.WriteFile(config, []byte(text), 0o644)); err != nil {
		return sample{}, err
	}
	source, events := t.lines, t.events
	if r.input == lineInput {
		source, events = b.input, b.lines
	}
	lines, err := os.Open(source)
	if err != nil {
		return sample{}, err
	}
	defer lines.Close()
	cmd := b.commandOf(binary, config, "--pipeline.ecs_compatibility", "v8", "--queue.type", r.queue)
	cmd.Env = append(cmd.Env, fmt.Sprint("PORT=", address.Port), "BULK="+server.URL, "KAFKA="+t.broker, "GROUP="+rand.Text())

	await := func() (time.Time, error) {
		if r.output == fileOutput {
			return awaitLines(b.path("out.json"), events)
		}
		return receiver.await(events)
	}
	switch r.input {
	case kafkaInput:
		return b.execute(cmd, events, await)
	case beatsInput:
		return b.execute(cmd, events, func() (time.Time, error) {
			if err := t.send(address); err != nil {
				return time.Time{}, err
			}
			return await()
		})
	}
	cmd.Stdin = lines
	s, err := b.execute(cmd, events, nil)
	if err == nil {
		_, err = await()
	}
	return s, err
}

// send sends the recording once Sluice listens, and returns when all of it is acknowledged.
func (t traffic) send(address *net.TCPAddr) error {
	c, err := net.Dial("tcp", address.String())
	for start := time.Now(); err != nil && time.Since(start) < 10*time.Second; {
		time.Sleep(time.Millisecond)
		c, err = net.Dial("tcp", address.String())
	}
	if err != nil {
		return err
	}
	defer c.Close()
	return sendWindows(t.recording, t.windows)(func() (net.Conn, error) { return c, nil })
}
