//go:build unix

package e2e

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/sluice/sluice/internal/config"
	"github.com/sluice/sluice/internal/graph"
	"github.com/sluice/sluice/internal/load"
	"github.com/sluice/sluice/internal/plugins/all"
	"github.com/sluice/sluice/plugin"
)

// An example runs only if a rule in this file shows that it stays on this machine. Any other is
// just checked, which opens nothing. So a new plugin or program is not run until it fits a rule.

var catalog = all.Catalog()

// part is a vertex of an example, with what its plugin declares.
type part struct {
	*graph.Vertex
	spec plugin.Spec
}

// partsOf returns the vertices of a config, shards included. It reports false if that has an error.
func partsOf(text string) ([]part, bool) {
	g, problems := config.Parse([]config.Source{{Name: "example", Text: text}}, config.Options{})
	var parts []part
	for vertices := g.Vertices; len(vertices) > 0; vertices = append(vertices[1:], vertices[0].Shards...) {
		spec, found := catalog.Find(vertices[0].Kind(), vertices[0].Name())
		if !found {
			return nil, false
		}
		parts = append(parts, part{vertices[0], spec})
	}
	return parts, problems.Errors() == 0
}

func (p part) String() string { return p.Component }

// options returns the plugin's own options that have an effect.
func (p part) options() []load.Option {
	return slices.DeleteFunc(load.OptionsOf(p.spec), func(o load.Option) bool { return o.Refused != "" || o.Ignored != "" })
}

func (p part) written(option string) string {
	if e := graph.Find(p.Options, option); e != nil {
		return e.Value.Text
	}
	return ""
}

// listens reports whether it is a server, whose port the test can move to loopback.
func (p part) listens() bool {
	return p.Kind() == plugin.KindInput && p.written("port") != "" && p.written("mode") == "" &&
		slices.ContainsFunc(p.options(), func(o load.Option) bool { return o.Name == "host" && o.Default == "0.0.0.0" })
}

// required returns the name of the plugin's only required option, or "".
func (p part) required() string {
	required := slices.DeleteFunc(p.options(), func(o load.Option) bool { return !o.Required })
	if len(required) != 1 {
		return ""
	}
	return required[0].Name
}

var fraction = regexp.MustCompile(`^0\.\d+$`)

// takesNoAddress reports whether every option is of a type that cannot hold an address, or is
// written as a fraction.
func (p part) takesNoAddress() bool {
	types := []string{"boolean", "integer", "number", "duration", "size", "field", "codec", "path"}
	return !slices.ContainsFunc(p.options(), func(o load.Option) bool {
		number := fraction.MatchString(p.written(o.Name))
		return !slices.Contains(types, o.Type) && o.Enum == nil && o.Name != "path" && !number
	})
}

// isLocal reports whether the part is known to stay on this machine.
func (p part) isLocal() bool {
	return p.spec.Traits.Has(plugin.Pure|plugin.Finite|plugin.Local) || p.listens() || p.takesNoAddress() || p.required() == "path"
}

// usesCollector reports whether its address is that of the server which a desk sets up.
func (p part) usesCollector() bool { return strings.HasPrefix(p.written("url"), "${COLLECTOR:") }

func every(parts []part, holds func(part) bool) bool {
	return !slices.ContainsFunc(parts, func(p part) bool { return !holds(p) })
}

var (
	inlineConfig = regexp.MustCompile(`-e '([^']*)'`)
	// comments and the ends of lines that go on are not part of any command.
	notCommands = regexp.MustCompile(`(?m)(^| )#.*$|\\\n`)
	separators  = regexp.MustCompile("[|;&\n(`]|\\b(while|do|done)\\b")
	// harmless are the commands, other than sluice, that reach nothing but the desk and its API.
	harmless = regexp.MustCompile(`^(|(:|echo|jq|mktemp|seq|sleep|yes)( .*)?|curl -s \$API/\S*)$`)
	// sluiceVerbs are those that open no connection, or only to the API that the prelude names.
	sluiceVerbs = regexp.MustCompile(`^sluice (check|demo|dlq|graph|plugins|run|tap|test|top|trace|compare|version)\b`)
)

