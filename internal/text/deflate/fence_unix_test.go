//go:build linux || darwin

package deflate

import (
	"bytes"
	"math/rand/v2"
	"testing"

	"github.com/sluice/sluice/internal/textview/fence"
)

// atBothEnds calls check with a copy of data at the start of the page, and then at its end.
func atBothEnds(page, data []byte, check func(data []byte)) {
	for _, place := range [][]byte{page[:len(data):len(data)], page[len(page)-len(data):]} {
		copy(place, data)
		check(place)
	}
}

func TestNothingOutsideTheBuffersIsTouched(t *testing.T) {
	in, out, r := fence.Page(t), fence.Page(t), rand.New(rand.NewPCG(5, 5))
	noise := make([]byte, 700)
	for i := range noise {
		noise[i] = byte(r.ExpFloat64() * 9)
	}
	for _, whole := range [][]byte{make([]byte, 700), logLines(5)[:700], noise} {
		for n := range len(whole) {
			want := AppendGzip(nil, whole[:n])
			atBothEnds(in, whole[:n], func(text []byte) {
				if got := AppendGzip(out[len(out)-len(want)-n%24:][:0], text); !bytes.Equal(got, want) {
					t.Fatalf("%q is packed differently beside a fence", text)
				}
			})
		}
		packed := AppendGzip(nil, whole)
		for n := range len(packed) + 1 {
			atBothEnds(in, packed[:n], func(data []byte) {
				bothWays(func() {
					got, err := readAll(NewGzipReader(data))
					if (err == nil) != (n == len(packed)) || !bytes.HasPrefix(whole, got) {
						t.Fatalf("%d of %d bytes gave %q and %v", n, len(packed), got, err)
					}
				})
			})
		}
	}
}
