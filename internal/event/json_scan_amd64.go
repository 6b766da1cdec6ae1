//go:build !purego

package event

// These are plainPrefixGo and escapeASCIIGo on SSE2, which every amd64 processor has. They read
// up to 15 bytes past the end of s, but never into the next page.

//go:noescape
func plainPrefix(s string) int

//go:noescape
func escapeASCII(dst []byte, s string) (written, read int)
