//go:build services

package redis

import (
	"fmt"
	"net"
	"net/netip"
	"testing"

	"github.com/sluice/sluice/event"
	"github.com/sluice/sluice/internal/net/linktest"
	"github.com/sluice/sluice/internal/wire/resp"
	"github.com/sluice/sluice/plugin/plugintest"
)

const server = "127.0.0.1:16379"

func client(t *testing.T) func(string, ...string) event.Value {
	s, err := resp.Login{DB: 2, Limit: 100}.Open(linktest.Connect(t, net.TCPAddrFromAddrPort(netip.MustParseAddrPort(server))))
	if err != nil {
		t.Fatal(err)
	}
	return func(command string, args ...string) event.Value {
		v, err := s.Do(command, args...)
		if err != nil {
			t.Fatal(err)
		}
		return v
	}
}

func TestListInOrderAcrossAnOutage(t *testing.T) {
	do, key, proxy := client(t), linktest.Fresh(), linktest.Proxy(t, server)
	var want []string
	for n := range 600 {
		want = append(want, fmt.Sprintf(`{"n": %d}`, n))
	}
	do("rpush", append([]string{key}, want[:300]...)...)
	in := start(t, fmt.Sprintf(`%s, "key": %q, "data_type": "list", "db": 2`, proxy.Options, key))
	sink, stop := plugintest.RunUntilStopped(t, in)
	linktest.Await(t, sink, 300)
	mend := proxy.Break()
	linktest.WantTrouble(t, in, "refused")
	do("rpush", append([]string{key}, want[300:]...)...)
	mend()
	linktest.Await(t, sink, 600)
	linktest.WantTrouble(t, in, "")
	plugintest.WantEvents(t, stop(), want...)
}

func TestKeyOfAnotherType(t *testing.T) {
	do, key := client(t), linktest.Fresh()
	do("set", key, "x", "ex", "60")
	in := start(t, fmt.Sprintf(`"host": %q, "key": %q, "data_type": "list", "db": 2`, server, key))
	_, stop := plugintest.RunUntilStopped(t, in)
	defer stop()
	linktest.WantTrouble(t, in, "WRONGTYPE")
}

func TestChannels(t *testing.T) {
	for kind, suffix := range map[string]string{"channel": ".a", "pattern_channel": ".*"} {
		do, key := client(t), linktest.Fresh()
		sink, stop := plugintest.RunUntilStopped(t, start(t, fmt.Sprintf(`"host": %q, "key": %q, "data_type": %q`, server, key+suffix, kind)))
		linktest.Eventually(t, "the subscription", func() bool { return do("publish", key+".a", `{"n": 1}`).Text() == "1" })
		linktest.Await(t, sink, 1)
		do("publish", key+".a", `{"n": 2}`) // which a stop still reads
		metadata := `"@metadata": {"redis_channel": "` + key + `.a"}}`
		plugintest.WantEvents(t, stop(), `{"n": 1, `+metadata, `{"n": 2, `+metadata)
	}
}

func TestLargeItemsArePoppedAFewAtATime(t *testing.T) {
	do, key := client(t), linktest.Fresh()
	for n := range 5 {
		do("rpush", key, fmt.Sprintf(`{"n": %d, "pad": "%*s"}`, n, popBytes/2, ""))
	}
	in := start(t, fmt.Sprintf(`"host": "127.0.0.1", "port": 16379, "key": %q, "data_type": "list", "db": 2`, key)).Plugin.(*input)
	s, err := in.login.Open(linktest.Connect(t, net.TCPAddrFromAddrPort(netip.MustParseAddrPort(server))))
	if err != nil {
		t.Fatal(err)
	}
	items, err := in.take(s, do("script", "load", popScript).Text())
	if left := do("llen", key).Text(); err != nil || len(items) != 2 || left != "3" {
		t.Errorf("popped %d and left %s: %v", len(items), left, err)
	}
	do("del", key)
}
