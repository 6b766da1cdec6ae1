package elasticsearch

import (
	"errors"
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/sluice/sluice/internal/wire/elastic/elastictest"
	"github.com/sluice/sluice/plugin"
	"github.com/sluice/sluice/plugin/plugintest"
)

// start loads an output for the fake. options are further members of a JSON object.
func start(t testing.TB, f *elastictest.Fake, options string) *plugintest.Instance {
	t.Helper()
	return plugintest.Start(t, plugintest.NewLoader(t, Spec()), fmt.Sprintf(`{"hosts":%q%s}`, f.URL, strings.TrimSuffix(","+options, ",")))
}

func rejected(err error) bool {
	_, ok := errors.AsType[*plugin.RejectedError](err)
	return ok
}

func TestItems(t *testing.T) {
	const (
		update = `"index":"i","action":"update","document_id":"%{id}",`
		head   = `{"update":{"_index":"i","_id":"7","retry_on_conflict":1}}` + "\n"
		stream = `"ecs_compatibility":"v8"`
	)
	for _, c := range []struct{ name, options, in, want string }{
		{"default index", `"ilm_enabled":false`, `{"a":1,"@metadata":{"m":1}}`, `{"index":{"_index":"logstash-2021.03.04"}}` + "\n" + `{"a":1}`},
		{"rollover alias", ``, `{"a":1}`, `{"index":{"_index":"logstash"}}` + "\n" + `{"a":1}`},
		{"an index rules out a stream", stream + `,"index":"i"`, `{"a":1}`, `{"index":{"_index":"i"}}` + "\n" + `{"a":1}`},
		{
			"templates", `"index":"i-%{a}","action":"%{[@metadata][do]}","document_id":"%{a}","routing":"r%{a}","pipeline":"p%{a}","version":"%{a}","version_type":"external"`,
			`{"a":1,"@metadata":{"do":"delete"}}`, `{"delete":{"_index":"i-1","_id":"1","routing":"r1","pipeline":"p1","version":1,"version_type":"external"}}`,
		},
		{
			"text stays text", `"index":"%{a}","document_id":"%{a}"`, `{"a":"\"}}\n{\"delete\":{"}`,
			`{"index":{"_index":"\"}}\n{\"delete\":{","_id":"\"}}\n{\"delete\":{"}}` + "\n" + `{"a":"\"}}\n{\"delete\":{"}`,
		},
		{"empty pipeline", `"index":"i","pipeline":""`, `{"a":1,"@metadata":{"target_ingest_pipeline":"p"}}`, `{"index":{"_index":"i"}}` + "\n" + `{"a":1}`},
		{"pipeline from metadata", `"index":"i"`, `{"a":1,"@metadata":{"target_ingest_pipeline":"p%{a}"}}`, `{"index":{"_index":"i","pipeline":"p1"}}` + "\n" + `{"a":1}`},
		{
			"ingest document", `"ilm_enabled":false,"routing":"own"`, `{"a":1,"@metadata":{"_ingest_document":{"index":"x","id":"y","routing":"r","version":3}}}`,
			`{"index":{"_index":"x","_id":"y","routing":"own","version":3}}` + "\n" + `{"a":1}`,
		},
		{"no type for 8", `"index":"i","document_type":"t"`, `{"a":1}`, `{"index":{"_index":"i"}}` + "\n" + `{"a":1}`},
		{
			"child", `"index":"i","parent":"%{p}","join_field":"[j][k]"`, `{"p":"9","j":{"k":"answer"}}`,
			`{"index":{"_index":"i","routing":"9"}}` + "\n" + `{"p":"9","j":{"k":{"name":"answer","parent":"9"}}}`,
		},
		{"doc as upsert", update + `"doc_as_upsert":true`, `{"id":7}`, head + `{"doc":{"id":7},"doc_as_upsert":true}`},
		{"upsert", update + `"upsert":"{\n\"n\": \"%{n}\"}"`, `{"id":7,"n":"\"\n"}`, head + `{"doc":{"id":7,"n":"\"\n"},"upsert":{"n":"\"\n"}}`},
		{
			"scripted upsert", update + `"script":"s","scripted_upsert":true`, `{"id":7}`,
			head + `{"script":{"source":"s","lang":"painless","params":{"event":{"id":7}}},"scripted_upsert":true,"upsert":{}}`,
		},
		{
			"stored script", update + `"script":"s","script_type":"indexed","script_var_name":"e","doc_as_upsert":true`, `{"id":7}`,
			head + `{"script":{"id":"s","params":{"e":{"id":7}}},"upsert":{"id":7}}`,
		},
		{
			"stream", stream, `{"a":1}`,
			`{"create":{"_index":"logs-generic-default"}}` + "\n" + `{"a":1,"data_stream":{"type":"logs","dataset":"generic","namespace":"default"}}`,
		},
		{
			"stream routed by the event", stream + `,"data_stream_type":"metrics"`, `{"data_stream":{"dataset":"web","x":1}}`,
			`{"create":{"_index":"metrics-web-default"}}` + "\n" + `{"data_stream":{"dataset":"web","x":1,"type":"metrics","namespace":"default"}}`,
		},
		{
			"stream not routed", stream + `,"data_stream_auto_routing":false`, `{"data_stream":{"dataset":"web"}}`,
			`{"create":{"_index":"logs-generic-default"}}` + "\n" + `{"data_stream":{"dataset":"generic","type":"logs","namespace":"default"}}`,
		},
		{
			"stream field that is text", stream, `{"data_stream":"x"}`,
			`{"create":{"_index":"logs-generic-default"}}` + "\n" + `{"data_stream":{"type":"logs","dataset":"generic","namespace":"default"}}`,
		},
		{"stream not synced", stream + `,"data_stream_sync_fields":false`, `{"a":1}`, `{"create":{"_index":"logs-generic-default"}}` + "\n" + `{"a":1}`},
		{"unfilled index allowed", `"index":"%{b}","dlq_on_failed_indexname_interpolation":false`, `{"a":1}`, `{"index":{"_index":"%{b}"}}` + "\n" + `{"a":1}`},
		{"unfilled index", `"index":"i-%{b}"`, `{}`, `rejected: lacks a field`},
		{"bad action", `"index":"i","action":"%{a}"`, `{"a":"x\"\n"}`, `rejected: is not index`},
		{"bad version", `"index":"i","version":"%{a}"`, `{"a":"1}"}`, `rejected: not a whole number`},
		{"long id", `"index":"i","document_id":"%{a}"`, `{"a":"` + strings.Repeat("x", 513) + `"}`, `rejected: 513 bytes`},
		{"delete without an id", `"index":"i","action":"delete"`, `{}`, `rejected: needs document_id`},
		{"bad upsert", update + `"upsert":"{\"n\":%{n}}"`, `{"id":7,"n":"1}\n{"}`, `rejected: upsert`},
	} {
		t.Run(c.name, func(t *testing.T) {
			f, events := elastictest.NewFake(t, nil), plugintest.Events(t, c.in)
			before := plugintest.JSON(events[0])
			err := plugintest.Send(t.Context(), start(t, f, c.options), events)[0]
			if reason, ok := strings.CutPrefix(c.want, "rejected: "); ok {
				if !rejected(err) || !strings.Contains(err.Error(), reason) || f.Last().Method == http.MethodPost {
					t.Errorf("got %v after %s", err, f.Last())
				}
				return
			}
			got := strings.NewReplacer(`,"@timestamp":"`+plugintest.Stamp+`"`, "", `,"@version":"1"`, "").Replace(f.Last().Body)
			if err != nil || got != c.want+"\n" {
				t.Errorf("%v\n got: %swant: %s", err, got, c.want)
			}
			if after := plugintest.JSON(events[0]); after != before {
				t.Errorf("the event became %s", after)
			}
		})
	}
}
