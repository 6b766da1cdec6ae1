//go:build unix

package e2e

import (
	"crypto/tls"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/sluice/sluice/internal/net/tlsconfig/tlstest"
)

// eachKindOfReload runs a test with -r, and again with SIGHUP. reload makes a change take effect.
func eachKindOfReload(t *testing.T, test func(t *testing.T, flags []string, reload func(*daemon))) {
	t.Run("automatic", func(t *testing.T) { test(t, []string{"-r", "--config.reload.interval=20ms"}, func(*daemon) {}) })
	t.Run("SIGHUP", func(t *testing.T) { test(t, nil, func(d *daemon) { d.signal(syscall.SIGHUP) }) })
}

func pipelineColours(apiURL string) string {
	var report struct {
		Indicators struct {
			Pipelines struct {
				Indicators map[string]struct{ Status string }
			}
		}
	}
	_ = json.Unmarshal(fetched(apiURL+"/_health_report"), &report) // no answer yet is no pipeline yet
	return fmt.Sprint(report.Indicators.Pipelines.Indicators)
}

func TestABrokenPipelineIsRedWhileTheOthersRunAndStartsOnceItIsRight(t *testing.T) {
	eachKindOfReload(t, func(t *testing.T, flags []string, reload func(*daemon)) {
		dir, port := t.TempDir(), sparePort(t)
		listing := func(workers, filter string) string {
			return fmt.Sprintf(`
- pipeline.id: front
  config.string: 'input { tcp { host => "127.0.0.1" port => %s } } output { pipeline { send_to => back } }'
- pipeline.id: back
  pipeline.workers: %s
  config.string: |
    input { pipeline { address => back } }
    filter { %s { source => message dictionary_path => "%[4]s/words.yml" } }
    output { file { path => "%[4]s/out" codec => line { format => "%%{message}" } } }
`, port, workers, filter, dir)
		}
		putFile(t, dir+"/pipelines.yml", listing("many", "translate"))
		d := startDaemon(t, append(flags, "--path.settings", dir, "--api.http.port=0")...)
		url, conn := d.apiURL(), d.dial(port)
		defer conn.Close()
		fmt.Fprintln(conn, "one")
		d.until("back to be red", func() bool { return strings.Contains(pipelineColours(url), "back:{red}") })
		for _, path := range []string{"/", "/_node", "/_node/stats", "/_node/pipelines?graph=true", "/metrics", "/ui/api/graph?pipeline=back"} {
			if body := string(fetched(url + path)); body == "" || strings.Contains(body, `"error":{`) {
				t.Errorf("%s answers %q", path, body)
			}
		}
		says := func(cause string) {
			d.until(cause, func() bool { return strings.Contains(string(fetched(url+"/ui/api/live?pipeline=back")), cause) })
		}
		says("pipeline.workers takes")
		rewrite(t, dir+"/pipelines.yml", listing("1", "translat"))
		reload(d)
		says("no filter named")
		rewrite(t, dir+"/pipelines.yml", listing("1", "translate"))
		reload(d)
		says("words.yml")

		rewrite(t, dir+"/words.yml", "one: eins\n")
		reload(d)
		d.until("the event that waited", func() bool { return slices.Equal(linesOf(dir+"/out"), []string{"eins"}) })
		d.terminate()
	})
}

