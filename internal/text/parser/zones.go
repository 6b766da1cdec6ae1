package parser

import "strings"

// zoneNames has the abbreviations of zones, and the military letters, by their minutes east of UTC.
var zoneNames = [...]struct {
	minutes int
	names   string
}{
	{0, "Z UTC UT GMT WET"}, {60, "CET WEST BST WAT A"}, {120, "CEST EET CAT SAST B"}, {180, "EEST MSK EAT C"}, {240, "GST D"},
	{300, "E"}, {330, "IST"}, {345, "NPT"}, {360, "BDT F"}, {420, "ICT WIB G"}, {480, "SGT HKT MYT AWST WITA H"},
	{540, "JST KST WIT I"}, {570, "ACST"}, {600, "AEST K"}, {630, "ACDT"}, {660, "AEDT L"}, {720, "NZST M"}, {780, "NZDT"},
	{-60, "N"}, {-120, "BRST O"}, {-150, "NDT"}, {-180, "ADT ART BRT CLST P"}, {-210, "NST"}, {-240, "EDT AST CLT Q"},
	{-300, "EST CDT R"}, {-360, "CST MDT S"}, {-420, "MST PDT T"}, {-480, "PST AKDT U"}, {-540, "AKST HADT V"},
	{-600, "HST W"}, {-660, "X"}, {-720, "Y"},
}

// zoneName reads a whole word that names a zone.
func (r *reading) zoneName() bool {
	end := 0
	for end < len(r.rest) && 'a' <= r.rest[end]|0x20 && r.rest[end]|0x20 <= 'z' {
		end++
	}
	for _, zone := range &zoneNames {
		for name := range strings.SplitSeq(zone.names, " ") {
			if len(name) == end && r.word(name) {
				r.east = zone.minutes * 60
				return true
			}
		}
	}
	return false
}

// offset reads a zone: +09, -0500, +05:30, or a common abbreviation.
func (r *reading) offset() bool {
	sign := 1
	if r.word("-") {
		sign = -1
	} else if !r.word("+") {
		return r.zoneName()
	}
	var hours, minutes int
	ok := r.number(&hours, 2, 0, 23)
	if r.word(":") || r.rest != "" && isDigit(r.rest[0]) {
		ok = ok && r.number(&minutes, 2, 0, 59)
	}
	r.east = sign * (hours*3600 + minutes*60)
	return ok
}
