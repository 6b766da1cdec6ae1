package bulk

import (
	"encoding/json"
	"log/slog"
	"slices"
	"testing"

	"github.com/sluice/sluice/event"
	"github.com/sluice/sluice/plugin"
	"github.com/sluice/sluice/plugin/plugintest"
)

func FuzzReply(f *testing.F) {
	f.Add(`{"took":3,"errors":false,"items":[]}`)
	f.Add(`{"items":[{"index":{"status":400,"error":{"errors":false}}}],"errors":true}`)
	f.Add(`{"a":"\"errors\":false","errors":true,"items":[{"index":{"status":429,"error":"busy"}}]}`)
	c := &cluster{env: &plugin.Env{Host: plugin.Host{Log: slog.New(slog.DiscardHandler)}}}
	f.Fuzz(func(t *testing.T, body string) {
		var members map[string]any
		if json.Unmarshal([]byte(body), &members) == nil && allStored([]byte(body)) && members["errors"] == nil {
			t.Error("a reply with no verdict was taken for a success")
		}
		var r plugin.Results
		if err := c.readReply(&request{reply: []byte(body), sent: []item{{event: 1}}}, &r); err == nil && r.Outcome(0, nil) != nil {
			t.Error("an event that was not sent got an outcome")
		}
	})
}

// One operation is a batch of 125 events.
func BenchmarkEncode(b *testing.B) {
	events := plugintest.Events(b, slices.Repeat([]string{`{"message":"192.0.2.1 - - [04/Mar/2021:05:06:07 +0000] \"GET /index.html HTTP/1.1\" 200 512",` +
		`"source":{"address":"192.0.2.1"},"http":{"request":{"method":"GET"},"response":{"status_code":200,"body":{"bytes":512}}}}`}, 125)...)
	options := Options{Action: event.ParseTemplate("index"), Index: event.ParseTemplate("web-%{+yyyy.MM.dd}")}
	for name, stream := range map[string]*Stream{"index": nil, "stream": NewStream([3]string{"logs", "generic", "default"}, false, true)} {
		b.Run(name, func(b *testing.B) {
			p, q := &plan{Config: Config{Options: options, Stream: stream, RequestBytes: 20 << 20, Controls: true, RejectUnfilled: true}, openPipeline: true}, new(request)
			b.ReportAllocs()
			for b.Loop() {
				q.fill(p, events, 0, nil)
			}
		})
	}
}
