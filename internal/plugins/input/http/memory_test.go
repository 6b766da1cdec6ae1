package http

import (
	"compress/gzip"
	"context"
	"fmt"
	"runtime"
	"strings"
	"testing"

	"github.com/sluice/sluice/event"
	"github.com/sluice/sluice/internal/budget"
	"github.com/sluice/sluice/internal/eventops"
	"github.com/sluice/sluice/internal/load/loadtest"
	"github.com/sluice/sluice/internal/plugins/codec/json"
	"github.com/sluice/sluice/internal/plugins/codec/plain"
	"github.com/sluice/sluice/plugin/plugintest"
)

const asJSON = "Content-Type: application/json"

// gated is a sink that hands each part to the test, and waits for its word.
type gated struct {
	parts chan []*event.Event
	next  chan struct{}
}

func (g gated) Push(events []*event.Event) error {
	g.parts <- events
	<-g.next
	eventops.Release(events, nil)
	return nil
}

func (g gated) Offer(_ context.Context, events []*event.Event) error { return g.Push(events) }

func startWithBudget(t *testing.T, options string) (*fixture, gated, *budget.Budget) {
	l := plugintest.NewLoader(t, Spec(), plain.Spec(), json.Spec())
	loadtest.Of(l).Host.Budget = budget.New(256 << 10)
	f := &fixture{input: plugintest.Start(t, l, `{"host":"127.0.0.1","port":0`+options+`}`).Plugin.(*input), t: t}
	sink := gated{make(chan []*event.Event, 1), make(chan struct{})}
	go func() { _ = f.Run(t.Context(), sink) }()
	return f, sink, loadtest.Of(l).Host.Budget
}

func TestALargeBodyGoesInPartsAndOthersAreRefusedWhole(t *testing.T) {
	t.Parallel()
	const n = 30_000
	var items []string
	for i := range n {
		items = append(items, fmt.Sprintf(`{"n":%d}`, i))
	}
	f, sink, _ := startWithBudget(t, `,"queue_timeout":"10ms"`)
	for _, body := range []string{"[" + strings.Join(items, ",") + "]", strings.Join(items, "\n")} {
		c := f.post(body, asJSON)
		for got := 0; got < n; sink.next <- struct{}{} {
			part := <-sink.parts
			if got == 0 {
				f.want(f.post(strings.Repeat(body, 10), asJSON), 429, "limits.memory")
			}
			if first, _ := part[0].Get(event.PathOf("n")); len(part) > 1024 || first.Text() != fmt.Sprint(got) || !part[0].Has(event.PathOf("host")) {
				t.Fatalf("after %d events came %d, from %s", got, len(part), plugintest.JSON(part[0]))
			}
			got += len(part)
		}
		f.want(c, 200, "ok")
	}
}

func TestAStalledBodyGivesWay(t *testing.T) {
	t.Parallel()
	f, sink, memory := startWithBudget(t, `,"queue_timeout":"1m"`)
	close(sink.next)
	body := strings.Repeat("x", 100_000)
	stalled := f.send("POST / HTTP/1.1\r\nHost: h\r\nContent-Length: 100001\r\n\r\n" + body)
	for memory.Report().Held < int64(len(body)) {
		runtime.Gosched()
	}
	f.want(f.post(body), 200, "ok")
	f.want(stalled, 408, "stalled")
}

func TestABadItemLosesNothingOfALargeArray(t *testing.T) {
	t.Parallel()
	f := start(t, queued)
	f.want(f.post("["+strings.Repeat("{},", 2000)+"oops,{}]", asJSON), 200, "ok")
	f.want(f.post("[{},{},1]", asJSON), 200, "ok")
	if events := f.stop(); len(events) != 2002 || messages(events[2000:]) != "oops,{}]|[{},{},1]" {
		t.Errorf("%d events", len(events))
	}
}

func TestBinaryBodiesAreRefusedAndTextIsNot(t *testing.T) {
	t.Parallel()
	const octets, protobuf = "application/octet-stream", "\n\x1d\n\x0b\x12\tcheckout\x12\x0e\t\x80\xa4\x01\x00\x10\x09"
	f := start(t, queued)
	for _, c := range []struct {
		contentType, body string
		status            int
	}{
		{"application/x-protobuf", "\n\thello you", 415}, {octets, protobuf, 415}, {"", protobuf, 415}, {"application/json", protobuf, 415},
		{octets, "\n\x05hello", 415}, {"text/plain", packWith(gzip.NewWriter, "text"), 415}, {octets, "\x81\xa1a\x01", 415},
		{octets, "caf\xe9\r\n", 200}, {octets, "\x1b[31mred\x1b[0m", 200}, {octets, "\xff\xfeh\x00\xe9\x00", 200}, {octets, "8=FIX\x019=5\x01", 200},
		{"text/plain; charset=UTF-16BE", "\x00h\x04\x10\x00\xe9", 200}, {octets, "\x93\xfa\x96\x7b", 200}, {"text/plain", "\x00\x00\x00hole \xe9", 200},
	} {
		f.want(f.post(c.body, "Content-Type: "+c.contentType), c.status, "")
	}
	if events := f.stop(); len(events) != 7 {
		t.Errorf("%d events", len(events))
	}
	for _, name := range []string{"BINARY", "UTF-16LE"} {
		f = start(t, queued+`,"codec":{"plain":{"charset":"`+name+`"}}`)
		f.want(f.post(protobuf, "Content-Type: "+octets), 200, "ok")
		f.stop()
	}
}
