package syslog

import (
	"fmt"
	"net/netip"
	"slices"
	"strings"
	"testing"

	"github.com/sluice/sluice/event"
	"github.com/sluice/sluice/internal/net/listen"
	"github.com/sluice/sluice/plugin"
	"github.com/sluice/sluice/plugin/plugintest"
)

func TestACutMessageStillEndsAtItsCount(t *testing.T) {
	_, in := start(t, "")
	var b event.Batch
	f := &framer{codec: in.codec.NewDecoder(), limit: 100}
	for _, data := range []string{"1", "0 <1>a\xc3", "\xa9\nbcd4 <2>e"} {
		f.Decode(&b, data)
		f.Cut(&b)
	}
	for _, e := range b.Events {
		e.Root().Delete(event.TimestampKey)
	}
	plugintest.WantEvents(t, b.Events, `{"message":"<1>a","tags":["_linepiece"]}`, `{"message":"é\nbcd","tags":["_linepiece"]}`, `{"message":"<2>e"}`)
}

// partSink notes the size of each push, and counts the events of each sender.
type partSink struct {
	plugin.Sink
	in    *input
	sizes []int
	hosts map[string]int
}

func (s *partSink) Push(events []*event.Event) error {
	s.in.Annotate(events)
	s.sizes = append(s.sizes, len(events))
	for _, e := range events {
		host, _ := e.Text(event.PathOf("host"))
		s.hosts[host]++
	}
	return nil
}

func TestArraysInDatagramsEnterInParts(t *testing.T) {
	_, in := start(t, `, "codec": "json"`)
	sink := &partSink{in: in, hosts: map[string]int{}}
	array := "[" + strings.Repeat(`{"message":"x"},`, 2999) + `{"message":"x"}]`
	err := in.datagramReader(sink)([]listen.Datagram{{From: netip.MustParseAddr("192.0.2.1"), Text: array}, {From: netip.MustParseAddr("192.0.2.2"), Text: array}})
	if err != nil || slices.Max(sink.sizes) > 1025 || fmt.Sprint(sink.hosts) != "map[192.0.2.1:3000 192.0.2.2:3000]" {
		t.Errorf("got parts of %v from %v, and the error %v", sink.sizes, sink.hosts, err)
	}
}
