package cond

import (
	"errors"
	"math/big"
	"strconv"
	"strings"
	"sync"

	"github.com/sluice/sluice/event"
)

// This file holds the tokens that conditions share with the rest of the Logstash language.

// maxDigits keeps the conversion of a number, which is quadratic, quick.
const maxDigits = 1000

// QuotedLen returns the length of the string or regex at the start of text, with both of its
// delimiters, or 0 if it never ends. As in Logstash, a delimiter after a backslash never ends it,
// even if that backslash follows another.
func QuotedLen(text string) int {
	for i := 1; ; i++ {
		n := strings.IndexByte(text[i:], text[0])
		if n < 0 {
			return 0
		}
		i += n
		if text[i-1] != '\\' {
			return i + 1
		}
	}
}

// Unescape applies the escapes of config.support_escapes. Any other backslash stays.
func Unescape(s string) string { return escapes().Replace(s) }

var escapes = sync.OnceValue(func() *strings.Replacer {
	return strings.NewReplacer(`\"`, `"`, `\'`, `'`, `\\`, `\`, `\n`, "\n", `\r`, "\r", `\t`, "\t", `\0`, "\x00")
})

// Number reads the number at the start of text, and returns its length, which is 0 if there is
// none. As in Logstash, an integer with a leading zero is octal.
func Number(text string) (event.Value, int, error) {
	digits := strings.TrimPrefix(text, "-")
	rest := strings.TrimLeft(digits, "0123456789")
	if len(rest) == len(digits) {
		return event.Null(), 0, nil
	}
	fraction, isFloat := strings.CutPrefix(rest, ".")
	if isFloat {
		rest = strings.TrimLeft(fraction, "0123456789")
	}
	n := len(text) - len(rest)
	switch {
	case isFloat:
		if f, err := strconv.ParseFloat(text[:n], 64); err == nil {
			return event.Float(f), n, nil
		}
	case n > maxDigits:
	case digits[0] != '0':
		return event.ToInt(text[:n]), n, nil
	default:
		if i, ok := new(big.Int).SetString(text[:n], 8); ok {
			return event.BigInt(i), n, nil
		}
		return event.Null(), n, errors.New("a number with a leading zero is octal, so it cannot hold an 8 or a 9")
	}
	return event.Null(), n, errors.New("this number is too large")
}

// SpaceLen returns the length of the white space and comments at the start of text.
func SpaceLen(text string) int {
	for i := 0; i < len(text); i++ {
		switch text[i] {
		case ' ', '\t', '\r', '\n':
		case '#':
			n := strings.IndexByte(text[i:], '\n')
			if n < 0 {
				return len(text)
			}
			i += n
		default:
			return i
		}
	}
	return len(text)
}

// WordLen returns the length of the letters, digits and underscores at the start of text.
func WordLen(text string) int {
	for i := range len(text) {
		if c := text[i]; c != '_' && (c < '0' || c > '9') && (c|0x20 < 'a' || c|0x20 > 'z') {
			return i
		}
	}
	return len(text)
}

// IsCurlyQuote reports whether r is a quote as word processors write it.
func IsCurlyQuote(r rune) bool { return '‘' <= r && r <= '‟' }

// IsOddSpace reports whether r looks like a space, or like nothing, but is not white space to
// Logstash or YAML.
func IsOddSpace(r rune) bool {
	return r == '\u00A0' || '\u2000' <= r && r <= '\u200D' || r == '\u202F' || r == '\u2060' || r == '\u3000' || r == '\uFEFF'
}
