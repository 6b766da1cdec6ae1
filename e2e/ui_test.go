//go:build unix

package e2e

import (
	"encoding/json"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

// site is a sluice with its web UI.
type site struct {
	*daemon
	url string
}

func startSite(t *testing.T, args ...string) *site {
	t.Helper()
	cmd := command(t, append(args, "--api.http.port", "0")...)
	cmd.Env = append(cmd.Env, "UI_TEST=from-the-environment", "TMPDIR="+t.TempDir())
	d := startCommand(t, cmd)
	s := &site{d, d.apiURL()}
	s.until("the pipelines", func() bool {
		status, _ := s.call("live", "")
		return status == http.StatusOK
	})
	return s
}

// call asks as a page does; a body makes it a POST.
func (s *site) call(route, body string) (int, string) {
	s.t.Helper()
	r, _ := http.NewRequestWithContext(s.t.Context(), http.MethodGet, s.url+"/ui/api/"+route, strings.NewReader(body))
	if body != "" {
		r.Method = http.MethodPost
		r.Header.Set("Content-Type", "application/json")
	}
	response, err := http.DefaultClient.Do(r)
	if err != nil {
		s.t.Fatal(err)
	}
	defer response.Body.Close()
	text, _ := io.ReadAll(response.Body)
	return response.StatusCode, string(text)
}

// draft returns the request for a pasted config, with one more field.
func (s *site) draft(config, field string) string {
	s.t.Helper()
	pasted, _ := json.Marshal(map[string]string{"text": config})
	status, parsed := s.call("parse", string(pasted))
	if status != http.StatusOK {
		s.t.Fatal(parsed)
	}
	return "{" + field + "," + parsed[1:]
}

func TestTheUIShowsAndExportsNoSecret(t *testing.T) {
	t.Parallel()
	s := startSite(t, "run", "-e", `input { stdin {} } output { http {
		url => "http://127.0.0.1:`+sparePort(t)+`/hooks/xyzzy" http_method => post
		user => me password => "xyzzy" headers => { "X-Token" => "xyzzy" }
	} }`)
	_, graph := s.call("graph", "")
	_, draft := s.call("parse", `{"running":true}`)
	_, export := s.call("export", `{"format":"conf",`+draft[1:])
	for _, text := range []string{graph, draft, export} {
		if strings.Contains(text, "xyzzy") || !strings.Contains(text, "X-Token") {
			t.Errorf("the UI shows %s", text)
		}
	}
	if _, checked := s.call("try", draft); strings.Count(checked, "may be a secret") != 3 {
		t.Errorf("the editor does not point out what was hidden: %s", checked)
	}
}

func TestADraftReachesNeitherFilesNorTheEnvironment(t *testing.T) {
	t.Parallel()
	s := startSite(t, "run", "-e", "input { stdin {} }")
	dictionary, out := writeFile(t, "words.yaml", "a: from-the-file\n"), filepath.Join(t.TempDir(), "out")
	_, tried := s.call("try", s.draft(`input { stdin {} } filter {
		mutate { add_field => { "b" => "${UI_TEST}" } }
		translate { source => message target => c dictionary_path => "`+dictionary+`" }
		mutate { uppercase => message }
	} output { file { path => "`+out+`" } }`, `"lines":["a"]`))
	if strings.Contains(tried, "from-the-") || strings.Count(tried, `"skipped":`) != 2 || !strings.Contains(tried, `"message":"A"`) {
		t.Errorf("the trial gave %s", tried)
	}
	if _, err := os.Stat(out); err == nil {
		t.Error("the trial wrote to its output")
	}
}

func TestADraftsProblemsNameTheirVertexAndOption(t *testing.T) {
	t.Parallel()
	s := startSite(t, "run", "-e", "input { stdin {} }")
	_, checked := s.call("try", s.draft(`graph:
  in: {component: input-stdin, to: out}
  out: {component: output-sharded, shards: {a: {component: output-tcp, options: {host: localhost, port: many}}}}`, `"lines":[]`))
	if !strings.Contains(checked, `"vertex":"out/a","option":"port"`) {
		t.Errorf("the check gave %s", checked)
	}
}

func TestTheDemoFeedsThreeShards(t *testing.T) {
	t.Parallel()
	s := startSite(t, "demo")
	delivering := regexp.MustCompile(`"id":"store/\w+",[^{}]*"out":[1-9]`)
	s.until("events at each shard", func() bool {
		_, live := s.call("live", "")
		return len(delivering.FindAllString(live, -1)) == 3
	})
	s.terminate()
}
