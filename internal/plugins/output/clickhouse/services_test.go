//go:build services

package clickhouse

import (
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/sluice/sluice/internal/net/httpclient/httpfake"
	"github.com/sluice/sluice/internal/net/linktest"
	"github.com/sluice/sluice/plugin/plugintest"
)

const (
	server  = "127.0.0.1:18123"
	account = `,"user":"sluice","password":"sluice-secret"`
)

func ask(t *testing.T, query string) string {
	response, err := http.Post("http://sluice:sluice-secret@"+server, "text/plain", strings.NewReader(query))
	if err != nil {
		t.Fatalf("run scripts/services start clickhouse: %v", err)
	}
	defer response.Body.Close()
	answer, err := io.ReadAll(response.Body)
	if err != nil || response.StatusCode != http.StatusOK {
		t.Fatalf("%s: %s %v", query, answer, err)
	}
	return string(answer)
}

func create(t *testing.T, table string) {
	ask(t, "CREATE TABLE `"+table+"` (`@timestamp` DateTime('UTC'), message String, n UInt8, e Enum8('a' = 0), d Decimal(4, 2)) ENGINE = MergeTree ORDER BY n")
	t.Cleanup(func() { ask(t, "DROP TABLE `"+table+"`") })
}

func TestClickHouse(t *testing.T) {
	plugintest.Output(t, func(t *testing.T) plugintest.Destination {
		table, link := linktest.Fresh(), linktest.Proxy(t, server)
		create(t, table)
		out := start(t, "http://"+link.Address, `"http_compression":true,"table":"default.`+table+`"`+account)
		return plugintest.Destination{Output: out, Break: link.Break, Received: func() []string {
			return plugintest.Messages(t, ask(t, "SELECT message FROM `"+table+"` FORMAT JSONEachRow"))
		}}
	})
}

func TestClickHouseStoresNothingOfABatchWithABadRow(t *testing.T) {
	table := linktest.Fresh()
	create(t, table)
	out := start(t, "http://"+server, `"table":"`+table+`"`+account)
	for _, bad := range []string{`{"n":"x"}`, `{"n":-1}`, `{"n":1.5}`, `{"e":"z"}`, `{"d":12345}`, `{"message":{"a":1}}`} {
		if got := httpfake.Fates(t, out, `{"n":1}`, bad); got != "hh" {
			t.Errorf("%s: got %s", bad, got)
		}
	}
	plugintest.Deliver(t, out, `{"n":2,"unknown":{"a":[1]}}`)
	if got := ask(t, "SELECT `@timestamp`, n FROM `"+table+"`"); got != "2021-03-04 05:06:07\t2\n" {
		t.Errorf("stored %q", got)
	}
}

func TestClickHouseHoldsEventsUntilTheTableAndTheRightAreThere(t *testing.T) {
	table := linktest.Fresh()
	out := start(t, "http://"+server, `"table":"`+table+`"`+account)
	linktest.WantRetry(t, out, "doesn't exist")
	create(t, table)
	linktest.WantRetry(t, start(t, "http://"+server, `"table":"`+table+`","user":"reader","password":""`), "readonly")
	linktest.WantRetry(t, start(t, "http://"+server, `"table":"`+table+`","user":"sluice","password":"wrong"`), "401")
	plugintest.Deliver(t, out, `{}`)
}
