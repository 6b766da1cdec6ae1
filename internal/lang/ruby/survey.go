package ruby

import (
	"slices"
	"strings"

	"github.com/sluice/sluice/internal/lang/ruby/syntax"
)

// findings are what the compiler must know of all the linked scripts before it starts on any.
type findings struct {
	// methods and constants are the names that the scripts define.
	methods, constants map[string]bool
	// mentions are the constants and the method names that they use.
	mentions map[string]bool

	readsMatch, changesStrings bool
}

func (s *Script) walk(visit func(*node)) {
	s.init.Body.Walk(visit)
	s.code.Body.Walk(visit)
}

// definitions calls visit with each name of a method or a constant that the node defines.
func definitions(n *node, visit func(name string, isConstant bool)) {
	switch n.Kind {
	case syntax.Def, syntax.Class:
		visit(n.Text, n.Kind == syntax.Class)
	case syntax.Assign, syntax.Update:
		for _, target := range append([]*node{n.Kids[0]}, n.Kids[0].Kids...) {
			if target.Is(syntax.Constant) && (target == n.Kids[0] || n.Kids[0].Kind == syntax.Targets) {
				visit(target.Text, true)
			}
		}
	case syntax.Call:
		if !strings.HasPrefix(n.Text, "attr_") && (!n.Kids[0].Is(syntax.Constant) || n.Kids[0].Text != "Struct") {
			return
		}
		for _, arg := range n.Kids[1:] {
			visit(arg.Text, false)
			visit(arg.Text+"=", false)
		}
	}
}

func survey(scripts []*Script) *findings {
	f := &findings{methods: map[string]bool{}, constants: map[string]bool{}, mentions: map[string]bool{}}
	for _, s := range scripts {
		s.walk(f.note)
	}
	return f
}

func (f *findings) note(n *node) {
	definitions(n, func(name string, isConstant bool) {
		if isConstant {
			f.constants[name] = true
		} else {
			f.methods[name] = true
		}
	})
	switch n.Kind {
	case syntax.Global:
		f.readsMatch = f.readsMatch || !isPlainGlobal(n.Text)
	case syntax.Assign, syntax.Update:
		f.changesStrings = f.changesStrings || n.Text == "<<" || n.Kids[0].Kind == syntax.Targets || n.Kids[0].Text == "[]"
	case syntax.Constant, syntax.Call, syntax.Symbol:
		f.mentions[n.Text] = true
		f.readsMatch = f.readsMatch || n.Text == "last_match"
		f.changesStrings = f.changesStrings || len(n.Text) > 1 && strings.HasSuffix(n.Text, "!") ||
			slices.Contains([]string{"<<", "[]=", "concat", "insert", "prepend", "replace", "clear", "setbyte", "force_encoding"}, n.Text)
	}
}

// isPlainGlobal reports whether a name with a $ has no meaning of its own in Ruby.
func isPlainGlobal(name string) bool {
	if name[1] != '_' && name[1]|0x20-'a' >= 26 || name == "$_" {
		return false
	}
	return !slices.Contains([]string{"$stdin", "$stdout", "$stderr", "$PROGRAM_NAME", "$LOAD_PATH", "$LOADED_FEATURES", "$VERBOSE", "$DEBUG",
		"$FILENAME", "$CLASSPATH", "$LAST_MATCH_INFO", "$ERROR_INFO", "$PID"}, name)
}

// Shares returns the names through which the script can affect others: its global and class
// variables and, unless it is a file, the methods and constants that it defines.
func (s *Script) Shares() (names []string) {
	s.walk(func(n *node) {
		if n.Kind == syntax.ClassVar || n.Kind == syntax.Global && isPlainGlobal(n.Text) {
			names = append(names, n.Text)
		}
		if s.Role != ScriptFile && n.Kind != syntax.Call {
			definitions(n, func(name string, _ bool) { names = append(names, name) })
		}
	})
	return names
}

// setsState reports whether the code that runs for each event plainly assigns to a shared variable.
func (s *Script) setsState() (found bool) {
	visit := func(n *node) {
		if n.Kind == syntax.Assign || n.Kind == syntax.Update {
			target := n.Kids[0].Kind
			found = found || target == syntax.InstanceVar || target == syntax.ClassVar || target == syntax.Global
		}
	}
	s.code.Body.Walk(visit)
	s.init.Body.Walk(func(n *node) {
		if n.Kind == syntax.Def && n.Text == "filter" {
			n.Walk(visit)
		}
	})
	return found
}

// passesEvent reports whether the code could put the event where it outlives the run.
func (s *Script) passesEvent() bool {
	uses := 0
	s.code.Body.Walk(func(n *node) {
		if isEvent(n) {
			uses++
		}
		if n.Kind == syntax.Call && isEvent(n.Kids[0]) && lib.object.methods[n.Text] == nil && n.Text != "append" && n.Text != "overwrite" {
			uses--
		}
	})
	return uses > 0 || s.Role == ScriptFile
}
