// Package settings holds the settings of a process and its pipelines, under Logstash's names.
package settings

import (
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"time"

	"github.com/sluice/sluice/internal/graph"
	"github.com/sluice/sluice/internal/load"
	"github.com/sluice/sluice/plugin"
)

// Settings declares each setting once, for the flags, their checks and the reference page.
type Settings struct {
	NodeName     string `opt:"node.name" help:"The name of this node. Default: the host name."`
	PathConfig   string `opt:"path.config" help:"The config: a file, folder or glob. Its text shows which syntax it is in."`
	FluentBit    string `opt:"path.fluent_bit" help:"The main file of a Fluent Bit config, classic or YAML. --config is the same."`
	ConfigString string `opt:"config.string" help:"The config as text. A missing input is stdin, and a missing output stdout."`
	PathData     string `opt:"path.data" help:"The folder for queues, dead letters and checkpoints. Default: sluice in the user's state folder."`
	PathSettings string `opt:"path.settings" help:"The folder that holds logstash.yml and pipelines.yml. Default: $LS_SETTINGS_DIR."`
	PathSecrets  string `opt:"path.secrets" default:"/run/secrets" help:"The folder whose file NAME gives a variable that is set nowhere else."`
	Keystore     string `opt:"keystore.file" help:"Logstash's keystore, whose secrets come before the environment. Default: logstash.keystore in path.settings."`
	TestAndExit  bool   `opt:"config.test_and_exit" default:"false" help:"Check the config and exit."`
	Escapes      bool   `opt:"config.support_escapes" default:"false" help:"Read \\n, \\t, \\\" and the like in the strings of a Logstash config."`
	EscapeStyle  string `opt:"config.field_reference.escape_style,advanced" alias:"field-reference-escape-style" default:"none" enum:"none" help:"Field references have no escapes; Logstash's percent and ampersand styles are refused."`
	IllegalTags  string `opt:"event_api.tags.illegal,advanced" default:"rename" enum:"rename" help:"Input whose tags are not text keeps them in _tags; Logstash's warn is refused."`

	Reload         bool          `opt:"config.reload.automatic" default:"false" help:"Reload a pipeline when its config, or a file that it names, changes. SIGHUP does so in any case."`
	ReloadInterval time.Duration `opt:"config.reload.interval" default:"3s" min:"0.01" help:"How often to look for changes."`
	RenewTLS       bool          `opt:"ssl.reload.automatic,advanced" default:"true" help:"Not needed: renewed certificates, keys and authorities are always used."`

	Reloadable bool   `opt:"pipeline.reloadable,advanced" default:"true" help:"Whether a reload may replace this pipeline."`
	PipelineID string `opt:"pipeline.id" default:"main" help:"The pipeline's name, which also names its stored state."`
	Workers    int    `opt:"pipeline.workers" min:"1" max:"4096" help:"Workers for each queue. Default: the number of CPUs."`
	BatchSize  int    `opt:"pipeline.batch.size" default:"125" min:"1" help:"The most events that a worker takes at once. If it is not set, a very quick pipeline takes up to 2,048."`
	Ordered    string `opt:"pipeline.ordered" default:"auto" enum:"auto,true,false" help:"Keep input order, which needs one worker; auto keeps it if there is one."`
	ECS        string `opt:"pipeline.ecs_compatibility" default:"v8" enum:"disabled,v1,v8" help:"Whether plugins use Elastic Common Schema field names."`

	ShutdownTimeout time.Duration `opt:"pipeline.shutdown_timeout" default:"25s" min:"0" help:"How long to drain after a signal, before what is left is set aside."`

	QueueType string `opt:"queue.type" default:"memory" enum:"memory,persisted" help:"The queue of a Logstash config, and of a graph that was converted from one: a queue-memory named main-queue."`
	Queue
	DeadLetters

	GeoIPDir string `opt:"geoip.database_dir" help:"The folder that holds GeoLite2-City.mmdb and GeoLite2-ASN.mmdb. Default: $SLUICE_GEOIP_DIR."`

	Memory            plugin.Size `opt:"limits.memory" min:"1048576" help:"The memory for events, unfinished input and keyed state, in all pipelines together. Default: three eighths of the container's limit, or half of GOMEMLIMIT; with neither, an eighth of the machine's memory."`
	EventBytes        plugin.Size `opt:"limits.event_bytes,advanced" default:"32mb" min:"1" max:"1073741824" help:"The longest line or event."`
	DecompressedBytes plugin.Size `opt:"limits.decompressed_bytes,advanced" default:"128mb" min:"1" max:"2147483647" help:"The largest request, once unpacked."`
	Nesting           int         `opt:"limits.nesting,advanced" default:"256" min:"1" max:"10000" help:"The deepest nesting of JSON, XML and configs."`
	RegexSteps        int         `opt:"limits.regex_steps,advanced" default:"0" min:"0" help:"The most steps of one regex match; 0 scales with the length of the text."`
	YAMLAliasNodes    int         `opt:"limits.yaml_alias_nodes,advanced" default:"1000000" min:"1" help:"The most nodes that a YAML file's aliases may expand to."`

	LogLevel  string `opt:"log.level" default:"info" enum:"fatal,error,warn,info,debug,trace" help:"The least severe messages to log."`
	Profile   string `opt:"profile.cpu,advanced" help:"Write a CPU profile of the run to this file, for go tool pprof."`
	LogFormat string `opt:"log.format" default:"plain" enum:"plain,json" help:"The format of the log, which goes to stderr."`

	API
	unsupported

	written []graph.Entry
}

