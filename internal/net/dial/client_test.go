package dial

import (
	"bufio"
	"context"
	"fmt"
	"log/slog"
	"net"
	"strconv"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/sluice/sluice/event"
	"github.com/sluice/sluice/internal/delivery"
	"github.com/sluice/sluice/internal/delivery/tune"
	"github.com/sluice/sluice/internal/monitor"
	"github.com/sluice/sluice/plugin"
)

// paddedLines is an output that writes one long line for each event, starting with its number.
type paddedLines struct {
	*Client
	numbers map[*event.Event]int
}

func (paddedLines) Policy() plugin.Policy {
	return plugin.Policy{InFlight: 8, FirstBackoff: 20 * time.Millisecond, MaxBackoff: 20 * time.Millisecond}
}

func (o paddedLines) Send(ctx context.Context, events []*event.Event, r *plugin.Results) error {
	return o.Write(ctx, r, fmt.Appendf(nil, "%d %s\n", o.numbers[events[0]], strings.Repeat("x", 50_000)))
}

func TestBatchesOverlapAndKeepTheirOrderThroughResets(t *testing.T) {
	const total = 200
	l, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer l.Close()
	out := paddedLines{NewClient(TCP(l.Addr().String(), nil)), map[*event.Event]int{}}
	defer out.Close()
	events := make([]*event.Event, total)
	for n := range events {
		events[n] = event.New(nil, event.Value{})
		out.numbers[events[n]] = n
	}
	sender := delivery.NewSender(delivery.Config{Output: out, Settings: tune.Settings{InFlight: 1, BatchSize: 1, BatchSetting: "set", Ordered: true}, Counters: new(monitor.Vertex), Log: slog.New(slog.DiscardHandler)})
	go func() {
		for n := range events {
			sender.Take(events[n:n+1], events[n].Size())
		}
	}()

	// The first connections are cut after a few lines, with later batches on their way.
	for connections, last := 0, -1; last < total-1; connections++ {
		c, err := l.Accept()
		if err != nil {
			t.Fatal(err)
		}
		_ = c.(*net.TCPConn).SetReadBuffer(64 << 10)
		lines := bufio.NewReader(c)
		for read := 0; last < total-1 && (read < 3 || connections >= 5); read++ {
			line, err := lines.ReadString('\n')
			if err != nil {
				t.Fatal(err)
			}
			number, _, _ := strings.Cut(line, " ")
			n, _ := strconv.Atoi(number)
			if read > 0 && n != last+1 {
				t.Fatalf("on connection %d, %d follows %d", connections, n, last)
			}
			last = n
		}
		if last == total-1 {
			sender.Wait()
		}
		c.Close()
	}
}

func TestAWriteGivesUpOnlyOnceThePeerHasStalled(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c := NewClient(TCP("peer:1", nil))
		c.pool.slots <- struct{}{} // other batches are being written
		done := make(chan error, 1)
		go func() { done <- c.Write(t.Context(), new(plugin.Results), []byte("x")) }()
		for range 10 {
			c.progress.Store(int64(monitor.Clock()))
			time.Sleep(50 * time.Second)
		}
		if len(done) > 0 {
			t.Fatalf("gave up on a peer that takes batches: %v", <-done)
		}
		if err := <-done; err == nil || err.Error() != "peer:1 has taken no events for 1m0s" {
			t.Errorf("got %v", err)
		}
	})
}
