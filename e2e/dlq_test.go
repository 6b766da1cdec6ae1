package e2e

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"
)

func TestDeadLettersAreListedReplayedAndPurged(t *testing.T) {
	var mu sync.Mutex
	var taken []string
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		if strings.Contains(string(body), "hopeless") || strings.Contains(string(body), "odd") && r.URL.Path == "/strict" {
			http.Error(w, "no", http.StatusBadRequest)
			return
		}
		mu.Lock()
		defer mu.Unlock()
		taken = append(taken, string(body))
	}))
	defer server.Close()
	config := func(path string) string {
		return writeFile(t, "main.conf", fmt.Sprintf(`input { stdin { } } filter { mutate { replace => { "message" => "%%{message}!" } } }
			output { http { url => "%s%s" http_method => post format => message message => "%%{message}" } }`, server.URL, path))
	}
	data := "--path.data=" + t.TempDir()
	listed := func(want ...string) {
		t.Helper()
		lines := slices.Collect(strings.Lines(output(t, "", "dlq", "list", "--json", data)))
		if !slices.EqualFunc(lines, want, strings.Contains) {
			t.Fatalf("listed %q, want %q", lines, want)
		}
	}

	output(t, "fine\nodd\nhopeless\n", "run", "-w", "1", "--api.enabled=false", "-f", config("/strict"), data)
	listed(`"message":"odd!"`, `"message":"hopeless!"`)
	if table := output(t, "", "dlq", "list", data); strings.Count(table, "400") < 2 || !strings.Contains(table, "http-") {
		t.Errorf("the list lacks the vertex or the reason:\n%s", table)
	}
	if shown := output(t, "", "dlq", "show", "2", data); !strings.HasPrefix(shown, `{"id":2,`) || strings.Contains(shown, "odd") {
		t.Errorf("show 2 printed %s", shown)
	}

	// Fixing the URL changes the output's generated id, and the filters must not run twice.
	report, err := command(t, "dlq", "replay", "-f", config("/lenient"), data).CombinedOutput()
	if err == nil || !strings.Contains(string(report), "delivered 1 dead letter; 1 refused again") {
		t.Errorf("%v: %s", err, report)
	}
	if listed(`{"id":3,`); !slices.Equal(taken, []string{"fine!", "odd!"}) {
		t.Errorf("the server took %q", taken)
	}

	if command(t, "dlq", "purge", data).Run() == nil || command(t, "dlq", "show", "1", data).Run() == nil {
		t.Error("a purge of nothing in particular, or showing a replayed letter, succeeded")
	}
	output(t, "", "dlq", "purge", "--all", data)
	listed()
}