// Queue holds the settings of the queue that queue.type: persisted gives.
type Queue struct {
	QueuePath    string      `opt:"path.queue" help:"The folder for disk queues. Default: queue in path.data."`
	MaxBytes     plugin.Size `opt:"queue.max_bytes" default:"1024mb" help:"The size of the disk queue."`
	MaxEvents    int         `opt:"queue.max_events" default:"0" min:"0" help:"The most events in the disk queue; 0 is no limit."`
	PageCapacity plugin.Size `opt:"queue.page_capacity,advanced" default:"64mb" help:"The size of one file of the disk queue."`
	Drain        bool        `opt:"queue.drain" default:"false" help:"Empty the disk queue before stopping on a signal."`
	Compression  string      `opt:"queue.compression,advanced" default:"none" enum:"none,speed,balanced,size,disabled" help:"How hard to compress what the disk queue stores."`

	CheckpointAcks     struct{} `opt:"queue.checkpoint.acks" ignored:"the checkpoint follows each acknowledgement within 100 ms"`
	CheckpointWrites   struct{} `opt:"queue.checkpoint.writes" ignored:"every write is synced before it is acknowledged"`
	CheckpointInterval struct{} `opt:"queue.checkpoint.interval" ignored:"every write is synced before it is acknowledged"`
	CheckpointRetry    bool     `opt:"queue.checkpoint.retry" ignored:"a failed checkpoint is always retried"`
}

// DeadLetters holds the settings of the store for events that no retry can deliver.
type DeadLetters struct {
	KeepDeadLetters bool          `opt:"dead_letter_queue.enable" default:"true" help:"Store undeliverable events. Otherwise they are only logged and counted."`
	DeadLetterDir   string        `opt:"path.dead_letter_queue" help:"The folder for dead letters. Default: dead_letter_queue in path.data."`
	Capacity        plugin.Size   `opt:"dead_letter_queue.max_bytes" default:"1024mb" min:"1" help:"The size of each pipeline's dead-letter store."`
	Policy          string        `opt:"dead_letter_queue.storage_policy" default:"block" enum:"block,drop_older,drop_newer" help:"What a full store does: hold the output until there is room, or drop its oldest or the newest letters, counted and logged."`
	Retain          time.Duration `opt:"dead_letter_queue.retain.age" min:"0" help:"Remove dead letters older than this, such as 7d."`

	FlushInterval      struct{} `opt:"dead_letter_queue.flush_interval" ignored:"a dead letter is synced, and readable, at once"`
	FlushCheckInterval struct{} `opt:"dead_letter_queue.flush_check_interval" ignored:"a dead letter is synced, and readable, at once"`
}

// Load decodes what was written, of which later entries win, and fills in the defaults.
func Load(written []graph.Entry, vars graph.Variables) (Settings, plugin.Problems) {
	var problems plugin.Problems
	var known []graph.Entry
	var foreign, telemetry []string
	all := load.Describe[Settings]()
	for _, entry := range written {
		o := declared(all, entry.Key)
		switch {
		case strings.HasPrefix(entry.Key, "otel."):
			telemetry = append(telemetry, entry.Key)
		case IsForeign(entry.Key):
			foreign = append(foreign, entry.Key)
		case isUnused(entry, o, vars):
			known = slices.DeleteFunc(known, func(earlier graph.Entry) bool { return earlier.Key == entry.Key })
		default:
			known = append(known, respell(entry, o, vars))
		}
	}
	if foreign != nil {
		problems.Warnf(plugin.CodeIgnored, plugin.Pos{}, "these JVM and X-Pack settings are ignored: %s", strings.Join(foreign, ", "))
	}
	if telemetry != nil {
		problems.Warnf(plugin.CodeIgnored, plugin.Pos{}, "these OpenTelemetry settings are ignored: %s", strings.Join(telemetry, ", ")).
			Hintf("have the collector scrape /metrics of the monitoring API")
	}
	s, accepted := load.DecodeSettings[Settings](known, vars, &problems)
	s.written = accepted
	if s.FluentBit != "" && s.PathConfig != "" {
		problems.Errorf(plugin.CodeInvalidOption, plugin.Pos{}, "give the config with -f or with -c, not both")
	}
	s.fillDefaults(vars)
	if !s.RenewTLS && s.Written("ssl.reload.automatic") != nil {
		problems.Warnf(plugin.CodeIgnored, s.Written("ssl.reload.automatic").Pos, "ssl.reload.automatic: false is ignored").Hintf("renewed certificates are always used")
	}
	return s, problems
}

