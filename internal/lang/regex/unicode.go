package regex

import (
	"slices"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"
)

func fromTables(tables ...*unicode.RangeTable) spans {
	var s spans
	add := func(lo, hi, stride rune) {
		if stride == 1 {
			s = append(s, span{lo, hi})
			return
		}
		for r := lo; r <= hi; r += stride {
			s = append(s, span{r, r})
		}
	}
	for _, t := range tables {
		for _, r := range t.R16 {
			add(rune(r.Lo), rune(r.Hi), rune(r.Stride))
		}
		for _, r := range t.R32 {
			add(rune(r.Lo), rune(r.Hi), rune(r.Stride))
		}
	}
	return s.normal()
}

var (
	alphabetic = sync.OnceValue(func() spans {
		return fromTables(unicode.L, unicode.Nl, unicode.Other_Alphabetic, unicode.Other_Lowercase, unicode.Other_Uppercase)
	})
	wordChars = sync.OnceValue(func() spans { return alphabetic().union(fromTables(unicode.M, unicode.Nd, unicode.Pc)) })
	assigned  = sync.OnceValue(func() spans {
		return fromTables(unicode.L, unicode.M, unicode.N, unicode.P, unicode.S, unicode.Z, unicode.Cc, unicode.Cf, unicode.Co, unicode.Cs)
	})
	graphic = sync.OnceValue(func() spans {
		return assigned().intersect(fromTables(unicode.White_Space, unicode.Cc, unicode.Cs).negate())
	})
	// casedChars lists every character that has another case.
	casedChars = sync.OnceValue(func() []rune {
		var all []rune
		for _, c := range unicode.CaseRanges {
			for r := rune(c.Lo); r <= rune(c.Hi); r++ {
				for f := unicode.SimpleFold(r); f != r; f = unicode.SimpleFold(f) {
					all = append(all, r, f)
				}
			}
		}
		slices.Sort(all)
		return slices.Compact(all)
	})
)

// posixClass returns the members of [[:name:]], or nil if there is no such class.
func posixClass(name string) spans {
	switch name {
	case "alpha":
		return alphabetic()
	case "alnum":
		return alphabetic().union(fromTables(unicode.Nd))
	case "ascii":
		return spans{{0, unicode.MaxASCII}}
	case "blank":
		return fromTables(unicode.Zs).union(spans{{'\t', '\t'}})
	case "cntrl":
		return fromTables(unicode.Cc)
	case "digit":
		return fromTables(unicode.Nd)
	case "graph":
		return graphic()
	case "lower":
		return fromTables(unicode.Ll, unicode.Other_Lowercase)
	case "print":
		return graphic().union(fromTables(unicode.Z))
	case "punct":
		return fromTables(unicode.P).union(spans{{'$', '$'}, {'+', '+'}, {'<', '>'}, {'^', '^'}, {'`', '`'}, {'|', '|'}, {'~', '~'}})
	case "space":
		return fromTables(unicode.White_Space)
	case "upper":
		return fromTables(unicode.Lu, unicode.Other_Uppercase)
	case "word":
		return wordChars()
	case "xdigit":
		return spans{{'0', '9'}, {'A', 'F'}, {'a', 'f'}}
	}
	return nil
}

// shorthandClass returns the members of \d, \h, \s or \w, or of the complement for a capital.
func shorthandClass(letter byte, wide bool) spans {
	var s spans
	name := "xdigit"
	switch letter | 0x20 {
	case 'd':
		s, name = spans{{'0', '9'}}, "digit"
	case 's':
		s, name = spans{{'\t', '\r'}, {' ', ' '}}, "space"
	case 'w':
		s, name = spans{{'0', '9'}, {'A', 'Z'}, {'_', '_'}, {'a', 'z'}}, "word"
	}
	if wide || s == nil {
		s = posixClass(name)
	}
	if letter < 'a' {
		return s.negate()
	}
	return s
}

