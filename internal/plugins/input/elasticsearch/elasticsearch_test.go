package elasticsearch

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/sluice/sluice/event"
	"github.com/sluice/sluice/internal/net/linktest"
	"github.com/sluice/sluice/internal/wire/elastic"
	"github.com/sluice/sluice/internal/wire/elastic/elastictest"
	"github.com/sluice/sluice/plugin"
	"github.com/sluice/sluice/plugin/plugintest"
)

// scripted returns a cluster that gives the pages in turn, and then empty ones. An empty page fails.
func scripted(t *testing.T, pages ...string) *elastictest.Fake {
	f := elastictest.NewFake(t, nil)
	f.Answer(func(c elastictest.Call) (int, string) {
		switch {
		case c.URL.Path == "/":
			return 0, ""
		case c.Method == http.MethodDelete || strings.HasSuffix(c.URL.Path, "/_pit"):
			return http.StatusOK, `{"id":"pit"}`
		case len(pages) == 0:
			return http.StatusOK, `{"_scroll_id":"s","hits":{"hits":[]}}`
		}
		page := pages[0]
		pages = pages[1:]
		if page == "" {
			return http.StatusServiceUnavailable, `{"error":"not now"}`
		}
		return http.StatusOK, `{"_scroll_id":"s",` + page + `}`
	})
	return f
}

func hit(n string) string {
	return fmt.Sprintf(`"hits":{"hits":[{"_index":"i","_id":"x","_source":{"n":%s},"sort":[%[1]s]}]}`, n)
}

func requests(f *elastictest.Fake) (all []string) {
	for _, c := range f.Calls() {
		all = append(all, strings.TrimSpace(c.Method+" "+c.URL.RequestURI()+" "+c.Body))
	}
	return all
}

func TestSearchAfterGoesOnFromAFailedPage(t *testing.T) {
	f := scripted(t, hit("9007199254740993"), "", hit("2"))
	events := plugintest.RunInput(t, plugintest.NewLoader(t, Spec()), fmt.Sprintf(`{"hosts":%q,"index":"a,b","query":"{}","retries":1,"docinfo":true}`, f.URL))
	const info = `,"@metadata":{"_index":"i","_type":null,"_id":"x"}}`
	plugintest.WantEvents(t, events, `{"n":9007199254740993`+info, `{"n":2`+info)
	const page = `POST /_search?size=1000 {"sort":["_shard_doc"],"pit":{"id":"pit","keep_alive":"1m"}`
	want := []string{
		"GET /", "POST /a%2Cb/_pit?keep_alive=1m", page + "}", page + `,"search_after":[9007199254740993]}`, page + `,"search_after":[9007199254740993]}`,
		page + `,"search_after":[2]}`, `DELETE /_pit {"id":"pit"}`,
	}
	if got := requests(f); !slices.Equal(got, want) {
		t.Errorf("got\n%s", strings.Join(got, "\n"))
	}
}

func TestAScrollStartsOverOnAnotherHost(t *testing.T) {
	first, second := scripted(t, hit("1"), ""), scripted(t, hit("1"), hit("2"))
	l := plugintest.NewLoader(t, OpenSearchSpec())
	l.Host.ECSMode = "v8"
	events := plugintest.RunInput(t, l, fmt.Sprintf(`{"hosts":[%q,%q],"target":"doc","docinfo":true,"docinfo_fields":"_id"}`, first.URL, second.URL))
	const info = `},"@metadata":{"input":{"opensearch":{"_id":"x"}}}}`
	plugintest.WantEvents(t, events, `{"doc":{"n":1`+info, `{"doc":{"n":1`+info, `{"doc":{"n":2`+info)
	if last := second.Last().String(); last != "DELETE /_search/scroll" {
		t.Errorf("the last request is %s", last)
	}
}

func TestADocumentThatCannotTakeItsDocinfoIsKept(t *testing.T) {
	f := scripted(t, hit("1"))
	events := plugintest.RunInput(t, plugintest.NewLoader(t, Spec()), fmt.Sprintf(`{"hosts":%q,"docinfo":true,"docinfo_target":"n"}`, f.URL))
	original, _ := events[0].Text(event.PathOf("event", "original"))
	if n := elastic.Dig(plugintest.Value(t, original), "_source", "n"); len(events) != 1 || !events[0].HasTag(tagFailure) || n.Text() != "1" {
		t.Errorf("got %s", plugintest.JSON(events[0]))
	}
}

