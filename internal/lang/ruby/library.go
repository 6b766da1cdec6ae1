package ruby

import (
	"strings"
	"sync"
	"time"
)

// lib is the built-in classes. It never changes once loadLibrary has returned.
var lib struct {
	once    sync.Once
	classes map[string]*Class // by their full names
	byKind  [kinds]*Class
	// mostArguments has, for the name of every instance method, the most arguments that any takes.
	mostArguments map[string]int
	public        map[string]bool // the names that are not those of functions alone

	object, module, comparable, enumerable, structure, filter, script *Class

	emit   *Proc // new_event_block
	loaded time.Time
}

func loadLibrary() {
	lib.once.Do(func() {
		lib.classes, lib.mostArguments, lib.public = map[string]*Class{}, map[string]int{}, map[string]bool{}
		lib.object, lib.loaded = newClass("Object", nil), time.Now()
		lib.classes["Object"], lib.object.constants["Object"] = lib.object, lib.object
		for _, define := range []func(){
			defineObject, defineKernel, defineModule, defineComparable, defineEnumerable, defineEnumerator, defineStruct, defineProc,
			defineNumbers, defineMath, defineString, defineSymbol, defineEncoding, defineRegexp, definePack,
			defineArray, defineHash, defineSet, defineRange, defineTime, defineDate,
			defineEvent, defineTimestamp, defineLogger, defineFilters,
			defineJSON, defineMarshal, defineDigest, defineCodings, defineRandom, defineIPAddr, defineSocket, defineURI, defineAddressable,
			defineEscapes, defineCSV, defineFileNames, defineFiles, defineYAML, defineExceptions,
		} {
			define()
		}
		for _, c := range lib.classes {
			c.header = header{frozen: true, shared: true}
		}
	})
}

// call is what a built-in method is given besides its receiver. It may not keep args.
type call struct {
	*Machine
	args  []Value
	block *Proc
}

// arg returns an argument, or nil if there are not so many.
func (c call) arg(i int) Value {
	if i < len(c.args) {
		return c.args[i]
	}
	return nil
}

// intArg returns an argument that may be left out.
func (c call) intArg(i, fallback int) int {
	if i < len(c.args) {
		return toInt(c.args[i])
	}
	return fallback
}

// textArg returns an argument that may be left out or nil.
func (c call) textArg(i int, fallback string) string {
	if c.arg(i) != nil {
		return toString(c.args[i])
	}
	return fallback
}

// option returns the value of a keyword in the last argument, and whether it is there.
func (c call) option(name Symbol) (Value, bool) {
	if h, ok := c.arg(max(len(c.args)-1, 0)).(*Hash); ok {
		return h.lookup(c.Machine, name)
	}
	return nil, false
}

// flag is option for a keyword that is true or false.
func (c call) flag(name Symbol, fallback bool) bool {
	if v, ok := c.option(name); ok {
		return truthy(v)
	}
	return fallback
}

// positional returns the call without its keywords.
func (c call) positional() call {
	if n := len(c.args); n > 0 && kindOf(c.args[n-1]) == kindHash {
		c.args = c.args[:n-1]
	}
	return c
}

func (c call) needBlock() *Proc {
	if c.block == nil {
		raise("LocalJumpError", "no block given (yield)")
	}
	return c.block
}

// apply returns what the block makes of v, or v if there is no block.
func (c call) apply(v Value) Value {
	if c.block == nil {
		return v
	}
	return c.yield(c.block, v)
}

// definer adds methods, whose receivers are of type T, to a built-in class. Each of its calls takes
// a method's names with spaces between them.
type definer[T Value] struct{ *Class }

// class returns the class of that full name, which it makes if need be, as it does the modules above.
func class[T Value](name string, super *Class) definer[T] {
	c := lib.classes[name]
	if c == nil {
		c = newClass(name, nil)
		lib.classes[name] = c
		parent, last := lib.object, name
		if i := strings.LastIndex(name, "::"); i >= 0 {
			parent, last = module(name[:i]).Class, name[i+2:]
		}
		parent.constants[last] = c
	}
	if super != nil {
		c.super = super
	}
	c.module = c.super == nil && c != lib.object
	return definer[T]{c}
}

func module(name string) definer[Value] { return class[Value](name, nil) }

// hidden returns a new class that code cannot name.
func hidden[T Value](name string) definer[T] {
	c := newClass(name, lib.object)
	lib.classes[name] = c
	return definer[T]{c}
}

// classFor returns the class of a kind of value.
func classFor[T Value](k kind, name string, includes ...*Class) definer[T] {
	d := class[T](name, lib.object)
	d.includes, lib.byKind[k] = includes, d.Class
	return d
}

func (d definer[T]) add(names string, model method, run func(call, T) Value) {
	model.run = func(c call, self Value) Value {
		typed, _ := self.(T) // nil is no T
		return run(c, typed)
	}
	for name := range strings.FieldsSeq(names) {
		each := model
		each.name = name
		d.methods[name] = &each
		lib.mostArguments[name] = max(lib.mostArguments[name], model.max)
		lib.public[name] = lib.public[name] || !model.private
	}
}

// def adds a method that takes from least to most arguments.
func (d definer[T]) def(names string, least, most int, run func(call, T) Value) {
	d.add(names, method{min: least, max: most}, run)
}

// get adds a method without arguments.
func (d definer[T]) get(names string, run func(call, T) Value) { d.def(names, 0, 0, run) }

// iter adds a method that gives an Enumerator if it has no block.
func (d definer[T]) iter(names string, least, most int, run func(call, T) Value) {
	d.add(names, method{min: least, max: most, enumerates: true}, run)
}

// private adds a method that takes no written receiver.
func (d definer[T]) private(names string, least, most int, run func(call, T) Value) {
	d.add(names, method{min: least, max: most, private: true}, run)
}

// static adds a method of the class itself.
func (d definer[T]) static(names string, least, most int, run func(call) Value) {
	for name := range strings.FieldsSeq(names) {
		d.statics[name] = &method{name: name, min: least, max: most, run: func(c call, _ Value) Value { return run(c) }}
	}
}

// reader is static for a method that reads files or other facts of the machine.
func (d definer[T]) reader(names string, least, most int, run func(call) Value) {
	d.static(names, least, most, func(c call) Value {
		if c.Confined { // the check at load does not see a call through send
			raise("NotImplementedError", "a trial reads nothing of the machine")
		}
		c.step(1000)
		return run(c)
	})
	for name := range strings.FieldsSeq(names) {
		d.statics[name].readsMachine = true
	}
}

// itself is the method that returns its receiver.
func itself[T Value](_ call, self T) Value { return self }
