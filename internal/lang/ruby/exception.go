package ruby

import (
	"fmt"
	"strings"
)

// The classes of an Exception that code cannot rescue.
const (
	limitError    = "LimitError"
	internalError = "InternalError"
)

// Exception is an error that running code raised.
type Exception struct {
	Class, Message string
	// Offset is that of the latest call before it, in the code or the init that made the call.
	Offset int

	object *Object // nil until code has seen it
	cause  error
}

// Unwrap returns an event.TooLarge if the code ran into that limit.
func (e *Exception) Unwrap() error { return e.cause }

// IsOurs reports whether the cause is a limit or a fault of this evaluator, which a real Ruby does not have.
func (e *Exception) IsOurs() bool { return e.Class == limitError || e.Class == internalError }

func (e *Exception) Error() string { return e.Message + " (" + e.Class + ")" }

// raise panics. It has a result so that it can end a function.
func raise(class, format string, args ...any) Value {
	panic(&Exception{Class: class, Message: fmt.Sprintf(format, args...)})
}

// check raises a Go error as a RuntimeError.
func check(err error) {
	if err != nil {
		raise("RuntimeError", "%v", err)
	}
}

// rescuable returns the Ruby exception that a panic is, or nil.
func (m *Machine) rescuable(thrown any) *Object {
	e, ok := thrown.(*Exception)
	if !ok || e.Class == limitError {
		return nil
	}
	if e.object == nil {
		e.object = &Object{class: lib.classes[e.Class]}
		e.object.put("message", m.str(e.Message))
	}
	return e.object
}

// attempt calls work, and returns nil if it raises an exception of the class.
func (m *Machine) attempt(class string, work func() Value) Value {
	v, thrown := m.frames[0].try(func(*frame) Value { return work() })
	if e := m.rescuable(thrown); thrown != nil && (e == nil || !e.class.inherits(lib.classes[class])) {
		panic(thrown)
	}
	return v
}

func raiseMethod(c call, _ Value) Value {
	var e Value
	switch first := c.arg(0); {
	case len(c.args) == 0 && c.rescuing != nil:
		e = c.rescuing
	case len(c.args) == 0:
		raise("RuntimeError", "unhandled exception")
	case kindOf(first) == kindString && len(c.args) == 1:
		raise("RuntimeError", "%s", toString(first))
	case kindOf(first) == kindClass && first.(*Class).inherits(lib.classes["Exception"]):
		e = c.send(first, "new", c.args[1:min(len(c.args), 2)]...)
	case len(c.args) > 1 && kindOf(first) == kindObject:
		e = c.send(first, "dup")
		c.setVariable(e, "message", c.args[1])
	default:
		e = first
	}
	o, ok := e.(*Object)
	if !ok || !o.class.inherits(lib.classes["Exception"]) {
		raise("TypeError", "exception class/object expected")
	}
	panic(&Exception{Class: o.class.name, Message: c.toText(c.send(o, "message")), object: o})
}

func defineExceptions() {
	e := class[*Object]("Exception", lib.object)
	e.private("initialize", 0, 1, func(c call, self *Object) Value { return c.setVariable(self, "message", c.arg(0)) })
	e.get("to_s", func(c call, self *Object) Value {
		if message := self.get("message"); message != nil {
			return c.str(c.toText(message))
		}
		return c.str(self.class.name)
	})
	e.get("message", func(c call, self *Object) Value { return c.send(self, "to_s") })
	e.get("inspect", func(c call, self *Object) Value { return c.str("#<" + self.class.name + ": " + c.toText(self) + ">") })
	e.get("backtrace", func(c call, _ *Object) Value { return c.arrayOf(c.str("(ruby filter code)")) })
	e.get("full_message", func(c call, self *Object) Value {
		return c.str("(ruby filter code): " + c.toText(self) + " (" + self.class.name + ")")
	})
	// Each line is a class, and then its subclasses.
	for line := range strings.Lines(`Exception StandardError ScriptError SystemStackError NoMemoryError
		ScriptError LoadError NotImplementedError SyntaxError
		StandardError ArgumentError EncodingError IOError IndexError LocalJumpError NameError RangeError RegexpError RuntimeError TypeError
		StandardError ZeroDivisionError ThreadError SocketError JSON::JSONError URI::Error LogStash::Error LogStash::TimestampParserError
		StandardError Addressable::URI::InvalidURIError Zlib::Error SystemCallError Psych::SyntaxError
		SystemCallError Errno::ENOENT Errno::EACCES
		ArgumentError Date::Error IPAddr::Error Math::DomainError UncaughtThrowError
		EncodingError Encoding::CompatibilityError Encoding::UndefinedConversionError Encoding::InvalidByteSequenceError
		IndexError KeyError StopIteration
		NameError NoMethodError
		RangeError FloatDomainError
		RuntimeError FrozenError CSV::MalformedCSVError
		JSON::JSONError JSON::ParserError JSON::GeneratorError
		JSON::ParserError JSON::NestingError
		URI::Error URI::InvalidURIError
		IPAddr::Error IPAddr::InvalidAddressError
		IPAddr::InvalidAddressError IPAddr::AddressFamilyError IPAddr::InvalidPrefixError
		Zlib::Error Zlib::DataError Zlib::BufError
		LogStash::Error LogStash::ConfigurationError LogStash::Json::ParserError LogStash::Json::GeneratorError`) {
		names := strings.Fields(line)
		for _, name := range names[1:] {
			class[*Object](name, lib.classes[names[0]])
		}
	}
}
