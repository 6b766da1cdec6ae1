//go:build unix && services

package e2e

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/sluice/sluice/internal/wire/otlp/otlptest"
)

// containerLog is written and rotated as a runtime and the kubelet do it.
type containerLog struct {
	t              *testing.T
	path, uid, run string
	// written has the label run that each line must arrive with.
	written         map[string]string
	lines, rotation int
}

// startPod creates a pod, and its log below dir.
func (c *cluster) startPod(dir, name, run string, written map[string]string) *containerLog {
	l := &containerLog{t: c.t, uid: c.createPod(name, run), run: run, written: written}
	id := fmt.Sprintf("%x", sha256.Sum256([]byte(l.uid)))
	l.path = fmt.Sprintf("%s/pods/%s_%s_%s/app/0.log", dir, c.namespace, name, l.uid)
	putFile(c.t, l.path, "")
	_ = os.MkdirAll(dir+"/containers", 0o755) // the link fails too
	if err := os.Symlink(l.path, fmt.Sprintf("%s/containers/%s_%s_app-%s.log", dir, name, c.namespace, id)); err != nil {
		c.t.Fatal(err)
	}
	l.write(20) // a container writes before the kubelet has reported it
	c.reportContainer(name, id)
	return l
}

func (l *containerLog) add(stream, flag, text string) {
	file, err := os.OpenFile(l.path, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o640)
	if err == nil {
		defer file.Close()
		_, err = fmt.Fprintf(file, "%s %s %s %s\n", time.Now().UTC().Format(time.RFC3339Nano), stream, flag, text)
	}
	if err != nil {
		l.t.Fatal(err)
	}
}

func (l *containerLog) next(filler int) string {
	l.lines++
	line := fmt.Sprintf("%s line %d %s.", l.run, l.lines, strings.Repeat("x", filler))
	l.written[line] = l.run
	return line
}

func (l *containerLog) write(lines int) {
	for range lines {
		l.add("stdout", "F", l.next(40))
	}
}

// rotate writes a long line whose pieces have a line of the other stream and a rotation between them.
func (l *containerLog) rotate() {
	l.write(100)
	long := l.next(20_000)
	l.add("stdout", "P", long[:16384])
	l.add("stderr", "F", l.next(10))
	l.rotation++
	if err := os.Rename(l.path, fmt.Sprintf("%s.20240305-1000%02d", l.path, l.rotation)); err != nil {
		l.t.Fatal(err)
	}
	l.add("stdout", "F", long[16384:])
	l.write(100)
}

// lokiReceiver returns the URL of a stand-in for Loki, and a way to get the label run of each line.
func lokiReceiver(t *testing.T) (url string, received func() [][2]string) {
	var mu sync.Mutex
	var lines [][2]string
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var push struct {
			Streams []struct {
				Stream map[string]string
				Values [][]any
			}
		}
		if json.NewDecoder(r.Body).Decode(&push) != nil {
			w.WriteHeader(http.StatusBadRequest)
			return
		}
		mu.Lock()
		defer mu.Unlock()
		for _, s := range push.Streams {
			for _, entry := range s.Values {
				lines = append(lines, [2]string{entry[1].(string), s.Stream["run"]})
			}
		}
	}))
	t.Cleanup(server.Close)
	return server.URL, func() [][2]string {
		mu.Lock()
		defer mu.Unlock()
		return lines[:len(lines):len(lines)]
	}
}

// agentOptions are the replacements that move the chart's agent from a node to a folder.
func (c *cluster) agentOptions(dir string) []string {
	return []string{
		`"/var/log/`, `"` + dir + `/`, `/^\/var\/log\/`, `/\/`, "discover_interval => 2", "discover_interval => 1 stat_interval => 0.05",
		"kubernetes {", fmt.Sprintf("kubernetes { token_file => %q cluster_ca => %q", dir+"/token", c.authorities),
	}
}

// run starts what the chart has rendered, with the variables of its pod.
func (c *cluster) run(settings string) *daemon {
	cmd := command(c.t, "run", "--path.settings", settings, "--path.data", settings+"/data", "--api.http.host", "127.0.0.1", "--api.http.port", "0")
	cmd.Env = append(cmd.Env, "POD_NAME=agent-x", "NODE_NAME="+c.namespace, "KUBERNETES_SERVICE_HOST=127.0.0.1", "KUBERNETES_SERVICE_PORT="+kubernetesPort)
	d := startCommand(c.t, cmd)
	d.ready()
	return d
}

