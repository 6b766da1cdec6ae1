package ruby

import (
	"math/big"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/sluice/sluice/event"
	"github.com/sluice/sluice/internal/lang/rubystr"
)

// scanner reads tokens on demand, since what a character means in Ruby depends on what the
// parser expects there.
type scanner struct {
	src string
	i   int
}

func isDigit(c byte) bool  { return '0' <= c && c <= '9' }
func isUpper(c byte) bool  { return 'A' <= c && c <= 'Z' }
func isLetter(c byte) bool { return 'a' <= c && c <= 'z' || isUpper(c) || c == '_' }
func isWord(c byte) bool   { return isLetter(c) || isDigit(c) || c >= utf8.RuneSelf }
func isBlank(c byte) bool  { return c == ' ' || c == '\t' || c == '\r' || c == '\n' }
func oneOf(c byte, set string) bool {
	return strings.IndexByte(set, c) >= 0
}

func isKeyword(word string) bool {
	switch word {
	case "alias", "and", "begin", "break", "case", "class", "def", "defined?", "do", "else", "elsif", "end", "ensure",
		"false", "for", "if", "in", "module", "next", "nil", "not", "or", "redo", "rescue", "retry", "return", "self",
		"super", "then", "true", "undef", "unless", "until", "when", "while", "yield", "__FILE__", "__LINE__", "__ENCODING__":
		return true
	}
	return false
}

// char returns the byte k places ahead, or 0 past the end.
func (s *scanner) char(k int) byte {
	if s.i+k < len(s.src) {
		return s.src[s.i+k]
	}
	return 0
}

// peek skips blanks and comments, but no line end, and returns the next byte.
func (s *scanner) peek() byte {
	for {
		switch c := s.char(0); {
		case c == ' ' || c == '\t' || c == '\r':
			s.i++
		case c == '\\' && s.char(1) == '\n':
			s.i += 2
		case c == '#':
			for s.i < len(s.src) && s.src[s.i] != '\n' {
				s.i++
			}
		default:
			return c
		}
	}
}

func (s *scanner) skipLines() {
	for s.peek() == '\n' {
		s.i++
	}
}

func (s *scanner) sees(text string) bool {
	s.peek()
	return strings.HasPrefix(s.src[s.i:], text)
}

func (s *scanner) accept(text string) bool {
	if !s.sees(text) {
		return false
	}
	s.i += len(text)
	return true
}

// word returns the name or keyword that comes next, with any ? or !, without consuming it.
func (s *scanner) word() string {
	if !isLetter(s.peek()) {
		return ""
	}
	n := 1
	for isWord(s.char(n)) {
		n++
	}
	if oneOf(s.char(n), "?!") && (s.char(n+1) != '=' || oneOf(s.char(n+2), "~>")) {
		n++
	}
	return s.src[s.i : s.i+n]
}

func (s *scanner) keyword(word string) bool {
	return s.word() == word && s.char(len(word)) != ':' && s.accept(word)
}

func (s *scanner) expect(text string) {
	if isLetter(text[0]) && !s.keyword(text) || !isLetter(text[0]) && !s.accept(text) {
		s.unexpected("`" + text + "`")
	}
}

func (s *scanner) unexpected(wanted string) {
	found := s.word()
	switch c := s.peek(); {
	case s.i >= len(s.src):
		malformed(s.i, "expected %s, but the code ends here", wanted)
	case c == '\n':
		malformed(s.i, "expected %s, but the line ends here", wanted)
	case found == "rescue" || found == "ensure":
		lacks(s.i, "`%s`", found)
	case found == "":
		r, _ := utf8.DecodeRuneInString(s.src[s.i:])
		found = string(r)
	}
	malformed(s.i, "expected %s, not `%s`", wanted, found)
}

func (s *scanner) digits(valid func(byte) bool) {
	for valid(s.char(0)) || s.char(0) == '_' && valid(s.char(1)) && valid(s.src[s.i-1]) {
		s.i++
	}
}

