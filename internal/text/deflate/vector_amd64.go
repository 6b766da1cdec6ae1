//go:build !purego

package deflate

import "golang.org/x/sys/cpu"

// vector says that the functions below may be called. Each does the common part of a loop that is
// also written in Go, with the same result, and leaves the rest to that loop.
var vector = cpu.X86.HasAVX2 && cpu.X86.HasBMI2 && cpu.X86.HasBMI1

// searchVector is the loop of matcher.search, for the places before limit.
//
//go:noescape
func searchVector(m *matcher, src []byte, limit int)

// putVector is the loop of bitWriter.putTokens.
//
//go:noescape
func putVector(w *bitWriter, tokens []token, b *blockCodes)

// decodeVector is the loop of inflater.decode. It stops before a long code, the end of the block and
// anything corrupt.
//
//go:noescape
func decodeVector(f *inflater, src []byte, at uint64, end uint) (newAt uint64, newEnd uint)

// sumVector adds up data, which is whole groups of 32 bytes. In weighted, each byte counts as often
// as its distance from the end.
//
//go:noescape
func sumVector(data []byte) (total, weighted uint64)
