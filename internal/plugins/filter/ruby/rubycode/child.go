package rubycode

import (
	"cmp"
	"fmt"
	"os/exec"
	"slices"
	"strings"

	"github.com/sluice/sluice/internal/graph"
	"github.com/sluice/sluice/internal/lang/ruby/child"
	"github.com/sluice/sluice/internal/load"
	"github.com/sluice/sluice/plugin"
)

// Scripts are the pieces of code in one pipeline that need a real ruby, and the pool that runs them.
type Scripts struct {
	child.Pool
	pending []entry
	texts   []string        // the code of them all
	defined map[string]bool // the constants and methods that other scripts can see
}

type entry struct {
	script     *child.Script
	need       Need
	code, init Text
}

type scriptsKey struct{}

// Of returns the pipeline's scripts.
func Of(env *plugin.Env) *Scripts {
	return plugin.Share(env, scriptsKey{}, func() *Scripts { return &Scripts{defined: map[string]bool{}} })
}

// Add registers a script with the given code. Its syntax is checked, and its State raised to what
// it keeps, once the pipeline's other vertices are built.
func (s *Scripts) Add(env *plugin.Env, script *child.Script, need Need, code, init Text) {
	s.texts = append(s.texts, code.Code, init.Code)
	if load.SiteOf(env).Confined() {
		env.Skip(need.What + " needs a real Ruby")
		return
	}
	script.Name, script.Log, script.Code, script.Init = env.ID, env.Log, code.Code, init.Code
	s.Pool.Add(script)
	if s.pending = append(s.pending, entry{script, need, code, init}); len(s.pending) == 1 {
		env.Later(s.check)
	}
}

func (s *Scripts) check(problems *plugin.Problems) {
	entries := s.pending
	s.pending = nil
	var sources []child.Source
	for _, e := range entries {
		sources = append(sources, child.Source{Code: e.code.Code, InBlock: e.script.Kind != child.File},
			child.Source{Code: e.init.Code, InBlock: e.script.Kind == child.Aggregate})
	}
	var reports []child.Report
	var err error
	if s.Ruby, err = exec.LookPath("ruby"); err == nil {
		reports, err = child.Inspect(s.Ruby, sources)
	}
	if err != nil {
		for _, e := range entries {
			problems.Errorf(graph.CodeRubyRuntime, e.need.At, "%s needs a real Ruby, and none can be run: %v", e.need.What, err).
				Hintf("install Ruby 3.0 or later, as with `apt-get install ruby`, so that `ruby` is on the PATH")
		}
		return
	}
	for i, e := range entries {
		for _, name := range e.visible(reports[2*i], reports[2*i+1]) {
			s.defined[name] = true
		}
	}
	for i, e := range entries {
		code, init := reports[2*i], reports[2*i+1]
		e.script.Fields = code.Fields
		if initOK := e.init.wellFormed(init, problems); e.code.wellFormed(code, problems) && initOK {
			problems.Infof(graph.CodeRubyRuntime, e.need.At, "%s needs a real Ruby, so this code runs in %s", e.need.What, s.classify(e, code, init))
		}
		e.script.KeepsStrings = !code.ChangesStrings && !init.ChangesStrings && e.script.State != child.Global
	}
}

// visible returns the names that a script defines for all others. Those of a file are its own.
func (e entry) visible(code, init child.Report) []string {
	if e.script.Kind == child.File {
		return nil
	}
	return slices.Concat(code.Constants, code.Methods, init.Constants, init.Methods)
}

func (t Text) wellFormed(r child.Report, problems *plugin.Problems) bool {
	if r.Syntax != "" {
		at, words := t.place(r.Line, r.Column)
		problems.Errorf(plugin.CodeSyntax, at, "this is not valid Ruby: %s%s", strings.TrimPrefix(r.Syntax, "syntax error, "), words)
	}
	return r.Syntax == ""
}

// classify sets the reach of a script's state, and says where it will run.
func (s *Scripts) classify(e entry, code, init child.Report) string {
	global := cmp.Or(code.Global, init.Global)
	for _, name := range slices.Concat(e.visible(code, init), code.Uses, init.Uses) {
		if global == "" && s.defined[name] {
			global = name
		}
	}
	own := cmp.Or(code.Own, init.Own, init.Local, cmp.Or(code.Constants...))
	switch {
	case e.script.State == child.Global:
		return "one child process, which keeps its state"
	case global != "":
		e.script.State = child.Global
		return fmt.Sprintf("one child process, since `%s` is shared by all workers and filters", global)
	case own != "":
		e.script.State = child.Own
		return fmt.Sprintf("one child process, since `%s` can keep state that all workers share", own)
	}
	return "child processes, one for each busy worker"
}
