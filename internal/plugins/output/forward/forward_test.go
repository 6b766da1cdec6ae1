package forward

import (
	"bytes"
	"compress/gzip"
	"context"
	"fmt"
	"io"
	"net"
	"sync"
	"testing"

	"github.com/klauspost/compress/zstd"
	"github.com/tinylib/msgp/msgp"

	"github.com/sluice/sluice/internal/net/linktest"
	"github.com/sluice/sluice/plugin/plugintest"
)

func start(t *testing.T, options string) *plugintest.Instance {
	return plugintest.Start(t, plugintest.NewLoader(t, Spec()), "{"+options+"}")
}

// server reads with the MessagePack library's own decoder.
type server struct {
	*linktest.Server
	mu      sync.Mutex
	entries [][]any // tag, time, record
}

// serve starts a server that hangs up at a chunk tagged "last", without acknowledging it.
func serve(t *testing.T) *server {
	s := new(server)
	s.Server = linktest.Serve(t, func(c net.Conn) {
		for r := msgp.NewReader(c); ; {
			v, err := r.ReadIntf()
			if err != nil || v.([]any)[0] == "last" {
				return
			}
			parts := v.([]any)
			options, entries := parts[2].(map[string]any), io.Reader(bytes.NewReader(parts[1].([]byte)))
			switch options["compressed"] {
			case "gzip":
				entries, err = gzip.NewReader(entries)
			case "zstd":
				entries, err = zstd.NewReader(entries, zstd.WithDecoderConcurrency(1))
			}
			if err != nil {
				t.Error(err)
				return
			}
			s.mu.Lock()
			for r := msgp.NewReader(entries); err == nil; {
				if v, err = r.ReadIntf(); err == nil {
					s.entries = append(s.entries, append([]any{parts[0]}, v.([]any)...))
				}
			}
			s.mu.Unlock()
			if id, ok := options["chunk"].(string); ok {
				_, _ = c.Write(msgp.AppendMapStrStr(nil, map[string]string{"ack": id}))
			}
		}
	})
	return s
}

func (s *server) all() [][]any {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.entries
}

func TestContract(t *testing.T) {
	for _, compress := range []string{"none", "gzip", "zstd"} {
		plugintest.Output(t, func(t *testing.T) plugintest.Destination {
			s := serve(t)
			return plugintest.Destination{Output: start(t, s.Options+`, "compress": "`+compress+`"`), Break: s.Break, Received: func() (messages []string) {
				for _, entry := range s.all() {
					messages = append(messages, entry[2].(map[string]any)["message"].(string))
				}
				return messages
			}}
		})
	}
}

func TestEntries(t *testing.T) {
	s := serve(t)
	plugintest.Deliver(t, start(t, s.Options+`, "tag": "app.%{n}"`), `{"n": -1, "o": {"a": [1.5, null, true]}}`)
	plugintest.Deliver(t, start(t, s.Options+`, "time_as_integer": true, "require_ack_response": false`), `{}`)
	linktest.Eventually(t, "both", func() bool { return len(s.all()) == 2 })
	const want = "[[app.-1 &{[96 64 106 191 5 78 8 64] 0} map[n:-1 o:map[a:[1.5 <nil> true]]]] [sluice 1614834367 map[]]]"
	all := s.all()
	all[0][1] = fmt.Sprint(all[0][1])
	if got := fmt.Sprint(all); got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
}

func TestManyTags(t *testing.T) {
	s, objects := serve(t), make([]string, 5*window)
	for i := range objects {
		objects[i] = fmt.Sprintf(`{"n": %d}`, i)
	}
	plugintest.Deliver(t, start(t, s.Options+`, "tag": "%{n}"`), objects...)
	if got := len(s.all()); got != len(objects) {
		t.Errorf("%d of %d arrived", got, len(objects))
	}
}

func TestOnlyAcknowledgedChunksAreDelivered(t *testing.T) {
	got := plugintest.Send(t.Context(), start(t, serve(t).Options+`, "tag": "%{t}"`), plugintest.Events(t, `{"t": "a"}`, `{"t": "last"}`, `{"t": "a"}`))
	if got[0] != nil || got[1] == nil || got[2] != nil {
		t.Errorf("outcomes: %v", got)
	}
	linktest.WantRetry(t, start(t, linktest.Silent(t).Options), context.DeadlineExceeded.Error())
	linktest.WantRetry(t, start(t, linktest.Serve(t, func(c net.Conn) {
		_, _ = c.Write(msgp.AppendMapStrStr(nil, map[string]string{"ack": "another"}))
		_, _ = io.Copy(io.Discard, c)
	}).Options), "acknowledged nothing")
}
