package api

import (
	"context"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/sluice/sluice/internal/config/setup"
	"github.com/sluice/sluice/internal/supervisor"
	"github.com/sluice/sluice/internal/ui"
)

func TestTheUIsGuards(t *testing.T) {
	n := newNode(t)
	p := n.start(`input { test {} } filter { if [a] == "private" { mutate { add_tag => "private" } } } output { test {} }`)
	n.handler.UI = ui.New(ui.Config{Settings: n.handler.Settings, Catalog: n.catalog(), Pipelines: func() []supervisor.Status {
		return []supervisor.Status{{Definition: &setup.Pipeline{Settings: p.Settings}, Pipeline: p, Watch: n.watches[0]}}
	}})
	const line = `{"lines":["a"]}`
	for _, c := range []struct {
		path, body, header string
		exposed            bool
		status             int
		has, lacks         string
	}{
		{path: "/ui", status: 302},
		{path: "/ui/", header: "Sec-Fetch-Site: cross-site", status: 200, has: "main.js"},
		{path: "/ui/nothing.js", status: 404},
		{path: "/ui/", body: line, status: 405},
		{path: "/ui/api/graph", status: 200, has: "private"},
		{path: "/ui/api/graph?pipeline=other", status: 404},
		{path: "/ui/api/graph", header: "Sec-Fetch-Site: same-site", status: 403},
		{path: "/ui/api/trace", body: line, status: 200, has: "steps"},
		{path: "/ui/api/trace", body: line, header: "Origin: http://example.com", status: 403},
		{path: "/ui/api/trace", body: line, header: "Content-Type: text/plain", status: 415},
		{path: "/ui/api/trace", body: `{"lines":[` + strings.Repeat(`"a",`, 20) + `"a"]}`, status: 400, has: "at most 20"},
		{path: "/ui/api/parse", body: `{"text":"` + strings.Repeat("a", 4<<20), status: 413},
		{path: "/ui/api/layout", body: `{"boxes":[{}],"edges":[{"to":1}]}`, status: 400, has: "edge 0"},
		{path: "/ui/api/graph", exposed: true, status: 200, has: "filter-mutate", lacks: "private"},
		{path: "/ui/api/trace", body: line, exposed: true, status: 403, has: "api.auth.type"},
		{path: "/ui/api/search?text=private", status: 200, has: "filter-mutate"},
		{path: "/ui/api/search?text=private", exposed: true, status: 200, has: `"total":0`},
		{path: "/ui/api/tap?vertex=nothing&rate=5", status: 400, has: "no vertex"},
		{path: "/ui/api/tap?vertex=nothing&rate=5&fields=x", status: 400, has: "filter"},
		{path: "/ui/api/tap?vertex=nothing&rate=5", exposed: true, status: 403},
		{path: "/ui/api/try", body: line, exposed: true, status: 403},
	} {
		r := httptest.NewRequestWithContext(context.Background(), http.MethodGet, "http://localhost"+c.path, strings.NewReader(c.body))
		if c.body != "" {
			r.Method = http.MethodPost
			r.Header.Set("Content-Type", "application/json")
		}
		if name, value, ok := strings.Cut(c.header, ": "); ok {
			r.Header.Set(name, value)
		}
		w := httptest.NewRecorder()
		n.handler.guard.loopback = !c.exposed
		n.handler.ServeHTTP(w, r)
		if got := w.Body.String(); w.Code != c.status || !strings.Contains(got, c.has) || c.lacks != "" && strings.Contains(got, c.lacks) {
			t.Errorf("%s %s, exposed %t: %d %s", c.path, c.header, c.exposed, w.Code, got)
		}
		if w.Code == http.StatusOK && !strings.HasPrefix(w.Header().Get("Content-Security-Policy"), "default-src 'none'") {
			t.Errorf("%s has no content security policy", c.path)
		}
	}
}
