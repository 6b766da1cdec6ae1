//go:build services

package redis

import (
	"errors"
	"fmt"
	"net"
	"strings"
	"testing"
	"time"

	"github.com/sluice/sluice/event"
	"github.com/sluice/sluice/internal/net/linktest"
	"github.com/sluice/sluice/internal/wire/resp"
	"github.com/sluice/sluice/plugin"
	"github.com/sluice/sluice/plugin/plugintest"
)

const server = "127.0.0.1:16379"

// client returns a function that runs a command in database 3.
func client(t *testing.T) (*resp.Session, func(string, ...string) event.Value) {
	c, err := net.Dial("tcp", server)
	if err != nil {
		t.Fatalf("run scripts/services start redis: %v", err)
	}
	t.Cleanup(func() { c.Close() })
	s, err := resp.Login{DB: 3, Limit: 1 << 20, Timeout: 30 * time.Second}.Open(c)
	if err != nil {
		t.Fatal(err)
	}
	return s, func(command string, args ...string) event.Value {
		v, err := s.Do(command, args...)
		if err != nil {
			t.Fatal(err)
		}
		return v
	}
}

func TestContractWithRedis(t *testing.T) {
	plugintest.Output(t, func(t *testing.T) plugintest.Destination {
		_, do := client(t)
		key, proxy := linktest.Fresh(), linktest.Proxy(t, server)
		t.Cleanup(func() { do("del", key) })
		return plugintest.Destination{
			Output: start(t, fmt.Sprintf(`%s, "key": %q, "data_type": "list", "db": 3`, proxy.Options, key)), Break: proxy.Break,
			Received: func() (messages []string) {
				for _, item := range do("lrange", key, "0", "-1").Items() {
					messages = append(messages, plugintest.Messages(t, item.Text()+"\n")...)
				}
				return messages
			},
		}
	})
}

func TestEachKeyHasItsOwnOutcome(t *testing.T) {
	_, do := client(t)
	key, odd := linktest.Fresh(), "a b\r\nPING\r\n"
	defer do("del", key+"text", key+"long", key+odd)
	do("set", key+"text", "x")
	do("rpush", key+"long", "1", "2", "3")
	out := start(t, fmt.Sprintf(`"host": %q, "key": "%s%%{k}", "data_type": "list", "db": 3, "congestion_threshold": 2`, server, key))
	got := plugintest.Send(t.Context(), out, plugintest.Events(t, `{"k": "text"}`, `{"k": "long"}`, fmt.Sprintf(`{"k": %q}`, odd)))
	if throttled, ok := errors.AsType[*plugin.ThrottledError](got[1]); !linktest.IsRejected(got[0]) || !ok || throttled.Wait != time.Second || got[2] != nil {
		t.Errorf("outcomes: %v", got)
	}
	if long, odd := do("llen", key+"long").Text(), do("llen", key+odd).Text(); long != "3" || odd != "1" {
		t.Errorf("the lists have %s and %s items", long, odd)
	}
}

func TestPublishesAsAUser(t *testing.T) {
	_, admin := client(t)
	s, do := client(t)
	name := linktest.Fresh()
	admin("acl", "setuser", name, "on", ">secret", "&"+name, "+publish")
	defer admin("acl", "deluser", name)
	do("subscribe", name)
	plugintest.Deliver(t, start(t, fmt.Sprintf(`"host": %q, "key": %q, "data_type": "channel", "username": %[2]q, "password": "secret"`, server, name)), `{"n": 1}`, `{"n": 2}`)
	for _, want := range []string{`"n":1`, `"n":2`} {
		if v, err := s.Receive(); err != nil || !strings.Contains(v.Items()[2].Text(), want) {
			t.Errorf("got %v, %v; want %s", v, err, want)
		}
	}
}
