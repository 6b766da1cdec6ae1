package kv

import (
	"strings"
	"unicode/utf8"

	"github.com/sluice/sluice/internal/lang/regex"
	"github.com/sluice/sluice/plugin"
)

// grammar says what a pair is. The expression defines it, as in Logstash; where the separators are
// plain sets of ASCII characters, the scanner reaches the same result faster.
type grammar struct {
	pair, valueSplit *regex.Regexp
	lenient          bool
	// openers and closers are the quotes and brackets, in step.
	openers, closers string
	// classes holds the kinds of each byte, or is nil if the scanner cannot be used.
	classes *[256]uint8
}

// The kinds of byte.
const (
	splitsFields uint8 = 1 << iota
	splitsValue
	escapes
	opens
)

func newGrammar(o *Options, env *plugin.Env) *grammar {
	g := &grammar{lenient: o.Whitespace == "lenient", openers: `"'`, closers: `"'`}
	if o.IncludeBrackets {
		g.openers, g.closers = `"'([<`, `"')]>`
	}
	fieldSplit := separator(env, "field_split", o.FieldSplit, o.FieldSplitPattern)
	if g.valueSplit = separator(env, "value_split", o.ValueSplit, o.ValueSplitPattern); fieldSplit == nil || g.valueSplit == nil {
		return nil
	}
	between, within := "(?:"+fieldSplit.String()+")", "(?:"+g.valueSplit.String()+")"
	if g.lenient {
		within = " *" + within + " *"
	}
	upToClass := func(class string) string { return `((?:\\.|[^` + class + `])+)` }
	upToPattern := func(pattern string) string { return `((?:(?!` + pattern + `)(?:\\.|.))+)` }
	key, bare := upToClass(o.ValueSplit+o.FieldSplit), upToClass(o.FieldSplit)
	patterned := o.FieldSplitPattern != "" || o.ValueSplitPattern != ""
	if patterned {
		key = upToPattern(within + "|" + between)
	}
	if o.FieldSplitPattern != "" {
		bare = upToPattern(between)
	}
	quoted := ""
	for i := range len(g.openers) {
		closer := regex.Quote(g.closers[i : i+1])
		quoted += regex.Quote(g.openers[i:i+1]) + upToClass(closer) + "?" + closer + "|"
	}
	g.pair = compile(env, "field_split", key+within+"(?:"+quoted+bare+")?(?:"+between+"|$)")
	if !patterned {
		g.classes = g.classify(o.FieldSplit, o.ValueSplit)
	}
	return g
}

// separator compiles the pattern of an option if it has one, and otherwise its characters.
func separator(env *plugin.Env, option, characters, pattern string) *regex.Regexp {
	source := "[" + characters + "]"
	if env.IsSet(option + "_pattern") {
		option, source, characters = option+"_pattern", pattern, pattern
	}
	if characters == "" {
		env.Errorf(plugin.CodeInvalidOption, env.At(option), "%s is empty", option).Hintf("give a separator, or leave the option out")
		return nil
	}
	return compile(env, option, source)
}

func compile(env *plugin.Env, option, source string) *regex.Regexp {
	re, err := regex.Compile(source, regex.Options{})
	if err != nil {
		env.Errorf(plugin.CodeInvalidOption, env.At(option), "%s makes the expression %s: %v", option, source, err).
			Hintf(`put a backslash before each of [ ] ^ - \ that should stand for itself`)
	}
	return re
}

func (g *grammar) classify(fieldSplit, valueSplit string) *[256]uint8 {
	fields, values, both := plainSet(fieldSplit), plainSet(valueSplit), plainSet(valueSplit+fieldSplit)
	if fields == nil || values == nil || both == nil || both['\\'] {
		return nil
	}
	classes := &[256]uint8{'\\': escapes}
	for c := range classes {
		if both[c] != (fields[c] || values[c]) { // side by side they make a range
			return nil
		}
		if fields[c] {
			classes[c] |= splitsFields
		}
		if values[c] {
			classes[c] |= splitsValue
		}
	}
	for _, c := range []byte(g.openers) {
		classes[c] |= opens
	}
	return classes
}

type byteSet [256]bool

// plainSet returns the members of the class [characters], or nil unless it is plain to see that
// it is one class, and that they are all ASCII.
func plainSet(characters string) *byteSet {
	for i := 0; i < len(characters); i++ {
		switch c := characters[i]; {
		case c == '\\' && i+1 < len(characters) && strings.IndexByte("tnrfvsdw !\"#$%&'()*+,-./:;<=>?@[\\]^_`{|}~", characters[i+1]) >= 0:
			i++
		case c >= utf8.RuneSelf || c == '\\' || c == '[' || c == ']' || c == '^' && i == 0 || strings.HasPrefix(characters[i:], "&&"):
			return nil
		}
	}
	re, err := regex.Compile("["+characters+"]", regex.Options{})
	if err != nil {
		return nil
	}
	set, m := new(byteSet), re.NewMatcher()
	for c := range rune(utf8.RuneSelf) {
		set[c], _ = m.Find(string(c), 0) // one character cannot time out
	}
	return set
}
