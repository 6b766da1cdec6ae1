package lua

import (
	"errors"
	"fmt"
	"math"
	"slices"

	glua "github.com/yuin/gopher-lua"

	"github.com/sluice/sluice/event"
)

// converter carries the values of one call into Lua and back.
type converter struct {
	*machine
	arena *event.Arena
	// origins has the value behind each table that lost something on the way in: a null, a large
	// integer or a time. What the script leaves alone is put back.
	origins map[*glua.LTable]event.Value
	// room is how many more bytes the result may take.
	room int
	err  error
}

func newConverter(m *machine, a *event.Arena) *converter {
	return &converter{machine: m, arena: a, room: m.env.Limits.EventBytes}
}

func (c *converter) timeToLua(e *event.Event) glua.LValue {
	t, _ := e.Timestamp()
	if !c.TimeAsTable {
		return glua.LNumber(float64(t.Unix()) + float64(t.Nanosecond())/1e9)
	}
	table := c.CreateTable(0, 2)
	table.RawSetString("sec", glua.LNumber(t.Unix()))
	table.RawSetString("nsec", glua.LNumber(t.Nanosecond()))
	return table
}

// isLossy reports whether v would not come back from Lua exactly.
func isLossy(v event.Value) bool {
	switch v.Kind() {
	case event.KindNull, event.KindTime, event.KindBigInt, event.KindDecimal:
		return true
	case event.KindFloat:
		return rounded(v.Float()) != v.Float()
	}
	return v.Kind() == event.KindInt && math.Abs(v.Float()) >= 1<<53
}

func (c *converter) remember(table *glua.LTable, origin event.Value) {
	if c.origins == nil {
		c.origins = map[*glua.LTable]event.Value{}
	}
	c.origins[table] = origin
}

func (c *converter) objectToLua(o *event.Object) glua.LValue {
	table := c.CreateTable(0, o.Len()+2)
	for _, f := range o.Fields() {
		table.RawSetString(f.Key, c.toLua(f.Value))
		if isLossy(f.Value) {
			c.remember(table, o.Value())
		}
	}
	return table
}

func (c *converter) toLua(v event.Value) glua.LValue {
	switch kind := v.Kind(); {
	case kind == event.KindObject:
		return c.objectToLua(v.Object())
	case kind == event.KindArray:
		table := c.CreateTable(len(v.Items()), 0)
		table.Metatable = c.arrayMark
		for i, item := range v.Items() {
			table.RawSetInt(i+1, c.toLua(item))
		}
		if slices.ContainsFunc(v.Items(), isLossy) {
			c.remember(table, v)
		}
		return table
	case kind == event.KindNull:
		return c.null
	case kind == event.KindBool:
		return glua.LBool(v.Bool())
	case v.IsNumber():
		return glua.LNumber(v.Float())
	}
	text := v.Text()
	c.work += len(text)
	return glua.LString(text)
}

// objects returns the record that a table holds, or the records of a list of them.
func (c *converter) objects(v glua.LValue) []event.Value {
	result := c.fromLua(v, "", event.Null(), 0)
	objects := result.Items()
	if len(objects) == 0 {
		objects = []event.Value{result}
	}
	if c.err == nil && slices.ContainsFunc(objects, func(o event.Value) bool { return o.Kind() != event.KindObject }) {
		c.err = errors.New("it is neither a table of keys nor a list of such tables")
	}
	return objects
}

// fromLua converts the value under a key, where the record had was.
func (c *converter) fromLua(v glua.LValue, key string, was event.Value, depth int) event.Value {
	const overhead = 16
	c.room -= overhead + len(key)
	switch {
	case c.err != nil:
		return event.Null()
	case c.room < 0:
		c.err = event.TooLarge(c.env.Limits.EventBytes)
	case depth > c.env.Limits.Nesting:
		c.err = fmt.Errorf("its tables are nested more than %d deep, or hold themselves", c.env.Limits.Nesting)
	case isLossy(was) && c.toLua(was) == v:
		return was
	}
	switch v := v.(type) {
	case glua.LString:
		c.room -= len(v)
		return event.String(string(v))
	case glua.LBool:
		return event.Bool(bool(v))
	case glua.LNumber:
		n := float64(v)
		isIntKey := slices.Contains(c.IntKeys, key)
		if n != math.Trunc(n) && !isIntKey {
			n = rounded(n)
		}
		if math.Abs(n) < math.MaxInt64 && (n == math.Trunc(n) || isIntKey) {
			return event.Int(int64(n))
		}
		return event.Float(n)
	case *glua.LTable:
		return c.table(v, key, depth+1)
	}
	return event.Null()
}

func (c *converter) table(t *glua.LTable, key string, depth int) event.Value {
	origin := c.origins[t]
	count, length := 0, len(origin.Items())
	if length > 0 && !origin.Items()[length-1].IsNull() { // only nulls at the end leave no trace
		length = 0
	}
	isArray, first := true, len(c.pairs)
	defer func() { c.pairs = slices.Delete(c.pairs, first, len(c.pairs)) }()
	for k, v := t.Next(glua.LNil); k != glua.LNil; k, v = t.Next(k) {
		c.pairs = append(c.pairs, [2]glua.LValue{k, v})
		n, isNumber := k.(glua.LNumber)
		isArray = isArray && isNumber && n >= 1 && n < math.MaxInt32 && n == glua.LNumber(int(n))
		count, length = count+1, max(length, int(n))
	}
	const mostHoles = 1024
	if isArray && length <= count+mostHoles && (count > 0 || t.Metatable == c.arrayMark || slices.Contains(c.ArrayKeys, key)) {
		items := make([]event.Value, length)
		copy(items, origin.Items())
		for i := range items {
			items[i] = c.fromLua(t.RawGetInt(i+1), "", items[i], depth)
		}
		return event.Array(items...)
	}
	fields := c.arena.Object(count)
	for _, pair := range c.pairs[first:] {
		k, v := pair[0], pair[1]
		if v.Type() == glua.LTFunction {
			continue
		}
		name := k.String()
		was, _ := origin.Object().Get(name)
		fields.Set(c.arena, name, c.fromLua(v, name, was, depth))
	}
	for _, f := range origin.Object().Fields() {
		if _, has := fields.Get(f.Key); !has && f.Value.IsNull() && !c.Nulls {
			fields.Set(c.arena, f.Key, f.Value)
		}
	}
	return fields.Value()
}
