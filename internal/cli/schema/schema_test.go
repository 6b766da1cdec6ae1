package schema

import (
	"bytes"
	"encoding/json"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/sluice/sluice/internal/config"
	"github.com/sluice/sluice/internal/config/settings"
	"github.com/sluice/sluice/internal/config/yaml"
	"github.com/sluice/sluice/internal/load"
	"github.com/sluice/sluice/internal/plugins/all"
	"github.com/sluice/sluice/internal/trial"
)

// validator compiles the schema, which also checks it against draft 7.
func validator(t *testing.T) func(text string) error {
	read := func(text []byte) any {
		v, err := jsonschema.UnmarshalJSON(bytes.NewReader(text))
		if err != nil {
			t.Fatal(err)
		}
		return v
	}
	text, err := json.Marshal(Graph(all.Catalog()))
	if err != nil {
		t.Fatal(err)
	}
	compiler := jsonschema.NewCompiler()
	if err := compiler.AddResource("graph.json", read(text)); err != nil {
		t.Fatal(err)
	}
	schema := compiler.MustCompile("graph.json")
	return func(text string) error {
		v, problems := yaml.ParseValue("graph.yaml", text, yaml.Limits{Nesting: 100, AliasNodes: 1000})
		if problems != nil {
			t.Fatal(problems)
		}
		return schema.Validate(read(load.ValueOf(v).AppendJSON(nil)))
	}
}

func TestEveryExampleFits(t *testing.T) {
	validate, checked := validator(t), 0
	check := func(name, text string) {
		if !strings.Contains("\n"+text, "\ngraph:") {
			g, problems := config.Parse([]config.Source{{Name: "example.conf", Text: text}}, config.Options{DefaultStdio: true})
			written, err := yaml.Write(g)
			if problems.Errors() > 0 || err != nil {
				t.Fatal(name, problems, err)
			}
			text = string(written)
		}
		if checked++; validate(text) != nil {
			t.Errorf("%s: %v\n%s", name, validate(text), text)
		}
	}
	files, _ := filepath.Glob("../../../examples/*/*")
	for _, file := range files {
		if strings.Contains(file, "custom") { // which has plugins of its own
			continue
		}
		if data, _ := os.ReadFile(file); strings.HasSuffix(file, ".conf") || strings.Contains("\n"+string(data), "\ngraph:") {
			check(file, string(data))
		}
	}
	fence := regexp.MustCompile("(?s)```(?:logstash\n(.*?)|yaml\n(graph:.*?))```")
	for _, spec := range all.Catalog() {
		for _, block := range fence.FindAllStringSubmatch(spec.Doc, -1) {
			check(spec.Component(), block[1]+block[2])
		}
	}
	if checked < 50 {
		t.Errorf("only %d examples", checked)
	}
}

func TestTheSchemaAgreesWithTheLoader(t *testing.T) {
	validate := validator(t)
	s, _ := settings.Load(nil, nil)
	const sharded = "output-sharded, shards: {a: {component: output-stdout"
	for vertex, valid := range map[string]bool{
		"output-tcp, options: {host: h, port: 1}":                    true,
		"output-tcp, options: {host: [h], port: '514'}":              true,
		"output-tcp, options: {host: h, port: '${PORT:514}'}":        true,
		"output-tcp, options: {host: h, port: many}":                 false,
		"output-tcp, options: {host: h, port: 70000}":                false,
		"output-tcp, options: {host: [a, b], port: 1}":               false,
		"output-tcp, options: {host: h}":                             false,
		"output-tcp":                                                 false,
		"output-stdout, options: ":                                   true,
		"output-stdout, options: {codec: {line: {format: x}}}":       true,
		"output-stdout, options: {codec: {line: }}":                  true,
		"output-stdout, options: {codec: {line: {fromat: x}}}":       false,
		"output-stdout, options: {codec: lines}":                     false,
		"output-stdout, options: {id: x}":                            false,
		"output-stdout, options: {type: x}":                          false,
		"output-stdout, to: [out]":                                   false,
		"output-stdout, weight: 2":                                   false,
		"output-stdot":                                               false,
		sharded + ", weight: 2}}":                                    true,
		sharded + ", options: {colour: red}}}":                       false,
		"output-sharded":                                             false,
		"filter-mutate, options: {rename: [a, b]}, to: out":          true,
		"filter-mutate, options: {add_tag: {a: b}}, to: [out]":       true,
		"filter-mutate, options: {remove_field: a}, to: [out]":       true,
		"filter-mutate, options: {rename: a}, to: [out]":             false,
		"filter-grok, options: {break_on_match: 'false'}, to: [out]": true,
		"filter-grok, options: {break_on_match: no}, to: [out]":      false,
		"filter-json, options: {source: a, ecs_compatibility: v9}":   false,
		"queue-persisted, options: {max_bytes: 1 GiB}, to: [out]":    true,
		"queue-persisted, options: {max_bytes: big}, to: [out]":      false,
		"predicate-ifelse, to: [['[a]', [out]], [__ELSE__, out]]":    true,
		"predicate-ifelse, to: [out]":                                false,
	} {
		text := "x-note: 1\ngraph:\n  in: {component: input-stdin, to: [v, out]}\n  out: {component: output-stdout}\n  v: {component: " + vertex + "}\n"
		g, problems := config.Parse([]config.Source{{Name: "graph.yaml", Text: text}}, config.Options{})
		_, more := trial.New(g, trial.Config{Settings: s, Catalog: all.Catalog()})
		if err, loads := validate(text), append(problems, more...).Errors() == 0; loads != valid || (err == nil) != valid {
			t.Errorf("%s\nschema: %v\nloader: %v %v", vertex, err, problems, more)
		}
	}
}
