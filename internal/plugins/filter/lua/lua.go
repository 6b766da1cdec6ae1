// Package lua is Fluent Bit's filter that calls a Lua function on each record.
package lua

import (
	"context"
	_ "embed"
	"errors"
	"fmt"
	"math"
	"os"
	"regexp"
	"sync"
	"time"

	glua "github.com/yuin/gopher-lua"
	"github.com/yuin/gopher-lua/ast"

	"github.com/sluice/sluice/event"
	"github.com/sluice/sluice/internal/lang/record"
	"github.com/sluice/sluice/internal/load"
	"github.com/sluice/sluice/internal/text/textfile"
	"github.com/sluice/sluice/plugin"
)

// Options are the filter's options.
type Options struct {
	Script      plugin.File                `opt:"script" help:"The file of Lua code."`
	Code        string                     `opt:"code" help:"The Lua code itself, in place of script."`
	Call        string                     `opt:"call,required" help:"The function to call with each record."`
	IntKeys     []string                   `opt:"type_int_key" help:"Keys whose numbers become integers."`
	ArrayKeys   []string                   `opt:"type_array_key" help:"Keys whose empty tables become arrays."`
	TimeAsTable bool                       `opt:"time_as_table" default:"false" help:"Give the time as a table of sec and nsec, which keeps every digit."`
	Nulls       bool                       `opt:"enable_flb_null" default:"false" help:"Give null as the value flb_null, rather than as nil."`
	Variables   plugin.Map[string, string] `opt:"variables" help:"The names and texts in the script's table FLB_ENV."`
	Timeout     time.Duration              `opt:"timeout" default:"5s" min:"0.001" help:"The longest that one call may take."`
	MaxMemory   plugin.Size                `opt:"max_memory" default:"64mb" min:"1" help:"The most that the script may hold at once."`
}

//go:embed doc.md
var doc string

// Spec describes the plugin.
func Spec() plugin.Spec { return plugin.DefineFilter("lua", doc, newFilter).With(plugin.Pure) }

type filter struct {
	Options
	env        *plugin.Env
	program    *glua.FunctionProto
	statements []ast.Stmt
	// system says that the script may use files and processes.
	system bool
	memory *plugin.Account

	mu      sync.Mutex
	machine *machine // nil until it is needed, and after it has outgrown its memory
	charged int
}

func newFilter(o Options, env *plugin.Env) (plugin.Filter, error) {
	source, name, option := o.Code, "code", "code"
	if (o.Script == "") == (o.Code == "") {
		return nil, errors.New("give either script or code")
	}
	if o.Script != "" {
		name, option = string(o.Script), "script"
		data, err := os.ReadFile(name)
		if err == nil {
			source, err = textfile.Decode(data)
		}
		if err != nil {
			return nil, fmt.Errorf("read %s: %w", name, err)
		}
	}
	f := &filter{Options: o, env: env, memory: env.Memory(plugin.State)}
	f.system = regexp.MustCompile(`\b(io\s*[.\[]|require\b|package\s*\.|dofile\b|loadfile\b|os\s*\.\s*(execute|remove|rename|tmpname)\b)`).MatchString(source)
	var err error
	f.program, f.statements, err = compile(source, name)
	switch {
	case err != nil:
	case !f.system: // so it is safe to run now, also for check
		err = f.Start(context.Background())
	case load.SiteOf(env).Confined():
		env.Skip("its script may use files or processes")
	}
	if err != nil {
		env.Errorf(plugin.CodeInvalidOption, env.At(option), "%v", err)
	}
	return f, nil
}

// Start runs the script's top level, unless that has been done.
func (f *filter) Start(ctx context.Context) (err error) {
	if f.machine == nil {
		f.machine, err = newMachine(ctx, f)
	}
	return err
}

// Serial reports that more workers do not speed the script up, since it has one state.
func (f *filter) Serial() bool { return true }

func (f *filter) Close() error {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.charged = f.memory.Settle(f.charged, 0)
	return nil
}

func (f *filter) Process(ctx context.Context, b *plugin.Batch) error {
	f.mu.Lock()
	defer f.mu.Unlock()
	for e := range b.All() {
		err := f.Start(ctx)
		if err == nil {
			err = f.apply(ctx, b, e)
		}
		if errors.Is(err, errMemory) {
			f.machine = nil
		}
		if err != nil {
			b.Fail(e, err)
		}
	}
	held := 0
	if f.machine != nil {
		held = f.machine.held
	}
	f.charged = f.memory.Settle(f.charged, held)
	return nil
}

// The codes that the function returns first.
const (
	drop = iota - 1
	keep
	replace
	replaceKeepingTime
)

var attributesPath = event.MustPath(record.AttributesField)

// apply calls the function. It changes nothing unless all of the result can be used.
func (f *filter) apply(ctx context.Context, b *plugin.Batch, e *event.Event) error {
	m := f.machine
	c := newConverter(m, e.Arena())
	arguments := append(make([]glua.LValue, 0, 5), glua.LString(record.Tag(e)), c.timeToLua(e))
	withMetadata := m.function.Proto.NumParameters == 5
	if withMetadata {
		attributes, _ := e.Get(attributesPath)
		arguments = append(arguments, c.objectToLua(record.Origin(c.arena, e)), c.objectToLua(attributes.Object()))
	}
	given := e.Root()
	if m.reach != nil {
		given = record.Edit(c.arena, given, m.reach.covers)
	}
	table := c.objectToLua(given)
	results, err := m.call(ctx, m.function, append(arguments, table)...)
	if err != nil {
		return err
	}
	code, _ := numberOf(results[0]) // as in Fluent Bit, none is 0
	switch code {
	case drop:
		b.Drop()
		return nil
	case keep:
		return nil
	case replace, replaceKeepingTime:
	default:
		return fmt.Errorf("%s returned the code %v, which is not -1, 0, 1 or 2", f.Call, code)
	}
	var stamp event.Value
	if code == replace && results[1] != arguments[1] || code == replace && f.TimeAsTable {
		stamp = timeOf(results[1])
	}
	records := results[2]
	var metadata []event.Value
	if withMetadata {
		records, metadata = results[3], c.objects(results[2])
	}
	objects := c.objects(records)
	if c.err != nil {
		return fmt.Errorf("the result of %s cannot be used: %w", f.Call, c.err)
	}
	if m.reach != nil && records == table {
		objects[0] = m.reach.merge(c.arena, e.Root(), objects[0].Object()).Value()
	}
	for i, fields := range objects {
		target := e
		if i > 0 {
			target = e.Clone(b.Arena)
			b.Emit(target)
		}
		record.Replace(target, fields.Object())
		if !stamp.IsNull() {
			record.SetTime(target, stamp)
		}
		if metadata != nil {
			_ = target.Set(attributesPath, metadata[min(i, len(metadata)-1)].Clone(b.Arena)) // metadata takes any value
		}
		b.Matched(target)
	}
	return nil
}

// timeOf returns the time that the function gave, or null if it gave none that can be.
func timeOf(v glua.LValue) event.Value {
	const latest = 253402300799 // the end of the year 9999
	seconds, isNumber := numberOf(v)
	whole, fraction := math.Modf(seconds)
	nanoseconds := int64(fraction * 1e9)
	if table, isTable := v.(*glua.LTable); isTable {
		whole, isNumber = numberOf(table.RawGetString("sec"))
		nanoseconds = int64(glua.LVAsNumber(table.RawGetString("nsec")))
	}
	if !isNumber || !(whole >= 0 && whole <= latest) {
		return event.Null()
	}
	return event.Time(time.Unix(int64(whole), nanoseconds))
}
