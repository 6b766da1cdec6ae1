package settings

import (
	"slices"
	"strconv"
	"strings"

	"github.com/sluice/sluice/internal/graph"
	"github.com/sluice/sluice/internal/load"
)

// switches are settings of Logstash that only make sense on its command line. In a file they can
// only be off.
var switches = []string{
	"version", "help", "interactive", "enable-local-plugin-development",
	"modules.cli", "modules_list", "modules_variable_list", "modules_setup",
}

// respell returns the entry with the booleans and integers of YAML 1.1, which Logstash reads, in
// their plain spelling. It goes by the setting's type, so that a pipeline may be named no or 010.
func respell(e graph.Entry, o load.Option, vars graph.Variables) graph.Entry {
	text, err := vars.Expand(e.Value.Text)
	if err != nil || e.Value.Kind != graph.String {
		return e
	}
	plain := text
	switch {
	case o.Type == "boolean" || o.Refused != "" || slices.Contains(o.Enum, "true"):
		plain = plainBoolean(text)
	case o.Type == "integer" || o.Type == "size" || o.Type == "duration" || o.Name == "api.http.port":
		plain = plainInteger(text)
	}
	if plain != text {
		e.Value.Text = plain
	}
	return e
}

func plainBoolean(text string) string {
	switch strings.ToLower(text) {
	case "true", "yes", "on":
		return "true"
	case "false", "no", "off":
		return "false"
	}
	return text
}

// plainInteger reads 1_000, 1,000, 0x10, 0b10 and the octal 010. A comma must have three digits
// after it, since 1,5 may be a fraction.
func plainInteger(text string) string {
	groups := strings.Split(text, ",")
	if slices.ContainsFunc(groups[1:], func(group string) bool { return len(group) != 3 }) {
		return text
	}
	n, err := strconv.ParseInt(strings.ReplaceAll(strings.Join(groups, ""), "_", ""), 0, 64)
	if err != nil {
		return text
	}
	return strconv.FormatInt(n, 10)
}

// isUnused reports whether an entry asks for nothing: it is an empty text for a setting that has no
// default, or a switch that is off.
func isUnused(e graph.Entry, o load.Option, vars graph.Variables) bool {
	text, err := vars.Expand(e.Value.Text)
	switch {
	case err != nil:
		return false
	case slices.Contains(switches, e.Key):
		return len(e.Value.Items) == 0 && (text == "" || plainBoolean(text) == "false")
	}
	return o.Name != "" && o.Default == "" && e.Value.Kind == graph.String && text == ""
}

// declared returns the setting with a name or an older name, or else the zero Option.
func declared(all []load.Option, name string) load.Option {
	for _, o := range all {
		if o.Name == name || slices.Contains(o.Aliases, name) {
			return o
		}
	}
	return load.Option{}
}
