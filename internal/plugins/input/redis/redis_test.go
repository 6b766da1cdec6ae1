package redis

import (
	"bufio"
	"context"
	"net"
	"testing"
	"time"

	"github.com/sluice/sluice/event"
	"github.com/sluice/sluice/internal/net/linktest"
	jsoncodec "github.com/sluice/sluice/internal/plugins/codec/json"
	"github.com/sluice/sluice/internal/wire/resp"
	"github.com/sluice/sluice/plugin"
	"github.com/sluice/sluice/plugin/plugintest"
)

func start(t *testing.T, options string) *plugintest.Instance {
	return plugintest.Start(t, plugintest.NewLoader(t, Spec(), jsoncodec.Spec()), "{"+options+"}")
}

func TestTrouble(t *testing.T) {
	s := linktest.Silent(t)
	in := start(t, s.Options+`, "key": "k", "data_type": "channel", "timeout": 0.05`)
	_, stop := plugintest.RunUntilStopped(t, in)
	defer stop()
	linktest.WantTrouble(t, in, s.Address)
	s.Break()
	linktest.WantTrouble(t, in, "refused")
}

func TestAPopInFlightSurvivesAStop(t *testing.T) {
	ctx, stop := context.WithCancel(t.Context())
	s := linktest.Serve(t, func(c net.Conn) {
		for r := bufio.NewReader(c); ; {
			command, err := resp.Read(r, 100)
			if err != nil {
				return
			}
			reply := []byte("*0\r\n")
			if command.Items()[0].Text() == "take" {
				stop()
				time.Sleep(20 * time.Millisecond)
				reply = resp.AppendCommand(nil, "k", `{"n": 1}`)
			}
			_, _ = c.Write(reply)
		}
	})
	in := start(t, s.Options+`, "key": "k", "data_type": "list", "batch_count": 1, "command_map": {"blpop": "take"}`)
	sink, since := plugintest.NewSink(in), event.Now()
	if err := in.Plugin.(plugin.Input).Run(ctx, sink); err != nil {
		t.Fatal(err)
	}
	plugintest.WantEvents(t, plugintest.Restamp(sink.Wait(0), since), `{"n": 1}`)
}
