// Package syntax reads Ruby source into a tree, with each local variable resolved to a slot.
//
// It reads the Ruby that configs are written in. What it does not read is an Error, and may still
// be valid Ruby.
package syntax

// Kind is the sort of a Node. The comment of each says what the node's Kids are.
type Kind uint8

// The kinds of node. A kid that the source leaves out is nil.
const (
	Nil Kind = iota
	True
	False
	Self
	Integer     // Text, as Go's big.Int reads it
	Float       // Text
	String      // Text
	Interpolate // the parts
	Symbol      // Text
	Regexp      // the source; Text has the flags
	Array       // the items
	Hash        // keys and values in turn; the key of **value is nil. Flag: it has no braces
	Range       // first, last. Flag: the last is excluded
	Local       // Text, Depth and Slot
	InstanceVar // Text
	ClassVar    // Text
	Global      // Text
	Constant    // the scope, if one is written; Text. Flag: it starts with ::
	Assign      // target, value
	Update      // target, value; Text is the operator before the =
	Targets     // the targets of a multiple assignment
	Splat       // the value
	And         // left, right
	Or          // left, right
	Defined     // the operand
	If          // condition, then, else. Flag: it is written with ? and :
	While       // condition, body. Flag: the body runs before the first test
	For         // target, collection, body
	Case        // subject, else, and the Whens
	When        // body, and the patterns
	Begin       // body, else, ensure, and the Rescues
	Rescue      // body, target, and the classes
	Sequence    // the statements. Flag: it is written with begin
	Call        // receiver, and the arguments; Text and Block. Flag: it is written with &.
	Super       // nil, and the arguments; Block. Flag: it has no list of arguments
	Yield       // the arguments
	Block       // Function
	Lambda      // Function
	Def         // Text and Function. Flag: it is written with self.
	Class       // the superclass; Text and Function. Flag: it is a module
	Return      // the value
	Break       // the value
	Next        // the value
	Retry
)

// Node is a piece of code.
type Node struct {
	Kind Kind
	Flag bool
	// At and End are offsets in the source. Only operands of && have an End.
	At, End int
	Text    string
	Kids    []*Node
	// Depth counts the blocks between a Local's use and its scope.
	Depth, Slot int
	// Block is a Block, or the value after an &.
	Block    *Node
	Function *Function
}

// Function is the body of a method, a block, a class or a whole piece of code.
type Function struct {
	Params []Param
	Body   *Node
	// Locals are the names of its variables, by slot.
	Locals []string
	// Outer is the function whose variables it sees, or nil.
	Outer *Function
	// Spreads says that its parameters end with a comma.
	Spreads bool
}

// ParamKind is how a parameter takes its argument.
type ParamKind uint8

// The kinds of parameter.
const (
	Required ParamKind = iota
	Optional
	Rest
	Keyword
	KeywordRest
	BlockParam
)

// Param is one parameter.
type Param struct {
	Kind ParamKind
	// Target is a Local, or Targets for a parameter in parentheses.
	Target  *Node
	Default *Node
}

// Walk calls visit on n and on every node below it.
func (n *Node) Walk(visit func(*Node)) {
	if n == nil {
		return
	}
	visit(n)
	for _, kid := range n.Kids {
		kid.Walk(visit)
	}
	n.Block.Walk(visit)
	if n.Function != nil {
		for _, param := range n.Function.Params {
			param.Default.Walk(visit)
		}
		n.Function.Body.Walk(visit)
	}
}

// Is reports whether n is there and of the kind.
func (n *Node) Is(kind Kind) bool { return n != nil && n.Kind == kind }

// Error says why code cannot be read.
type Error struct {
	Offset int
	// Lacks names a construct that is left to a real Ruby. If it is empty, Message says what is wrong.
	Lacks, Message string
}

// Rewrite is a predicate's `v = A && B`, in which B reads the unset v, and which is therefore
// read as `(v = A) && B`.
type Rewrite struct {
	Offset   int
	Variable string
	// Plain is the whole code, spelled so that Ruby reads it in the same way.
	Plain string
}
