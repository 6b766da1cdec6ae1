package ruby

type nodeKind uint8

const (
	nLiteral  nodeKind = iota // value
	nText                     // a string with #{}: kids are its parts
	nSymbol                   // name
	nRegexp                   // name is the pattern, and flags its letters
	nConstant                 // name
	nGroup                    // $1 to $9: name is the digit
	nEvent                    // the variable event
	nLocal                    // local
	nArray                    // kids
	nHash                     // kids are keys and values in turn
	nRange                    // two kids; name is .. or ...
	nAssign                   // kids are the target and the value; name is the operator of +=, or empty
	nSpread                   // a, b = value: kids are the value and then the targets
	nAnd                      // two kids
	nOr                       // two kids
	nIf                       // the condition and two branches
	nCase                     // the subject, any number of nWhen, and the else branch
	nWhen                     // the tests, and last the body
	nWhile                    // the condition and the body
	nSequence                 // kids
	nJump                     // name is return, next or break; one kid
	nCall                     // name; kids are the receiver and the arguments
	nFunction                 // a call without a receiver: name; kids are the arguments
)

// node is a piece of the syntax tree.
type node struct {
	kind  nodeKind
	at    int // byte offset in the source
	end   int // offset after the node; only set for the operands of && and ||
	name  string
	flags string
	value Value
	local *variable
	kids  []*node
	block *blockNode
	safe  bool // called with &.
}

// blockNode is a block, whose variables start as nil each time it is called.
type blockNode struct {
	params, locals []*variable
	body           *node
}

// variable is a local variable, which lives in one slot of the machine.
type variable struct {
	name     string
	slot     int
	assigned []*node // every value that it is given; nil stands for one that could be anything
	shape    shape
	visited  bool
}

func literal(at int, v Value) *node { return &node{kind: nLiteral, at: at, value: v} }

func callNode(at int, name string, kids ...*node) *node {
	return &node{kind: nCall, at: at, name: name, kids: kids}
}

// bare returns n without the parentheses around it.
func (n *node) bare() *node {
	for n.kind == nSequence && len(n.kids) == 1 {
		n = n.kids[0]
	}
	return n
}

func (n *node) text() (string, bool) {
	n = n.bare()
	if n.kind != nLiteral {
		return "", false
	}
	return n.value.str()
}

func (n *node) integer() (int64, bool) {
	n = n.bare()
	if n.kind != nLiteral {
		return 0, false
	}
	return n.value.int()
}

// reads reports whether v appears in n.
func (n *node) reads(v *variable) bool {
	for _, kid := range n.kids {
		if kid.reads(v) {
			return true
		}
	}
	return n.local == v
}

// shape is the set of types that an expression can have besides nil, as far as the source shows.
type shape uint8

const (
	shapeInteger shape = 1 << iota
	shapeString
	shapeContainer
	shapeOther
	shapeAny = shapeInteger | shapeString | shapeContainer | shapeOther
)

func (n *node) shape() shape {
	n = n.bare()
	switch n.kind {
	case nLiteral:
		switch n.value.kind() {
		case kindNil:
			return 0
		case kindInteger:
			return shapeInteger
		case kindString:
			return shapeString
		}
		return shapeOther
	case nText, nGroup:
		return shapeString
	case nArray, nHash:
		return shapeContainer
	case nLocal:
		return n.local.settle()
	case nOr:
		return n.kids[0].shape() | n.kids[1].shape()
	case nIf:
		return n.kids[1].shape() | n.kids[2].shape()
	case nCall:
		return n.resultShape()
	}
	return shapeAny
}

func (n *node) resultShape() shape {
	switch n.name {
	case "length", "size", "bytesize", "count", "to_i", "hex":
		return shapeInteger
	case "to_f":
		return shapeOther
	case "to_s", "join", "strip", "upcase", "downcase":
		return shapeString
	case "split", "keys", "values", "map", "collect", "to_a", "chars", "select", "reject", "compact", "uniq", "sort",
		"flatten", "to_hash", "merge", "push":
		return shapeContainer
	case "+", "-", "*", "/", "%", "&", "|", "<<", ">>":
		switch left := n.kids[0].shape(); {
		case left == shapeContainer && n.name != "*":
			return shapeContainer
		case left == shapeInteger && n.kids[1].shape() == shapeInteger:
			return shapeInteger
		}
	}
	return shapeAny
}

func (v *variable) settle() shape {
	if !v.visited {
		v.visited, v.shape = true, shapeAny // the answer for a value that depends on v itself
		var s shape
		for _, value := range v.assigned {
			if value == nil {
				return shapeAny
			}
			s |= value.shape()
		}
		v.shape = s
	}
	return v.shape
}
