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
