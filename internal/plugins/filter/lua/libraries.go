package lua

import (
	"fmt"
	"math/bits"
	"strings"

	glua "github.com/yuin/gopher-lua"
)

// adaptLibraries makes the standard libraries those of LuaJIT, within the machine's bounds.
func (m *machine) adaptLibraries() {
	library := func(name string) *glua.LTable { return m.GetGlobal(name).(*glua.LTable) }
	removed := []string{"_G.channel", "_G._printregs", "os.exit", "os.setenv"}
	if !m.system {
		removed = append(removed, "_G.io", "_G.package", "_G.require", "_G.module", "_G.dofile", "_G.loadfile", "_G.debug",
			"os.execute", "os.remove", "os.rename", "os.tmpname")
	}
	if m.env.Sandbox {
		library("os").RawSetString("getenv", m.NewFunction(func(*glua.LState) int { return 0 }))
	}
	if m.Nulls {
		m.null = m.NewUserData()
		m.SetGlobal("flb_null", m.null)
	}
	variables := m.NewTable()
	for _, v := range m.Variables {
		variables.RawSetString(v.Key, glua.LString(v.Value))
	}
	m.SetGlobal("FLB_ENV", variables)
	m.SetGlobal("bit", m.SetFuncs(m.NewTable(), bitLibrary()))
	m.GetField(m.G.Registry, "_LOADED").(*glua.LTable).RawSetString("bit", m.GetGlobal("bit"))
	m.Register(concatName, m.concat)
	m.Register("print", m.print)
	wrap(library("_G"), "tostring", numberToText, nil)
	m.adaptNumbers()
	m.SetFuncs(library("string"), m.stringLibrary())
	m.SetFuncs(library("table"), map[string]glua.LGFunction{"concat": m.join, "move": m.move})
	library("table").RawSetString("unpack", m.GetGlobal("unpack"))
	wrap(library("_G"), "xpcall", bindArguments, nil)
	loadPieces, loadText := m.GetGlobal("load").(*glua.LFunction).GFunction, m.GetGlobal("loadstring").(*glua.LFunction).GFunction
	m.Register("load", func(s *glua.LState) int {
		if s.Get(1).Type() == glua.LTString {
			return loadText(s)
		}
		return loadPieces(s)
	})
	m.SetFuncs(library("os"), map[string]glua.LGFunction{"date": m.date})
	wrap(library("string"), "reverse", func(s *glua.LState) { m.allow(s, float64(len(textArgument(s, 1)))) }, nil)
	wrap(library("string"), "byte", func(s *glua.LState) {
		if s.GetTop() == 1 { // for which the interpreter gives every byte
			s.Push(glua.LNumber(1))
		}
	}, nil)
	wrap(library("coroutine"), "create", nil, func(_ *glua.LState, thread glua.LValue) { thread.(*glua.LState).SetContext(m) })
	wrap(library("coroutine"), "wrap", nil, func(_ *glua.LState, f glua.LValue) {
		f.(*glua.LFunction).Upvalues[0].Value().(*glua.LState).SetContext(m)
	})
	for _, path := range removed {
		table, name, _ := strings.Cut(path, ".")
		library(table).RawSetString(name, glua.LNil)
	}
}

// wrap makes a function of a library call before, and then after with its first result. Either may be nil.
func wrap(library *glua.LTable, name string, before func(*glua.LState), after func(*glua.LState, glua.LValue)) {
	function := library.RawGetString(name).(*glua.LFunction)
	original := function.GFunction
	function.GFunction = func(s *glua.LState) int {
		if before != nil {
			before(s)
		}
		results := original(s)
		if after != nil {
			after(s, s.Get(-results))
		}
		return results
	}
}

// textOf returns a string, or a number as LuaJIT writes it.
func textOf(v glua.LValue) (string, bool) {
	if n, isNumber := v.(glua.LNumber); isNumber {
		return numberText(float64(n)), true
	}
	text, isText := v.(glua.LString)
	return string(text), isText
}

func numberToText(s *glua.LState) {
	if text, ok := textOf(s.Get(1)); ok {
		s.Replace(1, glua.LString(text))
	}
}

func (m *machine) concat(s *glua.LState) int {
	parts, size := make([]string, s.GetTop()), 0
	for i := range parts {
		text, ok := textOf(s.Get(i + 1))
		if !ok {
			return concatByMetatable(s)
		}
		parts[i], size = text, size+len(text)
	}
	m.allow(s, float64(size))
	s.Push(glua.LString(strings.Join(parts, "")))
	return 1
}

