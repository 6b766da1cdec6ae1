//go:build services

package opensearch

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/sluice/sluice/event"
	"github.com/sluice/sluice/internal/plugins/output/elasticsearch"
	"github.com/sluice/sluice/internal/wire/elastic/elastictest"
	"github.com/sluice/sluice/plugin"
	"github.com/sluice/sluice/plugin/plugintest"
)

func into(t *testing.T, index, options string) *plugintest.Instance {
	t.Helper()
	return start(t, string(elastictest.OpenSearch), fmt.Sprintf(`"index":%q,"manage_template":false,%s`, index, options))
}

func wantCount(t *testing.T, index, query string, want int) {
	t.Helper()
	if got := len(elastictest.OpenSearch.Search(t, index, query)); got != want {
		t.Errorf("%d documents match %s, want %d", got, query, want)
	}
}

func TestRealContract(t *testing.T) {
	plugintest.Output(t, func(t *testing.T) plugintest.Destination {
		index := elastictest.OpenSearch.Name(t, "contract")
		elastictest.OpenSearch.Do(t, "PUT", "/"+index, "", "acknowledged")
		return plugintest.Destination{Output: into(t, index, `"http_compression":true`), Received: func() (messages []string) {
			for _, source := range elastictest.OpenSearch.Search(t, index, "*") {
				message, _ := source.Get("message")
				messages = append(messages, message.Text())
			}
			return messages
		}, Break: func() func() {
			elastictest.OpenSearch.Do(t, "PUT", "/"+index+"/_settings", `{"index.blocks.write":true}`, "acknowledged")
			return func() {
				elastictest.OpenSearch.Do(t, "PUT", "/"+index+"/_settings", `{"index.blocks.write":false}`, "acknowledged")
			}
		}}
	})
}

func TestRealActions(t *testing.T) {
	index := elastictest.OpenSearch.Name(t, "actions")
	const byID, count = `"document_id":"%{id}",`, `"ctx._source.n = (ctx._source.n ?: 0) + params.event.by"`
	elastictest.OpenSearch.Do(t, "PUT", "/_scripts/"+index, `{"script":{"lang":"painless","source":`+count+`}}`, "acknowledged")
	elastictest.OpenSearch.Do(t, "PUT", "/_ingest/pipeline/"+index, `{"processors":[{"set":{"field":"piped","value":true}}]}`, "acknowledged")
	t.Cleanup(func() {
		elastictest.OpenSearch.Do(t, "DELETE", "/_scripts/"+index, "", "acknowledged")
		elastictest.OpenSearch.Do(t, "DELETE", "/_ingest/pipeline/"+index, "", "acknowledged")
	})
	for _, step := range []struct {
		options string
		events  []string
		query   string
		count   int
	}{
		{`"action":"create","document_type":"old"`, []string{`{"id":1,"v":"first"}`, `{"id":1,"v":"second"}`, `{"id":2}`}, "v:first", 1},
		{`"action":"%{do}"`, []string{`{"id":1,"do":"update"}`, `{"id":2,"do":"delete"}`, `{"id":404,"do":"delete"}`}, "(v:first AND do:update) OR id:2", 1},
		{`"action":"update","doc_as_upsert":true`, []string{`{"id":3,"v":"up"}`}, "v:up", 1},
		{`"action":"update","upsert":"{\"seed\":\"%{v}\"}"`, []string{`{"id":4,"v":"a\"\nb"}`}, "seed:b AND NOT id:4", 1},
		{`"action":"update","scripted_upsert":true,"script":` + count, []string{`{"id":5,"by":2}`, `{"id":5,"by":3}`}, "n:5", 1},
		{fmt.Sprintf(`"action":"update","script_type":"indexed","script":%q`, index), []string{`{"id":5,"by":4}`}, "n:9", 1},
		{`"version":"%{at}","version_type":"external"`, []string{`{"id":6,"at":9}`, `{"id":6,"at":8}`}, "at:9", 1},
		{fmt.Sprintf(`"routing":"r%%{id}","pipeline":%q`, index), []string{`{"id":7}`}, "piped:true AND _routing:r7", 1},
	} {
		plugintest.Deliver(t, into(t, index, byID+step.options), step.events...)
		wantCount(t, index, step.query, step.count)
	}
}

