package elastictest

import (
	"context"
	"crypto/rand"
	"io"
	"net/http"
	"net/url"
	"strings"
	"testing"

	"github.com/sluice/sluice/event"
	"github.com/sluice/sluice/plugin/plugintest"
)

// Cluster is the URL of a real cluster.
type Cluster string

// The clusters that scripts/services starts.
const (
	OpenSearch    Cluster = "http://127.0.0.1:19200"
	Elasticsearch Cluster = "http://admin:sluice-secret@127.0.0.1:19400"
)

// Do makes a request, which must succeed, and returns the reply's field at the reference.
func (c Cluster) Do(t testing.TB, method, target, body, ref string) event.Value {
	t.Helper()
	r, err := http.NewRequestWithContext(context.WithoutCancel(t.Context()), method, string(c)+target, strings.NewReader(body))
	if err != nil {
		t.Fatal(err)
	}
	r.Header.Set("Content-Type", "application/json")
	response, err := http.DefaultClient.Do(r)
	if err != nil {
		t.Fatalf("%v; run scripts/services start", err)
	}
	defer response.Body.Close()
	reply, err := io.ReadAll(response.Body)
	if err != nil || response.StatusCode/100 != 2 {
		t.Fatalf("%s %s: %s %v", method, target, reply, err)
	}
	v, _ := event.Restore(nil, plugintest.Value(t, string(reply)).Object(), nil).Get(event.MustPath(ref))
	return v
}

// Name returns a fresh name that starts with prefix. The indices whose names start with it are
// deleted when the test ends.
func (c Cluster) Name(t testing.TB, prefix string) string {
	name := prefix + "-" + strings.ToLower(rand.Text()[:10])
	t.Cleanup(func() {
		for _, index := range c.Do(t, http.MethodGet, "/_resolve/index/"+name+"*", "", "indices").Items() {
			own, _ := index.Object().Get("name")
			c.Do(t, http.MethodDelete, "/"+url.PathEscape(own.Text()), "", "acknowledged")
		}
	})
	return name
}

// Search returns the sources of the documents in the index that match a query string.
func (c Cluster) Search(t testing.TB, index, query string) (sources []*event.Object) {
	t.Helper()
	c.Do(t, http.MethodPost, "/"+index+"/_refresh", "", "_shards")
	body := `{"size":10000,"query":{"query_string":{"query":` + string(event.AppendJSONString(nil, query)) + `}}}`
	for _, hit := range c.Do(t, http.MethodPost, "/"+index+"/_search", body, "[hits][hits]").Items() {
		source, _ := hit.Object().Get("_source")
		sources = append(sources, source.Object())
	}
	return sources
}
