package redis

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"net"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/sluice/sluice/internal/net/linktest"
	jsoncodec "github.com/sluice/sluice/internal/plugins/codec/json"
	"github.com/sluice/sluice/plugin"
	"github.com/sluice/sluice/plugin/plugintest"
)

func start(t *testing.T, options string) *plugintest.Instance {
	return plugintest.Start(t, plugintest.NewLoader(t, Spec(), jsoncodec.Spec()), "{"+options+"}")
}

func readCommand(r *bufio.Reader) (words []string, err error) {
	var count, size int
	_, err = fmt.Fscanf(r, "*%d\n", &count)
	for ; err == nil && count > 0; count-- {
		if _, err = fmt.Fscanf(r, "$%d\n", &size); err == nil {
			word := make([]byte, size+2)
			_, err = io.ReadFull(r, word)
			words = append(words, string(word[:size]))
		}
	}
	return words, err
}

// serve answers each command with what reply returns.
func serve(t *testing.T, reply func(words []string) string) *linktest.Server {
	var mu sync.Mutex
	return linktest.Serve(t, func(c net.Conn) {
		for r := bufio.NewReader(c); ; {
			command, err := readCommand(r)
			if err != nil {
				return
			}
			text := "-ERR unknown command" // as before Redis 6
			if command[0] != "hello" {
				mu.Lock()
				text = reply(command)
				mu.Unlock()
			}
			fmt.Fprint(c, text, "\r\n")
		}
	})
}

func TestContract(t *testing.T) {
	plugintest.Output(t, func(t *testing.T) plugintest.Destination {
		var lines atomic.Value
		lines.Store("")
		s := serve(t, func(words []string) string {
			var text strings.Builder
			for _, value := range words[2:] {
				text.WriteString(value + "\n")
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
	always := func(reply string) *linktest.Server { return serve(t, func([]string) string { return reply }) }
	linktest.WantRetry(t, start(t, linktest.Silent(t).Options+list), context.DeadlineExceeded.Error())
	linktest.WantRetry(t, start(t, linktest.Silent(t).Options+list+`, "timeout": 0.05`), "timeout")
	linktest.WantRetry(t, start(t, always("-WRONGPASS no").Options+list+`, "password": "p"`), "WRONGPASS")
	linktest.WantRetry(t, start(t, always("-WRONGTYPE no").Options+list), "WRONGTYPE")
	linktest.WantRetry(t, start(t, always("+QUEUED").Options+list), "unexpected reply")

	out := start(t, fmt.Sprintf(`"host": [%q, %q], "shuffle_hosts": false`+list, always("-READONLY replica").Address, always(":1").Address))
	linktest.WantRetry(t, out, "READONLY")
	plugintest.Deliver(t, out, `{}`)
}

func TestOneAttemptSendsOnce(t *testing.T) {
	for _, more := range []string{"", `, "cluster": true`} {
		var pushes atomic.Int64
		s := linktest.Serve(t, func(c net.Conn) {
			for r := bufio.NewReader(c); ; {
				command, err := readCommand(r)
				switch {
				case err != nil:
					return
				case command[0] == "rpush":
					pushes.Add(1)
					return
				case command[0] == "cluster" && command[1] == "slots":
					fmt.Fprintf(c, "*1\r\n*3\r\n:0\r\n:16383\r\n*2\r\n$9\r\n127.0.0.1\r\n:%d\r\n", c.LocalAddr().(*net.TCPAddr).Port)
				default:
					fmt.Fprint(c, "-ERR unknown command\r\n")
				}
			}
		})
		linktest.WantRetry(t, start(t, s.Options+`, "key": "k", "data_type": "list"`+more), "EOF")
		if pushes.Load() != 1 {
			t.Errorf("%s: %d pushes", more, pushes.Load())
		}
	}
}

func TestADeadHostCostsNoAttempt(t *testing.T) {
	dead, live := linktest.Silent(t), serve(t, func([]string) string { return ":1" })
	dead.Break()
	plugintest.Deliver(t, start(t, fmt.Sprintf(`"host": [%q, %q], "shuffle_hosts": false, "key": "k", "data_type": "list"`, dead.Address, live.Address)), `{}`)
}

func TestMalformedHost(t *testing.T) {
	problems := plugintest.Problems(t, plugintest.NewLoader(t, Spec(), jsoncodec.Spec()), `{"host": "redis://a", "key": "k", "data_type": "list"}`)
	plugintest.WantProblem(t, problems, plugin.CodeInvalidOption, "name or address")
}
