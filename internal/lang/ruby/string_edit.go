package ruby

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"

	"github.com/sluice/sluice/internal/lang/rubystr"
)

// defineEdit defines a method that gives an edited copy, and the one with a ! that edits in place
// and gives nil if that changed nothing.
func defineEdit(d definer[*String], name string, least, most int, edit func(c call, s *String) string) {
	edited := func(c call, s *String) string {
		text := edit(c, s)
		c.step(len(s.text) >> 6)
		c.charge(len(text), 1)
		return text
	}
	d.def(name, least, most, func(c call, s *String) Value { return c.like(s, edited(c, s)) })
	neverNil := isAmong(name, "reverse succ scrub unicode_normalize")
	d.def(name+"!", least, most, func(c call, s *String) Value {
		c.change(s)
		text := edited(c, s)
		if text == s.text && !neverNil {
			return nil
		}
		return c.replace(s, text)
	})
}

// recase applies a change of case, which outside UTF-8 leaves all but ASCII alone.
func recase(s *String, change func(string) string) string {
	if s.encoding == utf8Text || isASCII(s.text) {
		return change(s.text)
	}
	masked := []byte(s.text)
	for i, c := range masked {
		masked[i] = min(c, 0x7f)
	}
	out := []byte(change(string(masked)))
	for i := range out {
		if s.text[i] >= utf8.RuneSelf {
			out[i] = s.text[i]
		}
	}
	return string(out)
}

func swapCase(text string) string {
	var b strings.Builder
	for _, r := range text {
		if unicode.IsUpper(r) {
			b.WriteString(rubystr.Downcase(nil, string(r)))
		} else {
			b.WriteString(rubystr.Upcase(nil, string(r)))
		}
	}
	return b.String()
}

// isBlank reports whether strip removes the character.
func isBlank(r rune) bool { return r == 0 || rubystr.IsSpace(r) }

func chomp(text, ending string) string {
	switch ending {
	case "\n":
		return strings.TrimSuffix(strings.TrimSuffix(text, "\n"), "\r")
	case "":
		for strings.HasSuffix(text, "\n") {
			text = chomp(text, "\n")
		}
	}
	return strings.TrimSuffix(text, ending)
}

// charSet is an argument of tr, delete, count or squeeze, such as "a-z" or "^0-9".
type charSet struct {
	ranges  [][2]rune
	negated bool
}

func parseCharSet(e Encoding, text string, mayNegate bool) (set charSet) {
	chars := e.runes(text)
	if mayNegate && len(chars) > 1 && chars[0] == '^' {
		set.negated, chars = true, chars[1:]
	}
	for ; len(chars) > 0; chars = chars[1:] {
		if len(chars) > 1 && chars[0] == '\\' && strings.ContainsRune(`\-^`, chars[1]) {
			chars = chars[1:]
		}
		first := chars[0]
		if len(chars) > 2 && chars[1] == '-' {
			chars = chars[2:]
		}
		if chars[0] < first {
			raise("ArgumentError", "invalid range \"%c-%c\" in string transliteration", first, chars[0])
		}
		set.ranges = append(set.ranges, [2]rune{first, chars[0]})
	}
	return set
}

// place returns the last position of r in the set as it is written, or -1.
func (set charSet) place(r rune) int {
	place, before := -1, 0
	for _, each := range set.ranges {
		if each[0] <= r && r <= each[1] {
			place = before + int(r-each[0])
		}
		before += int(each[1]-each[0]) + 1
	}
	return place
}

// at returns the character at a position, or the last one.
func (set charSet) at(place int) rune {
	for _, each := range set.ranges {
		if place >= 0 && place <= int(each[1]-each[0]) {
			return each[0] + rune(place)
		}
		place -= int(each[1]-each[0]) + 1
	}
	return set.ranges[len(set.ranges)-1][1]
}

// inAll returns the test whether a character is in all the sets that the arguments name.
func inAll(c call, s *String) func(rune) bool {
	var sets []charSet
	for _, arg := range c.args {
		sets = append(sets, parseCharSet(s.encoding, toString(arg), true))
		c.step(len(s.text) * len(toString(arg)) >> 6)
	}
	return func(r rune) bool {
		return !slices.ContainsFunc(sets, func(set charSet) bool { return set.place(r) >= 0 == set.negated })
	}
}

func translate(c call, s *String, squeezes bool) string {
	from, to := parseCharSet(s.encoding, toString(c.args[0]), true), parseCharSet(s.encoding, toString(c.args[1]), false)
	c.step(len(s.text) * (len(from.ranges) + len(to.ranges)) >> 6)
	previous := rune(-1)
	return s.encoding.mapRunes(s.text, func(r rune) rune {
		place := from.place(r)
		if place >= 0 == from.negated {
			previous = -1
			return r
		}
		if len(to.ranges) == 0 || squeezes && to.at(place) == previous {
			return -1
		}
		previous = to.at(place)
		return previous
	})
}

// successor is String#succ.
func successor(text string) string {
	b := []byte(text)
	isAlnum := func(c byte) bool { return isWordByte(c) && c != '_' }
	last := -1
	for i := len(b) - 1; i >= 0; i-- {
		if !isAlnum(b[i]) {
			continue
		}
		if last > i+1 && (b[i] <= '9') != (b[last] <= '9') {
			break
		}
		wraps := strings.IndexByte("9zZ", b[i])
		if wraps < 0 {
			b[i]++
			return string(b)
		}
		b[i], last = "0aA"[wraps], i
	}
	if last >= 0 {
		return string(slices.Insert(b, last, max(b[last], '1')))
	}
	if len(b) > 0 {
		b[len(b)-1]++
	}
	return string(b)
}

