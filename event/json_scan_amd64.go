//go:build !purego

package event

import "golang.org/x/sys/cpu"

// These are the functions of json_scan.go on AVX-512 where the processor has it, and otherwise on
// SSE2, which every amd64 processor has. The SSE2 ones read up to 15 bytes past the end of s, but
// never into the next page.

var useAVX512 = cpu.X86.HasAVX512BW && cpu.X86.HasAVX512VL && cpu.X86.HasAVX512VBMI2 &&
	cpu.X86.HasBMI1 && cpu.X86.HasBMI2 && cpu.X86.HasPOPCNT

//go:noescape
func plainPrefix(s string) int

//go:noescape
func escapeASCII(dst []byte, s string) (written, read int)

//go:noescape
func escapeFields(dst []byte, fields []Field) (written, whole, read int)

//go:noescape
func unescapeASCII(dst []byte, s string) (written, read int)

//go:noescape
func plainPrefixAVX512(s string) int //nolint:unused // the assembly jumps to it

//go:noescape
func escapeASCIIAVX512(dst []byte, s string) (written, read int) //nolint:unused // the assembly jumps to it

//go:noescape
func escapeFieldsAVX512(dst []byte, fields []Field) (written, whole, read int) //nolint:unused // the assembly jumps to it

//go:noescape
func unescapeASCIIAVX512(dst []byte, s string) (written, read int) //nolint:unused // the assembly jumps to it
