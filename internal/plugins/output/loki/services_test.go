//go:build services

package loki

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"testing"

	"github.com/sluice/sluice/internal/net/linktest"
	"github.com/sluice/sluice/plugin/plugintest"
)

const victoriaLogs = "127.0.0.1:19428"

// stored returns the entries of a job in an account.
func stored(t *testing.T, account, job string) (entries []map[string]string) {
	flushed, err := http.Get("http://" + victoriaLogs + "/internal/force_flush")
	if err != nil {
		t.Fatalf("run scripts/services start victorialogs: %v", err)
	}
	flushed.Body.Close()
	r, _ := http.NewRequestWithContext(t.Context(), http.MethodGet, "http://"+victoriaLogs+"/select/logsql/query?query="+url.QueryEscape(fmt.Sprintf("{job=%q}", job)), nil)
	r.Header.Set("AccountID", account)
	response, err := http.DefaultClient.Do(r)
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	for lines := json.NewDecoder(response.Body); lines.More(); {
		var entry map[string]string
		if err := lines.Decode(&entry); err != nil {
			t.Fatal(err)
		}
		entries = append(entries, entry)
	}
	return entries
}

func TestVictoriaLogs(t *testing.T) {
	plugintest.Output(t, func(t *testing.T) plugintest.Destination {
		job, link := linktest.Fresh(), linktest.Proxy(t, victoriaLogs)
		out := start(t, "http://"+link.Address+"/insert/loki/api/v1/push", `,"http_compression":true,"labels":{"job":"`+job+`"}`)
		return plugintest.Destination{Output: out, Break: link.Break, Received: func() (lines []string) {
			for _, entry := range stored(t, "0", job) {
				if strings.HasPrefix(entry["_msg"], "missing _msg field") { // its words for an empty line
					entry["_msg"] = ""
				}
				lines = append(lines, entry["_msg"])
			}
			return lines
		}}
	})
}

func TestVictoriaLogsHoldsEventsAtAWrongPath(t *testing.T) {
	linktest.WantRetry(t, start(t, "http://"+victoriaLogs, ""), "unsupported path")
}

func TestVictoriaLogsKeepsLabelsMetadataAndTenantsApart(t *testing.T) {
	job := linktest.Fresh()
	out := start(t, "http://"+victoriaLogs+"/insert/loki/api/v1/push", `,"labels":{"job":"`+job+`","app":"%{app}"},"metadata_fields":"id","tenant_id":"%{t}"`)
	plugintest.Deliver(t, out, `{"message":"m","app":"cart","id":7,"t":1,"@timestamp":"2021-03-04T05:06:07.123456789Z"}`, `{"message":"other","t":2}`)
	got := stored(t, "1", job)
	if len(got) != 1 || got[0]["_stream"] != `{app="cart",job="`+job+`"}` || got[0]["id"] != "7" || got[0]["_time"] != "2021-03-04T05:06:07.123456789Z" {
		t.Errorf("got %v", got)
	}
}