// number reads a number, which may start with a minus sign.
func (s *scanner) number() *node {
	at, float := s.i, false
	s.accept("-")
	radix := s.char(0) == '0' && isWord(s.char(1)) && !oneOf(s.char(1), "eE")
	if radix {
		s.digits(func(c byte) bool { return isWord(c) && c != '_' })
	} else {
		s.digits(isDigit)
		if s.char(0) == '.' && isDigit(s.char(1)) {
			s.i, float = s.i+1, true
			s.digits(isDigit)
		}
		if oneOf(s.char(0), "eE") && (isDigit(s.char(1)) || oneOf(s.char(1), "+-") && isDigit(s.char(2))) {
			s.i, float = s.i+2, true
			s.digits(isDigit)
		}
	}
	text := s.src[at:s.i]
	if !isWord(s.char(0)) && len(text) < 400 {
		if f, err := strconv.ParseFloat(strings.ReplaceAll(text, "_", ""), 64); float && err == nil {
			return literal(at, floatValue(f))
		}
		if n, ok := new(big.Int).SetString(text, 0); ok {
			return literal(at, Value{v: event.BigInt(n)})
		}
	}
	lacks(at, "this way to write a number")
	return nil
}

// singleQuoted reads a string after its opening quote.
func (s *scanner) singleQuoted() *node {
	at := s.i - 1
	var text []byte
	for ; s.i < len(s.src); s.i++ {
		if s.char(0) == '\'' {
			s.i++
			return literal(at, stringValue(string(text)))
		}
		if s.char(0) == '\\' && oneOf(s.char(1), `\'`) {
			s.i++
		}
		text = append(text, s.char(0))
	}
	malformed(at, "this string is never closed")
	return nil
}

// escape reads what follows a backslash in a double-quoted string.
func (s *scanner) escape(text []byte) []byte {
	at, c := s.i-1, s.char(0)
	if k := strings.IndexByte("ntrsefvab", c); k >= 0 {
		s.i++
		return append(text, "\n\t\r \x1b\f\v\a\b"[k])
	}
	switch {
	case c == 'u' || c == 'x':
		width := 2
		if c == 'u' {
			width = 4
		}
		digits := s.src[s.i+1 : min(s.i+1+width, len(s.src))]
		n, err := strconv.ParseUint(digits, 16, 32)
		if err == nil && len(digits) == width && utf8.ValidRune(rune(n)) && (c == 'u' || n < utf8.RuneSelf) {
			s.i += 1 + width
			return utf8.AppendRune(text, rune(n))
		}
	case c == '0' && !isDigit(s.char(1)):
		s.i++
		return append(text, 0)
	case !isDigit(c) && !oneOf(c, "cCM\n\r") && s.i < len(s.src):
		s.i++
		return append(text, c)
	}
	lacks(at, "this escape in a string")
	return nil
}

func (s *scanner) seesInterpolation() bool { return s.char(0) == '#' && oneOf(s.char(1), "{@$") }

// regexp reads a pattern after its opening delimiter.
func (s *scanner) regexp(at int, opener, closer byte) *node {
	start := s.i
	for depth := 0; s.char(0) != closer || depth > 0; s.i++ {
		switch c := s.char(0); {
		case s.i >= len(s.src):
			malformed(at, "this regular expression is never closed")
		case c == '\\':
			s.i++
			if oneOf(s.char(0), "\nx") && !oneOf(s.char(1), "01234567") {
				lacks(s.i-1, "this escape in a regular expression")
			}
		case s.seesInterpolation():
			lacks(s.i, "interpolation in a regular expression")
		case c == closer:
			depth--
		case c == opener:
			depth++
		}
	}
	n := &node{kind: nRegexp, at: at, name: s.src[start:s.i]}
	for s.i++; isWord(s.char(0)); s.i++ {
		n.flags += string(s.char(0))
		if !oneOf(s.char(0), "imx") {
			lacks(s.i, "this flag of a regular expression")
		}
	}
	return n
}

// percent reads %w[...] or %r{...}.
func (s *scanner) percent() *node {
	at, form := s.i, s.char(1)
	if k := strings.IndexByte("([{", s.char(2)); k >= 0 && oneOf(form, "wr") {
		s.i += 3
		if form == 'r' {
			return s.regexp(at, "([{"[k], ")]}"[k])
		}
		words, _, closed := strings.Cut(s.src[s.i:], ")]}"[k:k+1])
		if closed && !strings.ContainsAny(words, "\\([{\f\v") {
			s.i += len(words) + 1
			n := &node{kind: nArray, at: at}
			for word := range strings.FieldsFuncSeq(words, rubystr.IsSpace) {
				n.kids = append(n.kids, literal(at, stringValue(word)))
			}
			return n
		}
	}
	lacks(at, "this %% literal")
	return nil
}
