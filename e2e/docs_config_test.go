//go:build unix

package e2e

import (
	"encoding/json"
	"net"
	"net/http"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
)

// An example runs only if it has no other inputs and outputs than these, so that none reaches
// another host. The rest are checked, which opens nothing.
var (
	finite    = strings.Fields("input-stdin input-generator")
	endless   = strings.Fields("input-beats input-dead_letter_queue input-file input-forward input-gelf input-heartbeat input-http input-pipeline input-syslog input-tcp input-udp")
	local     = strings.Fields("output-stdout output-file output-null queue-memory queue-persisted")
	lookingUp = strings.Fields("filter-dns filter-elasticsearch filter-geoip filter-http filter-jdbc_streaming filter-memcached")
)

func TestConfigsInTheDocs(t *testing.T) {
	eachPage(t, func(t *testing.T, path, text string) {
		t.Parallel()
		blocks := blocksOf(text)
		for i, b := range blocks {
			switch {
			case b.lang == "logstash", b.lang == "yaml" && strings.Contains("\n"+b.text, "\ngraph:"):
				var sample string
				if i+1 < len(blocks) && blocks[i+1].lang == "sample" {
					sample = blocks[i+1].text
				}
				tryConfig(t, filepath.Base(path), b, sample)
			case b.lang == "yaml" && strings.HasPrefix(b.text, "- pipeline.id"):
				tryPipelinesFile(t, b.text)
			case b.lang == "yaml" && b.file == "" && !strings.HasPrefix(b.text, "# yaml-language-server"):
				output(t, "", "check", "-e", "input { stdin {} }", "--path.settings", filepath.Dir(writeFile(t, "logstash.yml", b.text)))
			case b.lang == "sample" && (i == 0 || blocks[i-1].lang != "logstash" && blocks[i-1].lang != "yaml"):
				t.Errorf("this sample follows no config:\n%s", b.text)
			}
		}
	})
}

func tryConfig(t *testing.T, page string, b block, sample string) {
	config := b.text
	if b.lang == "logstash" {
		for section, plugin := range map[string]string{"input": "stdin", "output": "stdout"} {
			if !strings.Contains("\n"+config, "\n"+section+" {") {
				config += section + " { " + plugin + " { codec => json_lines } }\n"
			}
		}
	}
	checkConfig(t, config)
	components := componentsOf(t, config)
	ends := !slices.ContainsFunc(components, func(c string) bool { return slices.Contains(endless, c) })
	switch {
	case slices.ContainsFunc(components, reachesOut):
		if sample != "" {
			t.Errorf("this config cannot run here, so nothing tests its sample:\n%s", config)
		}
		t.Log("only checked:", components)
		return
	case ends && sample == "" && (strings.HasPrefix(page, "filter-") || strings.HasPrefix(page, "codec-")):
		t.Errorf("this config needs a sample:\n%s", config)
	}
	in, shown := readSample(t, sample)
	var got string
	if ends {
		got = runToEnd(t, config, in)
	} else {
		got = runAndStop(t, config, in, strings.Count(shown, "\n"))
	}
	if got, shown = normalised(t, got, shown); sample != "" && !isAsShown(got, shown) {
		t.Errorf("%s\ngave\n%s\nbut the page shows\n%s", config, got, shown)
	}
}

func reachesOut(component string) bool {
	if strings.HasPrefix(component, "filter-") || strings.HasPrefix(component, "predicate-") {
		return slices.Contains(lookingUp, component)
	}
	return !slices.Contains(slices.Concat(finite, endless, local), component)
}

// checkConfig lets an example name files and variables of the reader's own, and nothing else be wrong.
func checkConfig(t *testing.T, config string) {
	out, _ := command(t, "check", "--json", "-e", config).Output() // the problems say why it failed
	var problems []struct{ Severity, Code, Message string }
	if err := json.Unmarshal(out, &problems); err != nil {
		t.Fatalf("%v in %s", err, out)
	}
	for _, p := range problems {
		if p.Severity == "error" && p.Code != "missing-file" && p.Code != "unset-variable" {
			t.Errorf("%s\n%s", p.Message, config)
		}
	}
}

func componentsOf(t *testing.T, config string) (components []string) {
	var written struct {
		Graph map[string]struct{ Component string }
	}
	if err := json.Unmarshal([]byte(output(t, "", "graph", "--format", "json", "-e", config)), &written); err != nil || len(written.Graph) == 0 {
		t.Fatalf("there is no graph of %s: %v", config, err)
	}
	for _, v := range written.Graph {
		components = append(components, v.Component)
	}
	return components
}

// readSample returns the lines that follow "in:  ", and those that follow "out: ".
func readSample(t *testing.T, sample string) (in, out string) {
	for line := range strings.Lines(sample) {
		if rest, ok := strings.CutPrefix(line, "in:  "); ok {
			in += rest
		} else if rest, ok := strings.CutPrefix(line, "out: "); ok {
			out += rest
		} else {
			t.Errorf("this line of a sample is neither in nor out: %s", line)
		}
	}
	return in, out
}

