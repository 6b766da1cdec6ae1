package useragent

import "iter"

// literalSet finds many literals in one pass over a text, whatever the case of A to Z in it, by the
// method of Aho and Corasick. It is read-only.
type literalSet struct {
	columns [256]uint8
	// table has a row for each prefix of a literal: the columns below, then the next row for each
	// character. The empty prefix is at 0.
	table []int32
}

const (
	columnLongest = iota // the row of the longest literal that the prefix ends with, or 0
	columnShorter        // the same, but for the whole prefix
	columnNumber         // of the literal that is the whole prefix
	columnOther          // for the characters that no literal has
)

// newLiteralSet takes literals that are distinct, not empty, and have none of A to Z.
func newLiteralSet(literals []string) *literalSet {
	s, width, prefixes := new(literalSet), int32(columnOther+1), map[string]bool{"": true}
	for c := range s.columns {
		s.columns[c] = columnOther
	}
	for _, text := range literals {
		for i, c := range []byte(text) {
			prefixes[text[:i+1]] = true
			if s.columns[c] == columnOther {
				s.columns[c], width = uint8(width), width+1
			}
		}
	}
	copy(s.columns['A':'Z'+1], s.columns['a':])
	s.table = make([]int32, len(prefixes)*int(width))
	free := width
	for number, text := range literals {
		var row int32
		for _, c := range []byte(text) {
			next := &s.table[row+int32(s.columns[c])]
			if *next == 0 {
				*next, free = free, free+width
			}
			row = *next
		}
		s.table[row+columnLongest], s.table[row+columnNumber] = row, int32(number)
	}
	s.link(width)
	return s
}

// link completes each row of the trie from that of its longest proper suffix, short ones first.
func (s *literalSet) link(width int32) {
	type prefix struct{ row, suffix int32 }
	for queue := []prefix{{}}; len(queue) > 0; queue = queue[1:] {
		p := queue[0]
		row, suffix := s.table[p.row:][:width], s.table[p.suffix:][:width]
		row[columnShorter] = suffix[columnLongest]
		if row[columnLongest] == 0 {
			row[columnLongest] = row[columnShorter]
		}
		for c := columnOther; c < len(row); c++ {
			switch {
			case row[c] == 0:
				row[c] = suffix[c]
			case p.row == 0:
				queue = append(queue, prefix{row: row[c]})
			default:
				queue = append(queue, prefix{row[c], suffix[c]})
			}
		}
	}
}

// in yields the number of the literal at each occurrence in text.
func (s *literalSet) in(text string) iter.Seq[int32] {
	return func(yield func(int32) bool) {
		table, row := s.table, int32(0)
		for _, c := range []byte(text) {
			row = table[row+int32(s.columns[c])]
			for found := table[row+columnLongest]; found != 0; found = table[found+columnShorter] {
				if !yield(table[found+columnNumber]) {
					return
				}
			}
		}
	}
}
