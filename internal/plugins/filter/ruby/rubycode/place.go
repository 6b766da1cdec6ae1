package rubycode

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/sluice/sluice/event"
	"github.com/sluice/sluice/internal/graph"
	"github.com/sluice/sluice/internal/lang/ruby"
	"github.com/sluice/sluice/internal/lang/ruby/child"
	"github.com/sluice/sluice/plugin"
)

// Filter is the code of one ruby filter.
type Filter struct {
	Code, Init Text
	// Params is not nil for a script file.
	Params  *event.Object
	Timeout time.Duration

	// Once the pipeline is loaded, the code is either in Program, or in Script and run by Pool.
	Program *ruby.Program
	Script  *child.Script
	Pool    *Scripts
	// State is set along with Program.
	State *State

	env    *plugin.Env
	parsed *ruby.Script
	need   *Need
	shares []string // the names through which it can affect other filters
	words  map[string]bool
}

type filtersKey struct{}

// Place has the code's runtime chosen once the pipeline's other vertices are built. Filters that
// share a name, such as a global variable or a method, all run in the same one.
func (f *Filter) Place(env *plugin.Env) {
	f.env, f.Pool, f.words = env, Of(env), wordsOf(f.Code.Code, f.Init.Code)
	source := ruby.Source{Code: f.Code.Code, Init: f.Init.Code, Params: f.Params, ID: env.ID, Log: env.Log}
	if f.Params != nil {
		source.Role = ruby.ScriptFile
	}
	var err *ruby.CompileError
	f.parsed, err = ruby.Parse(source)
	if err == nil {
		f.shares = f.parsed.Shares()
	} else {
		f.refuse(err)
	}
	waiting := plugin.Share(env, filtersKey{}, func() *[]*Filter { return new([]*Filter) })
	*waiting = append(*waiting, f)
	if len(*waiting) > 1 {
		return
	}
	// The second Later puts this after the aggregate filters, which choose in a first.
	env.Later(func(*plugin.Problems) {
		env.Later(func(problems *plugin.Problems) {
			placeAll(*waiting, problems)
			*waiting = nil
		})
	})
}

func (f *Filter) refuse(err *ruby.CompileError) {
	if err.InInit {
		f.need = f.Init.need(err)
	} else {
		f.need = f.Code.need(err)
	}
}

// wordsOf returns all that could be a name in the code, which need not be readable.
func wordsOf(texts ...string) map[string]bool {
	words := map[string]bool{}
	for _, text := range texts {
		for word := range strings.FieldsFuncSeq(text, func(r rune) bool {
			return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune("_$@", r)
		}) {
			words[word] = true
		}
	}
	return words
}

// sharedWith returns a name that the filter shares and that is among the words, or "".
func (f *Filter) sharedWith(words map[string]bool) string {
	for _, name := range f.shares {
		if words[strings.TrimRight(name, "?!=")] {
			return name
		}
	}
	return ""
}

func placeAll(filters []*Filter, problems *plugin.Problems) {
	inChild := wordsOf(filters[0].Pool.texts...)
	for _, group := range groupsOf(filters) {
		for _, f := range group {
			if name := f.sharedWith(inChild); name != "" && f.need == nil {
				f.need = &Need{"`" + name + "`, which an aggregate filter uses too,", f.Code.Start}
			}
		}
		if !slices.ContainsFunc(group, (*Filter).needsChild) {
			loadInProcess(group, problems)
		}
		if !slices.ContainsFunc(group, (*Filter).needsChild) {
			continue
		}
		for _, f := range group {
			if f.need == nil {
				f.need = &Need{"another filter that shares a variable, a constant or a method with this one", f.Code.Start}
			}
		}
	}
	for _, f := range filters {
		if f.needsChild() {
			f.loadInChild()
		}
	}
}

func (f *Filter) needsChild() bool { return f.need != nil }

// groupsOf divides the filters into those that share names, and keeps their order.
func groupsOf(filters []*Filter) (groups [][]*Filter) {
	leaders := slices.Clone(filters)
	for i, f := range filters {
		for j, other := range filters {
			if leaders[i] != leaders[j] && f.sharedWith(other.words) != "" {
				old := leaders[j]
				for k := range leaders {
					if leaders[k] == old {
						leaders[k] = leaders[i]
					}
				}
			}
		}
	}
	places := map[*Filter]int{}
	for i, f := range filters {
		if _, seen := places[leaders[i]]; !seen {
			places[leaders[i]] = len(groups)
			groups = append(groups, nil)
		}
		groups[places[leaders[i]]] = append(groups[places[leaders[i]]], f)
	}
	return groups
}

// loadInProcess compiles a group, and runs its init, register and tests. If that takes a real ruby,
// it gives one of the filters a need.
func loadInProcess(group []*Filter, problems *plugin.Problems) {
	var scripts []*ruby.Script
	for _, f := range group {
		scripts = append(scripts, f.parsed)
	}
	programs, refusal := ruby.Link(scripts, optionsOf(group[0].env))
	if refusal != nil {
		group[slices.Index(scripts, refusal.Script)].refuse(refusal)
		return
	}
	for i, f := range group {
		if raised, failed := errors.AsType[*ruby.Exception](programs[i].Load()); failed {
			f.failStart(raised, problems)
			return
		}
	}
	first := group[0].env
	state := &State{program: programs[0], memory: first.Memory(plugin.State), log: first.Log}
	for i, f := range group {
		f.Program, f.State = programs[i], state
		NoteBuiltIn(problems, f.Code.Start)
		if len(group) > 1 && slices.ContainsFunc(f.shares, func(name string) bool { return name[0] == '$' || name[0] == '@' }) {
			f.env.Declare(plugin.SharesState)
		}
	}
}

func (f *Filter) failStart(raised *ruby.Exception, problems *plugin.Problems) {
	text := f.Init
	if f.Params != nil {
		text = f.Code
	}
	at, words := text.at(raised.Offset)
	if raised.IsOurs() {
		f.need = &Need{"a start that cannot be finished in-process (" + raised.Message + ")", at}
		return
	}
	problems.Errorf(graph.CodeRubyRuntime, at, "this Ruby code fails as it starts%s: %v", words, raised)
}

func (f *Filter) loadInChild() {
	f.Program, f.Script = nil, &child.Script{Kind: child.Inline, Timeout: f.Timeout}
	if f.Params != nil {
		f.Script.Kind, f.Script.Path, f.Script.Params = child.File, f.Code.Start.File, f.Params.Value()
	}
	f.Pool.Add(f.env, f.Script, *f.need, f.Code, f.Init)
	f.env.Later(func(*plugin.Problems) { // by now the check that Add has left knows what state the code has
		if f.Script.State == child.Global {
			f.env.Declare(plugin.SharesState)
		}
	})
}

// Locate adds to an error of in-process code the place at which it was raised, where that is certain.
func (f *Filter) Locate(err error) error {
	if err == nil {
		return nil
	}
	raised, ok := errors.AsType[*ruby.Exception](err)
	if !ok || f.Params == nil && len(f.shares)+len(f.Init.Code) > 0 {
		return err
	}
	at, words := f.Code.at(raised.Offset)
	return fmt.Errorf("%s%s: %w", at, words, err)
}
