//go:build linux

package e2e

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"
)

var soakTime = flag.Duration("soak", 4*time.Second, "how long TestSoak runs; growth is judged only from a minute up")

// soakAgent follows the logs of containers, and forwards them to soakGraph.
const soakAgent = `[INPUT]
    Name             tail
    Path             ${DIR}/containers/*.log
    Tag              kube.<file>
    Tag_Regex        (?<file>[^/]+)$
    multiline.parser cri
    Read_from_Head   On
    Refresh_Interval 1
    Rotate_Wait      1

[FILTER]
    Name            kubernetes
    Match           kube.*
    Kube_URL        ${KUBERNETES}
    Kube_Token_File ${DIR}/token
    Kube_Tag_Prefix kube.

[FILTER]
    Name  lua
    Match *
    Call  mark
    Code  function mark(tag, time, record) record.script = "met " .. "lua" return 2, time, record end

[FILTER]
    Name   modify
    Match  *
    Rename log message
    Add    agent_version VERSION

[OUTPUT]
    Name                 forward
    Match                *
    Host                 127.0.0.1
    Port                 ${FORWARD}
    Require_ack_response On
`

// soakGraph sends every event of four inputs to every destination.
const soakGraph = `graph:
  web: {component: input-http, options: {host: 127.0.0.1, port: "${WEB}", codec: line}, to: disk}
  relp: {component: input-relp, options: {host: 127.0.0.1, port: "${RELP}"}, to: disk}
  otlp: {component: input-opentelemetry, options: {host: 127.0.0.1, port: "${OTLP}"}, to: disk}
  agent: {component: input-forward, options: {host: 127.0.0.1, port: "${FORWARD}"}, to: disk}
  disk: {component: queue-persisted, options: {max_bytes: 16mb}, to: redact}
  redact: {component: filter-redact, options: {detectors: [email]}, to: parse}
  parse: {component: filter-grok, options: {match: {message: "^soak#%{INT:n:int};"}, add_tag: vVERSION}, to: ruby}
  ruby: {component: filter-ruby, options: {code: "event.set('digit', event.get('n') % 10)"}, to: measure}
  measure: {component: filter-measure, options: {name: soaked, labels: {digit: digit}}, to: second}
  second: {component: queue-memory, to: [shards, loki, splunk, collector, clickhouse, cloudwatch, elasticsearch]}
  shards:
    component: output-sharded
    options: {timeout: 1s}
    shards:
      a: {component: output-http, options: {url: "${shard_a}", http_method: post, format: json_batch}}
      b: {component: output-http, options: {url: "${shard_b}", http_method: post, format: json_batch}}
  loki: {component: output-loki, options: {url: "${loki}", labels: {digit: "%{digit}"}, RETRIES}}
  splunk: {component: output-splunk_hec, options: {url: "${splunk}", token: none, indexer_acknowledgement: true, RETRIES}}
  collector: {component: output-opentelemetry, options: {endpoint: "${collector}", protocol: grpc, compression: none, RETRIES}}
  clickhouse: {component: output-clickhouse, options: {url: "${clickhouse}", table: logs, RETRIES}}
  cloudwatch:
    component: output-cloudwatch_logs
    options: {endpoint: "${cloudwatch}", log_group_name: soak, log_stream_name: soak, access_key_id: none, secret_access_key: none, RETRIES}
  elasticsearch:
    component: output-elasticsearch
    options: {hosts: ["${elasticsearch}"], index: logs, manage_template: false, ilm_enabled: false, resurrect_delay: 1, RETRIES}
`

// writeSoakConfigs writes both pipelines. Each version differs from the last, so a reload replaces them.
func writeSoakConfigs(t *testing.T, dir string, version int) {
	fill := strings.NewReplacer("VERSION", fmt.Sprint(version), "RETRIES", "first_retry_wait: 20ms, longest_retry_wait: 200ms")
	rewrite(t, filepath.Join(dir, "agent.conf"), fill.Replace(soakAgent))
	rewrite(t, filepath.Join(dir, "central.yaml"), fill.Replace(soakGraph))
}

