package elasticsearch

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"testing"

	"github.com/sluice/sluice/internal/wire/elastic/elastictest"
	"github.com/sluice/sluice/plugin"
	"github.com/sluice/sluice/plugin/plugintest"
)

func worker(t *testing.T, hosts, options string) *plugintest.Worker {
	t.Helper()
	return plugintest.NewWorker(t, plugintest.Start(t, plugintest.NewLoader(t, Spec()), fmt.Sprintf(`{"hosts":%q,%s}`, hosts, options)))
}

func queryTemplate(t *testing.T, text string) string {
	path := filepath.Join(t.TempDir(), "query.json")
	if err := os.WriteFile(path, []byte(text), 0o644); err != nil {
		t.Fatal(err)
	}
	return fmt.Sprintf(`"query_template":%q`, path)
}

func answering(t *testing.T, status int, body string) *elastictest.Fake {
	f := elastictest.NewFake(t, nil)
	f.Answer(func(elastictest.Call) (int, string) { return status, body })
	return f
}

const (
	oneHit = `{"hits":{"total":{"value":5},"hits":[{"_id":"x","_source":{"a":{"b":1}}}]}}`
	tagged = `"tags":["_elasticsearch_lookup_failure"]`
)

func TestABatchTakesOneRequest(t *testing.T) {
	f := answering(t, 200, `{"responses":[`+oneHit+`,{"error":{"type":"index_not_found_exception"}}]}`)
	out := worker(t, f.URL, `"index":"i-%{i}","query":"k:%{k}","fields":[["[a][b]","b"]],"docinfo_fields":{"_id":"id"},"target":"t"`).
		Run(plugintest.Events(t, `{"i":1,"k":"x y"}`, `{"i":2,"k":"\n"}`, `{"i":"*"}`, `{"i":1,"k":"x y"}`))
	found := `{"i":1,"k":"x y","t":{"b":1,"id":"x"},"@metadata":{"total_hits":5}}`
	plugintest.WantEvents(t, out, found, `{"i":2,"k":"\n",`+tagged+`}`, `{"i":"*",`+tagged+`}`, found)
	const tail = `"}},"size":1,"sort":[{"@timestamp":"desc"}]}` + "\n"
	want := `{"index":"i-1"}` + "\n" + `{"query":{"query_string":{"query":"k:x\\ y` + tail + `{"index":"i-2"}` + "\n" + `{"query":{"query_string":{"query":"k:\\\n` + tail
	if fmt.Sprint(f.Calls()) != "[POST /_msearch]" || f.Last().Body != want {
		t.Error(f.Calls(), f.Last().Body)
	}
}

func TestAnIndexStaysInItsPartOfThePath(t *testing.T) {
	f := answering(t, 200, oneHit)
	out := worker(t, f.URL, `"index":"%{i}","query":"a"`).Run(plugintest.Events(t, `{"i":".."}`))
	if plugintest.WantEvents(t, out, `{"i":"..",`+tagged+`}`); len(f.Calls()) > 0 {
		t.Error(f.Calls())
	}
}

func TestFailuresTagEvents(t *testing.T) {
	silent := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body)
		<-r.Context().Done()
	}))
	defer silent.Close()
	hosts := []string{silent.URL, answering(t, 401, ``).URL}
	for _, body := range []string{`<html>`, `{}`, `{"responses":[{},{"hits":{},"_shards":{"failures":[{}]}}]}`} {
		hosts = append(hosts, answering(t, 200, body).URL)
	}
	for _, host := range hosts {
		out := worker(t, host, `"query":"%{q}","timeout":0.2`).Run(plugintest.Events(t, `{"q":1}`, `{"q":2}`))
		plugintest.WantEvents(t, out, `{"q":1,`+tagged+`}`, `{"q":2,`+tagged+`}`)
	}
}

func TestOtherHostsAreTried(t *testing.T) {
	busy, good := answering(t, 503, ``), answering(t, 200, oneHit)
	w := worker(t, busy.URL+" "+good.URL, `"query":"*"`)
	for range 2 {
		plugintest.WantEvents(t, w.Run(plugintest.Events(t, `{}`)), `{"@metadata":{"total_hits":5}}`)
	}
	worker(t, busy.URL, `"query":"*","retry_on_failure":2`).Run(plugintest.Events(t, `{}`))
	if got := fmt.Sprint(len(busy.Calls()), good.Calls()); got != "4 [POST /_search POST /_search]" {
		t.Error(got)
	}
}

func TestESQL(t *testing.T) {
	f := answering(t, 200, `{"columns":[{"name":"host.name"},{"name":"host.name.keyword"},{"name":"at","type":"date"}],
		"values":[["a","a","2021-01-02T03:04:05Z"],["b","b",null]]}`)
	const options, first = `"query_type":"esql","query":"FROM i | WHERE k == ?k AND n > ?n","query_params":[{"k":"[k]"},{"n":1}]`, `"host":{"name":"a"},"at":"2021-01-02T03:04:05.000Z"`
	plugintest.WantEvents(t, worker(t, f.URL, options).Run(plugintest.Events(t, `{}`)), `{`+first+`,"@metadata":{"total_values":2}}`)
	plugintest.WantEvents(t, worker(t, f.URL, options+`,"target":"t"`).Run(plugintest.Events(t, `{"k":"\""}`)),
		`{"k":"\"","t":[{`+first+`},{"host":{"name":"b"}}],"@metadata":{"total_values":2}}`)
	if c := f.Last(); c.URL.Path != "/_query" || c.Body != `{"query":"FROM i | WHERE k == ?k AND n > ?n","params":[{"k":"\""},{"n":1}]}` {
		t.Error(c, c.Body)
	}
}

func TestLoadProblems(t *testing.T) {
	for options, text := range map[string]string{
		``:                                   "either query or query_template",
		queryTemplate(t, " "):                "is empty",
		`"query":"q","fields":["a"]`:         "in pairs",
		`"query":"q","fields":{"a":"[b"}`:    "fields:",
		`"query":"q","query_params":{"a":1}`: "does not apply",
		`"query":"?a","query_type":"esql"`:   "no value for ?a",
	} {
		plugintest.WantProblem(t, plugintest.Problems(t, plugintest.NewLoader(t, Spec()), "{"+options+"}"), plugin.CodeInvalidOption, text)
	}
}
