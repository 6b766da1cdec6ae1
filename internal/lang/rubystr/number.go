package rubystr

import (
	"math"
	"math/big"
	"strconv"
	"strings"

	"github.com/sluice/sluice/event"
)

// Float is Ruby's Float(): all of s, apart from white space round it, must be a decimal or
// hexadecimal number. Single underscores may stand between digits.
func Float(s string) (float64, bool) {
	s = TrimSpace(s)
	_, rest := cutSign(s)
	if rest == "" || rest[0] != '.' && rest[0]-'0' > 9 { // Go would also read inf and nan
		return 0, false
	}
	hex := len(rest) > 1 && rest[1]|0x20 == 'x'
	s, ok := dropUnderscores(s, hex)
	if hex && !strings.ContainsAny(s, "pP") {
		s += "p0"
	}
	f, err := strconv.ParseFloat(s, 64)
	return f, ok && (err == nil || f != 0) // out of range gives infinity, as in Ruby
}

// Integer is Ruby's Integer(): all of s, apart from white space round it, must be an integer, in
// the base that a prefix of 0x, 0b, 0d, 0o or 0 names.
func Integer(s string) (event.Value, bool) {
	s = TrimSpace(s)
	if s != "" && s[0] != '0' && AllDigits(s) {
		return event.ToInt(s), true
	}
	sign, digits := cutSign(s)
	base := 10
	if len(digits) > 1 && digits[0] == '0' {
		base = 8
		if at := strings.IndexByte("bodx", digits[1]|0x20); at >= 0 {
			base, digits = [...]int{2, 8, 10, 16}[at], digits[2:]
		}
	}
	digits, ok := dropUnderscores(digits, base == 16)
	if !ok || digits == "" || digits[0] == '-' || digits[0] == '+' {
		return event.Value{}, false
	}
	if base == 10 {
		return event.ToInt(sign + digits), AllDigits(digits)
	}
	if len(digits) > MaxDigits {
		return event.Value{}, false
	}
	n, ok := new(big.Int).SetString(sign+digits, base)
	if !ok {
		return event.Value{}, false
	}
	return event.BigInt(n), true
}

// MaxDigits bounds the integers that an exponent or a change of base may produce.
const MaxDigits = 10_000

// Truncate is Ruby's BigDecimal(s).to_i: the exact whole part of a decimal number, which may have
// an exponent.
func Truncate(s string) (event.Value, bool) {
	s, ok := dropUnderscores(TrimSpace(s), false)
	sign, s := cutSign(s)
	exponent := 0
	if at := strings.IndexAny(s, "eEdD"); at >= 0 {
		n, err := strconv.ParseInt(s[at+1:], 10, 32)
		s, exponent, ok = s[:at], int(n), ok && err == nil && n <= MaxDigits
	}
	whole, fraction, _ := strings.Cut(s, ".")
	if !ok || len(whole)+len(fraction) == 0 || !AllDigits(whole) || !AllDigits(fraction) {
		return event.Value{}, false
	}
	if exponent > 0 {
		whole += fraction[:min(exponent, len(fraction))] + strings.Repeat("0", max(exponent-len(fraction), 0))
	} else {
		whole = whole[:max(len(whole)+exponent, 0)]
	}
	return event.ToInt(sign + whole), true
}

// TruncateFloat is Ruby's Float#to_i. It reports false for NaN and the infinities.
func TruncateFloat(f float64) (event.Value, bool) {
	switch {
	case math.Abs(f) < 1<<63:
		return event.Int(int64(f)), true
	case math.IsNaN(f) || math.IsInf(f, 0):
		return event.Value{}, false
	}
	n, _ := big.NewFloat(f).Int(nil)
	return event.BigInt(n), true
}

// AllDigits reports whether s holds nothing but ASCII digits.
func AllDigits(s string) bool {
	for i := range len(s) {
		if s[i]-'0' > 9 {
			return false
		}
	}
	return true
}

// TrimSpace removes ASCII white space from both ends.
func TrimSpace(s string) string {
	for s != "" && IsSpace(s[0]) {
		s = s[1:]
	}
	for s != "" && IsSpace(s[len(s)-1]) {
		s = s[:len(s)-1]
	}
	return s
}

func cutSign(s string) (sign, rest string) {
	if s != "" && (s[0] == '-' || s[0] == '+') {
		return s[:1], s[1:]
	}
	return "", s
}

// dropUnderscores reports false unless each underscore stands between two digits.
func dropUnderscores(s string, hex bool) (string, bool) {
	digit := func(i int) bool { return 0 <= i && i < len(s) && (s[i]-'0' <= 9 || hex && s[i]|0x20-'a' < 6) }
	for i := range len(s) {
		if s[i] == '_' && (!digit(i-1) || !digit(i+1)) {
			return s, false
		}
	}
	return strings.ReplaceAll(s, "_", ""), true
}
