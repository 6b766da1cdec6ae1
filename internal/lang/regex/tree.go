package regex

import (
	"slices"
	"unicode/utf8"
)

type kind uint8

const (
	kindConcat    kind = iota // subs in order; with none, the empty pattern
	kindLiteral               // text
	kindClass                 // one character of class
	kindAlternate             // the first of subs that leads to a match
	kindRepeat                // subs[0], min to max times
	kindCapture               // subs[0], recorded as group
	kindAtomic                // subs[0], never entered again by backtracking
	kindAhead                 // subs[0] must (or, if negated, must not) match here
	kindBehind                // the same, starting min characters back
	kindAssert                // the zero-width test assertion
	kindKeep                  // \K
	kindCluster               // \X
	kindBackref               // the text of one of refs
	kindCall                  // the pattern of group
	kindIf                    // subs[0] if one of refs is set, else subs[1]
	kindAbsent                // text that holds no match of subs[0]
)

type assertion int32

const (
	atLineStart assertion = iota
	atLineEnd
	atTextStart
	atTextEnd
	atLastLineEnd
	atSearchStart
	atWordEdge
	offWordEdge
	atASCIIWordEdge
	offASCIIWordEdge
)

// unbounded is the max of a repeat without an upper limit.
const unbounded = -1

// node is a piece of a parsed pattern.
type node struct {
	kind      kind
	lazy      bool
	negated   bool
	looped    bool // the required turns of this repeat are tested for progress too; see loops
	fold      bool // a back-reference ignores case
	assertion assertion
	offset    int
	min, max  int
	group     int
	text      string // a literal, or the name in a reference
	refs      []int
	class     *class
	subs      []*node

	// Set by measure.
	first byteSet // the next byte, whenever the node matches and consumes something
	pass  byteSet // the next byte, whenever it matches and consumes nothing
	empty bool    // it may consume nothing
	size  int     // nodes in the subtree
}

// tree is a whole parsed pattern.
type tree struct {
	root     *node
	names    []string // by group number
	groups   []*node  // by group number; 0 is the root
	hasCalls bool
	// stateful is set when matching depends on more than the instruction and the position.
	stateful bool
}

func wrap(k kind, sub *node) *node { return &node{kind: k, offset: sub.offset, subs: []*node{sub}} }

// join makes a sequence or an alternation, unless there is only one part.
func join(k kind, subs []*node) *node {
	if len(subs) == 1 {
		return subs[0]
	}
	return &node{kind: k, subs: subs}
}

func (n *node) walk(visit func(*node)) {
	visit(n)
	for _, sub := range n.subs {
		sub.walk(visit)
	}
}

func (n *node) contains(k kind) bool {
	return n.kind == k || slices.ContainsFunc(n.subs, func(sub *node) bool { return sub.contains(k) })
}

// head returns the bytes at which n can start, given those at which whatever follows can.
func (n *node) head(follow byteSet) byteSet { return n.first.or(n.pass.and(follow)) }

// measure fills in the derived fields of n from those of its children.
func (n *node) measure() *node {
	n.first, n.pass, n.empty, n.size = byteSet{}, anyByte(), true, 1
	for _, sub := range n.subs {
		n.size += sub.size
	}
	switch n.kind {
	case kindLiteral:
		n.first.add(int(n.text[0]))
		n.empty = false
	case kindClass:
		n.first, n.empty = n.class.first, false
	case kindCluster:
		n.first, n.empty = anyByte(), false
	case kindConcat, kindCapture, kindAtomic:
		for _, sub := range n.subs {
			n.first = n.first.or(n.pass.and(sub.first))
			n.pass = n.pass.and(sub.pass)
			if n.empty = sub.empty; !n.empty {
				break
			}
		}
	case kindAlternate, kindIf:
		n.pass, n.empty = byteSet{}, false
		for _, sub := range n.subs {
			n.first, n.pass, n.empty = n.first.or(sub.first), n.pass.or(sub.pass), n.empty || sub.empty
		}
	case kindRepeat:
		n.first = n.subs[0].first
		if n.min > 0 {
			n.pass, n.empty = n.subs[0].pass, n.subs[0].empty
		}
	case kindAhead:
		if sub := n.subs[0]; !n.negated {
			n.pass = sub.head(anyByte())
		} else if sub.kind == kindClass {
			n.pass[0], n.pass[1] = ^sub.first[0], ^sub.first[1]
		}
	case kindAssert:
		if a := n.assertion; a == atLineEnd || a == atLastLineEnd || a == atTextEnd {
			n.pass = byteSet{}
			n.pass.add('\n')
			n.pass.add(endOfText)
		}
	case kindBackref, kindCall, kindAbsent:
		n.first = anyByte()
	}
	if !n.empty {
		n.pass = byteSet{}
	}
	return n
}

func (n *node) measureAll() *node {
	for _, sub := range n.subs {
		sub.measureAll()
	}
	return n.measure()
}

// fixedWidth returns how many characters every match of n has, or -1 if that varies.
func (n *node) fixedWidth() int {
	switch n.kind {
	case kindLiteral:
		return utf8.RuneCountInString(n.text)
	case kindClass:
		return 1
	case kindAssert, kindKeep, kindBehind:
		return 0
	case kindConcat, kindCapture:
		total := 0
		for _, sub := range n.subs {
			w := sub.fixedWidth()
			if total += w; w < 0 || total > maxLookBehind {
				return -1
			}
		}
		return total
	case kindAlternate:
		w := n.subs[0].fixedWidth()
		for _, sub := range n.subs[1:] {
			if sub.fixedWidth() != w {
				return -1
			}
		}
		return w
	case kindRepeat:
		if w := n.subs[0].fixedWidth(); w >= 0 && n.min == n.max && w <= maxLookBehind/max(n.min, 1) {
			return w * n.min
		}
	}
	return -1
}
