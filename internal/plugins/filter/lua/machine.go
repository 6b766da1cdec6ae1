package lua

import (
	"context"
	"errors"
	"fmt"
	"time"

	glua "github.com/yuin/gopher-lua"
)

var errMemory = errors.New("the script held more than max_memory, so it starts afresh")

// machine is one state of the script, kept within its time and memory. It is also the state's
// context, whose Done the interpreter calls before each instruction.
type machine struct {
	*glua.LState
	*filter
	function *glua.LFunction
	null     glua.LValue
	// arrayMark is the metatable of a record's arrays, by which one that the script empties stays an array.
	arrayMark *glua.LTable
	// reach is nil if the function gets whole records.
	reach *reach
	// pairs holds the keys and values of the tables that are being converted.
	pairs [][2]glua.LValue

	ctx      context.Context
	deadline time.Time
	steps    int
	// held is what the script held when it was last measured, and work the most that it can have
	// made since.
	held, work int
	// stopped is why the present call must end, and halt is closed.
	stopped error
	halt    chan struct{}
}

func newMachine(ctx context.Context, f *filter) (*machine, error) {
	const calls, firstValues, mostValues = 2000, 1 << 10, 1 << 20
	state := glua.NewState(glua.Options{CallStackSize: calls, MinimizeStackMemory: true, RegistrySize: firstValues, RegistryMaxSize: mostValues})
	m := &machine{LState: state, filter: f, null: glua.LNil, arrayMark: state.NewTable(), halt: make(chan struct{})}
	close(m.halt)
	m.adaptLibraries()
	m.SetContext(m)
	if _, err := m.call(ctx, m.NewFunctionFromProto(f.program)); err != nil {
		return nil, err
	}
	m.function, _ = m.GetGlobal(f.Call).(*glua.LFunction)
	if m.function == nil || m.function.IsG {
		return nil, fmt.Errorf("the script defines no global function %q", f.Call)
	}
	if m.function.Proto.SourceName == f.program.SourceName && len(f.IntKeys)+len(f.ArrayKeys) == 0 {
		m.reach = reachOf(f.statements, m.function.Proto)
	}
	return m, nil
}

// call returns the first four results of a function.
func (m *machine) call(ctx context.Context, function *glua.LFunction, arguments ...glua.LValue) (results [4]glua.LValue, err error) {
	m.ctx, m.deadline, m.stopped = ctx, time.Time{}, nil
	err = m.CallByParam(glua.P{Fn: function, NRet: len(results), Protect: true}, arguments...)
	for i := range results {
		results[i] = m.Get(i + 1)
	}
	m.SetTop(0)
	if m.stopped != nil {
		return results, m.stopped
	}
	if raised, ok := errors.AsType[*glua.ApiError](err); ok {
		return results, errors.New(raised.Object.String()) // without the stack trace
	}
	return results, err
}

const (
	stepsBetweenChecks = 1 << 12
	// bytesOfAStep is about the most that one instruction allocates, strings apart.
	bytesOfAStep = 64
)

func (m *machine) Done() <-chan struct{} {
	m.steps++
	if m.steps%stepsBetweenChecks == 0 {
		m.check(stepsBetweenChecks * bytesOfAStep)
	}
	if m.stopped != nil {
		return m.halt
	}
	return nil
}

func (m *machine) Err() error                  { return m.stopped }
func (m *machine) Deadline() (time.Time, bool) { return time.Time{}, false }
func (m *machine) Value(any) any               { return nil }

// check stops the call if it is out of time or memory. It measures only once the script may have
// doubled, so that measuring costs a fixed share of the work.
func (m *machine) check(made int) {
	const leastWork = 4 << 20
	now := time.Now()
	if m.deadline.IsZero() { // a short call never reads the clock
		m.deadline = now.Add(m.Timeout)
	}
	m.work += made
	if m.work > max(m.held, min(leastWork, int(m.MaxMemory))) {
		m.held, m.work = measure(m.LState), 0
	}
	switch {
	case m.held > int(m.MaxMemory):
		m.stopped = errMemory
	case m.ctx.Err() != nil:
		m.stopped = m.ctx.Err()
	case now.After(m.deadline):
		m.stopped = fmt.Errorf("the script ran for longer than its timeout of %s", m.Timeout)
	}
}

// allow raises an error unless the script may make a string of so many bytes.
func (m *machine) allow(state *glua.LState, bytes float64) {
	const large = 64 << 10
	switch {
	case bytes > float64(m.MaxMemory):
		m.stopped = errMemory
	case bytes > large:
		m.check(int(bytes))
	default:
		m.work += int(bytes)
	}
	if m.stopped != nil {
		state.RaiseError("%v", m.stopped)
	}
}

// limit raises an error if a string that is still growing has outgrown the script's memory.
func (m *machine) limit(state *glua.LState, bytes int) {
	if bytes > int(m.MaxMemory) {
		m.allow(state, float64(bytes))
	}
}

// measure estimates the bytes that a state can reach.
func measure(state *glua.LState) (bytes int) {
	const slot, container = 40, 128
	seen := map[glua.LValue]bool{}
	waiting := []glua.LValue{state.G.Global, state.G.Registry, state}
	visit := func(v glua.LValue) {
		bytes += slot
		switch v := v.(type) {
		case glua.LString:
			bytes += len(v)
		case *glua.LTable, *glua.LFunction, *glua.LState:
			if !seen[v] {
				seen[v], waiting = true, append(waiting, v)
			}
		}
	}
	for i := 0; i < len(waiting); i++ {
		bytes += container
		switch v := waiting[i].(type) {
		case *glua.LTable:
			visit(v.Metatable)
			v.ForEach(func(key, value glua.LValue) {
				visit(key)
				visit(value)
			})
		case *glua.LFunction:
			for _, outer := range v.Upvalues {
				if outer != nil {
					visit(outer.Value())
				}
			}
		case *glua.LState:
			eachLocal(v, visit)
		}
	}
	return bytes
}

func eachLocal(state *glua.LState, visit func(glua.LValue)) {
	for level := 0; ; level++ {
		frame, found := state.GetStack(level)
		if !found {
			return
		}
		for n := 1; ; n++ {
			name, value := state.GetLocal(frame, n)
			if name == "" {
				break
			}
			visit(value)
		}
	}
}
