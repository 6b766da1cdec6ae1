package e2e

import (
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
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
	shows("/api/v1/metrics", `"grep.0":{"add_records":0,"bytes":68,"drop_bytes":22,"drop_records":1,"records":3}`)
	shows("/api/v1/metrics/prometheus", `fluentbit_input_bytes_total{name="tail.0"} 68`)
	shows("/api/v1/metrics/prometheus", `fluentbit_output_proc_bytes_total{name="sink"} 44`)
	shows("/api/v1/storage", `"tail.0":{"chunks":{"busy":0,"busy_size":"0b","down":0,"total":0,"up":0}`)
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

func TestFluentBitsExporterShowsAStuckBuffer(t *testing.T) {
	stuck := make(chan struct{})
	server := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { <-stuck }))
	defer server.Close()
	release := sync.OnceFunc(func() { close(stuck) })
	defer release()
	config := "[INPUT]\n Name fluentbit_metrics\n Tag own\n[INPUT]\n Name dummy\n Tag app\n Rate 1000\n Mem_Buf_Limit 2k\n" +
		"[OUTPUT]\n Name prometheus_exporter\n Match own\n Host 127.0.0.1\n Port 0\n Add_Label site east\n" +
		"[OUTPUT]\n Name http\n Match app\n Port " + strings.TrimPrefix(server.URL, "http://127.0.0.1:") + "\n"
	d := startDaemon(t, "-c", writeFile(t, "f.conf", config), "--api.enabled=false")
	url := d.found(`endpoints are listening.*(http://127\.0\.0\.1:\d+)`)
	for _, line := range []string{`fluentbit_input_storage_chunks{site="east",name="dummy.1"} 1`, `fluentbit_input_storage_overlimit{site="east",name="dummy.1"} 1`} {
		d.until(line, func() bool { return strings.Contains(string(fetched(url+"/metrics")), line) })
	}
	release()
	d.terminate()
}

func TestWhatFluentBitWouldDiscardByDefaultIsDeadLettered(t *testing.T) {
	var attempts atomic.Int64
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		attempts.Add(1)
		w.WriteHeader(http.StatusServiceUnavailable)
	}))
	defer server.Close()
	config := writeFile(t, "f.conf", "[SERVICE]\n scheduler.base 0.01\n[INPUT]\n Name stdin\n[FILTER]\n Name stdout\n Match *\n"+
		"[OUTPUT]\n Name http\n Match *\n Port "+strings.TrimPrefix(server.URL, "http://127.0.0.1:")+"\n")
	data := "--path.data=" + t.TempDir()
	printed := output(t, `{"n":1}`, "-c", config, data, "--api.enabled=false")
	letters := output(t, "", "dlq", "list", data)
	if !strings.Contains(printed, `{"n"=>1}`) || attempts.Load() != 2 || !strings.Contains(letters, "gave up after 2 attempts") {
		t.Errorf("it printed %q, and after %d attempts the dead letters are %s", printed, attempts.Load(), letters)
	}
}

func TestTestTakesAFluentBitConfig(t *testing.T) {
	config := writeFile(t, "f.conf", "[INPUT]\n Name stdin\n[FILTER]\n Name modify\n Match *\n Set a b\n[OUTPUT]\n Name stdout\n Match *\n Alias out\n")
	tests := writeFile(t, "f.test.yaml", "tests:\n  - name: sets\n    lines: ['{\"n\":1}']\n    expect: {out: [{n: 1, a: b}]}\n")
	if got := output(t, "", "test", "-c", config, tests); !strings.Contains(got, "1 passed, 0 failed") {
		t.Error(got)
	}
}