// IsForeign reports whether a setting is about the JVM, X-Pack or OpenTelemetry, and cannot affect events.
func IsForeign(name string) bool {
	switch name {
	case "pipeline.java_execution", "java-execution", "pipeline.plugin_classloaders", "plugin-classloaders", "pipeline.buffer.type", "keystore.classname":
		return true
	case "monitoring.cluster_uuid":
		return false
	}
	family, _, dotted := strings.Cut(name, ".")
	return dotted && name != "xpack.management.enabled" && slices.Contains([]string{"xpack", "monitoring", "jvm", "otel"}, family)
}

func (s *Settings) fillDefaults(vars graph.Variables) {
	if s.FluentBit != "" {
		s.PathConfig = s.FluentBit
	}
	if s.NodeName == "" {
		s.NodeName = Hostname()
	}
	if s.Workers == 0 {
		s.Workers = runtime.GOMAXPROCS(0)
	}
	if s.GeoIPDir == "" {
		s.GeoIPDir, _ = vars.Expand("${SLUICE_GEOIP_DIR:}") // with a default it cannot fail
	}
	if s.PathSettings == "" {
		s.PathSettings, _ = vars.Expand("${LS_SETTINGS_DIR:}")
	}
	if s.Keystore == "" && s.PathSettings != "" {
		s.Keystore = filepath.Join(s.PathSettings, "logstash.keystore")
	}
	if s.PathData == "" {
		s.PathData = filepath.Join(stateDir(vars), "sluice")
	}
	if s.QueuePath == "" {
		s.QueuePath = filepath.Join(s.PathData, "queue")
	}
	if s.DeadLetterDir == "" {
		s.DeadLetterDir = filepath.Join(s.PathData, "dead_letter_queue")
	}
}

// Hostname returns the machine's name.
func Hostname() string {
	if name, err := os.Hostname(); err == nil {
		return name
	}
	return "localhost"
}

func stateDir(vars graph.Variables) string {
	if dir, _ := vars.Expand("${XDG_STATE_HOME:}"); dir != "" {
		return dir
	}
	if runtime.GOOS == "windows" || runtime.GOOS == "darwin" {
		if dir, err := os.UserConfigDir(); err == nil {
			return dir
		}
	}
	if home, err := os.UserHomeDir(); err == nil {
		return filepath.Join(home, ".local", "state")
	}
	return "."
}

// Written returns the entry that set the named setting, or nil if it has its default.
func (s *Settings) Written(name string) *graph.Entry { return graph.Find(s.written, name) }

// pipelineScopes start the names of the settings that each pipeline may have its own value of. They
// are listed, rather than the rest, so that a new setting is refused in pipelines.yml and not ignored.
var pipelineScopes = []string{
	"pipeline.", "queue.", "dead_letter_queue.", "limits.", "geoip.", "path.config", "path.queue", "path.dead_letter_queue",
	"config.string", "config.support_escapes", "config.field_reference.",
}

// ProcessWide returns the entries that were written for settings that only a whole process has.
func (s *Settings) ProcessWide() []graph.Entry {
	return slices.DeleteFunc(slices.Clone(s.written), func(e graph.Entry) bool {
		return e.Key != "limits.memory" && slices.ContainsFunc(pipelineScopes, func(scope string) bool { return strings.HasPrefix(e.Key, scope) })
	})
}

// Limits returns the limits.* settings.
func (s *Settings) Limits() plugin.Limits {
	return plugin.Limits{
		EventBytes: int(s.EventBytes), DecompressedBytes: int(s.DecompressedBytes), Nesting: s.Nesting,
		RegexSteps: s.RegexSteps, YAMLAliasNodes: s.YAMLAliasNodes,
	}
}
