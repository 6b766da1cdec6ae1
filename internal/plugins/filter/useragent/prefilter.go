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
	meets    [][]mark // by the number of a literal
	unasked  []needs  // the needs that rules do not have, which count as met
	rules    int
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
	numbers := map[string]int{}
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
				if _, known := numbers[text]; !known {
					numbers[text], literals, p.meets = len(literals), append(literals, text), append(p.meets, nil)
				}
				p.meets[numbers[text]] = m.addTo(p.meets[numbers[text]])
			}
		}
	}
	p.literals = newLiteralSet(literals)
	return p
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
	for literal := range s.literals.in(agent) {
		for _, m := range s.meets[literal] {
			s.met[m.group][m.rank] |= m.rules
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
