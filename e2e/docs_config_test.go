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

	"github.com/sluice/sluice/plugin"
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
			case b.lang == "fluent-bit":
				checkConfig(t, b.text)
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
		for section, name := range map[string]string{"input": "stdin", "output": "stdout"} {
			if !strings.Contains("\n"+config, "\n"+section+" {") {
				config += section + " { " + name + " { codec => json_lines } }\n"
			}
		}
	}
	checkConfig(t, config)
	parts, ok := partsOf(config)
	ends := every(parts, func(p part) bool { return p.Kind() != plugin.KindInput || p.spec.Traits.Has(plugin.Finite) })
	switch {
	case !ok || !every(parts, part.isLocal):
		if sample != "" {
			t.Errorf("this config cannot run here, so nothing tests its sample:\n%s", config)
		}
		t.Log("only checked:", parts)
		return
	case ends && sample == "" && (strings.HasPrefix(page, "filter-") || strings.HasPrefix(page, "codec-")):
		t.Errorf("this config needs a sample:\n%s", config)
	}
	in, shown := readSample(t, sample)
	var got string
	if ends {
		got = runToEnd(t, config, in)
	} else {
		got = runAndStop(t, config, parts, in, strings.Count(shown, "\n"))
	}
	if got, shown = normalised(t, got, shown); sample != "" && !isAsShown(got, shown) {
		t.Errorf("%s\ngave\n%s\nbut the page shows\n%s", config, got, shown)
	}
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

// runAndStop moves the config's port to loopback, sends the lines there, and waits for the events.
func runAndStop(t *testing.T, config string, parts []part, in string, events int) string {
	port := sparePort(t)
	written := regexp.MustCompile(`\bport => \d+`)
	listeners := slices.DeleteFunc(parts, func(p part) bool { return !p.listens() })
	if len(listeners) != len(written.FindAllString(config, -1)) {
		t.Fatalf("write port => N once for each of %v, so that it can be moved to loopback:\n%s", listeners, config)
	}
	d := startExample(t, written.ReplaceAllString(config, `host => "127.0.0.1" port => `+port))
	d.ready()
	if in != "" {
		conn, err := net.Dial("tcp", "127.0.0.1:"+port)
		if err != nil {
			conn, err = net.Dial("udp", "127.0.0.1:"+port)
		}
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
	if strings.Count(text, "path.config:") != strings.Count(text, "pipeline.id:") {
		t.Fatalf("give each pipeline a path.config, so that the test can put a config of its own there:\n%s", text)
	}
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