func justify(c call, s *String, share func(spare int) (left int)) Value {
	spare, filler := toInt(c.args[0])-c.length(s), " "
	if len(c.args) > 1 {
		filler = toString(c.args[1])
	}
	if filler == "" {
		raise("ArgumentError", "zero width padding")
	}
	if spare <= 0 || toInt(c.args[0]) < 0 {
		return c.like(s, s.text)
	}
	width := s.encoding.count(filler)
	c.charge(spare/width+1, len(filler))
	pad := func(n int) string {
		return strings.Repeat(filler, n/width) + filler[:s.encoding.advance(filler, n%width)]
	}
	c.charge(len(s.text), 1)
	return c.like(s, pad(share(spare))+s.text+pad(spare-share(spare)))
}

func defineStringEdits(d definer[*String]) {
	plain := func(name string, edit func(string) string) {
		defineEdit(d, name, 0, 0, func(_ call, s *String) string { return edit(s.text) })
	}
	plain("strip", rubystr.Strip)
	plain("lstrip", func(text string) string { return strings.TrimLeftFunc(text, isBlank) })
	plain("rstrip", func(text string) string { return strings.TrimRightFunc(text, isBlank) })
	plain("succ", successor)
	defineEdit(d, "upcase", 0, 0, func(c call, s *String) string {
		return recase(s, func(text string) string { return rubystr.Upcase(c.arena, text) })
	})
	defineEdit(d, "downcase", 0, 0, func(c call, s *String) string {
		return recase(s, func(text string) string { return rubystr.Downcase(c.arena, text) })
	})
	defineEdit(d, "capitalize", 0, 0, func(c call, s *String) string {
		return recase(s, func(text string) string { return rubystr.Capitalize(c.arena, text) })
	})
	defineEdit(d, "swapcase", 0, 0, func(_ call, s *String) string { return recase(s, swapCase) })
	defineEdit(d, "chomp", 0, 1, func(c call, s *String) string {
		if len(c.args) == 1 && c.args[0] == nil {
			return s.text
		}
		return chomp(s.text, c.textArg(0, "\n"))
	})
	defineEdit(d, "chop", 0, 0, func(c call, s *String) string {
		if text, ok := strings.CutSuffix(s.text, "\r\n"); ok {
			return text
		}
		return s.text[:s.encoding.advance(s.text, c.length(s)-1)]
	})
	defineEdit(d, "delete_prefix", 1, 1, func(c call, s *String) string { return strings.TrimPrefix(s.text, toString(c.args[0])) })
	defineEdit(d, "delete_suffix", 1, 1, func(c call, s *String) string { return strings.TrimSuffix(s.text, toString(c.args[0])) })
	defineEdit(d, "reverse", 0, 0, func(c call, s *String) string {
		if isASCII(s.text) && s.encoding < utf16LEText {
			reversed := append(c.buffer(), s.text...)
			slices.Reverse(reversed)
			return c.text(reversed)
		}
		chars := c.chars(s)
		slices.Reverse(chars)
		return strings.Join(chars, "")
	})
	defineEdit(d, "tr", 2, 2, func(c call, s *String) string { return translate(c, s, false) })
	defineEdit(d, "tr_s", 2, 2, func(c call, s *String) string { return translate(c, s, true) })
	defineEdit(d, "delete", 1, many, func(c call, s *String) string {
		if one := toString(c.args[0]); len(c.args) == 1 && len(one) == 1 && isASCII(one) {
			return strings.ReplaceAll(s.text, one, "")
		}
		doomed := inAll(c, s)
		return s.encoding.mapRunes(s.text, func(r rune) rune {
			if doomed(r) {
				return -1
			}
			return r
		})
	})
	defineEdit(d, "squeeze", 0, many, func(c call, s *String) string {
		squeezed, previous := inAll(c, s), rune(-1)
		return s.encoding.mapRunes(s.text, func(r rune) rune {
			if r == previous && squeezed(r) {
				return -1
			}
			previous = r
			return r
		})
	})
	defineEdit(d, "unicode_normalize", 0, 1, func(c call, s *String) string {
		form, ok := map[Value]norm.Form{nil: norm.NFC, Symbol("nfc"): norm.NFC, Symbol("nfd"): norm.NFD, Symbol("nfkc"): norm.NFKC,
			Symbol("nfkd"): norm.NFKD}[c.arg(0)]
		if !ok {
			raise("ArgumentError", "Invalid normalization form %s.", c.toText(c.arg(0)))
		}
		return form.String(s.text)
	})
	defineEdit(d, "scrub", 0, 1, scrub)
	d.def("count", 1, many, func(c call, s *String) Value {
		counted, n := inAll(c, s), 0
		for _, r := range s.encoding.runes(s.text) {
			if counted(r) {
				n++
			}
		}
		return Int(n)
	})
	d.def("ljust", 1, 2, func(c call, s *String) Value { return justify(c, s, func(int) int { return 0 }) })
	d.def("rjust", 1, 2, func(c call, s *String) Value { return justify(c, s, func(spare int) int { return spare }) })
	d.def("center", 1, 2, func(c call, s *String) Value { return justify(c, s, func(spare int) int { return spare / 2 }) })
}
