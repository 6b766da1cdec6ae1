package plugin

import (
	"io"
	"log/slog"

	"github.com/sluice/sluice/event"
	"github.com/sluice/sluice/internal/budget"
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
	Limits  Limits
	// Sandbox says that the config is not the operator's own: it gets no file, network or process.
	Sandbox bool
	Stdin   io.Reader
	Stdout  io.Writer
	// Log is never nil. In an Env it names the vertex already.
	Log *slog.Logger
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

// Env is what a constructor gets besides its options. A plugin may keep it, but uses Problems and
// Site only from the constructor.
type Env struct {
	Host
	// Problems takes the constructor's errors and warnings: env.Errorf(code, env.At("x"), ...).
	*Problems
	Site
	// ID is the vertex's id; a shard's is "parent/shard".
	ID string
}

// Site is the place of a plugin in its pipeline. Only Sluice implements it, and may add methods.
type Site interface {
	// IsSet reports whether the option was written, under this name or an older one.
	IsSet(option string) bool
	// At returns the place of the option's value, or of the plugin if it was not written.
	At(option string) Pos
	// Within returns the place of the first key or string in the option that is, or else contains,
	// text. Without one it is At.
	Within(option, text string) Pos

	// Reads declares that the plugin needs fields, which the given option names, so that `sluice
	// check` can warn of one that nothing sets.
	Reads(option string, fields ...event.Path)
	// Sets declares fields that the plugin can write. Calling it, even with none, promises that there
	// are no others. The zero Path stands for the top level, and so for any field.
	Sets(fields ...event.Path)
	// Declare adds traits that depend on an option.
	Declare(Traits)
	// Skip leaves the plugin out of a trial, and says why. A constructor calls it in a Sandbox, in
	// place of what it may not do there.
	Skip(reason string)

	// Memory returns the account that the plugin charges for what it holds. The engine charges the
	// events that have been pushed, and what an output is given to send.
	Memory(use MemoryUse) *Account
	// Later has check called once all the plugins of the pipeline are built, for what depends on the
	// others or is cheaper in bulk. Checks run in order, and may add further ones.
	Later(check func(*Problems))
	// Shared is the untyped form of Share.
	Shared(key any, create func() any) any
}

// Share returns the value that the plugins of a pipeline have in common under key, which create
// makes on first use. Call it only from a constructor, with a key of an unexported type.
func Share[T any](env *Env, key any, create func() T) T {
	return env.Shared(key, func() any { return create() }).(T)
}

// Account is a plugin's part of the memory budget, limits.memory. Reserve(ctx, bytes) waits for
// room, TryReserve(bytes) reports whether there was any, Charge(bytes) counts what is held already,
// and Release(bytes) gives any of those back. Each takes a lock, so call them once a batch.
type Account = budget.Account

// MemoryUse is what memory is held for.
type MemoryUse = budget.Use

const (
	// Reading is input that is not an event yet: unfinished lines, bodies, fetched records.
	Reading = budget.Reading
	// State is what a plugin keeps from one event to the next, such as keyed counts and caches.
	State = budget.State
)

// ECS reports whether fields take their Elastic Common Schema names.
func (env *Env) ECS() bool { return env.ECSMode != "disabled" }

// Pick returns the legacy or the ECS spelling, whichever the mode calls for.
func (env *Env) Pick(legacy, ecs string) string {
	if env.ECS() {
		return ecs
	}
	return legacy
}
