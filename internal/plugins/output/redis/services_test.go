//go:build services

package redis

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/sluice/sluice/internal/net/linktest"
	"github.com/sluice/sluice/plugin"
	"github.com/sluice/sluice/plugin/plugintest"
)

const server = "127.0.0.1:16379"

func client(t *testing.T) *redis.Client {
	c := redis.NewClient(&redis.Options{Addr: server, DB: 3})
	t.Cleanup(func() { c.Close() })
	if err := c.Ping(t.Context()).Err(); err != nil {
		t.Fatalf("run scripts/services start redis: %v", err)
	}
	return c
}

func TestContractWithRedis(t *testing.T) {
	plugintest.Output(t, func(t *testing.T) plugintest.Destination {
		c, ctx := client(t), context.Background()
		key, proxy := linktest.Fresh(), linktest.Proxy(t, server)
		t.Cleanup(func() { c.Del(ctx, key) })
		return plugintest.Destination{
			Output: start(t, fmt.Sprintf(`%s, "key": %q, "data_type": "list", "db": 3`, proxy.Options, key)), Break: proxy.Break,
			Received: func() (messages []string) {
				for _, item := range c.LRange(ctx, key, 0, -1).Val() {
					messages = append(messages, plugintest.Messages(t, item+"\n")...)
				}
				return messages
			},
		}
	})
}

func TestEachKeyHasItsOwnOutcome(t *testing.T) {
	c, ctx := client(t), context.Background()
	key, odd := linktest.Fresh(), "a b\r\nPING\r\n"
	defer c.Del(ctx, key+"text", key+"long", key+odd)
	c.Set(ctx, key+"text", "x", 0)
	c.RPush(ctx, key+"long", "1", "2", "3")
	out := start(t, fmt.Sprintf(`"host": %q, "key": "%s%%{k}", "data_type": "list", "db": 3, "congestion_threshold": 2`, server, key))
	got := plugintest.Send(t.Context(), out, plugintest.Events(t, `{"k": "text"}`, `{"k": "long"}`, fmt.Sprintf(`{"k": %q}`, odd)))
	if throttled, ok := errors.AsType[*plugin.ThrottledError](got[1]); !linktest.IsRejected(got[0]) || !ok || throttled.Wait != time.Second || got[2] != nil {
		t.Errorf("outcomes: %v", got)
	}
	if long, odd := c.LLen(ctx, key+"long").Val(), c.LLen(ctx, key+odd).Val(); long != 3 || odd != 1 {
		t.Errorf("the lists have %d and %d items", long, odd)
	}
}

func TestPublishesAsAUser(t *testing.T) {
	c, ctx, name := client(t), t.Context(), linktest.Fresh()
	c.Do(ctx, "acl", "setuser", name, "on", ">secret", "&"+name, "+publish")
	defer c.Do(ctx, "acl", "deluser", name)
	subscription := c.Subscribe(ctx, name)
	defer subscription.Close()
	if _, err := subscription.Receive(ctx); err != nil {
		t.Fatal(err)
	}
	out := start(t, fmt.Sprintf(`"host": %q, "key": %q, "data_type": "channel", "username": %[2]q, "password": "secret"`, server, name))
	if err := out.Plugin.(*output).Probe(ctx); err != nil {
		t.Errorf("the probe: %v", err)
	}
	plugintest.Deliver(t, out, `{"n": 1}`, `{"n": 2}`)
	for _, want := range []string{`"n":1`, `"n":2`} {
		if m, err := subscription.ReceiveMessage(ctx); err != nil || !strings.Contains(m.Payload, want) {
			t.Errorf("got %v, %v; want %s", m, err, want)
		}
	}
}

func TestAnIdleConnectionThatWasClosedCostsNoAttempt(t *testing.T) {
	c, key, proxy := client(t), linktest.Fresh(), linktest.Proxy(t, server)
	defer c.Del(t.Context(), key)
	out := start(t, fmt.Sprintf(`%s, "key": %q, "data_type": "list", "db": 3`, proxy.Options, key))
	plugintest.Deliver(t, out, `{}`)
	proxy.Break()()
	plugintest.Deliver(t, out, `{}`)
}
