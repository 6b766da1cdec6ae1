// Package aggregate is the filter that gathers what the events of one task hold into a map.
package aggregate

import (
	"context"
	_ "embed"
	"log/slog"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/sluice/sluice/event"
	"github.com/sluice/sluice/internal/budget"
	"github.com/sluice/sluice/internal/lang/ruby"
	"github.com/sluice/sluice/internal/lang/ruby/child"
	"github.com/sluice/sluice/internal/notice"
	"github.com/sluice/sluice/internal/plugins/filter/ruby/rubycode"
	"github.com/sluice/sluice/plugin"
)

// Options are the filter's options.
type Options struct {
	TaskID         event.Template   `opt:"task_id,required" help:"What the events of one task have in common, such as %{request_id}."`
	Code           string           `opt:"code,required" help:"Ruby code to run for each event. It sees event, the task's map, map_meta and new_event_block."`
	MapAction      string           `opt:"map_action" default:"create_or_update" enum:"create,update,create_or_update" help:"Run the code only if the task has no map yet, only if it has one, or always."`
	EndOfTask      bool             `opt:"end_of_task" default:"false" help:"Delete the map after the code has run."`
	MapsPath       string           `opt:"aggregate_maps_path" help:"A file that keeps all the pipeline's maps, in place of path.data, and also when the input ends. Set it on one filter."`
	Timeout        time.Duration    `opt:"timeout" default:"1800" help:"How long after its first event a task expires."`
	Inactivity     *time.Duration   `opt:"inactivity_timeout" help:"How long after its latest event a task expires."`
	TimeoutCode    string           `opt:"timeout_code" help:"Ruby code to run on the event that a map becomes."`
	PushOnTimeout  bool             `opt:"push_map_as_event_on_timeout" default:"false" help:"Make an event of the map when its task expires."`
	PushPrevious   bool             `opt:"push_previous_map_as_event" default:"false" help:"Make an event of the map as soon as another task starts."`
	TimestampField event.Path       `opt:"timeout_timestamp_field" help:"A timestamp field by which to measure timeouts, in place of the clock."`
	TaskIDField    event.Path       `opt:"timeout_task_id_field" help:"The field that takes the task id, in the event that a map becomes."`
	TimeoutTags    []event.Template `opt:"timeout_tags" help:"Tags for the event that a map becomes."`
	WarnAt         int              `opt:"map_count_warning_threshold,advanced" default:"5000" min:"0" help:"Log a warning while there are this many maps; 0 for never."`
	CodeTimeout    time.Duration    `opt:"code_timeout,advanced" default:"60s" help:"How long a real Ruby may spend on one event before its process is replaced."`
}

const (
	exceptionTag  = "_aggregateexception"
	finalFlushTag = "_aggregatefinalflush"
)

//go:embed doc.md
var doc string

// Spec describes the plugin.
func Spec() plugin.Spec {
	return plugin.DefineFilter("aggregate", doc, newFilter).With(plugin.Pure | plugin.Holds | plugin.NeedsOrder | plugin.SharesState)
}

// filter is one vertex. Whatever in it changes is guarded by its group's lock.
type filter struct {
	Options
	store        *store
	group        *group
	log          *slog.Logger
	sinceWarning int
	memory       *budget.Account
	early        atomic.Int64 // maps that expired for want of memory
	crowded      notice.Limiter

	// The code is in the machines, or in the script if the group runs on a real ruby.
	code, timeoutCode *ruby.Machine
	script            *child.Script
	usesMeta          bool
}

func newFilter(o Options, env *plugin.Env) (plugin.Filter, error) {
	invalid := func(option, format string, args ...any) *plugin.Problem {
		return env.Errorf(plugin.CodeInvalidOption, env.At(option), format, args...)
	}
	if err := o.TaskID.Err(); err != nil || o.TaskID.IsStatic() {
		invalid("task_id", "task_id must refer to a field, as %%{request_id} does")
	}
	if o.Inactivity == nil {
		o.Inactivity = &o.Timeout
	} else if *o.Inactivity > o.Timeout {
		invalid("inactivity_timeout", "inactivity_timeout (%s) must not be above timeout (%s)", *o.Inactivity, o.Timeout)
	}
	if o.CodeTimeout <= 0 {
		invalid("code_timeout", "code_timeout must be above 0")
	}
	f := &filter{Options: o, store: storeOf(env), log: env.Log, memory: env.Memory(plugin.State), usesMeta: strings.Contains(o.Code, "map_meta")}
	f.group = f.store.group(o.TaskID.String())
	if o.PushOnTimeout || o.PushPrevious || len(o.TimeoutTags) > 0 || slices.ContainsFunc(
		[]string{"timeout", "inactivity_timeout", "timeout_code", "timeout_timestamp_field", "timeout_task_id_field"}, env.IsSet) {
		if f.group.timeoutsBy != "" {
			invalid("task_id", "%s sets the timeout options for this task_id already", f.group.timeoutsBy).
				Hintf("keep timeout, inactivity_timeout, the timeout_ options and the push_ options in one filter for each task_id")
		}
		f.group.timer, f.group.timeoutsBy = f, env.ID
	} else if f.group.timer == nil {
		f.group.timer = f
	}
	if o.MapsPath != "" {
		if f.store.path != "" {
			invalid("aggregate_maps_path", "aggregate_maps_path may be set on only one filter of a pipeline")
		}
		f.store.path = o.MapsPath
	}
	f.store.home.mark(env, o)
	f.compile(env)
	return f, nil
}

// compile readies the code. The maps of a task_id live in one place, so if any of its filters
// needs a real ruby, they all run there.
func (f *filter) compile(env *plugin.Env) {
	code, timeoutCode := rubycode.Option(env, "code", f.Code), rubycode.Option(env, "timeout_code", f.TimeoutCode)
	program, need := code.Compile(env, ruby.Aggregate)
	var onTimeout *ruby.Program
	if need == nil {
		onTimeout, need = timeoutCode.Compile(env, ruby.Timeout)
	}
	if need != nil {
		f.group.scripts = rubycode.Of(env)
		f.store.scripts = f.group.scripts
	}
	env.Later(func(problems *plugin.Problems) {
		if f.group.scripts == nil {
			f.code, f.timeoutCode = program.NewMachine(), onTimeout.NewMachine()
			rubycode.NoteBuiltIn(problems, code.Start)
			return
		}
		if need == nil {
			need = &rubycode.Need{What: "another filter with this task_id", At: code.Start}
		}
		f.script = &child.Script{Kind: child.Aggregate, State: child.Global, Timeout: f.CodeTimeout}
		f.group.scripts.Add(env, f.script, *need, code, timeoutCode)
	})
}

func (f *filter) Start(ctx context.Context) error { return f.store.open(ctx) }

func (f *filter) Close() error { return f.store.close() }

// Trouble returns why the maps cannot be stored, while acknowledgements are withheld for that.
func (f *filter) Trouble() error {
	if k := f.store.keeper; k != nil && f == f.store.groups[0].timer {
		return k.Trouble()
	}
	return nil
}
