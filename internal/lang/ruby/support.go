package ruby

import (
	"slices"
	"strings"

	"github.com/sluice/sluice/internal/lang/ruby/syntax"
)

// This file decides at load whether the library has all that code asks of it.
//
// The class of a receiver is seldom known then, so the rule goes by names. A name is accepted if
// the code defines it, or if every class here that has it in JRuby has it too. Where one does not,
// gaps says so.

func isAmong(name, names string) bool {
	for each := range strings.FieldsSeq(names) {
		if each == name {
			return true
		}
	}
	return false
}

// libraries are what code may require.
const libraries = `addressable addressable/uri base64 bigdecimal bigdecimal/util cgi cgi/util csv date digest digest/md5 digest/sha1 digest/sha2
	erb ipaddr json openssl pp resolv rubygems securerandom set socket thread time uri yaml zlib logstash/event logstash/json logstash/timestamp 
	logstash/util logstash/namespace`

// absent are methods of Rails that configs call by mistake. Logstash's Ruby raises at them too.
const absent = "exclude? blank? present? contains? starts_with? ends_with? includes?"

// keywordsOf returns the keywords that the built-in methods of a name know, if any of Ruby's takes some.
func keywordsOf(name string) (known string, takesSome bool) {
	switch name {
	case "lines", "each_line", "readlines", "foreach":
		return "chomp", true
	case "load", "safe_load", "load_file", "safe_load_file", "unsafe_load":
		return "symbolize_names aliases permitted_classes", true
	case "encode", "encode!":
		return "invalid undef replace", true
	case "Integer", "Float", "BigDecimal":
		return "exception", true
	case "round":
		return "half", true
	case "urlsafe_encode64":
		return "padding", true
	case "parse":
		return "symbolize_names col_sep quote_char", true
	case "parse_line", "parse_csv", "generate_line", "to_csv":
		return "col_sep quote_char", true
	case "at", "now", "clone", "sample", "shuffle", "shuffle!", "step", "unpack", "unpack1", "pack", "to_json", "read", "glob", "Rational":
		return "", true
	}
	return "", false
}

func (c *compiler) checkConstant(n *node) {
	v, builtIn := c.builtIn(n)
	inLibrary := false
	if len(n.Kids) > 0 {
		_, inLibrary = c.builtIn(n.Kids[0])
	}
	if !builtIn && (!c.constants[n.Text] || inLibrary || n.Flag) {
		if len(n.Kids) > 0 && n.Kids[0].Is(syntax.Constant) {
			c.checkConstant(n.Kids[0])
		}
		lacks(n.At, "the constant `%s`", n.Text)
	}
	class, ok := v.(*Class)
	if !ok {
		return
	}
	if class.name == "YAML" && c.world.YAML == nil {
		lacks(n.At, "`%s`", class.name)
	}
	c.checkStorable(n, class.name)
}

// checkStorable refuses in an aggregate filter what could put a value into its map that Dump cannot write.
func (c *compiler) checkStorable(n *node, name string) {
	if c.program.Role == Aggregate && isAmong(name, "Struct Object Date DateTime IPAddr URI Addressable::URI to_date to_datetime") {
		lacks(n.At, "`%s` in an aggregate filter", name)
	}
}

// checkStateless refuses in an aggregate filter all state but its map.
func checkStateless(n *node) {
	refuse := func(name string, _ bool) { lacks(n.At, "`%s` in an aggregate filter", name) }
	definitions(n, refuse)
	if n.Kind == syntax.InstanceVar || n.Kind == syntax.ClassVar || n.Kind == syntax.Global && isPlainGlobal(n.Text) {
		refuse(n.Text, false)
	}
}

// checkName refuses a method name that some receiver would miss.
func (c *compiler) checkName(at *node, name string) {
	if c.methods[name] {
		return
	}
	if _, known := lib.mostArguments[name]; !known && !isAmong(name, absent) {
		lacks(at.At, "the method `%s`", name)
	}
	c.checkStorable(at, name)
	if len(at.Kids) == 2 && at.Kids[1].Is(syntax.Integer) && isOperator(name) {
		return // no class with a gap takes a number there
	}
	for _, g := range gaps() {
		reached := slices.ContainsFunc(strings.Fields(g.sources), func(source string) bool { return c.mentions[source] })
		if reached && isAmong(name, g.methods) {
			lacks(at.At, "the method `%s` of %s", name, strings.Fields(g.classes)[0])
		}
	}
}

func (c *compiler) checkCall(n *node) {
	name, receiver, args := n.Text, n.Kids[0], n.Kids[1:]
	if c.program.Role == Predicate && isEvent(receiver) && isAmong(name, "set remove tag cancel uncancel overwrite append []= timestamp=") {
		panic(&CompileError{Offset: receiver.At, Message: "`event." + name + "` changes the event, and a predicate only reads it", Writes: true})
	}
	most := lib.mostArguments[name]
	class, _ := c.builtIn(receiver)
	switch {
	case kindOf(class) == kindClass:
		most = c.checkStatic(n, class.(*Class))
	case c.methods[name]:
		return
	case receiver == nil:
		c.checkFunction(n)
	case kindOf(class) == kindStream || receiver.Is(syntax.Global) && strings.HasPrefix(receiver.Text, "$std"):
		if !respondsTo(Stream{}, name) {
			lacks(n.At, "the method `%s` of IO", name)
		}
	case receiver.Kind != syntax.Self && !lib.public[name] && !isAmong(name, absent):
		lacks(n.At, "the method `%s`", name)
	default:
		c.checkName(n, name)
	}
	if len(args) > most && !isAmong(name, absent) && !isEvent(receiver) {
		lacks(n.At, "`%s` with so many arguments", name)
	}
	c.checkKeywords(n)
	c.checkArguments(n, n.Kids[1:])
}

