package elastictest

import (
	"context"
	"crypto/rand"
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/sluice/sluice/internal/event"
	"github.com/sluice/sluice/internal/plugin/plugintest"
)

// Real is the OpenSearch that scripts/services starts.
const Real = "http://127.0.0.1:19200"

// Do makes a request of Real, which must succeed, and returns the reply's field at the reference.
func Do(t testing.TB, method, target, body, ref string) event.Value {
	t.Helper()
	r, err := http.NewRequestWithContext(context.WithoutCancel(t.Context()), method, Real+target, strings.NewReader(body))
	if err != nil {
		t.Fatal(err)
	}
	r.Header.Set("Content-Type", "application/json")
	response, err := http.DefaultClient.Do(r)
	if err != nil {
		t.Fatalf("%v; run scripts/services start opensearch", err)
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
func Name(t testing.TB, prefix string) string {
	name := prefix + "-" + strings.ToLower(rand.Text()[:10])
	t.Cleanup(func() { Do(t, http.MethodDelete, "/"+name+"*", "", "acknowledged") })
	return name
}

// Search returns the sources of the documents in the index that match a query string.
func Search(t testing.TB, index, query string) (sources []*event.Object) {
	t.Helper()
	Do(t, http.MethodPost, "/"+index+"/_refresh", "", "_shards")
	body := `{"size":10000,"query":{"query_string":{"query":` + string(event.AppendJSONString(nil, query)) + `}}}`
	for _, hit := range Do(t, http.MethodPost, "/"+index+"/_search", body, "[hits][hits]").Items() {
		source, _ := hit.Object().Get("_source")
		sources = append(sources, source.Object())
	}
	return sources
}
