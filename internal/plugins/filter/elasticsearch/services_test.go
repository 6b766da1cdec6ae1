//go:build services

package elasticsearch

import (
	"fmt"
	"testing"

	"github.com/sluice/sluice/event"
	"github.com/sluice/sluice/internal/wire/elastic/elastictest"
	"github.com/sluice/sluice/plugin/plugintest"
)

func TestRealSearches(t *testing.T) {
	t.Run("elasticsearch", func(t *testing.T) { searches(t, elastictest.Elasticsearch) })
	t.Run("opensearch", func(t *testing.T) { searches(t, elastictest.OpenSearch) })
}

func searches(t *testing.T, cluster elastictest.Cluster) {
	index := cluster.Name(t, "lookup")
	cluster.Do(t, "PUT", "/"+index, `{"mappings":{"properties":{"k":{"type":"keyword"}}}}`, "acknowledged")
	keys := []string{"plain", "two words", "*", `x" OR k:"plain`, `c:\dir/(a)[b]{c}~^!-+=&&||?`, "OR", ">a", "a>b", "", "line\nbreak", "żółć", "twice", "twice"}
	var documents string
	for i, key := range keys {
		documents += fmt.Sprintf("{\"index\":{}}\n{\"k\":%q,\"n\":%d,\"@timestamp\":\"2021-01-%02d\"}\n", key, i, i+1)
	}
	cluster.Do(t, "POST", "/"+index+"/_bulk?refresh=true", documents, "errors")
	in := fmt.Sprintf(`"index":%q,"add_tag":"ok",`, index)

	for _, query := range []string{`"query":"k:%{k} AND n:>=0"`, `"query":"k:\"%{k}\""`, queryTemplate(t, "{\n\"query\":{\"term\":{\"k\":\"%{k}\"}}}")} {
		var events, want []string
		for i, key := range keys[:len(keys)-2] {
			events = append(events, fmt.Sprintf(`{"k":%q}`, key))
			want = append(want, fmt.Sprintf(`{"k":%q,"found":%d,"tags":["ok"],"@metadata":{"total_hits":1}}`, key, i))
		}
		events, want = append(events, `{"k":"pl*"}`), append(want, `{"k":"pl*","@metadata":{"total_hits":0}}`)
		plugintest.WantEvents(t, worker(t, string(cluster), in+query+`,"fields":{"n":"found"}`).Run(plugintest.Events(t, events...)), want...)
	}

	out := worker(t, string(cluster), in+`"query":"k:twice AND @timestamp:[* TO %{@timestamp}]","result_size":5,"fields":["n","ns"]`).Run(plugintest.Events(t, `{}`))
	plugintest.WantEvents(t, out, `{"ns":[12,11],"tags":["ok"],"@metadata":{"total_hits":2}}`)

	// The second search is malformed, which makes the server refuse a request for both.
	sum := queryTemplate(t, `{"size":0,"query":{"%{kind}":{"k":"twice"}},"aggs":{"s":{"sum":{"field":"n"}}}}`)
	out = worker(t, string(cluster), in+sum+`,"aggregation_fields":{"s":"sum"}`).Run(plugintest.Events(t, `{"kind":"term"}`, `{"kind":"nonsense"}`))
	if total, _ := out[0].Get(event.MustPath("[sum][value]")); total.Float() != 23 || !out[0].HasTag("ok") {
		t.Error(plugintest.JSON(out[0]))
	}
	plugintest.WantEvents(t, out[1:], `{"kind":"nonsense",`+tagged+`}`)
}
