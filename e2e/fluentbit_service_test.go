package e2e

import (
	"net/http"
	"path/filepath"
	"strings"
	"testing"
)

func TestFluentBitsEndpointsAndHotReload(t *testing.T) {
	const config = "[SERVICE]\n HTTP_Server On\n HTTP_Listen 127.0.0.1\n HTTP_Port 0\n Health_Check On\n@INCLUDE part.conf\n[OUTPUT]\n Name null\n Match *\n Alias sink\n"
	const part = "[INPUT]\n Name tail\n Path in.log\n Read_from_Head On\n[FILTER]\n Name grep\n Match *\n Exclude log noise\n"
	dir := filepath.Dir(writeFile(t, "in.log", "noise\none\ntwo\n"))
	rewrite(t, filepath.Join(dir, "main.conf"), config)
	rewrite(t, filepath.Join(dir, "part.conf"), part)
	d := startDaemon(t, "--workdir="+dir, "--config=main.conf", "--enable-hot-reload", "--api.enabled=false")
	url := d.found(`endpoints are listening.*(http://127\.0\.0\.1:\d+)`)
	shows := func(path, text string) {
		t.Helper()
		d.until(path+" shows "+text, func() bool { return strings.Contains(string(fetched(url+path)), text) })
	}
	shows("/api/v2/metrics/prometheus", `fluentbit_output_proc_records_total{name="sink"} 2`)
	shows("/api/v1/metrics", `"grep.0":{"add_records":0,"drop_records":1,"records":3}`)
	shows("/api/v1/health", "ok")
	rewrite(t, filepath.Join(dir, "part.conf"), part+" Alias quiet\n")
	response, err := http.Post(url+"/api/v2/reload", "application/json", strings.NewReader("{}"))
	if err != nil {
		t.Fatal(err)
	}
	response.Body.Close()
	shows("/api/v2/reload", `"hot_reload_count":1`)
	shows("/api/v1/metrics", `"quiet"`)
	d.terminate()
}
