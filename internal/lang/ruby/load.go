package ruby

import "slices"

// Load runs the init, or a script file with its tests and its register. The error is an *Exception.
func (p *Program) Load() (err error) {
	m := p.NewMachine()
	m.lock = serialLock // no run has started
	m.begin(nil, true)
	defer func() { err = m.failure(recover()) }()
	if p.Role == ScriptFile {
		m.loadFile()
	} else {
		p.entry = &Proc{code: p.body, outer: m.setUp(newClass(m.filters.name, m.filters), m.filters), lambda: true}
	}
	m.entries = append(m.entries, p.entry)
	if len(m.entries) == m.programs {
		m.share(append(m.entries, m.globals, m.filters))
	}
	return nil
}

// setUp runs the init on a new instance of class, with its definitions going to home. It returns
// the frame that has the init's variables.
func (m *Machine) setUp(class, home *Class) *frame {
	self := &Object{class: class}
	self.put("@logger", &Logger{m.program.Log})
	self.put("@id", m.str(m.program.ID))
	self.put("testing", Bool(m.testing))
	f := m.enter(self, m.program.setup.slots)
	f.nesting, f.captured, f.returns = &nesting{class: home}, true, true
	m.program.setup.body(f)
	m.jump = noJump
	m.leave()
	return f
}

// readFile runs the script file in a context of its own, and returns that.
func (m *Machine) readFile() *Object {
	class := newClass("LogStash::Filters::Ruby::Script::ExecutionContext", lib.script)
	return m.setUp(class, class).self.(*Object)
}

func (m *Machine) loadFile() {
	context := m.readFile()
	filter := context.class.method("filter")
	if filter == nil {
		m.at = 0
		raise("ScriptError", "the script does not define a filter method")
	}
	for _, test := range listIn(context, "tests").items {
		m.begin(nil, true)
		m.runTest(test.(*Object))
	}
	m.begin(nil, true)
	m.send(context, "register", m.loadObject(m.program.Params, noLink))
	m.program.entry = &Proc{receiver: context, native: func(c call) Value {
		returned := false
		for _, result := range eventsIn(c.invoke(filter, context, c.args, nil)) {
			if result == Value(c.current) {
				returned = true
			} else {
				c.emit(result)
			}
		}
		c.current.cancelled = c.current.cancelled || !returned
		return nil
	}}
}

// eventsIn returns what a script's filter has returned.
func eventsIn(results Value) []Value {
	a, ok := results.(*Array)
	if !ok || slices.ContainsFunc(a.items, func(v Value) bool { return kindOf(v) != kindEvent }) {
		raise("RuntimeError", "the script's filter method must return an array of events")
	}
	return a.items
}

// listIn returns an array that the library keeps in an object.
func listIn(o *Object, name string) *Array {
	if o.get(name) == nil {
		o.put(name, new(Array))
	}
	return o.get(name).(*Array)
}

func (m *Machine) runTest(test *Object) {
	name := m.toText(test.get("name"))
	if test.get("events") == nil {
		raise("ScriptError", "the test '%s' has no in_event", name)
	}
	results := new(Array)
	for _, e := range listIn(test, "events").items {
		results.items = append(results.items, eventsIn(m.send(test.get("context"), "filter", e))...)
	}
	for _, each := range listIn(test, "expectations").items {
		expectation := each.(*Array).items
		if !truthy(m.yield(expectation[1].(*Proc), results)) {
			m.at = toInt(expectation[2])
			raise("ScriptError", "the test '%s' failed: %s", name, m.toText(expectation[0]))
		}
	}
}

// defineFilters defines what `self` is in inline code, in a script file and in its test blocks.
func defineFilters() {
	filter := hidden[*Object]("LogStash::Filters::Base")
	filter.get("logger", func(_ call, self *Object) Value { return self.get("@logger") })
	filter.get("id", func(_ call, self *Object) Value { return self.get("@id") })
	lib.filter = filter.Class

	test := hidden[*Object]("LogStash::Filters::Ruby::Script::TestContext")
	test.get("logger", func(c call, _ *Object) Value { return &Logger{c.program.Log} })
	test.private("parameters", 0, 0, func(c call, self *Object) Value {
		if c.block != nil {
			self.put("parameters", as[*Hash](c.yieldAll(c.block)))
			c.send(self.get("context"), "register", self.get("parameters"))
		}
		return self.get("parameters")
	})
	test.private("in_event in_events", 0, 0, func(c call, self *Object) Value {
		if c.block != nil {
			events := new(Array)
			for _, data := range c.flatten(nil, []Value{c.yieldAll(c.block)}, 1, 0) {
				events.items = append(events.items, c.newEvent(as[*Hash](data)))
			}
			self.put("events", events)
		}
		return self.get("events")
	})
	test.private("expect", 1, 1, func(c call, self *Object) Value {
		return listIn(self, "expectations").push(c.Machine, c.arrayOf(c.args[0], c.needBlock().keep(), Int(c.at)))
	})

	script := hidden[*Object]("LogStash::Filters::Ruby::Script::ExecutionContext")
	script.get("logger", func(_ call, self *Object) Value { return self.get("@logger") })
	script.def("register", 1, 1, func(call, *Object) Value { return nil })
	script.def("test", 1, 1, func(c call, self *Object) Value {
		if truthy(self.get("testing")) {
			return nil
		}
		c.change(self)
		t := &Object{class: test.Class}
		t.put("name", c.args[0])
		t.put("parameters", new(Hash))
		c.testing = true
		t.put("context", c.readFile())
		c.testing = false
		c.callAs(c.needBlock(), t)
		return listIn(self, "tests").push(c.Machine, t)
	})
	lib.script = script.Class
}
