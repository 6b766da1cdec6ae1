//go:build linux || darwin

package event

import (
	"bytes"
	"os"
	"syscall"
	"testing"

	"github.com/sluice/sluice/internal/textview"
)

func TestScansNeverReadIntoTheNextPage(t *testing.T) {
	page := os.Getpagesize()
	memory, err := syscall.Mmap(-1, 0, 2*page, syscall.PROT_READ|syscall.PROT_WRITE, syscall.MAP_ANON|syscall.MAP_PRIVATE)
	if err == nil {
		err = syscall.Mprotect(memory[page:], syscall.PROT_NONE)
	}
	if err != nil {
		t.Fatal(err)
	}
	for _, filler := range []string{"a", `abcdefg"`, `abcde\"`, `\\\\\\\\`, "abcdefghijk\n"} {
		copy(memory[:page], bytes.Repeat([]byte(filler), page))
		for start := page - 50; start <= page; start++ {
			for end := start; end <= page; end++ {
				wantTwinsToAgree(t, textview.Of(memory[start:end]))
			}
		}
	}
	if err := syscall.Munmap(memory); err != nil {
		t.Error(err)
	}
}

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

func TestScansStayWithinTheRoomThatTheyAskFor(t *testing.T) {
	in, out := fenced(t), fenced(t)
	for _, filler := range []string{"a", `"`, `\`, `abcde\"`, "abcdefghijk\n"} {
		copy(in, bytes.Repeat([]byte(filler), len(in)))
		for n := range 200 {
			for _, s := range []string{textview.Of(in[:n]), textview.Of(in[len(in)-n:])} {
				wantTwinsToAgree(t, s)
				onEachInstructionSet(func() {
					escapeASCII(out[len(out)-2*n-escapeSlack:], s)
					unescapeASCII(out[len(out)-n-escapeSlack:], s)
					escapeFields(out[len(out)-4*n-fieldSlack:], []Field{{s, String(s)}})
					escapeFields(out[len(out)-2*(n+wroteKey)-fieldSlack:], []Field{{s, Null()}})
				})
			}
		}
	}
}
