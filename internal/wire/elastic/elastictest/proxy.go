package elastictest

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"regexp"
	"strings"
	"sync"
	"testing"
)

var (
	// absentSettings matches the members of a template that belong to modules which the build lacks.
	absentSettings = regexp.MustCompile(`"(index\.lifecycle\.\w+|scaling_factor)":[^,{}]+,`)
	// absentTypes replaces the types of those modules with their nearest kin.
	absentTypes = strings.NewReplacer(`"scaled_float"`, `"float"`, `"match_only_text"`, `"text"`, `"wildcard"`, `"keyword"`)
)

// Proxy returns the URL of Elasticsearch as a whole distribution would answer. The build for
// integration tests has no GET /, no lifecycle policies, no template for data streams of logs, and
// lacks three field types. The proxy stands in for those, and passes everything else on. A
// request that names no user is made as the administrator.
func Proxy(t testing.TB) string {
	t.Helper()
	version := Elasticsearch.Do(t, http.MethodGet, "/_cluster/stats", "", "[nodes][versions][0]").Text()
	id := Elasticsearch.Do(t, http.MethodGet, "/_cluster/stats", "", "cluster_uuid").Text()
	Elasticsearch.Do(t, http.MethodPut, "/_index_template/logs", `{"index_patterns":["logs-*-*"],"priority":100,"data_stream":{}}`, "acknowledged")
	target, err := url.Parse(string(Elasticsearch))
	if err != nil {
		t.Fatal(err)
	}
	var policies sync.Map
	mux, onward := http.NewServeMux(), httputil.NewSingleHostReverseProxy(target)
	mux.Handle("/", onward)
	mux.HandleFunc("GET /{$}", func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprintf(w, `{"cluster_uuid":%q,"version":{"number":%q,"build_flavor":"default"}}`, id, version)
	})
	mux.HandleFunc("/_ilm/policy/{name}", func(w http.ResponseWriter, r *http.Request) {
		if r.Method == http.MethodPut {
			policies.Store(r.PathValue("name"), true)
		}
		if _, found := policies.Load(r.PathValue("name")); !found {
			w.WriteHeader(http.StatusNotFound)
		}
		fmt.Fprint(w, `{}`)
	})
	template := func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body) // the server refuses one that is cut short
		text := absentTypes.Replace(absentSettings.ReplaceAllString(string(body), ""))
		r.Body, r.ContentLength = io.NopCloser(strings.NewReader(text)), int64(len(text))
		onward.ServeHTTP(w, r)
	}
	mux.HandleFunc("PUT /_index_template/", template)
	mux.HandleFunc("PUT /_template/", template)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Authorization") == "" {
			password, _ := target.User.Password()
			r.SetBasicAuth(target.User.Username(), password)
		}
		mux.ServeHTTP(w, r)
	}))
	t.Cleanup(server.Close)
	return server.URL
}
