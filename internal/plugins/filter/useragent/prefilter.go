package useragent

import "slices"

// prefilter finds, in one pass over an agent, the few rules whose required literals it contains.
// It is read-only once built.
type prefilter struct {
	// buckets holds the numbers of the literals, by a hash of their first three bytes.
	buckets  [1 << bucketBits]int32 // the first in the chain, or 0
	literals []literal              // from 1
	numbers  map[string]int32
	// needs holds, for each rule, the further sets of literals of which one each must be present.
	needs [][][]int32
	// always are the rules with no useful literal.
	always []int32
}

type literal struct {
	text  string
	next  int32   // in the same bucket
	rules []int32 // whose most selective set it is in
}

const bucketBits = 14

// bucket hashes the start of a literal. For one of two bytes, c is 0.
func bucket(a, b, c byte) uint32 {
	return (uint32(a) | uint32(b)<<8 | uint32(c)<<16) * 0x9E3779B1 >> (32 - bucketBits)
}

func newPrefilter() *prefilter {
	return &prefilter{literals: make([]literal, 1), numbers: map[string]int32{}}
}

// add takes the required literals of the next rule, the most selective set first.
func (p *prefilter) add(sets [][]string) {
	rule := int32(len(p.needs))
	var needs [][]int32
	for _, set := range sets {
		if slices.ContainsFunc(set, func(text string) bool { return len(text) < 2 }) {
			continue
		}
		numbers := make([]int32, len(set))
		for i, text := range set {
			numbers[i] = p.number(text)
		}
		needs = append(needs, numbers)
	}
	if needs == nil {
		p.always, p.needs = append(p.always, rule), append(p.needs, nil)
		return
	}
	for _, n := range needs[0] {
		p.literals[n].rules = append(p.literals[n].rules, rule)
	}
	p.needs = append(p.needs, needs[1:])
}

func (p *prefilter) number(text string) int32 {
	n, ok := p.numbers[text]
	if !ok {
		var start [3]byte
		copy(start[:], text)
		head := &p.buckets[bucket(start[0], start[1], start[2])]
		n = int32(len(p.literals))
		p.literals = append(p.literals, literal{text: text, next: *head})
		*head, p.numbers[text] = n, n
	}
	return n
}

type bitSet []uint64

func newBitSet(size int) bitSet   { return make(bitSet, size/64+1) }
func (s bitSet) add(i int32)      { s[i>>6] |= 1 << (i & 63) }
func (s bitSet) has(i int32) bool { return s[i>>6]&(1<<(i&63)) != 0 }

// scan is one worker's use of a prefilter.
type scan struct {
	*prefilter
	lower               []byte
	present, candidates bitSet
}

func (p *prefilter) newScan() scan {
	return scan{prefilter: p, present: newBitSet(len(p.literals)), candidates: newBitSet(len(p.needs))}
}

// run finds the literals in agent, for the calls of mayMatch that follow.
func (s *scan) run(agent string) {
	clear(s.present)
	clear(s.candidates)
	for _, rule := range s.always {
		s.candidates.add(rule)
	}
	s.lower = append(s.lower[:0], agent...)
	text := s.lower
	for i, c := range text {
		if c-'A' < 26 {
			text[i] = c | 0x20
		}
	}
	for ; len(text) > 1; text = text[1:] {
		if n := s.buckets[bucket(text[0], text[1], 0)]; n != 0 {
			s.mark(n, text)
		}
		if len(text) > 2 {
			if n := s.buckets[bucket(text[0], text[1], text[2])]; n != 0 {
				s.mark(n, text)
			}
		}
	}
}

// mark notes the literals, in the chain from n, with which text starts.
func (s *scan) mark(n int32, text []byte) {
	for ; n != 0; n = s.literals[n].next {
		l := &s.literals[n]
		last := len(l.text) - 1
		if last < len(text) && text[last] == l.text[last] && string(text[:last]) == l.text[:last] && !s.present.has(n) {
			s.present.add(n)
			for _, rule := range l.rules {
				s.candidates.add(rule)
			}
		}
	}
}

// mayMatch reports false only if the rule cannot match the agent.
func (s *scan) mayMatch(rule int) bool { return s.candidates.has(int32(rule)) && s.complete(rule) }

func (s *scan) complete(rule int) bool {
	for _, set := range s.needs[rule] {
		if !slices.ContainsFunc(set, s.present.has) {
			return false
		}
	}
	return true
}
