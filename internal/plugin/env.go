package plugin

import (
	"io"
	"log/slog"
	"strings"

	"github.com/sluice/sluice/internal/budget"
	"github.com/sluice/sluice/internal/event"
	"github.com/sluice/sluice/internal/graph"
)

// Host is what the process and the pipeline give to every component.
type Host struct {
	PipelineID string
	// NodeName is the setting node.name, and Hostname the machine's own name.
	NodeName, Hostname string
	// ECSMode is "disabled", "v1" or "v8". In an Env, the plugin's own ecs_compatibility has won.
	ECSMode string
	// DataDir is path.data. It may not exist yet: create and lock a store on first use.
	DataDir string
	// GeoIPDir is the setting geoip.database_dir, or empty.
	GeoIPDir string
	// SupportEscapes is the setting config.support_escapes, for the strings in conditions.
	SupportEscapes bool
	Limits         Limits
	// Budget is the process's limits.memory, or nil for none. A plugin uses Env.Memory.
	Budget *budget.Budget
	// Sandbox says that the config is not the operator's own: it gets no file, network or process.
	Sandbox bool
	// Variables expands ${VAR}. Options arrive expanded already.
	Variables graph.Variables
	Stdin     io.Reader
	Stdout    io.Writer
	// Log is never nil. In an Env it names the vertex already.
	Log *slog.Logger

	shared *sharedState // set by the Loader; see Share
}

// Limits are the settings that bound what one piece of bad input can cost. A refusal names the
// setting.
type Limits struct {
	// EventBytes is limits.event_bytes: the longest line or event.
	EventBytes int
	// DecompressedBytes is limits.decompressed_bytes: the largest request once unpacked.
	DecompressedBytes int
	// Nesting is limits.nesting, for JSON, XML and configs.
	Nesting int
	// JSONValues is the elements that one JSON value may have within limits.memory, or 0 for any number.
	JSONValues int
	// RegexSteps is limits.regex_steps: the steps of one match; 0 scales with the text's length.
	RegexSteps int
	// YAMLAliasNodes is limits.yaml_alias_nodes: the nodes that aliases may expand to.
	YAMLAliasNodes int
}

// JSON returns a decoder that keeps to the limits. With decimals, numbers keep every digit.
func (l Limits) JSON(decimals bool) *event.JSONDecoder {
	return &event.JSONDecoder{Decimals: decimals, MaxDepth: l.Nesting, MaxValues: l.JSONValues}
}

// DefaultLimits returns the limits that hold unless a setting changes them.
func DefaultLimits() Limits {
	return Limits{EventBytes: 32 << 20, DecompressedBytes: 128 << 20, Nesting: 256, YAMLAliasNodes: 1_000_000}
}

// Env is what a constructor gets besides its options. A plugin may keep it, but reports problems
// through it only from the constructor.
type Env struct {
	Host
	// Problems takes the constructor's errors and warnings: env.Errorf(code, env.At("x"), ...).
	*graph.Problems
	// ID is the vertex's id; a shard's is "parent/shard".
	ID string
	// Vertex is the vertex as written. For a codec it is the input or output that holds it.
	Vertex *graph.Vertex
	// Shards are the loaded outputs below a sharded output, in the order of Vertex.Shards.
	Shards []*Instance

	written    []graph.Entry
	fields     *FieldUse
	needsOrder *bool
	declared   bool
	skipped    *string // why a trial leaves the component out
	codec      *Codec  // takes the option of that name
	pos        graph.Pos
}

// Memory returns the account that the vertex charges for what it holds. The engine charges the
// events that have been pushed, and what an output encodes during Send.
func (env *Env) Memory(use budget.Use) *budget.Account {
	return env.Budget.Account(budget.Holder{Pipeline: env.PipelineID, Vertex: env.ID, Use: use})
}

// ECS reports whether fields take their Elastic Common Schema names.
func (env *Env) ECS() bool { return env.ECSMode != "disabled" }

// Pick returns the legacy or the ECS spelling, whichever the mode calls for.
func (env *Env) Pick(legacy, ecs string) string {
	if env.ECS() {
		return ecs
	}
	return legacy
}

// NeedsOrder declares that the filter's results depend on the order of events. The queues above it
// then have one worker, unless the config asks for more.
func (env *Env) NeedsOrder() { *env.needsOrder = true }

// IsSet reports whether the option was written, under this name or an older one.
func (env *Env) IsSet(option string) bool { return graph.Find(env.written, option) != nil }

// At returns the place of the option's value, or of the plugin if it was not written.
func (env *Env) At(option string) graph.Pos {
	if entry := graph.Find(env.written, option); entry != nil {
		return entry.Value.Pos
	}
	return env.pos
}

// Within returns the place of the first key or string in the option that is, or else contains,
// text. Without one it is At.
func (env *Env) Within(option, text string) graph.Pos {
	if entry := graph.Find(env.written, option); entry != nil {
		if at, ok := locate(entry.Value, func(s string) bool { return s == text }); ok {
			return at
		}
		if at, ok := locate(entry.Value, func(s string) bool { return strings.Contains(s, text) }); ok {
			return at
		}
	}
	return env.At(option)
}

func locate(v graph.Value, match func(string) bool) (graph.Pos, bool) {
	for _, item := range v.Items {
		if at, ok := locate(item, match); ok {
			return at, true
		}
	}
	for _, entry := range v.Entries {
		if match(entry.Key) {
			return entry.Pos, true
		}
		if at, ok := locate(entry.Value, match); ok {
			return at, true
		}
	}
	return v.Pos, v.Kind < graph.List && match(v.Text)
}