func TestTheAgentDeliversEveryLineWithItsPodsLabelsThoughItIsKilled(t *testing.T) {
	c, dir, collector := newCluster(t, "privileged"), t.TempDir(), otlptest.NewReceiver(t)
	loki, atLoki := lokiReceiver(t)
	settings := c.install("agent", map[string]any{"output": fmt.Sprintf(`sharded { shards => {
		"otlp" => opentelemetry { endpoint => %q }
		"loki" => loki { url => %q labels_from => ["[kubernetes][labels]"] } } }`, collector.URL, loki)}, c.agentOptions(dir)...)
	c.admits("/apis/apps/v1/NS/daemonsets/agent")
	token := c.token("agent")
	putFile(t, dir+"/token", token)
	for _, request := range []string{"GET /api/v1/NS/secrets", "GET /api/v1/NS", "GET /api/v1/nodes", "DELETE /api/v1/NS/pods/any"} {
		method, path, _ := strings.Cut(request, " ")
		if status, _ := c.call(token, method, path, ""); status != http.StatusForbidden {
			t.Errorf("the agent's %s gets %d", request, status)
		}
	}
	for i := range 110 { // more than a page, and listed before the others
		c.createPod(fmt.Sprint("a-quiet-", i), "quiet")
	}

	written := map[string]string{}
	var agent *daemon
	arrived := func() {
		t.Helper()
		agent.until("every line", func() bool {
			missing := maps.Clone(written)
			got := atLoki()
			for _, r := range collector.Records() {
				attributes, _ := r.Resource.Get("attributes")
				run, _ := attributes.Object().Get("k8s.pod.label.run")
				got = append(got, [2]string{r.Body.Text(), run.Text()})
			}
			for _, line := range got {
				if want, whole := written[line[0]]; !whole || line[1] != want {
					t.Fatalf("%.60q (%d bytes) arrived with the label %q, want %q\n%s", line[0], len(line[0]), line[1], want, agent.log())
				}
				delete(missing, line[0])
			}
			return len(missing) == 0
		})
	}
	remembers := func(l *containerLog) {
		agent.until("the pod to be saved", func() bool {
			files, _ := filepath.Glob(settings + "/data/plugins/filters/kubernetes/main/*_pods")
			return len(files) == 1 && strings.Contains(readFile(t, files[0]), l.uid)
		})
	}

	cart, first := c.startPod(dir, "cart", "cart", written), c.startPod(dir, "web-0", "first", written)
	agent = c.run(settings)
	arrived()
	cart.rotate()
	job := c.startPod(dir, "job", "job", written)
	remembers(job)
	c.deletePod("job")
	job.write(200)
	first.rotate()
	agent.kill()

	// While it is down, files rotate, and a pod gives its name to another.
	cart.rotate()
	first.write(200)
	c.deletePod("web-0")
	second := c.startPod(dir, "web-0", "second", written)
	putFile(t, dir+"/token", c.token("agent"))
	agent = c.run(settings)
	arrived()

	second.rotate()
	remembers(second)
	c.deletePod("web-0")
	third := c.startPod(dir, "web-0", "third", written)
	second.write(50)
	cart.write(2000)
	agent.kill()
	agent = c.run(settings)
	third.rotate()
	arrived()
	agent.terminate()

	if len(atLoki()) == 0 || len(collector.Records()) == 0 || strings.Contains(agent.log(), "cannot") {
		t.Errorf("Loki got %d lines and the collector %d\n%s", len(atLoki()), len(collector.Records()), agent.log())
	}
}

func TestTheChartsAgentFeedsItsAggregator(t *testing.T) {
	restricted, dir := newCluster(t, "restricted"), t.TempDir()
	out, port := filepath.Join(dir, "out.json"), sparePort(t)
	queued := restricted.install("sluice", map[string]any{"mode": "aggregator", "output": fmt.Sprintf("file { path => %q }", out)},
		"port => 9800", `host => "127.0.0.1" port => `+port, "port => 5044", `host => "127.0.0.1" port => `+sparePort(t))
	restricted.admits("/apis/apps/v1/NS/statefulsets/sluice", map[string]any{"name": "data", "persistentVolumeClaim": map[string]string{"claimName": "data"}})
	aggregator := restricted.run(queued)

	c := newCluster(t, "privileged")
	settings := c.install("agent", map[string]any{
		"agent":  map[string]bool{"journald": true, "namespaceLabels": true},
		"output": fmt.Sprintf(`logstash { hosts => ["127.0.0.1:%s"] ssl_enabled => false }`, port),
	}, append(c.agentOptions(dir), "journald {", fmt.Sprintf("journald { path => %q", dir))...)
	c.admits("/apis/apps/v1/NS/daemonsets/agent")
	putFile(t, dir+"/token", c.token("agent"))
	written := map[string]string{}
	c.startPod(dir, "agent-x", "itself", map[string]string{})
	cart := c.startPod(dir, "cart", "cart", written)
	agent := c.run(settings)
	agent.until("the lines", func() bool {
		data, _ := os.ReadFile(out) // it may not be there yet
		return strings.Count(string(data), "\n") >= len(written)
	})
	c.must("PATCH", "/api/v1/NS/pods/cart", `{"metadata":{"labels":{"run":"relabelled"}}}`, nil)
	agent.until("the watch to bring a new label", func() bool {
		cart.write(1)
		return strings.Contains(readFile(t, out), `"run":"relabelled"`)
	})
	agent.terminate()
	aggregator.terminate()
	for line := range strings.Lines(readFile(t, out)) {
		if !strings.Contains(line, `"team":"blue"`) || !strings.Contains(line, `"message":"cart line`) {
			t.Fatalf("got %s", line)
		}
	}
	if queues, _ := filepath.Glob(queued + "/data/queue/*"); len(queues) != 1 {
		t.Errorf("the aggregator has the disk queues %q", queues)
	}

	for values, want := range map[string]string{"image=x": "set output", "output=x": "set image", "mode=sidecar": "mode", "ouptut=x": "ouptut"} {
		if text, err := c.helm("template", "../packaging/chart", "--set", values); err == nil || !strings.Contains(text, want) {
			t.Errorf("%s gives %v: %.200s", values, err, text)
		}
	}
}
