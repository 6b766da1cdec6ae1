//go:build services

package ruby

import (
	"bytes"
	"cmp"
	"encoding/json"
	"flag"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
)

var update = flag.Bool("update", false, "write JRuby's values into the examples")

// askJRuby returns what each piece of code leaves in the field out.
func askJRuby(t *testing.T, codes []string) (results []string) {
	cache, _ := os.UserCacheDir()
	jar := filepath.Join(cmp.Or(os.Getenv("SLUICE_TOOLS"), filepath.Join(cache, "sluice-services")), "jruby", "jruby-complete.jar")
	request, _ := json.Marshal(map[string]any{"event": sample, "codes": codes})
	cmd := exec.CommandContext(t.Context(), "java", "-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC", "-Dfile.encoding=UTF-8",
		"-Djdk.net.hosts.file="+os.DevNull, "-jar", jar, "--dev", "--disable-did_you_mean", "-W0", "-EUTF-8", "testdata/oracle.rb", "child/shim")
	var stderr bytes.Buffer
	cmd.Stdin, cmd.Stderr, cmd.Env = bytes.NewReader(request), &stderr, append(os.Environ(), "TZ=Etc/UTC")
	out, err := cmd.Output()
	if err == nil {
		err = json.Unmarshal(out, &results)
	}
	if err != nil {
		t.Fatalf("running JRuby (install it with `scripts/services install jruby`): %v\n%s", err, &stderr)
	}
	return results
}

// A start of JRuby takes many seconds, so one serves all the questions.
func TestAgainstJRuby(t *testing.T) {
	all, grids, classes := examples(t), readGrids(t), classesToCheck()
	var codes []string
	for _, c := range all {
		codes = append(codes, wrap(c.code))
	}
	for _, g := range grids {
		codes = append(codes, g.code())
	}
	for _, name := range classes {
		codes = append(codes, "event.set('out', "+name+".public_instance_methods.join(' '))")
	}
	answers := askJRuby(t, codes)
	t.Run("examples", func(t *testing.T) { checkExamples(t, all, answers) })
	t.Run("grids", func(t *testing.T) { checkGrids(t, grids, answers[len(all):]) })
	t.Run("gaps", func(t *testing.T) { checkGaps(t, classes, answers[len(all)+len(grids):]) })
}

func checkExamples(t *testing.T, all []example, answers []string) {
	files := map[string]string{}
	for i, c := range all {
		files[c.file] += c.code + "=> " + answers[i] + "\n"
		if answers[i] != c.want && !*update {
			t.Errorf("%s\nJRuby: %s\n want: %s", c.code, answers[i], c.want)
		}
	}
	for file, text := range files {
		if *update && os.WriteFile(file, []byte(text), 0o644) != nil {
			t.Errorf("cannot write %s", file)
		}
	}
}

// grid is a form of testdata/forms, tried on every pair of values for its A and its B.
type grid struct {
	form   string
	as, bs []string
}

func readGrids(t *testing.T) (grids []grid) {
	text, err := os.ReadFile("testdata/forms")
	if err != nil {
		t.Fatal(err)
	}
	var as, bs []string
	for line := range strings.Lines(string(text)) {
		name, list, _ := strings.Cut(strings.TrimSpace(line), ": ")
		switch items := strings.Split(list, " ; "); name {
		case "A":
			as = items
		case "B":
			bs = items
		case "try":
			for _, form := range items {
				g := grid{form, as, bs}
				if !regexp.MustCompile(`\bB\b`).MatchString(form) {
					g.bs = []string{"nil"}
				}
				grids = append(grids, g)
			}
		}
	}
	return grids
}

// code leaves a line for each pair: the value or that it raises, and then what has become of A.
func (g grid) code() string {
	fresh := func(values []string) string { return "[-> { " + strings.Join(values, " }, -> { ") + " }]" }
	form := regexp.MustCompile(`\b[AB]\b`).ReplaceAllStringFunc(g.form, func(name string) string { return "the_" + strings.ToLower(name) })
	return fmt.Sprintf(`event.set('out', %s.product(%s).map { |make_a, make_b|
		the_a, the_b = make_a.call, make_b.call
		(begin; (%s).inspect; rescue StandardError; 'raises'; end) + ' and ' + the_a.inspect
	}.join("\n"))`, fresh(g.as), fresh(g.bs), form)
}

func checkGrids(t *testing.T, grids []grid, answers []string) {
	compared := 0
	for i, g := range grids {
		got, want := strings.Split(outcome(t, g.code()), "\n"), strings.Split(answers[i], "\n")
		if len(got) != len(g.as)*len(g.bs) || len(want) != len(got) {
			t.Errorf("%s\n ours: %.200s\nJRuby: %.200s", g.form, got[0], want[0])
			continue
		}
		shown := 0
		for k := range got {
			compared++
			if got[k] != want[k] && shown < 3 {
				shown++
				t.Errorf("%s with %s, %s: ours %.100s; JRuby's %.100s", g.form, g.as[k/len(g.bs)], g.bs[k%len(g.bs)], got[k], want[k])
			}
		}
	}
	t.Logf("%d forms, %d results", len(grids), compared)
}

// classesToCheck returns the classes that have instances, and that JRuby has without Logstash.
func classesToCheck() []string {
	loadLibrary()
	names := []string{"Struct", "Exception", "Object", "URI::HTTP"}
	for _, class := range lib.byKind[kindNil:] {
		if !strings.HasPrefix(class.name, "LogStash::") && !isAmong(class.name, "Addressable::URI") && class != lib.byKind[kindStream] {
			names = append(names, class.name)
		}
	}
	return names
}

// checkGaps holds that a method name is accepted only if every class that has it in JRuby has it here.
func checkGaps(t *testing.T, classes, answers []string) {
	for i, class := range classes {
		missing := map[string]bool{}
		for _, name := range strings.Fields(answers[i]) {
			listed := slices.ContainsFunc(gaps(), func(g gap) bool { return isAmong(class, g.classes) && isAmong(name, g.methods) })
			if lib.public[name] && lib.classes[class].method(name) == nil && !listed {
				missing[name] = true
			}
		}
		if len(missing) > 0 || !strings.Contains(answers[i], "inspect") {
			t.Errorf("%s lacks methods that gaps does not list: %s", class, slices.Sorted(maps.Keys(missing)))
		}
	}
}