// checkStatic checks a call on a built-in class, and returns the most arguments that it takes.
func (c *compiler) checkStatic(n *node, class *Class) int {
	found := class.staticMethod(n.Text)
	inherited := found != nil && found == classOf(class).method(n.Text)
	if found == nil || found.private || inherited && !isAmong(n.Text, "=== == != name to_s inspect") && (n.Text != "new" || !class.isOpen()) {
		lacks(n.At, "`%s.%s`", class.name, n.Text)
	}
	if found.readsMachine && c.world.Confined {
		lacks(n.At, "`%s.%s`", class.name, n.Text)
	}
	last := n.Kids[len(n.Kids)-1]
	if class.name == "Time" && last.Is(syntax.Hash) || isAmong(n.Text, "generate pretty_generate dump") && len(n.Kids) > 2 {
		lacks(n.At, "`%s.%s` with options", class.name, n.Text)
	}
	return found.max
}

// checkFunction checks a call without a receiver.
func (c *compiler) checkFunction(n *node) {
	owners := []*Class{lib.filter, lib.script, lib.classes["LogStash::Filters::Ruby::Script::TestContext"]}
	for s := c.scope; s.outer != nil; s = s.outer {
		if s.kind == syntax.Class || s.kind == syntax.Def && s.outer.outer != nil { // self may be of a class that the code defines
			owners = append(owners, lib.byKind[kindClass], lib.structure, lib.enumerable, lib.comparable, lib.classes["Exception"])
		}
	}
	if !slices.ContainsFunc(owners, func(owner *Class) bool { return owner.method(n.Text) != nil }) {
		lacks(n.At, "`%s`", n.Text)
	}
}

func (c *compiler) checkKeywords(n *node) {
	known, takesSome := keywordsOf(n.Text)
	last := n.Kids[len(n.Kids)-1]
	if !takesSome || len(n.Kids) == 1 || last.Kind != syntax.Hash {
		return
	}
	for pair := range slices.Chunk(last.Kids, 2) {
		if !pair[0].Is(syntax.Symbol) || !isAmong(pair[0].Text, known) {
			lacks(last.At, "this option of `%s`", n.Text)
		}
	}
}

// checkArguments checks the calls whose arguments name a library, a method, an encoding or a format.
func (c *compiler) checkArguments(n *node, args []*node) {
	if len(args) == 0 {
		return
	}
	first, last := args[0], args[len(args)-1]
	written := first.Kind == syntax.String || first.Kind == syntax.Symbol
	switch n.Text {
	case "require":
		if !written || !isAmong(first.Text, libraries) {
			lacks(first.At, "the library `%s`", first.Text)
		}
	case "send", "__send__", "public_send", "respond_to?", "method":
		if !written {
			lacks(first.At, "`%s` with a computed name", n.Text)
		}
		c.checkName(first, first.Text)
		if n.Text != "respond_to?" && n.Text != "method" {
			c.checkArguments(&node{Text: first.Text}, args[1:])
		}
	case "inject", "reduce":
		if n.Block == nil && last.Kind != syntax.Symbol && last.Kind != syntax.String {
			lacks(last.At, "`%s` with a computed name", n.Text)
		}
		if n.Block == nil {
			c.checkName(last, last.Text)
		}
	case "pack", "unpack", "unpack1":
		if first.Kind == syntax.String && strings.Trim(first.Text, packLetters+"0123456789*<>!_ ") != "" {
			lacks(first.At, "this format of `%s`", n.Text)
		}
	case "force_encoding", "encode", "encode!":
		if _, onModule := c.builtIn(n.Kids[0]); !onModule {
			checkEncodings(args)
		}
	case "include", "extend":
		if module, ok := c.builtIn(first); ok && module != Value(lib.comparable) && module != Value(lib.enumerable) ||
			n.Text == "extend" && first.Kind != syntax.Self {
			lacks(first.At, "`%s` of this module", n.Text)
		}
	case "open":
		if len(args) > 1 && (args[1].Kind != syntax.String || args[1].Text != "r") {
			lacks(args[1].At, "this way to open a file")
		}
	case "upcase", "downcase", "capitalize", "swapcase":
		lacks(first.At, "this option of `%s`", n.Text)
	}
}

func checkEncodings(args []*node) {
	for _, arg := range args {
		_, known := encodingNamed(arg.Text)
		switch {
		case arg.Kind == syntax.Constant || arg.Kind == syntax.Hash || arg.Kind == syntax.Call && arg.Text == "encoding":
		case arg.Kind != syntax.String || !known:
			lacks(arg.At, "this encoding")
		}
	}
}