// TestSoak runs senders that resend, destinations that fail, and reloads, all at once. Every event
// must reach every destination, and the process must not grow.
func TestSoak(t *testing.T) {
	dir := t.TempDir()
	if err := os.Mkdir(filepath.Join(dir, "containers"), 0o755); err != nil {
		t.Fatal(err)
	}
	rewrite(t, filepath.Join(dir, "token"), "none")
	rewrite(t, filepath.Join(dir, "pipelines.yml"), `
- {pipeline.id: agent, path.config: "${DIR}/agent.conf"}
- {pipeline.id: central, path.config: "${DIR}/central.yaml"}`)
	writeSoakConfigs(t, dir, 0)
	world := newSoakWorld(t)
	web, relp, otlp := sparePort(t), sparePort(t), sparePort(t)
	cmd := exec.CommandContext(t.Context(), binary, "--path.settings", dir, "--path.data", t.TempDir(), "--api.http.port", "0")
	cmd.Env = slices.Concat(os.Environ(), world.variables, []string{"DIR=" + dir, "WEB=" + web, "RELP=" + relp, "OTLP=" + otlp, "FORWARD=" + sparePort(t)})
	d := startCommand(t, cmd)
	api := d.apiURL()
	d.dial(web).Close()

	const perSend = 100
	var sent atomic.Int64
	var senders sync.WaitGroup
	var finished atomic.Int32
	end := time.Now().Add(*soakTime)
	byContainer := sendByContainer(t, dir, world.ledgers["shards"])
	ways := []soakSender{sendByHTTP(web), sendByRELP(relp), sendByOTLP(otlp), byContainer}
	for _, send := range ways {
		senders.Go(func() {
			defer finished.Add(1)
			for more := true; more && t.Context().Err() == nil; more = time.Now().Before(end) {
				first := int(sent.Add(perSend)) - perSend
				for !send(first, soakLines(first, perSend)) && t.Context().Err() == nil {
					time.Sleep(10 * time.Millisecond)
				}
				time.Sleep(100 * time.Millisecond)
			}
		})
	}
	t.Cleanup(senders.Wait)

	history, version := map[string][]float64{}, 0
	for r := rand.New(rand.NewPCG(1, 1)); time.Now().Before(end); time.Sleep(250 * time.Millisecond) {
		world.upset(r)
		if version == 0 || r.IntN(8) == 0 {
			version++
			writeSoakConfigs(t, dir, version)
			d.signal(syscall.SIGHUP)
		}
		for _, gauge := range []string{"go_goroutines", "process_open_fds", "process_resident_memory_bytes"} {
			history[gauge] = append(history[gauge], metric(api, gauge))
		}
	}
	world.calm()
	d.until("the senders", func() bool { return int(finished.Load()) == len(ways) })
	first := int(sent.Add(perSend)) - perSend // the pods so far may all have met the API server in a bad mood
	byContainer(first, soakLines(first, perSend))
	for name, ledger := range world.ledgers {
		d.until("every event at "+name, func() bool { return ledger.has(0, int(sent.Load())) })
	}
	d.logs(2, "the pipeline is reloaded")
	d.terminate()
	t.Logf("%d events sent, %d faults served, %d pipelines reloaded", sent.Load(), world.faults.Load(), strings.Count(d.log(), "the pipeline is reloaded"))
	world.check(t, int(sent.Load()))
	for gauge, values := range history {
		checkGrowth(t, gauge, values)
	}
}

// checkGrowth compares the first and the last third by their lower quartiles, which a leak raises
// and a passing backlog does not.
func checkGrowth(t *testing.T, gauge string, values []float64) {
	third := max(len(values)/3, 1)
	quartile := func(values []float64) float64 { return slices.Sorted(slices.Values(values))[len(values)/4] }
	early, late := quartile(values[:third]), quartile(values[len(values)-third:])
	t.Logf("%s: %.0f in the first third, %.0f in the last, and at most %.0f", gauge, early, late, slices.Max(values))
	if slices.Min(values) < 0 {
		t.Errorf("the API did not always give %s", gauge)
	}
	if late > early*1.2+10 && *soakTime >= time.Minute {
		t.Errorf("%s grew from %.0f to %.0f", gauge, early, late)
	}
}
