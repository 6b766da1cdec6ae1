package e2e

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"
)

func TestTheAPIShowsWhoHoldsTheMemory(t *testing.T) {
	t.Parallel()
	d := startDaemon(t, "--api.http.port=0", "--limits.memory=8mb", "-e", fmt.Sprintf(
		`input { generator { message => "%s" } } output { http { id => down url => "http://127.0.0.1:%s" http_method => post } }`,
		strings.Repeat("x", 50_000), sparePort(t)))
	url := d.apiURL()
	d.until("a spent share", func() bool { return metric(url, `sluice_memory_held_bytes.*use="events"`) >= 3<<20 })
	d.until("a batch in flight", func() bool { return metric(url, `sluice_memory_held_bytes.*vertex="down",use="working"`) > 0 })
	var stats struct {
		Memory struct {
			Limit   int `json:"limit_in_bytes"`
			Held    int `json:"held_in_bytes"`
			Holders []struct{ Pipeline, Vertex, Use string }
		}
	}
	body := fetched(url + "/_node/stats/memory")
	if err := json.Unmarshal(body, &stats); err != nil {
		t.Fatal(err)
	}
	if m := stats.Memory; m.Limit != 8<<20 || m.Held > m.Limit || fmt.Sprint(m.Holders[0]) != "{main main-queue events}" {
		t.Errorf("got %s", body)
	}
}

func TestJSONThatWouldNotFitInMemoryKeepsItsText(t *testing.T) {
	t.Parallel()
	list := `{"a":[` + strings.Repeat("1,", 6000) + "1]}"
	for name, config := range map[string]string{
		"filter": `input { stdin {} } filter { json { source => message } }`,
		"codec":  `input { stdin { codec => json_lines } }`,
	} {
		for limit, fits := range map[string]bool{"2mb": false, "4mb": true} {
			got := output(t, list+"\n", "run", "--limits.memory", limit, "-e", config+` output { stdout { codec => json_lines } }`)
			if strings.Contains(got, "_jsonparsefailure") == fits || !strings.Contains(got, strings.Repeat("1,", 6000)) {
				t.Errorf("%s within %s: %.100s", name, limit, got)
			}
		}
	}
}
