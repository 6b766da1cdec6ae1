package ruby

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/sluice/sluice/event"
	"github.com/sluice/sluice/internal/text/yamltext"
)

// The files in testdata hold pieces of code. After each comes a line that starts with =>, and has
// the code's value as inspect writes it. The tests with the services tag hold JRuby to the same values.
type example struct{ file, code, want string }

func examples(t testing.TB) (all []example) {
	files, _ := filepath.Glob("testdata/*.txt")
	for _, file := range files {
		text, err := os.ReadFile(file)
		if err != nil {
			t.Fatal(err)
		}
		code := ""
		for line := range strings.Lines(string(text)) {
			if want, ok := strings.CutPrefix(line, "=>"); ok {
				all, code = append(all, example{file, code, strings.TrimSpace(want)}), ""
			} else {
				code += line
			}
		}
	}
	return all
}

const sample = `{"@timestamp":"2021-03-04T05:06:07.089Z","s":"Héllo World","n":7,"d":1.50,"l":[3,1,3,2],"h":{"a":1,"b":{"c":2},"n":null}}`

// wrap makes code leave its value, or the class of its exception, in the field out.
func wrap(code string) string {
	return "event.set('out', begin\n(\n" + code + "\n).inspect\nrescue Exception => raised\n'raises ' + raised.class.name\nend)"
}

func sampleEvent(t testing.TB) *event.Event {
	v, err := (&event.JSONDecoder{Decimals: true}).Parse(nil, sample)
	if err != nil {
		t.Fatal(err)
	}
	return event.FromObject(nil, v.Object(), event.Now())
}

// outcome runs code on the sample event, and returns the field out.
func outcome(t testing.TB, code string) string {
	program, refusal := Compile(Source{Code: code}, Options{YAML: yamltext.Documents})
	if refusal != nil {
		return "refused: " + refusal.Error()
	}
	e := sampleEvent(t)
	if _, err := program.NewMachine().Run(nil, e, nil); err != nil {
		return "failed: " + err.Error()
	}
	v, _ := e.Root().Get("out")
	return v.Text()
}

func TestExamples(t *testing.T) {
	for _, c := range examples(t) {
		if got := outcome(t, wrap(c.code)); got != c.want {
			t.Errorf("%s\n got: %s\nwant: %s", c.code, got, c.want)
		}
	}
}
