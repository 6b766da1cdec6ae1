package udp

import (
	"context"
	"fmt"
	"io"
	"net"
	"runtime"
	"testing"

	"github.com/sluice/sluice/event"
	"github.com/sluice/sluice/internal/plugins/codec/json"
	"github.com/sluice/sluice/internal/plugins/codec/line"
	"github.com/sluice/sluice/internal/plugins/codec/plain"
	"github.com/sluice/sluice/plugin/plugintest"
)

func loaded(t *testing.T, options string) (*plugintest.Instance, net.Conn) {
	in := plugintest.Start(t, plugintest.NewLoader(t, Spec(), plain.Spec(), line.Spec(), json.Spec()), `{"host":"127.0.0.1","port":0,`+options+`}`)
	c, err := net.Dial("udp", in.Plugin.(*input).Addr().String())
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { c.Close() })
	return in, c
}

func TestFields(t *testing.T) {
	for _, c := range []struct {
		options, datagram string
		want              []string
	}{
		{`"codec":"line"`, "a\nb", []string{`{"message":"a","host":"127.0.0.1"}`, `{"message":"b","host":"127.0.0.1"}`}},
		{`"codec":"json","ecs_compatibility":"v8"`, `[{"host":{"name":"n"}},{"host":"own"}]`, []string{`{"host":{"name":"n","ip":"127.0.0.1"}}`, `{"host":"own"}`}},
		{`"add_field":{"host":"added"}`, "a\n", []string{`{"message":"a\n","host":"added"}`}},
		{`"buffer_size":3,"source_ip_fieldname":"from"`, "abcd", []string{`{"message":"abc","from":"127.0.0.1","tags":["_toolong"]}`}},
	} {
		in, conn := loaded(t, c.options)
		_, stop := plugintest.RunUntilStopped(t, in)
		_, _ = conn.Write(nil)
		_, _ = io.WriteString(conn, c.datagram)
		plugintest.WantEvents(t, stop(), c.want...) // which reads what has arrived
	}
}

// gated is a sink that takes nothing until it is opened.
type gated struct {
	*plugintest.Sink
	open chan struct{}
}

func (g gated) Push(events []*event.Event) error {
	<-g.open
	return g.Sink.Push(events)
}

func TestEveryDatagramIsDeliveredOrCounted(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("only Linux counts drops")
	}
	const sent = 2000
	in, conn := loaded(t, `"queue_size":50,"receive_buffer_bytes":16384`)
	udp, sink, done := in.Plugin.(*input), gated{plugintest.NewSink(in), make(chan struct{})}, make(chan error)
	ctx, cancel := context.WithCancel(t.Context())
	go func() { done <- udp.Run(ctx, sink) }()
	for i := range sent {
		fmt.Fprintf(conn, "%05d", i)
	}
	cancel()
	close(sink.open)
	if err := <-done; err != nil {
		t.Fatal(err)
	}
	events, last := sink.Wait(0), ""
	if dropped := int(udp.Drops()["overflow"]); dropped == 0 || len(events)+dropped != sent {
		t.Errorf("%d delivered and %d dropped, of %d", len(events), dropped, sent)
	}
	for _, e := range events {
		text, _ := e.Text(event.PathOf("message"))
		if text <= last {
			t.Fatalf("%s came after %s", text, last)
		}
		last = text
	}
}
