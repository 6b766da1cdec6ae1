package load

import (
	"reflect"
	"slices"

	"github.com/sluice/sluice/internal/graph"
	"github.com/sluice/sluice/internal/spelling"
	"github.com/sluice/sluice/plugin"
)

// Describe returns the options that the tags of the struct O declare.
func Describe[O any]() []Option { return slices.Clone(describe(reflect.TypeFor[O]())) }

// DecodeSettings fills an options struct that belongs to no plugin. Of repeated entries the last
// counts. It also returns the entries that took effect, under their current names.
func DecodeSettings[O any](written []graph.Entry, vars graph.Variables, problems *plugin.Problems) (O, []graph.Entry) {
	var decoded O
	options := describe(reflect.TypeFor[O]())
	env := &Site{Env: plugin.Env{Problems: problems}, Process: Process{Variables: vars}, skipped: new(string)}
	taken := map[string]bool{}
	for _, entry := range slices.Backward(written) {
		if o := findOption(options, entry.Key); o == nil {
			names := make([]string, len(options))
			for i := range options {
				names[i] = options[i].Name
			}
			problems.Errorf(graph.CodeUnknownOption, entry.Pos, "there is no setting %q", entry.Key).
				Hintf("%s", spelling.Hint(entry.Key, names, "`sluice run --help` lists them"))
		} else if !taken[o.Name] {
			taken[o.Name] = true
			env.accept(o, entry)
		}
	}
	for i := range options {
		new(Loader).fill(plugin.Spec{}, env, &options[i], reflect.ValueOf(&decoded).Elem())
	}
	return decoded, env.written
}