func TestESQL(t *testing.T) {
	f := scripted(t, `"columns":[{"name":"a.b"},{"name":"a.b.keyword"},{"name":"ok"}],"values":[["x","x",false],[null,null,true]]`)
	events := plugintest.RunInput(t, plugintest.NewLoader(t, Spec()), fmt.Sprintf(`{"hosts":%q,"query_type":"esql","query":"FROM i","target":"row"}`, f.URL))
	plugintest.WantEvents(t, events, `{"row":{"a":{"b":"x"},"ok":false}}`, `{"row":{"ok":true}}`)
	if got := requests(f); !slices.Equal(got, []string{`POST /_query?format=json&drop_null_columns=true {"query":"FROM i"}`}) {
		t.Errorf("got %q", got)
	}
}

func TestTheLastValueFollowsAcknowledgements(t *testing.T) {
	l := plugintest.NewLoader(t, Spec())
	theirs := filepath.Join(l.Host.DataDir, "plugins", "inputs", "elasticsearch", "main", "last_run_value")
	if err := errors.Join(os.MkdirAll(filepath.Dir(theirs), 0o700), os.WriteFile(theirs, []byte("a\n"), 0o600)); err != nil {
		t.Fatal(err)
	}
	for _, c := range []struct {
		from    string
		pages   []string
		outcome error
		failure string
	}{
		{`a`, []string{hit(`"b"`)}, errors.New("given up"), ""},
		{`a`, []string{hit(`"b"`), ""}, nil, "not now"},
		{`a`, []string{hit(`"b"`) + `,"_shards":{"failed":1}`}, nil, "some shards"},
		{`a`, []string{hit(`"b"`), hit(`"c\":present"`)}, nil, ""},
		{`c":present`, []string{hit(`"d"`)}, nil, ""},
	} {
		f := scripted(t, c.pages...)
		in := plugintest.Start(t, l, fmt.Sprintf(`{"hosts":%q,"tracking_field":"n","query":"{\"gt\":\":last_value\",\"lt\":\":present\"}"}`, f.URL))
		sink := plugintest.NewSink(in)
		if err := in.Plugin.(plugin.Input).Run(t.Context(), sink); err != nil {
			t.Fatal(err)
		}
		plugintest.Ack(sink.Wait(1), c.outcome)
		if err := in.Plugin.(io.Closer).Close(); (err == nil) != (c.failure == "") || !strings.Contains(fmt.Sprint(err), c.failure) {
			t.Errorf("%q: closed with %v", c.pages, err)
		}
		query := plugintest.Value(t, f.Calls()[2].Body)
		if _, isTime := event.AsTime(elastic.Dig(query, "lt")); elastic.Dig(query, "gt").Text() != c.from || !isTime {
			t.Errorf("%q: the query is %v", c.pages, query)
		}
	}
}

func TestAScheduleOutlivesAFailure(t *testing.T) {
	f := scripted(t, "", hit("1"))
	sink, stop := plugintest.RunUntilStopped(t, plugintest.Start(t, plugintest.NewLoader(t, OpenSearchSpec()), fmt.Sprintf(`{"hosts":%q,"schedule":"* * * * * *"}`, f.URL)))
	linktest.Await(t, sink, 1)
	plugintest.WantEvents(t, stop(), `{"n":1}`)
}

func TestTheLaterOfTwoSlices(t *testing.T) {
	for _, pair := range []string{`[10,9]`, `["2020-01-01T00:00:00.5Z","2020-01-01T00:00:00Z"]`, `["b","a"]`} {
		if v := plugintest.Value(t, pair).Items(); !isAfter(v[0], v[1]) || isAfter(v[1], v[0]) {
			t.Errorf("%s is in the wrong order", pair)
		}
	}
}

func TestProblems(t *testing.T) {
	for options, text := range map[string]string{
		`"query":"level:error"`: "not JSON", `"query":"[]"`: "not a JSON object", `"query":"{\"slice\":{}}","slices":2`: "exclude each other",
		`"query_type":"esql","query":"FROM a","index":"b"`: "does not apply", `"tracking_field":"a","response_type":"aggregations"`: "does not apply",
	} {
		plugintest.WantProblem(t, plugintest.Problems(t, plugintest.NewLoader(t, Spec()), "{"+options+"}"), plugin.CodeInvalidOption, text)
	}
}
