package regex

// RequiredLiterals returns sets of lower-cased literals; one of each set occurs in any match.
func (re *Regexp) RequiredLiterals() [][]string { return nil }
