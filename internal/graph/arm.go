package graph

import (
	"unicode/utf8"

	"github.com/sluice/sluice/plugin"
)

// At returns the place in the source of the given byte of the condition.
func (a Arm) At(offset int) plugin.Pos {
	offset = min(offset, len(a.Condition))
	// Quoting only adds characters and folds line breaks, so the condition is found in order.
	want, next := a.Condition, 0
	for i, r := range a.Written {
		c, size := utf8.DecodeRuneInString(want[next:])
		if next == len(want) || r == c || r == '\n' && c == ' ' {
			if next >= offset {
				return a.Pos.Advance(a.Written[:i])
			}
			next += size
		}
	}
	return a.Pos.Advance(a.Condition[:offset])
}
