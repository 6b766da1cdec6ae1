package http

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/sluice/sluice/event"
	"github.com/sluice/sluice/plugin"
	"github.com/sluice/sluice/plugin/plugintest"
)

// run passes a batch through a filter whose options have URL for the handler's address.
func run(t *testing.T, handle http.HandlerFunc, options string, in ...string) []*event.Event {
	t.Helper()
	s := httptest.NewServer(handle)
	defer s.Close()
	options = "{" + strings.Replace(options, "URL", s.URL, 1) + "}"
	return plugintest.NewWorker(t, plugintest.Start(t, plugintest.NewLoader(t, Spec()), options)).Run(plugintest.Events(t, in...))
}

func TestFieldsStayTextInRequests(t *testing.T) {
	for options, want := range map[string]string{
		`"url":"URL/%{a}?x=1","query":{"q":"%{a}","%{n}":[1,2]}`:                                                        "GET /%22%2F%26%0Ab?x=1&q=%22%2F%26%0Ab&7=1&7=2 text/plain  ",
		`"url":"URL","verb":"PUT","headers":{"x":"%{a}"},"body":"<%{a}>"`:                                               "PUT / text/plain \"/& b <\"/&\nb>",
		`"url":"URL","verb":"POST","body_format":"json","body":{"k%{n}":["%{a}",1]}`:                                    `POST / application/json  {"k7":["\"/&\nb",1]}`,
		`"url":"URL","headers":{"content-type":"application/json; charset=utf-8"},"body":"{\"a\":\"%{a}\",\"n\":%{n}}"`: `GET / application/json; charset=utf-8  {"a":"\"/&\nb","n":7}`,
		`"url":"URL","verb":"POST","headers":{"Content-Type":"application/x-www-form-urlencoded"},"body":"a=%{a}"`:      "POST / application/x-www-form-urlencoded  a=%22%2F%26%0Ab",
		`"url":"URL","verb":"POST","body_format":"json","body":"%{a}"`:                                                  "POST / application/json  \"/&\nb",
	} {
		got := make(chan string, 1)
		run(t, func(_ http.ResponseWriter, r *http.Request) {
			body, _ := io.ReadAll(r.Body)
			got <- strings.Join([]string{r.Method, r.RequestURI, r.Header.Get("Content-Type"), r.Header.Get("X"), string(body)}, " ")
		}, options, `{"a":"\"/&\nb","n":7}`)
		if close(got); <-got != want {
			t.Errorf("%s did not send %q", options, want)
		}
	}
}

func TestResponses(t *testing.T) {
	for _, c := range []struct {
		verb       string
		status     int
		kind, body string
		want       string
	}{
		{"GET", 200, "application/json; charset=utf-8", `{"a":[1.50]}`, `{"body":{"a":[1.50]},"tags":["ok"]}`},
		{"GET", 200, "text/plain; charset=ISO-8859-1", " caf\xe9\n", `{"body":"café","tags":["ok"]}`},
		{"GET", 200, "application/json", `{`, `{"tags":["_jsonparsefailure","ok"]}`},
		{"DELETE", 204, "application/json", ``, `{"tags":["ok"]}`},
		{"HEAD", 200, "text/plain", `x`, `{"tags":["ok"]}`},
		{"GET", 404, "application/json", `{}`, `{"tags":["_httprequestfailure"]}`},
	} {
		out := run(t, func(w http.ResponseWriter, _ *http.Request) {
			w.Header()["Content-Type"], w.Header()["X-Two"] = []string{c.kind}, []string{"a", "b"}
			w.WriteHeader(c.status)
			fmt.Fprint(w, c.body)
		}, fmt.Sprintf(`"url":"URL","verb":%q,"add_tag":"ok"`, c.verb), `{}`)
		if two, _ := out[0].Text(event.MustPath("[headers][x-two][1]")); (two == "b") != (c.status < 300) {
			t.Error(plugintest.JSON(out[0]))
		}
		out[0].Remove(event.MustPath("headers"))
		plugintest.WantEvents(t, out, c.want)
	}
}

func TestOnlyEqualGetsAreMerged(t *testing.T) {
	for options, want := range map[string]string{
		`"verb":"GET"`: "[/a /b]", `"headers":{"x":"%{n}"}`: "[/a /a /b]", `"body":"%{n}"`: "[/a /a /b]", `"verb":"HEAD"`: "[/a /a /a /b]", `"verb":"POST"`: "[/a /b /a /a]",
	} {
		var mu sync.Mutex
		var paths []string
		out := run(t, func(w http.ResponseWriter, r *http.Request) {
			mu.Lock()
			defer mu.Unlock()
			paths = append(paths, r.URL.Path)
			w.Header().Set("Content-Type", "application/json")
			fmt.Fprintf(w, `{"path":%q}`, r.URL.Path)
		}, `"url":"URL/%{k}","add_field":{"[body][n]":"%{n}"},`+options, `{"k":"a","n":1}`, `{"k":"b","n":1}`, `{"k":"a","n":2}`, `{"k":"a","n":1}`)
		if !strings.Contains(options, "POST") {
			slices.Sort(paths)
		}
		if n, _ := out[2].Text(event.MustPath("[body][n]")); fmt.Sprint(paths) != want || n != "2" {
			t.Errorf("%s: %v, %s", options, paths, plugintest.JSON(out[2]))
		}
	}
}

func TestRequestsOfABatchRunTogether(t *testing.T) {
	arrived := make(chan struct{})
	out := run(t, func(_ http.ResponseWriter, r *http.Request) {
		select { // each waits for the other
		case arrived <- struct{}{}:
		case <-arrived:
		case <-r.Context().Done():
		}
	}, `"url":"URL/%{k}","remove_field":"headers"`, `{"k":1}`, `{"k":2}`)
	plugintest.WantEvents(t, out, `{"k":1,"body":""}`, `{"k":2,"body":""}`)
}

func TestASilentServiceIsLeftAlone(t *testing.T) {
	asked := make(chan struct{}, 50)
	out := run(t, func(_ http.ResponseWriter, r *http.Request) {
		asked <- struct{}{}
		<-r.Context().Done()
	}, `"url":"URL","verb":"HEAD","request_timeout":0.6,"pool_max_per_route":3`, slices.Repeat([]string{`{}`}, cap(asked))...)
	plugintest.WantEvents(t, out, slices.Repeat([]string{`{"tags":["_httprequestfailure"]}`}, cap(asked))...)
	if len(asked) > 10 {
		t.Errorf("it was asked %d times", len(asked))
	}
}

func TestECSNeedsATarget(t *testing.T) {
	problems := plugintest.Problems(t, plugintest.NewLoader(t, Spec()), `{"url":"http://a.test","ecs_compatibility":"v8"}`)
	plugintest.WantProblem(t, problems, plugin.CodeMissingOption, "target_body")
}
