//go:build services

package elasticsearch

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/sluice/sluice/internal/wire/elastic/elastictest"
	"github.com/sluice/sluice/plugin"
	"github.com/sluice/sluice/plugin/plugintest"
)

const documents = 60

// fill returns the pattern of two indices, of two shards each, whose documents have the same ids.
func fill(t *testing.T, c elastictest.Cluster) string {
	name := c.Name(t, "input")
	var bulk strings.Builder
	for n := range documents {
		if n < 2 {
			c.Do(t, http.MethodPut, fmt.Sprint("/", name, n), `{"settings":{"number_of_shards":2,"number_of_replicas":0}}`, "acknowledged")
		}
		fmt.Fprintf(&bulk, `{"index":{"_index":"%s%d","_id":"%d"}}`+"\n"+`{"n":%d,"same":1,"o":{"k":"v"}}`+"\n", name, n%2, n/2, n)
	}
	c.Do(t, http.MethodPost, "/_bulk?refresh", bulk.String(), "errors")
	return name + "*"
}

func search(t *testing.T, spec plugin.Spec, c elastictest.Cluster, index string) {
	options := func(more string) string { return fmt.Sprintf(`{"hosts":%q,"index":%q,"size":7,%s}`, c, index, more) }
	for _, api := range []string{"auto", "scroll", "search_after"} {
		for _, more := range []string{``, `,"slices":3`, `,"query":"{\"sort\":{\"same\":\"asc\"},\"size\":2}"`, `,"query":"{}"`} {
			events := plugintest.RunInput(t, plugintest.NewLoader(t, spec), options(`"search_api":"`+api+`"`+more))
			seen := map[string]bool{}
			for _, e := range events {
				seen[plugintest.JSON(e)] = true
			}
			if len(events) != documents || len(seen) != documents {
				t.Errorf("%s%s: %d events, of which %d differ", api, more, len(events), len(seen))
			}
		}
	}
	if open := c.Do(t, http.MethodGet, "/"+index+"/_stats/search", "", "[_all][total][search][open_contexts]"); open.Text() != "0" {
		t.Errorf("%v searches were left open", open)
	}
	plugintest.WantEvents(t, plugintest.RunInput(t, plugintest.NewLoader(t, spec),
		options(`"response_type":"aggregations","query":"{\"aggs\":{\"top\":{\"max\":{\"field\":\"n\"}}}}"`)), `{"top":{"value":59.0}}`)

	path := filepath.Join(t.TempDir(), "last")
	t.Run("tracking", func(t *testing.T) {
		events := plugintest.RunInput(t, plugintest.NewLoader(t, spec), options(fmt.Sprintf(
			`"slices":2,"tracking_field":"n","tracking_field_seed":"7","last_run_metadata_path":%q,"query":%q`,
			path, `{"query":{"range":{"n":{"gt"::last_value}}},"sort":["n"]}`)))
		plugintest.Ack(events, nil)
		if len(events) != documents-8 {
			t.Errorf("got %d events", len(events))
		}
	})
	if last, err := os.ReadFile(path); string(last) != "59" {
		t.Errorf("stored %q, %v", last, err)
	}
}

func TestRealOpenSearch(t *testing.T) {
	search(t, OpenSearchSpec(), elastictest.OpenSearch, fill(t, elastictest.OpenSearch))
}

func TestRealElasticsearch(t *testing.T) {
	search(t, Spec(), elastictest.Elasticsearch, fill(t, elastictest.Elasticsearch))
}
