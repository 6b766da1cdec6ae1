package joda

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"unicode"
)

type name struct {
	text  string
	value int64
}

// names holds the spellings of one field's values, by first byte and then longest first.
type names struct {
	list  []name
	start [257]uint8 // list[start[b]:start[b+1]] begin with the byte b
}

// namesOf collects what Joda-Time accepts for a field: each long and short name
// as the locale writes it, in lower case and in upper case.
func namesOf(f field, tag string) (*names, error) {
	loc, err := findLocale(tag)
	if err != nil {
		return nil, err
	}
	var lists []string
	first := int64(1)
	switch f {
	case fieldMonth:
		lists = []string{loc.months, loc.shortMonths}
	case fieldDayOfWeek:
		lists = []string{loc.days, loc.shortDays}
	case fieldHalfDay:
		lists, first = []string{loc.halfDays}, 0
	default:
		lists, first = []string{loc.eras, either(loc.language() == "en", "BCE|CE", loc.eras)}, 0
	}
	casing := either(loc.language() == "tr", unicode.TurkishCase, nil)
	n := &names{}
	for _, list := range lists {
		for i, text := range strings.Split(list, "|") {
			for _, spelling := range [...]string{text, strings.ToLowerSpecial(casing, text), strings.ToUpperSpecial(casing, text)} {
				n.list = append(n.list, name{spelling, first + int64(i)})
			}
		}
	}
	slices.SortStableFunc(n.list, func(a, b name) int {
		return cmp.Or(cmp.Compare(a.text[0], b.text[0]), cmp.Compare(len(b.text), len(a.text)))
	})
	n.list = slices.Compact(n.list)
	for _, entry := range n.list {
		for b := int(entry.text[0]) + 1; b < len(n.start); b++ {
			n.start[b]++
		}
	}
	return n, nil
}

func (n *names) scan(s string, i int) (value int64, next int) {
	if i >= len(s) {
		return 0, noMatch
	}
	s = s[i:]
	for _, entry := range n.list[n.start[s[0]]:n.start[int(s[0])+1]] {
		// The last byte tells most names apart without a call.
		if last := len(entry.text) - 1; last < len(s) && s[last] == entry.text[last] && s[:last] == entry.text[:last] {
			return entry.value, i + last + 1
		}
	}
	return 0, noMatch
}

// CheckLocale returns an error if there are no month and day names for the locale.
func CheckLocale(tag string) error {
	_, err := findLocale(tag)
	return err
}

// findLocale picks the names for a tag such as "de", "pt-BR" or "en_US.UTF-8".
// A region without names of its own has its language's.
func findLocale(tag string) (locale, error) {
	parts := strings.FieldsFunc(strings.ToLower(tag), func(r rune) bool { return r == '-' || r == '_' || r == '.' })
	if len(parts) == 0 || parts[0] == "c" || parts[0] == "posix" {
		parts = []string{"en"}
	}
	language := either(parts[0] == "no", "nb", parts[0])
	base := slices.IndexFunc(locales[:], func(l locale) bool { return l.tag == language })
	if base < 0 {
		var known []string
		for _, l := range locales {
			known = append(known, l.language())
		}
		return locale{}, fmt.Errorf("there are no month and day names for the locale %q; the languages are %s",
			tag, strings.Join(slices.Compact(known), ", "))
	}
	loc := locales[base]
	for _, l := range locales {
		lang, region, _ := strings.Cut(l.tag, "-")
		if lang == language && slices.Contains(parts[1:], strings.ToLower(region)) {
			return locale{
				l.tag, cmp.Or(l.months, loc.months), cmp.Or(l.shortMonths, loc.shortMonths), cmp.Or(l.days, loc.days),
				cmp.Or(l.shortDays, loc.shortDays), cmp.Or(l.halfDays, loc.halfDays), cmp.Or(l.eras, loc.eras),
			}, nil
		}
	}
	return loc, nil
}
