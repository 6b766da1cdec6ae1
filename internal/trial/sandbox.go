package trial

import (
	"fmt"
	"slices"
	"time"

	"github.com/sluice/sluice/internal/graph"
	"github.com/sluice/sluice/plugin"
)

// limits end a trial that a config multiplies without bound.
type limits struct {
	// steps and time are for one line.
	steps int
	time  time.Duration
	// eventBytes takes the place of limits.event_bytes, if it is less.
	eventBytes int
	// heldBytes is for the events of one line and the record of their way, or of all lines if the
	// caller keeps every Result.
	heldBytes int
	keeps     bool
}

// HostedBytes is about the most memory that a Hosted trial takes.
const HostedBytes = 32 << 20

var (
	trusted   = limits{steps: 1_000_000, time: 5 * time.Minute, eventBytes: 128 << 20, heldBytes: 1 << 30}
	hosted    = limits{steps: 10_000, time: time.Minute, eventBytes: 1 << 20, heldBytes: HostedBytes / 4, keeps: true}
	sandboxed = limits{steps: 10_000, time: 5 * time.Second, eventBytes: 256 << 10, heldBytes: HostedBytes / 4, keeps: true}
)

func (l limits) String() string {
	return fmt.Sprintf("%d steps, events of %d KiB, %d MiB in all and %s", l.steps, l.eventBytes>>10, l.heldBytes>>20, l.time)
}

// skipEdges leaves out what faces the world. stdin and generator open nothing until they run, and
// are built for the fields that they add.
func skipEdges(v *graph.Vertex) string {
	switch kind := v.Kind(); {
	case v.Component == "input-stdin" || v.Component == "input-generator" || v.Component == "queue-memory" || v.Component == "queue-synchronous":
	case kind == plugin.KindInput || kind == plugin.KindQueue || kind == plugin.KindOutput:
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

// readingFilters change nothing outside the process, and send no credentials.
var readingFilters = []string{"dns", "geoip", "sleep"}

// skipWriting leaves out the filters that may change the world. One that is not known to be
// harmless is among them.
func skipWriting(v *graph.Vertex) string {
	switch name := v.Name(); {
	case v.Kind() != plugin.KindFilter:
		return skipEdges(v)
	case slices.Contains(pureFilters, name), slices.Contains(readingFilters, name):
	case name == "memcached" && graph.Find(v.Options, "set") == nil:
	default:
		return "it calls another system, which the call may change"
	}
	return ""
}

// withoutStoredTemplates keeps the netflow codec from the file in which a real pipeline keeps its
// templates.
func withoutStoredTemplates(vertices []*graph.Vertex) []*graph.Vertex {
	vertices = slices.Clone(vertices)
	for i, v := range vertices {
		if v.Kind() == plugin.KindInput || v.Kind() == plugin.KindCodec {
			bare := *v
			bare.Options = without(v.Options, "cache_save_path")
			vertices[i] = &bare
		}
	}
	return vertices
}

func without(entries []graph.Entry, key string) (kept []graph.Entry) {
	for _, e := range entries {
		if e.Key != key {
			e.Value.Entries = without(e.Value.Entries, key)
			kept = append(kept, e)
		}
	}
	return kept
}

func skipUnsafe(v *graph.Vertex) string {
	if reason := skipEdges(v); reason != "" {
		return reason
	}
	if v.Kind() == plugin.KindFilter && !slices.Contains(pureFilters, v.Name()) || v.Kind() == plugin.KindCodec && !slices.Contains(pureCodecs, v.Name()) {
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
