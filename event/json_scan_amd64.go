//go:build !purego

package event

// These are the functions of json_scan.go on SSE2, which every amd64 processor has. They read
// up to 15 bytes past the end of s, but never into the next page.

//go:noescape
func plainPrefix(s string) int

//go:noescape
func escapeASCII(dst []byte, s string) (written, read int)

//go:noescape
func escapeFields(dst []byte, fields []Field) (written, whole, read int)

//go:noescape
func unescapeASCII(dst []byte, s string) (written, read int)