// scriptIsLocal reports whether a script is known to stay on this machine when it runs in dir.
func scriptIsLocal(script, dir string) bool {
	for _, found := range inlineConfig.FindAllStringSubmatch(script, -1) {
		if !configIsLocal(found[1], false) {
			return false
		}
	}
	script = notCommands.ReplaceAllString(inlineConfig.ReplaceAllString(script, ""), " ")
	script = regexp.MustCompile(`'[^']*'`).ReplaceAllString(script, "TEXT")
	for _, call := range separators.Split(script, -1) {
		call = strings.TrimSpace(call)
		if !harmless.MatchString(call) && !sluiceIsLocal(call, dir) {
			return false
		}
	}
	return true
}

// sluiceIsLocal reports whether the call is of sluice, with flags and configs that are local.
func sluiceIsLocal(call, dir string) bool {
	if !sluiceVerbs.MatchString(call) {
		return false
	}
	args := strings.Fields(call)
	for i, arg := range args {
		flag, _, _ := strings.Cut(arg, "=")
		switch {
		case arg == "-f" && i+1 < len(args):
			text, err := os.ReadFile(filepath.Join(dir, args[i+1]))
			if err != nil || !configIsLocal(string(text), false) {
				return false
			}
		case args[1] == "test" && i > 1:
			tests, err := os.ReadFile(filepath.Join(dir, arg))
			named := regexp.MustCompile(`(?m)^config: (\S+)`).FindSubmatch(tests)
			if err != nil || named == nil {
				return false
			}
			text, err := os.ReadFile(filepath.Join(dir, filepath.Dir(arg), string(named[1])))
			if err != nil || !configIsLocal(string(text), true) {
				return false
			}
		case strings.HasPrefix(arg, "-") && !localFlags.MatchString(flag):
			return false
		}
	}
	return true
}

// localFlags name neither a config nor a host to connect to.
var localFlags = regexp.MustCompile(`^--(all|count|expected|format|input|json|once|pipeline|to|vertex|path\.data|(api|log|pipeline|queue)\.[\w.]+)$`)

// configIsLocal judges a config that a script runs as it is written. A trial runs no input or output.
func configIsLocal(text string, trial bool) bool {
	parts, ok := partsOf(text)
	return ok && every(parts, func(p part) bool {
		if trial && (p.Kind() == plugin.KindInput || p.Kind() == plugin.KindOutput) {
			return true
		}
		if p.listens() {
			return p.written("host") == "127.0.0.1" && p.written("port") == "0"
		}
		return p.isLocal() || p.usesCollector()
	})
}

func TestOnlyWhatIsKnownToBeLocalRunsInTheDocs(t *testing.T) {
	dir := t.TempDir()
	putFile(t, dir+"/near.conf", `input { stdin {} } filter { mutate {} } output { file { path => "a" } }`)
	putFile(t, dir+"/far.conf", `input { stdin {} } output { elasticsearch {} }`)
	putFile(t, dir+"/far.yaml", `graph: {in: {component: input-stdin, to: out}, out: {component: output-sharded, shards: {a: {component: output-redis}}}}`)
	for script, want := range map[string]bool{
		"echo a | sluice run -f near.conf --path.data \"$(mktemp -d)\" # sudo":  true,
		"while sleep 1; do echo a; done |\n sluice run -e 'output { null {} }'": true,
		"curl -s $API/_node | jq '.a | .b'":                                     true,
		"sluice run -f far.conf":                                                false,
		"sluice run -f far.yaml":                                                false,
		"sluice run -f missing.conf":                                            false,
		"sluice run --path.settings etc":                                        false,
		"sluice run -e \"output { redis {} }\"":                                 false,
		"sluice run -e 'filter { dns { resolve => a } }'":                       false,
		"sluice run -e 'input { tcp { port => 5000 } }'":                        false,
		"sluice run -e 'output { unheard_of {} }'":                              false,
		"sluice top --url http://elsewhere:9600":                                false,
		"curl -s elsewhere:9200":                                                false,
		"echo \"$(unheard-of)\"":                                                false,
		"echo a && unheard-of":                                                  false,
	} {
		if got := scriptIsLocal(script, dir); got != want {
			t.Errorf("%s: local is %v", script, got)
		}
	}
}