// propertyKey drops what does not matter in a property's name.
func propertyKey(name string) string {
	return strings.Map(func(r rune) rune {
		if r == ' ' || r == '-' || r == '_' {
			return -1
		}
		return unicode.ToLower(r)
	}, name)
}

var propertyTables = sync.OnceValue(func() map[string]*unicode.RangeTable {
	all := map[string]*unicode.RangeTable{}
	for _, group := range []map[string]*unicode.RangeTable{unicode.Properties, unicode.Scripts, unicode.Categories} {
		for name, t := range group {
			all[propertyKey(name)] = t
		}
	}
	for alias, name := range unicode.CategoryAliases {
		all[propertyKey(alias)] = unicode.Categories[name]
	}
	return all
})

// propertyClass returns the members of \p{name}, or nil if the name is unknown.
func propertyClass(name string) spans {
	key := propertyKey(name)
	switch key {
	case "any":
		return spans{{0, unicode.MaxRune}}
	case "assigned":
		return assigned()
	case "alphabetic":
		key = "alpha"
	case "lowercase", "uppercase":
		key = key[:len("lower")]
	case "punct":
		return fromTables(unicode.P)
	case "xposixpunct":
		key = "punct"
	case "math":
		return fromTables(unicode.Sm, unicode.Other_Math)
	case "cased":
		return fromTables(unicode.Ll, unicode.Lu, unicode.Lt, unicode.Other_Lowercase, unicode.Other_Uppercase)
	}
	if s := posixClass(key); s != nil {
		return s
	}
	if t := propertyTables()[key]; t != nil {
		return fromTables(t)
	}
	return nil
}

// foldSpans adds the other cases of the members of s. Only members of crossing bring in a case
// from the other side of ASCII's border, so that [\W] does not gain k from the Kelvin sign.
func foldSpans(s, crossing spans) spans {
	out := slices.Clone(s)
	fold := func(r rune) {
		for f := unicode.SimpleFold(r); f != r; f = unicode.SimpleFold(f) {
			if (f < utf8.RuneSelf) == (r < utf8.RuneSelf) || crossing.has(r) {
				out = append(out, span{f, f})
			}
		}
	}
	if s.size() > 1000 {
		for _, r := range casedChars() {
			if s.has(r) {
				fold(r)
			}
		}
		return out.normal()
	}
	for _, sp := range s {
		for r := sp.lo; r <= sp.hi; r++ {
			fold(r)
		}
	}
	return out.normal()
}

func sameFold(a, b rune) bool {
	for f := unicode.SimpleFold(a); a != b && f != a; f = unicode.SimpleFold(f) {
		if f == b {
			return true
		}
	}
	return a == b
}

func isWordByte(c byte) bool {
	const low, high uint64 = 0x03FF000000000000, 0x07FFFFFE87FFFFFE
	return (low>>c|high>>(c-64))&1 != 0
}

// wordBoundary reports whether a word character lies on exactly one side of pos.
func wordBoundary(s string, pos int, asciiOnly bool) bool {
	var before, after bool
	if pos > 0 {
		if c := s[pos-1]; c < utf8.RuneSelf {
			before = isWordByte(c)
		} else if !asciiOnly {
			r, _ := utf8.DecodeLastRuneInString(s[:pos])
			before = isWideWord(r)
		}
	}
	if pos < len(s) {
		if c := s[pos]; c < utf8.RuneSelf {
			after = isWordByte(c)
		} else if !asciiOnly {
			r, _ := utf8.DecodeRuneInString(s[pos:])
			after = isWideWord(r)
		}
	}
	return before != after
}

// isWideWord is \b's idea of a word character beyond ASCII. Unlike [[:word:]], it includes
// Latin-1's superscripts and fractions.
func isWideWord(r rune) bool {
	return wordChars().has(r) || r <= unicode.MaxLatin1 && unicode.Is(unicode.No, r)
}
