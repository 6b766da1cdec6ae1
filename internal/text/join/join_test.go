package join

import (
	"slices"
	"strings"
	"testing"
)

// FuzzResume gives each byte as a piece: its low bits name the stream, and the next says that it is the last.
func FuzzResume(f *testing.F) {
	f.Add([]byte{0, 1, 4, 2, 5, 0, 6, 4, 1})
	f.Add([]byte{4, 0, 5, 5, 4, 1, 0, 4})
	f.Fuzz(func(t *testing.T, pieces []byte) {
		kind := &Kind{Limit: 1 << 30}
		var done []span
		j := Joiner[int64]{Emit: func(_ Key, l Line[int64]) { done = append(done, span{l.From, l.To}) }}
		starts := map[byte]int64{}
		for i, piece := range pieces {
			stream, last, at := piece&3, piece&4 != 0, int64(i)
			j.Piece(Key{kind, string('a' + stream)}, Line[int64]{Text: "x", From: at, To: at}, last)
			if _, open := starts[stream]; last {
				delete(starts, stream)
			} else if !open {
				starts[stream] = at
			}
			resume, holds := j.Resume()
			if holds != (len(starts) > 0) {
				t.Fatalf("at %d it holds: %v", i, holds)
			}
			for _, start := range starts {
				if resume > start || slices.ContainsFunc(done, func(s span) bool { return s.from < resume && resume <= s.to }) {
					t.Fatalf("at %d it would resume at %d, with lines %v and starts %v", i, resume, done, starts)
				}
			}
		}
	})
}

func FuzzParseCRI(f *testing.F) {
	f.Add("2024-03-05T10:00:01Z stdout F:x a b")
	f.Add("t stderr P")
	f.Fuzz(func(t *testing.T, line string) {
		e, ok := ParseCRI(line)
		if ok && (!strings.HasPrefix(line, e.Time+" "+e.Stream+" "+e.Flag) || !strings.HasSuffix(line, e.Text)) {
			t.Errorf("%q gives %+v", line, e)
		}
	})
}