// startExample runs a config in a folder of its own, which also stands for /var.
func startExample(t *testing.T, config string) *daemon {
	dir := t.TempDir()
	putFile(t, dir+"/lib/sluice/dead_letter_queue/main/.keep", "")
	cmd := command(t, "run", "-w", "1", "--api.http.port", "0", "--log.format", "json", "-e", strings.ReplaceAll(config, "/var/", dir+"/"))
	cmd.Dir = dir
	return startCommand(t, cmd)
}

var logLine = regexp.MustCompile(`\{"time":"[^"]*","level":.*\n`)

// events returns what was printed, apart from the log.
func (d *daemon) events() string { return logLine.ReplaceAllString(d.log(), "") }

func runToEnd(t *testing.T, config, in string) string {
	d := startExample(t, config)
	if _, err := d.stdin.Write([]byte(in)); err != nil {
		t.Error(err)
	}
	d.stdin.Close()
	d.succeeds()
	return d.events()
}

var listens = regexp.MustCompile(`^input-(beats|forward|gelf|http|syslog|tcp|udp)$`)

// runAndStop moves the config's port to loopback, sends the lines there, and waits for the events.
func runAndStop(t *testing.T, config, in string, events int) string {
	port := sparePort(t)
	written := regexp.MustCompile(`\bport => \d+`)
	listeners := slices.DeleteFunc(componentsOf(t, config), func(c string) bool { return !listens.MatchString(c) })
	if len(listeners) != len(written.FindAllString(config, -1)) {
		t.Fatalf("write port => N once for each of %v, so that it can be moved to loopback:\n%s", listeners, config)
	}
	d := startExample(t, written.ReplaceAllString(config, `host => "127.0.0.1" port => `+port))
	d.ready()
	if in != "" {
		network := "tcp"
		if strings.Contains(config, "udp {") || strings.Contains(config, "gelf {") {
			network = "udp"
		}
		conn, err := net.Dial(network, "127.0.0.1:"+port)
		if err != nil {
			t.Fatal(err)
		}
		if _, err := conn.Write([]byte(in)); err != nil {
			t.Error(err)
		}
		conn.Close()
	}
	d.until("the events", func() bool { return strings.Count(d.events(), "\n") >= events })
	d.terminate()
	return d.events()
}

// ready waits until the inputs listen, and returns the API's address.
func (d *daemon) ready() string {
	d.t.Helper()
	url := d.apiURL()
	d.until("/readyz", func() bool {
		answer, err := http.Get(url + "/readyz")
		return err == nil && answer.Body.Close() == nil && answer.StatusCode == http.StatusOK
	})
	return url
}

// normalised puts JSON events in one form, without the fields that an input adds to every event,
// unless the page shows them. Other output stays as it is.
func normalised(t *testing.T, got, shown string) (string, string) {
	gotLines, shownLines := strings.Split(got, "\n"), strings.Split(shown, "\n")
	for i := range min(len(gotLines), len(shownLines)) {
		var e map[string]json.RawMessage
		if json.Unmarshal([]byte(gotLines[i]), &e) != nil || !json.Valid([]byte(shownLines[i])) {
			continue
		}
		for _, key := range []string{"@timestamp", "host"} {
			if !strings.Contains(shownLines[i], `"`+key+`":`) {
				delete(e, key)
			}
		}
		var inner map[string]json.RawMessage
		if json.Unmarshal(e["event"], &inner) == nil {
			delete(inner, "original")
			if e["event"], _ = json.Marshal(inner); len(inner) == 0 {
				delete(e, "event")
			}
		}
		text, _ := json.Marshal(e)
		gotLines[i], shownLines[i] = canonical(t, string(text)), canonical(t, shownLines[i])
	}
	return strings.Join(gotLines, "\n"), strings.Join(shownLines, "\n")
}

// tryPipelinesFile puts a config at each path that a pipelines.yml names, and runs them all.
func tryPipelinesFile(t *testing.T, text string) {
	dir := t.TempDir()
	text = strings.ReplaceAll(text, "/etc/sluice", dir)
	putFile(t, dir+"/pipelines.yml", text)
	for _, found := range regexp.MustCompile(`path\.config: (\S+)`).FindAllStringSubmatch(text, -1) {
		if !strings.HasPrefix(found[1], dir) {
			t.Fatalf("%s is not in /etc/sluice", found[1])
		}
		config := "input { generator { count => 1 } } output { stdout { codec => dots } }"
		if strings.HasSuffix(found[1], ".yaml") {
			config = output(t, "", "graph", "--format", "yaml", "-e", config)
		}
		putFile(t, strings.ReplaceAll(found[1], "*", "any"), config)
	}
	if got := output(t, "", "run", "--api.enabled=false", "--path.settings", dir); len(got) != strings.Count(text, "pipeline.id") {
		t.Errorf("each pipeline should print a dot, but\n%s\ngave %q", text, got)
	}
}
