package e2e

import (
	"encoding/json"
	"math/big"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
)

// recorded is a filter section, its input, and what real Logstash made of it.
type recorded struct {
	Name, ECS, Filter string
	Input, Expect     []json.RawMessage
}

func (c recorded) config() string {
	return "input { stdin { codec => json_lines } }\nfilter {\n" + c.Filter + "\n}\noutput { stdout { codec => json_lines } }\n"
}

// run returns the events of the config at path, in canonical form.
func (c recorded) run(t *testing.T, path string) []string {
	var stdin strings.Builder
	for _, e := range c.Input {
		stdin.WriteString(string(e) + "\n")
	}
	var events []string
	for line := range strings.Lines(output(t, stdin.String(), "-f", path, "-w", "1", "--pipeline.ecs_compatibility", c.ECS, "--api.enabled=false")) {
		events = append(events, canonical(t, line))
	}
	return events
}

// canonical sorts keys, leaves out @version, and spells numbers by kind and exact value.
func canonical(t *testing.T, text string) string {
	var e map[string]any
	decoder := json.NewDecoder(strings.NewReader(text))
	decoder.UseNumber()
	if err := decoder.Decode(&e); err != nil {
		t.Fatalf("%s: %v", text, err)
	}
	delete(e, "@version")
	out, err := json.Marshal(exact(e))
	if err != nil {
		t.Fatal(err)
	}
	return string(out)
}

func exact(v any) any {
	switch v := v.(type) {
	case json.Number:
		if strings.ContainsAny(string(v), ".eE") {
			r, _ := new(big.Rat).SetString(string(v))
			return map[string]string{"float": r.String()}
		}
	case []any:
		for i := range v {
			v[i] = exact(v[i])
		}
	case map[string]any:
		for key := range v {
			v[key] = exact(v[key])
		}
	}
	return v
}

func eachRecorded(t *testing.T, pattern string, test func(*testing.T, recorded)) {
	files, _ := filepath.Glob("testdata/conformance/" + pattern + ".jsonl")
	if len(files) == 0 {
		t.Fatal("no recorded cases")
	}
	for _, file := range files {
		data, err := os.ReadFile(file)
		if err != nil {
			t.Fatal(err)
		}
		for line := range strings.Lines(string(data)) {
			var c recorded
			if err := json.Unmarshal([]byte(line), &c); err != nil {
				t.Fatal(err)
			}
			t.Run(c.Name, func(t *testing.T) {
				t.Parallel()
				test(t, c)
			})
		}
	}
}

var multiplies = regexp.MustCompile(`\b(split|clone)\s*\{`)

func TestRecordedLogstashResults(t *testing.T) {
	_, noRuby := exec.LookPath("ruby")
	eachRecorded(t, "*", func(t *testing.T, c recorded) {
		path := writeFile(t, "case.conf", c.config())
		if noRuby != nil && os.Getenv("CI") == "" && strings.Contains(c.Filter, "ruby") && command(t, "check", "-f", path).Run() != nil {
			t.Skip("this case needs ruby")
		}
		var want []string
		for _, e := range c.Expect {
			want = append(want, canonical(t, string(e)))
		}
		got := c.run(t, path)
		if multiplies.MatchString(c.Filter) && strings.Contains(c.Filter, "if ") { // Logstash groups the children by branch
			slices.Sort(got)
			slices.Sort(want)
		}
		if !slices.Equal(got, want) {
			t.Errorf("%s\n got: %s\nwant: %s", c.Filter, strings.Join(got, "\n      "), strings.Join(want, "\n      "))
		}
	})
}

func TestConversionKeepsEventsAndOrder(t *testing.T) {
	for _, topic := range []string{"conditionals", "syntax", "hash-order"} {
		eachRecorded(t, topic, func(t *testing.T, c recorded) {
			path := writeFile(t, "case.conf", c.config())
			want := c.run(t, path)
			for _, format := range []string{"yaml", "conf"} {
				text := output(t, "", "graph", "-f", path, "--format", format)
				if path = writeFile(t, "case."+format, text); !slices.Equal(c.run(t, path), want) {
					t.Errorf("the events changed in\n%s", text)
				}
			}
		})
	}
}
