package api

import (
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/prometheus/common/expfmt"
	"github.com/prometheus/common/model"

	"github.com/sluice/sluice/internal/delivery/dlq"
	"github.com/sluice/sluice/internal/monitor"
)

const sample = `
input { generator { id => gen count => 10 message => "1" } test { id => in } }
filter { if [message] { grok { id => parse match => { message => "%{INT:n}" } } } else if [b] { drop {} } }
output { test { id => out key => "hunter2" } stdout { id => 'a "quoted\ id' } }`

// kinds adds the type of each value in v, by its path. The items of a list share one path.
func kinds(found map[string]string, path string, v any) {
	kind := "null"
	switch v := v.(type) {
	case map[string]any:
		for key, item := range v {
			kinds(found, path+"."+key, item)
		}
		return
	case []any:
		for _, item := range v {
			kinds(found, path+"[]", item)
		}
		return
	case json.Number:
		if kind = "integer"; strings.ContainsAny(string(v), ".eE") {
			kind = "number"
		}
	case string:
		kind = "string"
		if _, err := time.Parse(time.RFC3339, v); err == nil {
			kind = "time"
		}
	case bool:
		kind = "boolean"
	}
	if found[path] == "" || found[path] == "integer" || found[path] == "null" {
		found[path] = kind
	}
}

// Clients decode into typed structs, so a field that goes or changes its type breaks them.
func TestFieldsKeepTheirTypes(t *testing.T) {
	n := newNode(t)
	p := n.start(sample, "queue.type=persisted")
	for p.Totals().Out < 20 {
		time.Sleep(time.Millisecond)
	}
	pinned, err := os.ReadFile("testdata/fields.txt")
	if err != nil {
		t.Fatal(err)
	}
	var found map[string]string
	for line := range strings.Lines(string(pinned)) {
		words := strings.Fields(line) // a route; or a type, an object and its fields
		if strings.HasPrefix(line, "/") {
			var body any
			decoder := json.NewDecoder(strings.NewReader(n.want(words[0], http.StatusOK)))
			decoder.UseNumber()
			if err := decoder.Decode(&body); err != nil {
				t.Fatal(err)
			}
			found = map[string]string{}
			kinds(found, "", body)
			continue
		}
		for _, field := range words[2:] {
			path := strings.TrimSuffix(words[1], ".") + "." + field
			if got := found[path]; got != words[0] && (got != "integer" || words[0] != "number") {
				t.Errorf("%s is %q, want %s", path, got, words[0])
			}
		}
	}
}

func TestRoutesSelectSectionsAndPipelines(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		n := newNode(t)
		n.want("/readyz", 503, "no pipeline")
		n.want("/_node/stats", 200, `"status":"yellow"`)
		n.start(sample)
		n.start(sample, "pipeline.id=a b")
		time.Sleep(5 * time.Second)
		n.want("/_node/stats/events,flow", 200, `"filtered":20,"in":20,"out":20`, `"input_throughput":{"current":4,"lifetime":4}`, `!"jvm"`)
		n.want("/_node/stats/pipelines/a%20b/", 200, `"a b":`, `!"main":`, `!"vertices"`, `"matches":10`,
			`"shards":[{"events":{"out":3},"events_per_second":0,"failures":4,"id":"out/east","in_flight":2,"last_error":"tcp://east is down","latency_ms":5000,`)
		n.want("/_node/stats/pipelines/other", 404, `"path":"/_node/stats/pipelines/other"`)
		n.want("/_node/pipelines/main?graph=true", 200, `"condition":"[b]"`, `"when":false`, `!"a b"`)
		n.want("/_node/os,jvm?pretty", 200, "\n  \"os\": {", `!"pipelines"`)
		n.want("/_node/nothing", 404)
		n.want("/nothing", 404, `"message":"Not Found"`)
		n.want("/_node/plugins", 200, `{"name":"logstash-filter-grok","version":"v1.2.3"}`)
		n.restored.Store(true)
		n.want("/?wait_for_status=green&timeout=1s", 200, `"status":"green"`, `"sluice_version":"v1.2.3"`)
		n.want("/?wait_for_status=green", 400)
		n.want("/_node/stats", 200, "!last_1_minute")
		time.Sleep(time.Minute)
		n.want("/_node/stats", 200, "last_1_minute", "!last_5_minutes")

		n.watches = n.watches[1:]
		n.want("/_node/pipelines/main", 404)
	})
}

func TestTheNodeIsRedOnlyWhenItIsDown(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		n := newNode(t)
		n.down.Store(true)
		p := n.start(strings.Replace(sample, "count => 10", "count => 20000", 1))
		time.Sleep(30 * time.Second)
		n.want("/", 200, `"status":"yellow"`)
		n.want("/_node/stats/pipelines", 200, `"status":"red"`, `"vertex":"out"`)
		n.want("/readyz", 503, "takes no events")
		time.Sleep(31 * time.Second)
		n.want("/_health_report", 200, "1 indicator is unhealthy (`main`)", "output:diagnosis:failing", "is refused")
		n.want("/?wait_for_status=yellow&timeout=1s", 408)
		n.want("/livez", 200)

		n.down.Store(false)
		time.Sleep(5 * time.Minute)
		n.want("/_health_report", 200, `"status":"yellow"`, "out/east is ejected: tcp://east is down")
		n.restored.Store(true)
		n.want("/?wait_for_status=green&timeout=5m", 200, `"status":"green"`)
		n.want("/readyz", 200)

		n.deaf.Store(true)
		n.want("/_health_report", 200, `"status":"red"`, "in cannot listen or read: the port is taken")
		n.want("/readyz", 503, "the port is taken")
		n.deaf.Store(false)

		pipelines := n.pipelines()
		if pipelines[0].DeadLetterHealth = (dlq.Health{Status: monitor.Yellow, Reason: dlq.Dropped}); nodeStatus(pipelines) != monitor.Yellow || unready(pipelines) != nil {
			t.Errorf("with a dropped letter, the findings are %+v", pipelines[0].Findings())
		}

		p.Stop()
		synctest.Wait()
		n.want("/_health_report", 200, `"status":"red"`, `"state":"FINISHED"`)
	})
}

func TestMetricsAreValidPrometheusText(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		n := newNode(t)
		n.start(sample)
		n.start(sample, "pipeline.id=other")
		time.Sleep(time.Second)
		parser := expfmt.NewTextParser(model.LegacyValidation)
		families, err := parser.TextToMetricFamilies(strings.NewReader(n.want("/metrics", 200)))
		if err != nil {
			t.Fatal(err)
		}
		values := map[string]float64{}
		for name, family := range families {
			for _, m := range family.GetMetric() {
				series := name
				for _, label := range m.GetLabel() {
					series += " " + label.GetValue()
				}
				if _, twice := values[series]; twice || family.GetHelp() == "" {
					t.Errorf("%s is repeated, or has no help", series)
				}
				values[series] = m.GetCounter().GetValue() + m.GetGauge().GetValue()
			}
		}
		for series, want := range map[string]float64{
			"sluice_ready": 1, "sluice_queue_status other main-queue": 0, "sluice_pipeline_events_out_total main": 10,
			`sluice_vertex_events_out_total main a "quoted\ id output-stdout`: 10, "sluice_shard_failures_total main out output-test out/east": 4,
			"sluice_shard_in_flight_requests main out output-test out/east": 2,
		} {
			if got, ok := values[series]; !ok || got != want {
				t.Errorf("%s is %s, want %v", series, fmt.Sprint(got, ok), want)
			}
		}
	})
}
