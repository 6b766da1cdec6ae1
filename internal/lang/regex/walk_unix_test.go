//go:build linux || darwin

package regex

import (
	"os"
	"strings"
	"syscall"
	"testing"

	"github.com/sluice/sluice/internal/textview"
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

func TestWalkReadsNothingOutsideTheText(t *testing.T) {
	page := fenced(t)
	re := mustCompile(t, `\A(\S*) connection from ([^;]*)`)
	m := re.NewMatcher()
	for run := range 70 {
		line := strings.Repeat("x", run) + " connection from " + strings.Repeat("é.", 24)
		for n := range len(line) + 1 {
			want := describe(re.NewMatcher(), line[:n], 0)
			for _, place := range [][]byte{page[:n], page[len(page)-n:]} {
				copy(place, line)
				if got := inOnePass(m, textview.Of(place)); got != want {
					t.Fatalf("%q: got %s, want %s", place, got, want)
				}
			}
		}
	}
}
