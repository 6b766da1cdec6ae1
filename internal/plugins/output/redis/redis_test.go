package redis

import (
	"bufio"
	"context"
	"fmt"
	"net"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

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

// serve answers each command with what reply returns.
func serve(t *testing.T, reply func(words []event.Value) string) *linktest.Server {
	var mu sync.Mutex
	return linktest.Serve(t, func(c net.Conn) {
		for r := bufio.NewReader(c); ; {
			command, err := resp.Read(r, 1<<20)
			if err != nil {
				return
			}
			mu.Lock()
			text := reply(command.Items())
			mu.Unlock()
			fmt.Fprint(c, text, "\r\n")
		}
	})
}

func TestContract(t *testing.T) {
	plugintest.Output(t, func(t *testing.T) plugintest.Destination {
		var lines atomic.Value
		lines.Store("")
		s := serve(t, func(words []event.Value) string {
			var text strings.Builder
			for _, value := range words[2:] {
				text.WriteString(value.Text() + "\n")
			}
			lines.Store(lines.Load().(string) + text.String())
			return ":1"
		})
		return plugintest.Destination{
			Output: start(t, s.Options+`, "key": "k", "data_type": "list"`), Break: s.Break,
			Received: func() []string { return plugintest.Messages(t, lines.Load().(string)) },
		}
	})
}

func TestFaults(t *testing.T) {
	const list = `, "key": "k", "data_type": "list"`
	always := func(reply string) *linktest.Server { return serve(t, func([]event.Value) string { return reply }) }
	linktest.WantRetry(t, start(t, linktest.Silent(t).Options+list), context.DeadlineExceeded.Error())
	linktest.WantRetry(t, start(t, linktest.Silent(t).Options+list+`, "timeout": 0.05`), "timeout")
	linktest.WantRetry(t, start(t, always("-WRONGPASS no").Options+list+`, "password": "p"`), "WRONGPASS")
	linktest.WantRetry(t, start(t, always("-WRONGTYPE no").Options+list), "WRONGTYPE")
	linktest.WantRetry(t, start(t, always("+QUEUED").Options+list), "unexpected reply")

	out := start(t, fmt.Sprintf(`"host": [%q, %q], "shuffle_hosts": false`+list, always("-READONLY replica").Address, always(":1").Address))
	linktest.WantRetry(t, out, "READONLY")
	plugintest.Deliver(t, out, `{}`)
}

func TestMalformedHost(t *testing.T) {
	problems := plugintest.Problems(t, plugintest.NewLoader(t, Spec(), jsoncodec.Spec()), `{"host": "redis://a", "key": "k", "data_type": "list"}`)
	plugintest.WantProblem(t, problems, plugin.CodeInvalidOption, "name or address")
}