func TestABrokenPipelineKeepsItsDiskQueue(t *testing.T) {
	dir, port := t.TempDir(), sparePort(t)
	other := "- pipeline.id: other\n  config.string: 'input { stdin { } } output { null { } }'\n"
	listing := func(output string) string {
		return other + fmt.Sprintf("- pipeline.id: stored\n  queue.type: persisted\n"+
			"  config.string: 'input { http { host => \"127.0.0.1\" port => %s } } output { %s }'\n", port, output)
	}
	args := []string{"--path.settings", dir, "--path.data", dir + "/data", "--api.enabled=false"}
	putFile(t, dir+"/pipelines.yml", listing("pipeline { send_to => nobody }"))
	d := startDaemon(t, args...)
	d.until("an acknowledgement", func() bool { return postText(port, "kept") == http.StatusOK })
	d.kill()

	rewrite(t, dir+"/pipelines.yml", listing("fiel {"))
	d = startDaemon(t, args...)
	d.logs(1, "the pipeline is not started")
	rewrite(t, dir+"/pipelines.yml", other)
	d.signal(syscall.SIGHUP)
	d.logs(1, "would orphan the events")
	rewrite(t, dir+"/pipelines.yml", listing(`file { path => "`+dir+`/out" codec => line { format => "%{message}" } }`))
	d.signal(syscall.SIGHUP)
	d.until("the stored event", func() bool { return slices.Contains(linesOf(dir+"/out"), "kept") })
	d.terminate()
}

func TestAReloadPicksUpTheFilesThatAConfigNames(t *testing.T) {
	eachKindOfReload(t, func(t *testing.T, flags []string, reload func(*daemon)) {
		dir, port := t.TempDir(), sparePort(t)
		putFile(t, dir+"/patterns/a", "THING (?<grok>.)\n")
		putFile(t, dir+"/joins/a", "MORE ^-\n")
		putFile(t, dir+"/words.yml", "xy: old\n")
		config := writeFile(t, "main.conf", fmt.Sprintf(`
			input { tcp { host => "127.0.0.1" port => %s codec => multiline { patterns_dir => "%[2]s/joins" pattern => "%%{MORE}" what => previous } } }
			filter {
				mutate { gsub => [message, "\n", "|"] }
				grok { patterns_dir => ["%[2]s/patterns"] match => { message => "%%{THING}" } }
				translate { source => message target => word fallback => none dictionary_path => "%[2]s/words.yml" }
			}
			output { file { path => "%[2]s/out" codec => line { format => "%%{message}/%%{grok}/%%{word}" } } }`, port, dir))
		d := startDaemon(t, append(flags, "-f", config, "--api.enabled=false")...)
		gives := func(text, want string) {
			t.Helper()
			_ = os.Truncate(dir+"/out", 0) // at first there is no such file
			d.until(want, func() bool {
				conn := d.dial(port)
				fmt.Fprintln(conn, text)
				conn.Close()
				return strings.Contains(strings.Join(linesOf(dir+"/out"), " "), want)
			})
		}
		gives("xy", "xy/x/old")

		rewrite(t, dir+"/words.yml", "xy: new\n")
		reload(d)
		gives("xy", "xy/x/new")
		if flags != nil && strings.Contains(d.log(), "the pipeline is reloaded") {
			t.Error("a dictionary must not cost an automatic reload")
		}
		rewrite(t, dir+"/patterns/b", "THING (?<grok>\n")
		reload(d)
		d.logs(1, "the old config runs on")
		rewrite(t, dir+"/patterns/b", "THING (?<grok>..)\n")
		reload(d)
		gives("xy", "xy/xy/new")
		rewrite(t, dir+"/joins/a", "MORE ^=\n")
		reload(d)
		gives("ab\n=c", "ab|=c/ab/none")
		d.terminate()
	})
}

func TestRenewedCertificatesNeedNoSignal(t *testing.T) {
	old, renewed := tlstest.NewCA(t), tlstest.NewCA(t)
	var arrived atomic.Bool
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { arrived.Store(true) }))
	server.TLS = renewed.Server(true)
	server.StartTLS()
	defer server.Close()

	dir, port := t.TempDir(), sparePort(t)
	install := func(ca *tlstest.CA) {
		cert := ca.Issue("node")
		for name, from := range map[string]string{"ca": ca.File, "cert": cert.File, "key": cert.KeyFile} {
			rewrite(t, filepath.Join(dir, name), readFile(t, from))
		}
	}
	install(old)
	files := fmt.Sprintf(`ssl_certificate => "%[1]s/cert" ssl_key => "%[1]s/key" ssl_certificate_authorities => "%[1]s/ca"`, dir)
	d := startDaemon(t, "-e", fmt.Sprintf(`input { tcp { host => "127.0.0.1" port => %s ssl_enabled => true ssl_client_authentication => required %s } }
		output { http { url => %q http_method => post %[2]s } }`, port, files, server.URL),
		"--config.reload.interval=20ms", "--ssl.reload.automatic", "--api.http.port=0",
		"--api.ssl.enabled", "--api.ssl.certificate", dir+"/cert", "--api.ssl.key", dir+"/key")
	api := strings.TrimPrefix(d.apiURL(), "https://")
	d.dial(port).Close()

	install(renewed)
	for _, address := range []string{api, "127.0.0.1:" + port} {
		conn, err := tls.Dial("tcp", address, renewed.Client(renewed.Issue("client")))
		if err != nil {
			t.Fatal(address, err)
		}
		defer conn.Close()
		fmt.Fprintln(conn, "hello")
	}
	d.until("the event", arrived.Load)
	d.terminate()
}

