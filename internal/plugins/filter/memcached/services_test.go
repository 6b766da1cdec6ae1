//go:build services

package memcached

import (
	"bufio"
	"bytes"
	"crypto/rand"
	"fmt"
	"net"
	"os/exec"
	"strings"
	"testing"

	"github.com/sluice/sluice/event"
	"github.com/sluice/sluice/internal/lang/ruby/marshal"
	"github.com/sluice/sluice/plugin"
	"github.com/sluice/sluice/plugin/plugintest"
)

const realServer = "127.0.0.1:21211"

func start(t *testing.T, namespace, options string) *plugintest.Instance {
	return plugintest.Start(t, plugintest.NewLoader(t, Spec()), fmt.Sprintf(`{"hosts":%q,"namespace":%q,"timeout":20,%s}`, realServer, namespace, options))
}

// say sends a command of the text protocol, and returns the first line of the answer.
func say(t *testing.T, command string) string {
	c, err := net.Dial("tcp", realServer)
	if err != nil {
		t.Fatalf("%v; run scripts/services start memcached", err)
	}
	defer c.Close()
	fmt.Fprint(c, command, "\r\n")
	line, _ := bufio.NewReader(c).ReadString('\n')
	return strings.TrimSpace(line)
}

func TestRealReadsFollowWrites(t *testing.T) {
	namespace, long := rand.Text(), strings.Repeat("é", 200)
	say(t, "set "+namespace+":raw 0 0 5\r\nplain")
	in := start(t, namespace, `"set":{"put":"%{k}"},"get":{"%{k}":"got"},"ttl":600,"add_tag":"ok","remove_field":["put","k"]`)
	w, ok := plugintest.NewWorker(t, in), func(value string) string { return `{"got":` + value + `,"tags":["ok"]}` }
	plugintest.WantEvents(t, w.Run(plugintest.Events(t,
		`{"k":"a"}`, `{"k":"a","put":1}`, `{"k":"a"}`, `{"k":"a","put":`+sample+`}`, `{"k":"a b\r\nflush_all\r\n","put":"odd"}`,
		`{"k":"raw"}`, `{"k":"`+long+`1","put":"long"}`, `{"k":"`+long+`2"}`)),
		`{"k":"a"}`, ok(`1`), ok(`1`), ok(sample), ok(`"odd"`), ok(`"plain"`), ok(`"long"`), `{"k":"`+long+`2"}`)
	if left := say(t, "mg "+namespace+":a t f"); !strings.HasPrefix(left, "HD t5") && !strings.HasPrefix(left, "HD t600") || !strings.HasSuffix(left, "f1") {
		t.Errorf("the time to live and the flags are %s", left)
	}

	// As if the server had restarted.
	_ = in.Plugin.(*filter).servers[0].pool.Do(t.Context(), func(c *connection) error { return c.Close() })
	plugintest.WantEvents(t, w.Run(plugintest.Events(t, `{"k":"a"}`)), ok(sample))
}

func TestRealLargeBatches(t *testing.T) {
	w := plugintest.NewWorker(t, start(t, rand.Text(), `"set":{"put":"k"},"get":{"k":"got"}`))
	events, noise := make([]*event.Event, 100), make([]byte, 2<<20)
	rand.Read(noise)
	for i := range events {
		size := 100<<10 + i // more in all, both ways, than sockets hold
		if i == 50 {
			size = len(noise) // more than the server takes
		}
		events[i] = event.New(nil, event.Now())
		events[i].Root().Set(nil, "put", event.String(string(noise[:size])))
	}
	for i, e := range w.Run(events) {
		if got, _ := e.Text(event.MustPath("got")); e.HasTag("_memcached_failure") != (i == 50) || i != 50 && len(got) != 100<<10+i {
			t.Errorf("event %d got %d bytes: %v", i, len(got), w.Err)
		}
	}
}

func TestRubyAgreesOnMarshal(t *testing.T) {
	v := plugintest.Value(t, sample)
	ruby := exec.Command("ruby", "-Eutf-8", "-rjson", "-rbigdecimal", "-e", `
		v = Marshal.load(STDIN.binmode.read)
		STDOUT.binmode.write Marshal.dump([v == JSON.parse(ARGV[0]), v, v["n"], :sym, :sym, BigDecimal("1.5")])`, sample)
	ruby.Stdin = bytes.NewReader(marshal.Dump(v))
	dumped, err := ruby.Output()
	if err != nil {
		t.Fatal(err)
	}
	got, err := unmarshal(string(dumped), plugin.DefaultLimits())
	numbers, _ := v.Object().Get("n")
	decimal, _ := event.Decimal("1.5")
	if err != nil || !event.Equal(got, event.Array(event.Bool(true), v, numbers, event.String("sym"), event.String("sym"), decimal)) {
		t.Error(got, err)
	}
}
