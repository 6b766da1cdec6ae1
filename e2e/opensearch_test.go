//go:build services

package e2e

import (
	"fmt"
	"strings"
	"testing"

	"github.com/sluice/sluice/internal/wire/elastic/elastictest"
)

func TestApacheEventsLandInOpenSearch(t *testing.T) {
	index, data := elastictest.OpenSearch.Name(t, "apache"), t.TempDir()
	elastictest.OpenSearch.Do(t, "PUT", "/"+index, `{"mappings":{"properties":{"source":{"properties":{"address":{"type":"ip"}}}}}}`, "acknowledged")
	var log strings.Builder
	for i := range 1000 {
		client := fmt.Sprint("192.0.2.", i%250)
		if i == 500 {
			client = "crawler.example" // not an address, so it conflicts with the mapping
		}
		fmt.Fprintf(&log, "%s - - [04/Mar/2021:05:06:07 +0000] \"GET /page/%d HTTP/1.1\" %d 512 \"-\" \"curl/8.0\"\n", client, i, 200+i%10/9*300)
	}
	output(t, log.String(), "run", "--path.data", data, "-e", fmt.Sprintf(`
		input { stdin { } }
		filter {
		  grok { match => { "message" => "%%{HTTPD_COMBINEDLOG}" } }
		  date { match => ["timestamp", "dd/MMM/yyyy:HH:mm:ss Z"] }
		}
		output { opensearch { hosts => [%q] index => %q manage_template => false } }`, elastictest.OpenSearch, index))

	for query, want := range map[string]int{
		`@timestamp:"2021-03-04T05:06:07Z"`:                  999,
		`http.response.status_code:>=500`:                    100,
		`source.address:"192.0.2.7" AND url.original:"/257"`: 1,
	} {
		if got := len(elastictest.OpenSearch.Search(t, index, query)); got != want {
			t.Errorf("%d events match %s, want %d", got, query, want)
		}
	}
	letters := output(t, "", "dlq", "list", "--json", "--path.data", data)
	if strings.Count(letters, "\n") != 1 || !strings.Contains(letters, "/page/500 ") || !strings.Contains(letters, "mapper_parsing_exception") {
		t.Errorf("dead letters: %s", letters)
	}
}
