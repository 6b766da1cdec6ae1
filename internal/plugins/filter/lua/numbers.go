package lua

import (
	"errors"
	"math"
	"strconv"
	"strings"

	glua "github.com/yuin/gopher-lua"
)

// numberText returns a number as LuaJIT writes it.
func numberText(n float64) string {
	return strings.ToLower(strings.TrimPrefix(strconv.FormatFloat(n, 'g', 14, 64), "+"))
}

// rounded returns a number in the 16 digits that Fluent Bit writes, so that 0.1 + 0.2 is 0.3.
func rounded(n float64) float64 {
	n, _ = strconv.ParseFloat(strconv.FormatFloat(n, 'g', 16, 64), 64) // which reads whatever was written
	return n
}

// numberOf returns a number, or the one that a string spells. The interpreter would read 010 as octal.
func numberOf(v glua.LValue) (float64, bool) {
	written, isText := v.(glua.LString)
	if !isText {
		n, isNumber := v.(glua.LNumber)
		return float64(n), isNumber
	}
	text := strings.ToLower(strings.TrimSpace(string(written)))
	if strings.Contains(text, "0x") && !strings.Contains(text, "p") {
		text += "p0"
	}
	n, err := strconv.ParseFloat(text, 64)
	return n, (err == nil || errors.Is(err, strconv.ErrRange)) && !strings.Contains(text, "_")
}

func numberArgument(s *glua.LState, n int) float64 {
	number, ok := numberOf(s.Get(n))
	if !ok {
		s.TypeError(n, glua.LTNumber)
	}
	return number
}

// adaptNumbers makes text become numbers as it does in LuaJIT.
func (m *machine) adaptNumbers() {
	inBase := m.GetGlobal("tonumber").(*glua.LFunction).GFunction
	m.Register("tonumber", func(s *glua.LState) int {
		if s.OptInt(2, 10) != 10 {
			return inBase(s)
		}
		if n, ok := numberOf(s.CheckAny(1)); ok {
			return push(s, glua.LNumber(n))
		}
		return push(s, glua.LNil)
	})
	for name, operator := range map[string]func(a, b float64) float64{
		"__add": func(a, b float64) float64 { return a + b },
		"__sub": func(a, b float64) float64 { return a - b },
		"__mul": func(a, b float64) float64 { return a * b },
		"__div": func(a, b float64) float64 { return a / b },
		"__mod": func(a, b float64) float64 { return a - math.Floor(a/b)*b },
		"__pow": math.Pow,
	} {
		m.SetField(m.GetMetatable(glua.LString("")), name, m.NewFunction(func(s *glua.LState) int {
			return push(s, glua.LNumber(operator(numberArgument(s, 1), numberArgument(s, 2))))
		}))
	}
	library := m.GetGlobal("math")
	m.SetField(library, "huge", glua.LNumber(math.Inf(1)))
	m.SetField(library, "log", m.NewFunction(func(s *glua.LState) int {
		n := numberArgument(s, 1)
		if s.GetTop() == 1 {
			return push(s, glua.LNumber(math.Log(n)))
		}
		return push(s, glua.LNumber(math.Log2(n)/math.Log2(numberArgument(s, 2))))
	}))
}
