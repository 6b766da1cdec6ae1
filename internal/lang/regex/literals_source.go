package regex

// LiteralsOf is Regexp.RequiredLiterals for a pattern that has not been compiled, so that a
// prefilter can put compiling off until the pattern is needed. Its error is a *SyntaxError.
func LiteralsOf(pattern string, o Options) (sets [][]string, err error) {
	defer func() {
		if r := recover(); r != nil {
			syntax, ok := r.(*SyntaxError)
			if !ok {
				panic(r)
			}
			sets, err = nil, syntax
		}
	}()
	return (&Regexp{source: pattern, options: o}).RequiredLiterals(), nil
}
