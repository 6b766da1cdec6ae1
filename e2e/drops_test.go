//go:build linux

package e2e

import (
	"encoding/json"
	"fmt"
	"net"
	"testing"
)

func TestDroppedDatagramsAreInTheAPIAndTheMetrics(t *testing.T) {
	t.Parallel()
	for _, c := range []struct{ input, options, datagram, reason string }{
		{"udp", "queue_size => 1 receive_buffer_bytes => 1", "a", "overflow"},
		{"syslog", "", fmt.Sprintf("<13>%8000s", "a"), "overflow"},
		{"gelf", "", "\x1f\x8bnot gzip", "malformed"},
	} {
		t.Run(c.input, func(t *testing.T) {
			port := sparePort(t)
			d := startDaemon(t, "--api.http.port=0", "-w", "1", "-b", "1", "-e", fmt.Sprintf(
				`input { %s { host => "127.0.0.1" port => %s %s } } output { http { url => "http://127.0.0.1:%s" http_method => post } }`,
				c.input, port, c.options, sparePort(t)))
			url, series := d.apiURL(), `sluice_input_dropped_total.*reason="`+c.reason+`"`
			d.until("a count of 0", func() bool { return metric(url, series) == 0 })
			conn, err := net.Dial("udp", "127.0.0.1:"+port)
			if err != nil {
				t.Fatal(err)
			}
			defer conn.Close()
			d.until("drops", func() bool {
				for range 100 {
					fmt.Fprint(conn, c.datagram)
				}
				return metric(url, series) > 0
			})
			var stats struct {
				Pipelines map[string]struct {
					Plugins struct {
						Inputs []struct{ Dropped map[string]int }
					}
				}
			}
			body := fetched(url + "/_node/stats/pipelines")
			if err := json.Unmarshal(body, &stats); err != nil || stats.Pipelines["main"].Plugins.Inputs[0].Dropped[c.reason] == 0 {
				t.Errorf("%v in %s", err, body)
			}
		})
	}
}