func TestRealRefusals(t *testing.T) {
	index := elastictest.OpenSearch.Name(t, "refusals")
	out := into(t, index+"%{suffix}", `"document_id":"%{id}"`)
	plugintest.Deliver(t, out, `{"id":"a","suffix":"","n":1}`)
	outcomes := plugintest.Send(t.Context(), out, plugintest.Events(t,
		`{"id":"b","suffix":"","n":"text"}`, `{"id":"c","suffix":"\"}}\n{}\n{\"delete\":{\"_id\":\"a\"}}"}`, `{"id":"d\n","suffix":""}`))
	for i, reason := range []string{"mapper_parsing_exception", "invalid_index_name_exception"} {
		if _, ok := errors.AsType[*plugin.RejectedError](outcomes[i]); !ok || !strings.Contains(outcomes[i].Error(), reason) {
			t.Errorf("event %d: %v", i, outcomes[i])
		}
	}
	wantCount(t, index, "*", 2)
	// These fail a whole request, or one item, depending on the server. Neither may be retried for ever.
	for options, in := range map[string]string{
		`"document_id":"%{id}"`:                                      `{"id":""}`,
		`"document_id":"a","action":"update","version":"1"`:          `{}`,
		`"document_id":"a","action":"update","upsert":"[1]"`:         `{}`,
		`"document_id":"a","version":"-7","version_type":"external"`: `{}`,
	} {
		err := plugintest.Send(t.Context(), into(t, index, options), plugintest.Events(t, in))[0]
		if _, ok := errors.AsType[*plugin.RejectedError](err); !ok && !errors.Is(err, plugin.ErrTooLarge) {
			t.Errorf("%s: %v", options, err)
		}
	}
}

func TestRealTemplates(t *testing.T) {
	for _, c := range []struct{ stem, options, endpoint, in, query string }{
		{"logstash", `"legacy_template":true`, "/_template/", `{"geoip":{"ip":"192.0.2.1"},"agent":"Two Words"}`, `geoip.ip:"192.0.2.0/24" AND agent.keyword:"Two Words"`},
		{"logstash", `"legacy_template":false`, "/_index_template/", `{"geoip":{"ip":"192.0.2.1"}}`, `geoip.ip:"192.0.2.0/24"`},
		{"ecs-logstash", `"ecs_compatibility":"v8"`, "/_template/", `{"source":{"ip":"192.0.2.1"},"event":{"code":4624}}`, `source.ip:"192.0.2.0/24" AND event.code:46*`},
		{"ecs-logstash", `"ecs_compatibility":"v8","legacy_template":false`, "/_index_template/", `{"url":{"original":"/a/b"}}`, `url.original.text:b AND url.original:"/a/b"`},
	} {
		t.Run(c.stem+c.endpoint, func(t *testing.T) {
			name := elastictest.OpenSearch.Name(t, c.stem)
			t.Cleanup(func() { elastictest.OpenSearch.Do(t, "DELETE", c.endpoint+name, "", "acknowledged") })
			plugintest.Deliver(t, start(t, string(elastictest.OpenSearch), fmt.Sprintf(`"index":%q,"template_name":%[1]q,%s`, name, c.options)), c.in)
			wantCount(t, name, c.query, 1)
		})
	}
}

func TestRealDataStreamFromTheElasticsearchOutput(t *testing.T) {
	namespace := elastictest.OpenSearch.Name(t, "stream")
	stream := "logs-web-" + namespace
	elastictest.OpenSearch.Do(t, "PUT", "/_index_template/"+stream, fmt.Sprintf(`{"index_patterns":[%q],"data_stream":{}}`, stream), "acknowledged")
	t.Cleanup(func() {
		elastictest.OpenSearch.Do(t, "DELETE", "/_data_stream/"+stream, "", "acknowledged")
		elastictest.OpenSearch.Do(t, "DELETE", "/_index_template/"+stream, "", "acknowledged")
	})
	options := fmt.Sprintf(`{"hosts":%q,"ecs_compatibility":"v8","data_stream_namespace":%q}`, elastictest.OpenSearch, namespace)
	plugintest.Deliver(t, plugintest.Start(t, plugintest.NewLoader(t, elasticsearch.Spec()), options), `{"data_stream":{"dataset":"web"}}`)
	wantCount(t, stream, "data_stream.type:logs", 1)
	if got := elastictest.OpenSearch.Do(t, "GET", "/_data_stream/"+stream, "", "[data_streams][0][name]"); !event.Equal(got, event.String(stream)) {
		t.Error(got)
	}
}
