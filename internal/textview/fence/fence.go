//go:build linux || darwin

// Package fence lets tests catch assembly that touches memory outside its slices.
package fence

import (
	"os"
	"syscall"
	"testing"
)

// Page returns a page between two that cannot be touched.
func Page(t testing.TB) []byte {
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
