package regex

import (
	"unicode"
	"unicode/utf8"
)

// clusterRole is the part a character plays in an extended grapheme cluster (Unicode annex 29).
type clusterRole uint8

const (
	roleOther clusterRole = iota
	roleControl
	roleExtend
	roleJoiner
	rolePrepend
	roleRegional
	rolePictograph
	roleLead     // Hangul L
	roleVowel    // Hangul V
	roleTail     // Hangul T
	roleOpen     // Hangul LV
	roleSyllable // Hangul LVT
)

// roleOf derives the role from general categories and blocks, as Go has no table for it.
func roleOf(r rune) clusterRole {
	in := func(lo, hi rune) bool { return lo <= r && r <= hi }
	switch {
	case in(' ', '~'):
		return roleOther
	case r == 0x200D:
		return roleJoiner
	case unicode.In(r, unicode.M, unicode.Other_Grapheme_Extend), in(0x1F3FB, 0x1F3FF), r == 0x0E33, r == 0x0EB3:
		return roleExtend
	case unicode.Is(unicode.Prepended_Concatenation_Mark, r):
		return rolePrepend
	case unicode.In(r, unicode.Cc, unicode.Cf, unicode.Zl, unicode.Zp):
		return roleControl
	case in(0x1F1E6, 0x1F1FF):
		return roleRegional
	case in(0x1F000, 0x1FAFF), r == 0xA9, r == 0xAE, in(0x2190, 0x2BFF) && unicode.Is(unicode.So, r):
		return rolePictograph
	case in(0x1100, 0x115F), in(0xA960, 0xA97C):
		return roleLead
	case in(0x1160, 0x11A7), in(0xD7B0, 0xD7C6):
		return roleVowel
	case in(0x11A8, 0x11FF), in(0xD7CB, 0xD7FB):
		return roleTail
	case in(0xAC00, 0xD7A3) && (r-0xAC00)%28 == 0:
		return roleOpen
	case in(0xAC00, 0xD7A3):
		return roleSyllable
	}
	return roleOther
}

// clusterEnd returns the end of the grapheme cluster that starts at pos, which is inside s.
func clusterEnd(s string, pos int) int {
	if s[pos] == '\r' && nextByte(s, pos+1) == '\n' {
		return pos + 2
	}
	r, w := utf8.DecodeRuneInString(s[pos:])
	prev := roleOf(r)
	emoji, paired := prev == rolePictograph, false
	for pos += w; pos < len(s) && prev != roleControl; pos += w {
		r, w = utf8.DecodeRuneInString(s[pos:])
		role := roleOf(r)
		switch {
		case role == roleControl:
			return pos
		case role == roleExtend, role == roleJoiner:
		case prev == rolePrepend:
			emoji = role == rolePictograph
		case prev == roleJoiner && role == rolePictograph && emoji:
		case prev == roleRegional && role == roleRegional && !paired:
			paired = true
		case prev == roleLead && role >= roleLead && role != roleTail:
		case (prev == roleVowel || prev == roleOpen) && (role == roleVowel || role == roleTail):
		case (prev == roleTail || prev == roleSyllable) && role == roleTail:
		default:
			return pos
		}
		prev = role
	}
	return pos
}
