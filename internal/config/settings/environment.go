package settings

import (
	"slices"
	"strings"

	"github.com/sluice/sluice/internal/graph"
	"github.com/sluice/sluice/internal/load"
	"github.com/sluice/sluice/plugin"
)

// EnvironmentSwitch is the variable that makes other variables count as settings. The container
// image sets it to true.
const EnvironmentSwitch = "SLUICE_SETTINGS_FROM_ENV"

// ReadsEnvironment reports whether EnvironmentSwitch is on.
func ReadsEnvironment(vars graph.Variables) bool {
	text, _ := vars.Expand("${" + EnvironmentSwitch + ":}") // with a default it cannot fail
	return plainBoolean(text) == "true" || text == "1"
}

// InEnvironment returns the settings that the variables of environ, each NAME=value, stand for. As
// in Logstash's image, a name matches without regard to letter case, dots and underscores. The
// place of each entry is $NAME.
func InEnvironment(environ []string) []graph.Entry {
	names := map[string]string{}
	for _, o := range load.Describe[Settings]() {
		if strings.ContainsAny(o.Name, "._") { // one word, such as MODULES, is likely to be something else
			names[squash(o.Name)] = o.Name
		}
	}
	var entries []graph.Entry
	for _, variable := range slices.Sorted(slices.Values(environ)) {
		name, value, _ := strings.Cut(variable, "=")
		key := names[squash(name)]
		if key == "" && strings.HasPrefix(squash(name), "xpack") {
			key = strings.ReplaceAll(strings.ToLower(name), "_", ".")
		}
		if value == "" || names[squash(name)] == "" && !IsForeign(key) {
			continue
		}
		if key != "config.string" { // whose own variables are the config's to expand
			value = "${" + name + "}"
		}
		at := plugin.Pos{File: "$" + name}
		entries = append(entries, graph.Entry{Key: key, Value: graph.Value{Kind: graph.String, Text: value, Pos: at}, Pos: at})
	}
	return entries
}

func squash(name string) string {
	return strings.ToLower(strings.ReplaceAll(strings.ReplaceAll(name, ".", ""), "_", ""))
}
