package useragent

import (
	"math/bits"
	"slices"
)

// maxNeeds is how many of a rule's sets of required literals are looked for.
const maxNeeds = 4

// prefilter finds, in one pass over an agent, the few rules whose required literals it contains.
// It is read-only.
type prefilter struct {
	literals *literalSet
	// marks[meets[s]:meets[s+1]] are for the literal whose state is s, and those that it ends with.
	meets   []int32
	marks   []mark
	unasked []needs // the needs that rules do not have, which count as met
	rules   int
}

// needs has, for 64 rules, a bit for each whose first, second and further need is met.
type needs [maxNeeds]uint64

// mark is the rules of one needs, whose need of one rank a literal meets.
type mark struct {
	group, rank int32
	rules       uint64
}

// newPrefilter takes the sets of required literals of each rule, the most selective first.
func newPrefilter(rules [][][]string) *prefilter {
	p := &prefilter{rules: len(rules), unasked: make([]needs, len(rules)/64+1)}
	var literals []string
	var marks []mark // of each literal
	for rule, sets := range rules {
		sets = slices.DeleteFunc(sets, func(set []string) bool { // a single character is in most agents
			return slices.ContainsFunc(set, func(text string) bool { return len(text) < 2 })
		})
		for rank := range maxNeeds {
			m := mark{int32(rule / 64), int32(rank), 1 << (rule % 64)}
			if rank >= len(sets) {
				p.unasked[m.group][rank] |= m.rules
				continue
			}
			for _, text := range sets[rank] {
				literals, marks = append(literals, text), append(marks, m)
			}
		}
	}
	var states []uint16
	p.literals, states = newLiteralSet(literals)
	own := map[uint16][]mark{}
	for i, state := range states {
		own[state] = marks[i].addTo(own[state])
	}
	p.gather(own)
	return p
}

// gather fills meets and marks from the marks of each literal, by its state.
func (p *prefilter) gather(own map[uint16][]mark) {
	p.meets = make([]int32, 1, len(p.literals.next)+1)
	for state := range uint16(len(p.literals.next)) {
		var marks []mark
		for literal := state; own[literal] != nil; literal = p.literals.shorter[literal] {
			for _, m := range own[literal] {
				marks = m.addTo(marks)
			}
		}
		p.marks = append(p.marks, marks...)
		p.meets = append(p.meets, int32(len(p.marks)))
	}
}

func (m mark) addTo(marks []mark) []mark {
	i := slices.IndexFunc(marks, func(old mark) bool { return old.group == m.group && old.rank == m.rank })
	if i < 0 {
		return append(marks, m)
	}
	marks[i].rules |= m.rules
	return marks
}

// scan is one worker's use of a prefilter.
type scan struct {
	*prefilter
	met []needs
}

// run finds the literals in agent, for the calls of next that follow.
func (s *scan) run(agent string) {
	s.met = append(s.met[:0], s.unasked...)
	var room [scanPiece + longestLiteral]uint16
	for start := 0; start < len(agent); start += scanPiece - longestLiteral {
		for _, literal := range s.literals.scan(agent[start:min(start+scanPiece, len(agent))], &room) {
			for _, m := range s.marks[s.meets[literal]:s.meets[int(literal)+1]] {
				s.met[m.group][m.rank] |= m.rules
			}
		}
	}
}

// next returns the first rule from this one on that may match the agent, or the number of rules.
func (s *scan) next(rule int) int {
	for ; rule < s.rules; rule = rule&^63 + 64 {
		candidates := ^uint64(0)
		for _, met := range &s.met[rule/64] {
			candidates &= met
		}
		candidates >>= rule % 64
		if candidates != 0 {
			return rule + bits.TrailingZeros64(candidates)
		}
	}
	return s.rules
}
