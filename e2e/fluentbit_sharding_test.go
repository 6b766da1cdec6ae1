package e2e

import (
	"fmt"
	"io"
	"strings"
	"testing"
)

func TestBothFormsOfShardsDeliverEverythingThroughAnOutage(t *testing.T) {
	for name, form := range map[string]string{
		"f.yaml": `
pipeline:
  inputs: [{name: stdin}]
  outputs:
    - name: sharded
      match: '*'
      strategy: round_robin
      shards:
        - {name: http, alias: east, port: %s, format: json}
        - {name: http, alias: west, port: %s, format: json}
`,
		"f.conf": `
[INPUT]
    Name   stdin
[OUTPUT]
    Name   sharded
    Match  *
    Prefix shard.
[OUTPUT]
    Name   http
    Alias  shard.east
    Port   %s
    Format json
[OUTPUT]
    Name   http
    Alias  shard.west
    Port   %s
    Format json
`,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			east, west := newEndpoint(t, false, false), newEndpoint(t, false, false)
			port := func(e *endpoint) string { return e.URL[strings.LastIndex(e.URL, ":")+1:] }
			d := startDaemon(t, "-c", writeFile(t, name, fmt.Sprintf(form, port(east), port(west))), "--api.enabled=false")
			sent := 0
			// sendUntil sends records, and waits for each lot to arrive, until a condition holds.
			sendUntil := func(what string, holds func() bool) {
				d.until(what, func() bool {
					var lot strings.Builder
					for range 20 {
						fmt.Fprintf(&lot, `{"message":"%d"}`, sent)
						sent++
					}
					_, _ = io.WriteString(d.stdin, lot.String())
					d.until("the records so far", func() bool { return east.count()+west.count() >= sent })
					return holds()
				})
			}
			sendUntil("both shards to take records", func() bool { return east.count() > 0 && west.count() > 0 })

			east.down.Store(true)
			attempts, taken := east.attempts.Load(), east.count()
			sendUntil("east to refuse records", func() bool { return east.attempts.Load() > attempts })
			more := sent + 500
			sendUntil("west to take them all", func() bool { return sent > more })

			east.down.Store(false)
			sendUntil("east to take records again", func() bool { return east.count() > taken })
			d.stdin.Close()
			d.succeeds()
			for n := range sent {
				if key := fmt.Sprint(n); east.seen[key] == west.seen[key] {
					t.Fatalf("record %d of %d is at both shards or at neither\n%s", n, sent, d.log())
				}
			}
		})
	}
}