func TestAConvertedConfigKeepsItsDiskQueueAndItsEvents(t *testing.T) {
	port := sparePort(t)
	input := fmt.Sprintf(`input { http { host => "127.0.0.1" port => %s } }`, port)
	persisted := []string{"--queue.type=persisted", "--queue.max_bytes=8mb"}
	// The settings are known either to the conversion or to the run.
	for _, flags := range [][2][]string{{persisted, nil}, {nil, persisted}} {
		dir := t.TempDir()
		convert := func(format, text string, flags []string) string {
			return output(t, "", append([]string{"graph", "--format", format, "-e", text}, flags...)...)
		}
		start := func(text string, flags []string) *daemon {
			return startDaemon(t, append([]string{"-e", text, "--path.data", dir, "--api.enabled=false"}, flags...)...)
		}
		store := func(text string, flags []string, event string) {
			d := start(text, flags)
			d.until("an acknowledgement", func() bool { return postText(port, event) == http.StatusOK })
			d.kill()
		}
		blocked := input + ` output { pipeline { send_to => nobody } }`
		store(blocked, persisted, "config")
		asYAML := convert("yaml", blocked, flags[0])
		store(asYAML, flags[1], "graph")
		store(convert("conf", asYAML, persisted), persisted, "back")

		d := start(convert("yaml", input+` output { file { path => "`+dir+`/out" codec => line { format => "%{message}" } } }`, flags[0]), flags[1])
		d.until("all three events", func() bool { return len(slices.Compact(slices.Sorted(slices.Values(linesOf(dir+"/out"))))) == 3 })
		d.terminate()
	}
}

func TestAFailedReloadShowsNoWebhook(t *testing.T) {
	text := `input { stdin { } } output { http { url => "%s://127.0.0.1:1/services/hunter2" http_method => post } }`
	for _, format := range []string{"plain", "json"} {
		config := writeFile(t, "main.conf", fmt.Sprintf(text, "http"))
		d := startDaemon(t, "-f", config, "--api.http.port=0", "--log.format", format)
		url := d.apiURL()
		rewrite(t, config, strings.Replace(fmt.Sprintf(text, "http"), "url =>", "request_timeout =>", 1)+"\n")
		d.signal(syscall.SIGHUP)
		d.logs(1, "the old config runs on")
		if shown := d.log() + string(fetched(url+"/_node/stats")); strings.Contains(shown, "hunter2") || !strings.Contains(shown, "127.0.0.1:1/") {
			t.Error(shown)
		}
		d.terminate()
	}
}

func TestTheEditorExportsTheDiskQueueOfAPastedConfig(t *testing.T) {
	const config = `input { stdin { } } output { null { } }`
	s := startSite(t, "run", "-e", config, "--queue.type=persisted", "--queue.max_bytes=8mb")
	for format, want := range map[string]string{"yaml": `component: queue-persisted\n    options:\n      max_bytes: \"8mb\"`, "conf": config} {
		if _, exported := s.call("export", s.draft(config, `"format":"`+format+`"`)); !strings.Contains(exported, want) {
			t.Errorf("%s: %s", format, exported)
		}
	}
}
