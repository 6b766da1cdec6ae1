//go:build linux || darwin

package deflate

import (
	"bytes"
	"math/rand/v2"
	"os"
	"syscall"
	"testing"
)

// fenced returns a page between two that cannot be touched.
func fenced(t *testing.T) []byte {
	page := os.Getpagesize()
	memory, err := syscall.Mmap(-1, 0, 3*page, syscall.PROT_NONE, syscall.MAP_ANON|syscall.MAP_PRIVATE)
	if err == nil {
		t.Cleanup(func() { _ = syscall.Munmap(memory) })
		err = syscall.Mprotect(memory[page:2*page], syscall.PROT_READ|syscall.PROT_WRITE)
	}
	if err != nil {
		t.Fatal(err)
	}
	return memory[page : 2*page : 2*page]
}

// atBothEnds calls check with a copy of data at the start of the page, and then at its end.
func atBothEnds(page, data []byte, check func(data []byte)) {
	for _, place := range [][]byte{page[:len(data):len(data)], page[len(page)-len(data):]} {
		copy(place, data)
		check(place)
	}
}

func TestNothingOutsideTheBuffersIsTouched(t *testing.T) {
	in, out, r := fenced(t), fenced(t), rand.New(rand.NewPCG(5, 5))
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
