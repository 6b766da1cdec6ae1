package trial

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/sluice/sluice/internal/graph"
	"github.com/sluice/sluice/internal/load"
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

// skipEdges leaves out what faces the world. A Finite input opens nothing until it runs, and is
// built for the fields that it adds.
func skipEdges(spec plugin.Spec, _ []graph.Entry) string {
	edge := spec.Kind == plugin.KindInput || spec.Kind == plugin.KindQueue || spec.Kind == plugin.KindOutput
	if edge && !spec.Traits.Has(plugin.Finite|plugin.Pure) {
		return "a trial touches no real " + string(spec.Kind)
	}
	return ""
}

// skipWriting also leaves out the filters that are not known to leave the world unchanged.
func skipWriting(spec plugin.Spec, options []graph.Entry) string {
	if spec.Kind == plugin.KindFilter && !spec.Traits.Has(plugin.Pure|plugin.ReadOnly) {
		return "it calls another system, which the call may change"
	}
	return skipEdges(spec, options)
}

// skipUnsafe leaves out all that needs more than the event. Ruby that needs a child skips itself.
func skipUnsafe(spec plugin.Spec, options []graph.Entry) string {
	if reason := skipEdges(spec, options); reason != "" {
		return reason
	}
	if !spec.Traits.Has(plugin.Pure | plugin.Finite) {
		return "it needs more than the event: a file, the network or the clock"
	}
	for _, o := range load.OptionsOf(spec) {
		if strings.HasSuffix(o.Type, "path") && graph.Find(options, o.Name) != nil {
			return o.Name + " names a file"
		}
	}
	if needsVariable(nil, graph.Value{Entries: options}) {
		return "it needs an environment variable"
	}
	return ""
}

// needsVariable reports whether v names a variable that has no default and is not among vars.
func needsVariable(vars graph.Variables, v graph.Value) bool {
	_, unset := vars.Expand(v.Text)
	return unset != nil || slices.ContainsFunc(v.Items, func(item graph.Value) bool { return needsVariable(vars, item) }) ||
		slices.ContainsFunc(v.Entries, func(e graph.Entry) bool { return needsVariable(vars, e.Value) })
}
