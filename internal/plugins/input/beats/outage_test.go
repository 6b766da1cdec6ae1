package beats

import (
	"io"
	"net"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/sluice/sluice/event"
	"github.com/sluice/sluice/internal/budget"
	"github.com/sluice/sluice/internal/eventops"
	"github.com/sluice/sluice/internal/load/loadtest"
	"github.com/sluice/sluice/plugin/plugintest"
)

// counting is a blocked sink that counts what it takes.
type counting struct {
	blocked
	events *atomic.Int64
}

func (c counting) Push(events []*event.Event) error {
	c.events.Add(int64(len(events)))
	return c.blocked.Push(events)
}

func TestAnOutageBlocksNoWriteAndAnAbandonedConnectionAddsNothing(t *testing.T) {
	l := loader(t)
	loadtest.Of(l).Host.Budget = budget.New(4 << 20)
	one := window(1) + object(1, `{"message":"`+strings.Repeat("x", 100_000)+`"}`)
	for abandoned, want := range map[bool]int64{false: 4, true: 1} {
		synctest.Test(t, func(t *testing.T) {
			in, sink := start(t, l, "").Plugin.(*input), counting{blocked{room: make(chan struct{})}, new(atomic.Int64)}
			client, server := net.Pipe()
			go func() { _ = in.serve(server, sink) }()
			_ = client.SetWriteDeadline(time.Now().Add(time.Second))
			if _, err := io.WriteString(client, strings.Repeat(one, 4)); err != nil {
				t.Fatal(err)
			}
			if abandoned {
				client.Close()
			}
			go func() { _, _ = io.Copy(io.Discard, client) }()
			time.Sleep(time.Minute)
			close(sink.room)
			time.Sleep(time.Second)
			client.Close()
			synctest.Wait()
			if got, held := sink.events.Load(), loadtest.Of(l).Host.Budget.Report().Held; got != want || held != 0 {
				t.Errorf("abandoned %v: %d events, and %d bytes are held", abandoned, got, held)
			}
		})
	}
}

func TestABadEventIsTaggedAndItsWindowGoesOn(t *testing.T) {
	l := loader(t)
	l.Host.Limits.EventBytes, l.Host.Limits.DecompressedBytes, l.Host.Limits.Nesting = 20, 100_000, 2
	synctest.Test(t, func(t *testing.T) {
		c, sink, wantAck := piped(t, start(t, l, `,"enrich":"none"`))
		defer c.Close()
		long := `{"message":"` + strings.Repeat("x", 90_000) + `"}`
		_, _ = io.WriteString(c, window(5)+packed(object(1, long)+object(2, long)+object(3, `{"a":[[1]]}`)+object(4, `1`)+object(5, `{"n":5}`)))
		events := sink.Wait(5)
		var got []string
		for _, e := range events {
			text, _ := e.Text(event.PathOf("message"))
			tags, _ := e.Get(event.PathOf("tags"))
			got = append(got, text+" "+tags.Text())
		}
		const cut = `{"message":"xxxxxxxx ["_jsonparsefailure", "_toolong"]|`
		if want := cut + cut + `{"a":[[1]]} ["_jsonparsefailure"]|1 ["_jsonparsefailure"]| `; strings.Join(got, "|") != want {
			t.Errorf("got %q", got)
		}
		eventops.Release(events, nil)
		wantAck("2A" + u32(5))
	})
}

func TestAMessageThatIsALargeArrayGoesInParts(t *testing.T) {
	address, sink := listening(t, loader(t), `,"codec":"json"`)
	for _, e := range exchange(t, dial(t, address), sink, 3, 3000, `{"from":"me","message":"[`+strings.Repeat("{},", 2999)+`{}]"}`) {
		if !e.Has(event.PathOf("from")) || !e.HasTag("beats_input_codec_json_applied") {
			t.Fatal(plugintest.JSON(e))
		}
	}
}
