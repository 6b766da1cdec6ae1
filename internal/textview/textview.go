// Package textview makes strings of bytes without copying them.
package textview

import "unsafe"

// Of returns b as a string. Nothing may write to b afterwards.
func Of(b []byte) string { return unsafe.String(unsafe.SliceData(b), len(b)) }
