package tcp

import (
	"io"
	"net"
	"runtime"
	"strings"
	"sync"
	"testing"

	"github.com/sluice/sluice/event"
	"github.com/sluice/sluice/internal/budget"
	"github.com/sluice/sluice/internal/load/loadtest"
	"github.com/sluice/sluice/internal/plugins/codec/line"
	"github.com/sluice/sluice/internal/plugins/codec/multiline"
	"github.com/sluice/sluice/internal/plugins/codec/netflow"
	"github.com/sluice/sluice/internal/text/framing"
	"github.com/sluice/sluice/plugin/plugintest"
)

func TestLinesBeyondTheBudgetArriveAndOnlyAStalledOneIsCut(t *testing.T) {
	for _, codec := range []string{`"line"`, `{"multiline":{"pattern":"^ ","what":"previous"}}`} {
		t.Run(codec, func(t *testing.T) {
			t.Parallel()
			l := plugintest.NewLoader(t, Spec(), line.Spec(), multiline.Spec())
			loadtest.Of(l).Host.Budget = budget.New(1 << 20)
			in := plugintest.Start(t, l, `{"host":"127.0.0.1","port":0,"dns_reverse_lookup_enabled":false,"codec":`+codec+`}`)
			sink, stop := plugintest.RunUntilStopped(t, in)
			connect := func() net.Conn {
				c, err := net.Dial("tcp", in.Plugin.(*server).Addr().String())
				if err != nil {
					t.Fatal(err)
				}
				return c
			}
			stalled, long := "x"+strings.Repeat("é", 300_000), strings.Repeat("y", 600_000)
			hoarder := connect()
			_, _ = io.WriteString(hoarder, stalled[:len(stalled)-1]) // inside a character
			for loadtest.Of(l).Host.Budget.Report().Held < int64(len(stalled)) {
				runtime.Gosched()
			}
			var senders sync.WaitGroup
			for range 3 {
				c := connect()
				senders.Go(func() {
					defer c.Close()
					_, _ = io.WriteString(c, long+"\n")
				})
			}
			senders.Wait()
			sink.Wait(4)
			_, _ = io.WriteString(hoarder, stalled[len(stalled)-1:]+"\nnext\n")
			hoarder.Close()
			sink.Wait(6)
			var pieces, whole string
			for _, e := range stop() {
				text, _ := e.Text(event.PathOf("message"))
				if e.HasTag(framing.TagPiece) {
					pieces += text
				} else {
					whole += text
				}
			}
			if held := loadtest.Of(l).Host.Budget.Report().Held; pieces != stalled || whole != long+long+long+"next" || held != 0 {
				t.Errorf("%d bytes came in pieces and %d whole; %d are still held", len(pieces), len(whole), held)
			}
		})
	}
}

func TestAStopReleasesWhatTheCodecHolds(t *testing.T) {
	l, memory := plugintest.NewLoader(t, Spec(), netflow.Spec()), budget.New(1<<20)
	loadtest.Of(l).Host.Budget = memory
	t.Run("until the input is closed", func(t *testing.T) {
		in := plugintest.Start(t, l, `{"host":"127.0.0.1","port":0,"dns_reverse_lookup_enabled":false,"codec":"netflow"}`)
		_, stop := plugintest.RunUntilStopped(t, in)
		const flowWithoutTemplate = "\x01\x00\x00\x06\x00\x05"
		send(t, in, "\x00\x0a\x00\x16"+strings.Repeat("\x00", 12)+flowWithoutTemplate)
		for memory.Report().Held == 0 {
			runtime.Gosched()
		}
		stop()
	})
	if held := memory.Report().Held; held != 0 {
		t.Errorf("%d bytes are still held", held)
	}
}
