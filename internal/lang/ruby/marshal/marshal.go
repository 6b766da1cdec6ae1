// Package marshal reads and writes event values in Ruby's Marshal format 4.8.
package marshal

import (
	"math/big"
	"slices"
	"strconv"
	"strings"

	"github.com/sluice/sluice/event"
)

// Version starts every message.
const Version = "\x04\x08"

// AppendLong appends a length, an index or a small integer: in one byte if it is near 0, and
// otherwise as a signed count of bytes and then those bytes, lowest first.
func AppendLong(dst []byte, n int) []byte {
	switch {
	case n == 0:
		return append(dst, 0)
	case 0 < n && n < 123:
		return append(dst, byte(n+5))
	case -124 < n && n < 0:
		return append(dst, byte(n-5))
	}
	at := len(dst)
	for dst = append(dst, 0); n != 0 && n != -1; n >>= 8 {
		dst = append(dst, byte(n))
	}
	dst[at] = byte((len(dst) - at - 1) * (n | 1))
	return dst
}

// CutLong reads what AppendLong wrote from the start of s. It reports false if s ends early.
func CutLong(s string) (n int, rest string, ok bool) {
	if s == "" {
		return 0, "", false
	}
	count, s := int(int8(s[0])), s[1:]
	size := max(count, -count)
	switch {
	case count > 4:
		return count - 5, s, true
	case count < -4:
		return count + 5, s, true
	case size > len(s):
		return 0, "", false
	}
	for i := range size {
		n |= int(s[i]) << (8 * i)
	}
	if count < 0 {
		n -= 1 << (8 * size)
	}
	return n, s[size:], true
}

// AppendInteger appends an integer of any size with its tag, and reports whether it became a
// Bignum, which counts as an object that links can refer to.
func AppendInteger(dst []byte, v event.Value) (_ []byte, isBignum bool) {
	if n, ok := v.Int(); ok && -1<<30 <= n && n < 1<<30 {
		return AppendLong(append(dst, 'i'), int(n)), false
	}
	n := v.BigInt()
	digits := n.FillBytes(make([]byte, (n.BitLen()+15)/16*2))
	slices.Reverse(digits)
	return append(AppendLong(append(dst, 'l', "-++"[n.Sign()+1]), len(digits)/2), digits...), true
}

// Bignum returns the integer that has this sign and these bytes, lowest first.
func Bignum(sign byte, digits string) event.Value {
	highFirst := []byte(digits)
	slices.Reverse(highFirst)
	n := new(big.Int).SetBytes(highFirst)
	if sign == '-' {
		n.Neg(n)
	}
	return event.BigInt(n)
}

// AppendFloat appends a float with its tag.
func AppendFloat(dst []byte, f float64) []byte {
	text := strings.ToLower(strings.TrimPrefix(strconv.FormatFloat(f, 'g', -1, 64), "+")) // inf, -inf and nan
	return append(AppendLong(append(dst, 'f'), len(text)), text...)
}
