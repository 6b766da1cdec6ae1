package trial

import (
	"slices"
	"time"

	"github.com/sluice/sluice/internal/graph"
)

// limits end a walk that a config multiplies without bound.
type limits struct {
	steps, eventBytes int
	time              time.Duration
}

var (
	trusted   = limits{steps: 1_000_000, eventBytes: 128 << 20, time: 5 * time.Minute}
	sandboxed = limits{steps: 10_000, eventBytes: 256 << 10, time: 5 * time.Second}
)

// skipEdges leaves out what faces the world. stdin and generator open nothing until they run, and
// are built for the fields that they add.
func skipEdges(v *graph.Vertex) string {
	switch kind := v.Kind(); {
	case v.Component == "input-stdin" || v.Component == "input-generator" || v.Component == "queue-memory" || v.Component == "queue-synchronous":
	case kind == graph.Input || kind == graph.Queue || kind == graph.Output:
		return "a trial touches no real " + string(kind)
	}
	return ""
}

// pureFilters use nothing but the event, given no option of fileOptions. The Ruby ones skip
// themselves if they need a child. Any filter that is not listed is skipped in a sandbox.
var pureFilters = []string{
	"aggregate", "cidr", "clone", "csv", "date", "de_dot", "dissect", "drop", "fingerprint", "grok", "json", "json_encode", "kv", "mutate",
	"prune", "ruby", "split", "syslog_pri", "throttle", "tld", "translate", "truncate", "urldecode", "useragent", "uuid", "xml",
}

var pureCodecs = []string{"cef", "csv", "dots", "json", "json_lines", "line", "multiline", "plain", "rubydebug"}

var fileOptions = []string{"dictionary_path", "network_path", "path", "patterns_dir", "regexes"}

func skipUnsafe(v *graph.Vertex) string {
	if reason := skipEdges(v); reason != "" {
		return reason
	}
	if v.Kind() == graph.Filter && !slices.Contains(pureFilters, v.Name()) || v.Kind() == graph.Codec && !slices.Contains(pureCodecs, v.Name()) {
		return "it needs more than the event: a file, the network or the clock"
	}
	all := graph.Value{Entries: v.Options}
	for _, arm := range v.Arms {
		all.Items = append(all.Items, graph.Value{Text: arm.Condition})
	}
	for _, option := range v.Options {
		if slices.Contains(fileOptions, option.Key) {
			return option.Key + " names a file"
		}
	}
	if needsVariable(all) {
		return "it needs an environment variable"
	}
	return ""
}

func needsVariable(v graph.Value) bool {
	_, unset := graph.Variables(nil).Expand(v.Text)
	return unset != nil || slices.ContainsFunc(v.Items, needsVariable) ||
		slices.ContainsFunc(v.Entries, func(e graph.Entry) bool { return needsVariable(e.Value) })
}
