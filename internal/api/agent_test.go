package api

import (
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/sluice/sluice/internal/graph"
	"github.com/sluice/sluice/internal/wire/elastic/elastictest"
)

// lacks reports whether v, or any item of a list on the way, has nothing at the path.
func lacks(v any, path []string) bool {
	if len(path) == 0 {
		return v == nil
	}
	items, isList := v.([]any)
	if !isList {
		members, _ := v.(map[string]any)
		return lacks(members[path[0]], path[1:])
	}
	for _, item := range items {
		if lacks(item, path) {
			return true
		}
	}
	return len(items) == 0
}

// Elastic Agent's Logstash integration fails as a whole on a key that is missing from any one item.
func TestEveryKeyThatElasticAgentReadsIsThere(t *testing.T) {
	const stats, main = "/_node/stats?graph=true&vertices=true", "pipelines.main."
	n := newNode(t)
	n.start(sample)
	for _, c := range []struct{ route, below, keys string }{
		{stats, "", "id ephemeral_id name host http_address version snapshot status pipeline events queue reloads os process.cpu"},
		{stats, "jvm.", "uptime_in_millis mem threads gc"},
		{stats, main, "hash ephemeral_id flow reloads.successes reloads.failures vertices.id"},
		{stats, main + "events.", "in filtered out duration_in_millis queue_push_duration_in_millis"},
		{stats, main + "queue.", "type events_count queue_size_in_bytes max_queue_size_in_bytes"},
		{stats, main + "plugins.inputs.", "id name events.out events.queue_push_duration_in_millis"},
		{stats, main + "plugins.filters.", "id name events.in events.out events.duration_in_millis"},
		{stats, main + "plugins.outputs.", "id name events.in events.out events.duration_in_millis"},
		{stats, main + "plugins.codecs.", "id name decode.writes_in decode.out decode.duration_in_millis encode.writes_in encode.duration_in_millis"},
		{"/_node/pipelines/main?graph=true", main, "hash ephemeral_id workers batch_size graph.graph.vertices.id graph.graph.vertices.type"},
		{"/_health_report", "", "id name http_address version status symptom"},
		{"/_health_report", "indicators.pipelines.indicators.main.", "status symptom details.status.state details.flow"},
	} {
		var body any
		if err := json.Unmarshal([]byte(n.want(c.route, http.StatusOK)), &body); err != nil {
			t.Fatal(err)
		}
		for key := range strings.FieldsSeq(c.keys) {
			if lacks(body, strings.Split(c.below+key, ".")) {
				t.Errorf("%s lacks %s%s", c.route, c.below, key)
			}
		}
	}
}

// Metricbeat files a node under the cluster that its vertices name, unless the setting names one.
func TestTheClusterIsNamed(t *testing.T) {
	f := elastictest.NewFake(t, nil)
	f.Put("/", `{"cluster_uuid":"theirs","version":{"number":"8.19.4"}}`)
	n := newNode(t, "monitoring.cluster_uuid=ours")
	p := n.start(fmt.Sprintf(`input { generator { count => 1 } test {} } output { elasticsearch { id => es hosts => [%q] index => i manage_template => false } }`, f.URL))
	for p.Totals().Out < 1 {
		time.Sleep(time.Millisecond)
	}
	n.want("/_node/stats?vertices=true", http.StatusOK, `"monitoring":{"cluster_uuid":"ours"}`, `{"cluster_uuid":"theirs","duration_in_millis"`)
	n.want("/_node/pipelines?graph=true", http.StatusOK, `"monitoring":{"cluster_uuid":"ours"}`, `{"cluster_uuid":"theirs","config_name":"elasticsearch"`)
	newNode(t).want("/", http.StatusOK, `!"monitoring"`)
}

func TestAPluginThatNobodyWroteHasASource(t *testing.T) {
	var g lir
	g.add(&graph.Vertex{ID: "stdout", Component: "output-stdout", Generated: true})
	if lacks(g.vertices[0], []string{"meta", "source", "protocol"}) {
		t.Error(g.vertices[0])
	}
}
