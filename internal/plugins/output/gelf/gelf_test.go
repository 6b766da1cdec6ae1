package gelf

import (
	"bytes"
	"compress/zlib"
	"crypto/sha256"
	"fmt"
	"io"
	"slices"
	"strings"
	"testing"

	"github.com/sluice/sluice/event"
	"github.com/sluice/sluice/internal/net/linktest"
	"github.com/sluice/sluice/plugin/plugintest"
)

func start(t *testing.T, options string) *plugintest.Instance {
	return plugintest.Start(t, plugintest.NewLoader(t, Spec()), "{"+options+"}")
}

func TestContract(t *testing.T) {
	plugintest.Output(t, func(t *testing.T) plugintest.Destination {
		s := linktest.Record(t)
		out := start(t, s.Options+`, "protocol": "TCP"`)
		received := func() []string {
			return plugintest.Messages(t, strings.NewReplacer("\x00", "\n", `"full_message":`, `"message":`).Replace(s.Text(out.Plugin.(io.Closer))))
		}
		return plugintest.Destination{Output: out, Received: received, Break: func() func() {
			received()
			return s.Break()
		}}
	})
}

func inflate(t *testing.T, packed []byte) string {
	r, err := zlib.NewReader(bytes.NewReader(packed))
	if err != nil || packed[1] != 0x9c {
		t.Fatalf("% x: %v", packed[:2], err)
	}
	text, err := io.ReadAll(r)
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

func TestMessages(t *testing.T) {
	const common = `{"version": "1.0", "facility": "gelf-rb", "timestamp": 1614834367.089, `
	address, next := linktest.Datagrams(t)
	for _, c := range [][3]string{
		{
			`, "custom_fields": {"env": "prod", "id": 1}`,
			`{"message": "m", "host": "h", "severity": "Warn", "id": 5, "_a": [1, ["b"]], "o": {"k": true}, "nothing": null, "tags": ["x", "y"]}`,
			`"host": "h", "level": 4, "short_message": "m", "full_message": "m", "__id": 5, "_a": "1, b", "_o_k": true, "_tags": "x, y", "_env": "prod"}`,
		},
		{`, "ship_metadata": false, "ship_tags": false`, `{"message": "m", "short_message": ["s"], "a": 1, "tags": ["x"]}`, `"host": "%{host}", "level": 6, "short_message": "s", "full_message": "m"}`},
		{`, "level": "3"`, `{"message": "", "host": ""}`, `"host": "-", "level": 3, "short_message": "-", "full_message": ""}`},
	} {
		plugintest.Deliver(t, start(t, address+c[0]), c[1])
		if got := inflate(t, next()); !event.Equal(plugintest.Value(t, got), plugintest.Value(t, common+c[2])) {
			t.Errorf("got %s\nwant %s", got, common+c[2])
		}
	}
}

func TestChunks(t *testing.T) {
	address, next := linktest.Datagrams(t)
	plugintest.Deliver(t, start(t, address+`, "chunksize": 40`), `{"message": "in parts"}`)
	first := next()
	packed := first[12:]
	for n := byte(1); n < first[11]; n++ {
		chunk := next()
		if !bytes.HasPrefix(chunk, slices.Concat([]byte{0x1e, 0x0f}, first[2:10], []byte{n, first[11]})) || len(chunk) > 52 {
			t.Fatalf("chunk %d is % x", n, chunk)
		}
		packed = append(packed, chunk[12:]...)
	}
	if got := inflate(t, packed); !strings.Contains(got, `"in parts"`) {
		t.Errorf("got %s", got)
	}
	long := fmt.Sprintf(`{"message": "%x%x%x"}`, sha256.Sum256([]byte{1}), sha256.Sum256([]byte{2}), sha256.Sum256([]byte{3}))
	if got := plugintest.Send(t.Context(), start(t, address+`, "chunksize": 1`), plugintest.Events(t, long)); !linktest.IsRejected(got[0]) {
		t.Errorf("a message of too many chunks: %v", got)
	}
}
