package httppoller

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/sluice/sluice/event"
	"github.com/sluice/sluice/internal/plugins/codec/json"
	"github.com/sluice/sluice/plugin"
	"github.com/sluice/sluice/plugin/plugintest"
)

func echo(t *testing.T) string {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/drop" {
			panic(http.ErrAbortHandler)
		}
		body, _ := io.ReadAll(r.Body)
		user, password, _ := r.BasicAuth()
		w.WriteHeader(http.StatusTeapot)
		fmt.Fprintf(w, `[{"seen":%q},{"n":2}]`, strings.Join([]string{r.Method, r.URL.RawQuery, string(body), r.Header.Get("K"), user, password}, "|"))
	}))
	t.Cleanup(server.Close)
	return server.URL
}

func TestPoll(t *testing.T) {
	base := echo(t)
	for _, c := range []struct {
		request, options string
		want             map[string]string
	}{
		{`{"url":"URL/?a=1","params":{"b":"x y"},"headers":{"K":"v"},"auth":{"user":"u","password":"p"}}`, `"type":"t"`, map[string]string{
			"seen": "GET|a=1&b=x+y||v|u|p", "[@metadata][code]": "418", "[@metadata][name]": "one", "[@metadata][request][method]": "get",
			"[@metadata][request][auth]": "", "[@metadata][response_headers][content-type]": "text/plain; charset=utf-8",
		}},
		{`{"url":"URL","method":"post","params":{"b":[1,2]}}`, `"ecs_compatibility":"v8","target":"doc","metadata_target":"m"`, map[string]string{
			"[doc][seen]": "POST||b=1&b=2|||", "[m][input][http_poller][response][status_code]": "418",
		}},
		{`{"url":"URL/?a=1&token=t","method":"put","query":{"api_key":"k"},"headers":{"Authorization":"Basic dTpw","K":"v"},"body":{"login":{"password":"p"}}}`, `"type":"t"`, map[string]string{
			"seen": `PUT|a=1&token=t&api_key=k|{"login":{"password":"p"}}|v|u|p`, "[@metadata][request][url]": base + "/?a=1&token=xxxxx",
			"[@metadata][request][query][api_key]": "xxxxx", "[@metadata][request][body][login][password]": "xxxxx",
			"[@metadata][request][headers][Authorization]": "xxxxx", "[@metadata][request][headers][K]": "v",
		}},
		{`"URL/drop"`, `"type":"t"`, map[string]string{"[tags][0]": "_http_request_failure", "[http_request_failure][request][url]": base + "/drop"}},
		{`"URL/drop"`, `"ecs_compatibility":"v8"`, map[string]string{"[url][full]": base + "/drop", "[host][hostname]": "test-host"}},
	} {
		options := `{"schedule":{"every":"1h"},"urls":{"one":` + strings.Replace(c.request, "URL", base, 1) + `},` + c.options + `}`
		sink, stop := plugintest.RunUntilStopped(t, plugintest.Start(t, plugintest.NewLoader(t, Spec(), json.Spec()), options))
		sink.Wait(1)
		e := stop()[0]
		for field, want := range c.want {
			if got, _ := e.Get(event.MustPath(field)); got.Text() != want {
				t.Errorf("%s: %s is %s, want %q", c.request, field, got, want)
			}
		}
	}
}

func TestEachKindOfScheduleIsAcceptedAndNamed(t *testing.T) {
	problems := func(kind, text string) plugin.Problems {
		return plugintest.Problems(t, plugintest.NewLoader(t, Spec(), json.Spec()), `{"schedule":{"`+kind+`":"`+text+`"},"urls":{"a":"http://localhost"}}`)
	}
	for kind, text := range map[string]string{"cron": "* * * * *", "every": "1m", "interval": "1m", "in": "1m", "at": "2030-01-31"} {
		if got := problems(kind, text); len(got) > 0 {
			t.Errorf("%s: %v", kind, got)
		}
	}
	plugintest.WantProblem(t, problems("period", "1m"), plugin.CodeInvalidOption, "cron, every, interval, at and in")
}

func TestProblems(t *testing.T) {
	problems := plugintest.Problems(t, plugintest.NewLoader(t, Spec(), json.Spec()),
		`{"schedule":{"every":"1h","in":"1s"},"urls":{"a":"localhost","b":{"url":"http://localhost","user":"u"},"c":{"uri":"x"},
		"d":{"url":"http://localhost","headers":{"Accept:":"x"}}}}`)
	for _, text := range []string{"exactly one", "http://", "go together", `"uri"`, "name of a header"} {
		plugintest.WantProblem(t, problems, plugin.CodeInvalidOption, text)
	}
}