// concatByMetatable leaves operands that are not text to the library, which also has the error for them.
func concatByMetatable(s *glua.LState) int {
	operands := make([]glua.LValue, s.GetTop())
	for i := range operands {
		operands[i] = s.Get(i + 1)
	}
	s.Push(glua.LString(s.Concat(operands...)))
	return 1
}

// join is table.concat.
func (m *machine) join(s *glua.LState) int {
	table, separator := s.CheckTable(1), s.OptString(2, "")
	var parts []string
	size := 0
	for i, last := s.OptInt(3, 1), s.OptInt(4, table.Len()); i <= last; i++ {
		text, ok := textOf(table.RawGet(glua.LNumber(i)))
		if !ok {
			s.RaiseError("invalid value at index %d in table for 'concat'", i)
		}
		parts, size = append(parts, text), size+len(text)+len(separator)
	}
	m.allow(s, float64(size))
	return push(s, glua.LString(strings.Join(parts, separator)))
}

// move is table.move.
func (m *machine) move(s *glua.LState) int {
	from, first, last, at := s.CheckTable(1), s.CheckInt(2), s.CheckInt(3), s.CheckInt(4)
	to := s.OptTable(5, from)
	m.allow(s, max(float64(last)-float64(first), 0)*bytesOfAStep)
	var values []glua.LValue // all are read first, since the two ranges may overlap
	for i := first; i <= last; i++ {
		values = append(values, from.RawGet(glua.LNumber(i)))
	}
	for i, v := range values {
		to.RawSet(glua.LNumber(at+i), v)
	}
	return push(s, to)
}

// bindArguments makes the function of an xpcall one that calls it with the arguments after the handler.
func bindArguments(s *glua.LState) {
	if s.GetTop() <= 2 {
		return
	}
	call := []glua.LValue{s.Get(1)}
	for n := 3; n <= s.GetTop(); n++ {
		call = append(call, s.Get(n))
	}
	s.SetTop(2)
	s.Replace(1, s.NewFunction(func(s *glua.LState) int {
		for _, v := range call {
			s.Push(v)
		}
		s.Call(len(call)-1, glua.MultRet)
		return s.GetTop()
	}))
}

func (m *machine) print(s *glua.LState) int {
	parts := make([]string, s.GetTop())
	for i := range parts {
		parts[i] = display(s, s.Get(i+1))
	}
	m.env.Log.Info(strings.Join(parts, "\t"))
	return 0
}

// bitLibrary is LuaJIT's operations on 32-bit integers.
func bitLibrary() map[string]glua.LGFunction {
	argument := func(s *glua.LState, n int) uint32 { return uint32(int64(numberArgument(s, n))) }
	// fold applies first to the first argument, and next to the result and each further one.
	fold := func(first func(uint32) uint32, next func(a, b uint32) uint32) glua.LGFunction {
		return func(s *glua.LState) int {
			result := first(argument(s, 1))
			for n := 2; next != nil && n <= s.GetTop(); n++ {
				result = next(result, argument(s, n))
			}
			s.Push(glua.LNumber(int32(result)))
			return 1
		}
	}
	same := func(a uint32) uint32 { return a }
	return map[string]glua.LGFunction{
		"tobit":   fold(same, nil),
		"bnot":    fold(func(a uint32) uint32 { return ^a }, nil),
		"bswap":   fold(bits.ReverseBytes32, nil),
		"band":    fold(same, func(a, b uint32) uint32 { return a & b }),
		"bor":     fold(same, func(a, b uint32) uint32 { return a | b }),
		"bxor":    fold(same, func(a, b uint32) uint32 { return a ^ b }),
		"lshift":  fold(same, func(a, b uint32) uint32 { return a << (b % 32) }),
		"rshift":  fold(same, func(a, b uint32) uint32 { return a >> (b % 32) }),
		"arshift": fold(same, func(a, b uint32) uint32 { return uint32(int32(a) >> (b % 32)) }),
		"rol":     fold(same, func(a, b uint32) uint32 { return bits.RotateLeft32(a, int(b%32)) }),
		"ror":     fold(same, func(a, b uint32) uint32 { return bits.RotateLeft32(a, -int(b%32)) }),
		"tohex": func(s *glua.LState) int {
			digits, format := s.OptInt(2, 8), "%08x"
			if digits < 0 {
				digits, format = -digits, "%08X"
			}
			s.Push(glua.LString(fmt.Sprintf(format, argument(s, 1))[8-min(digits, 8):]))
			return 1
		},
	}
}
