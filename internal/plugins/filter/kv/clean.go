package kv

import (
	"strings"

	"github.com/sluice/sluice/event"
	"github.com/sluice/sluice/internal/lang/regex"
	"github.com/sluice/sluice/internal/lang/rubystr"
	"github.com/sluice/sluice/plugin"
)

// cleaner trims, removes characters from and changes the case of keys, or of values.
type cleaner struct {
	active       bool
	trim, remove *eraser
	recase       func(*event.Arena, string) string
}

// eraser deletes the matches of an expression made of one class.
type eraser struct {
	re      *regex.Regexp
	nothing *regex.Replacement
	set     *byteSet // nil unless the class is plain
}

var transforms = map[string]func(*event.Arena, string) string{
	"lowercase": rubystr.Downcase, "uppercase": rubystr.Upcase, "capitalize": rubystr.Capitalize,
}

func newCleaner(env *plugin.Env, part, trim, remove, transform string) cleaner {
	c := cleaner{
		trim:   newEraser(env, "trim_"+part, trim, "^["+trim+"]+|["+trim+"]+$"),
		remove: newEraser(env, "remove_char_"+part, remove, "["+remove+"]"),
		recase: transforms[transform],
	}
	c.active = c.trim != nil || c.remove != nil || c.recase != nil
	return c
}

func newEraser(env *plugin.Env, option, characters, source string) *eraser {
	if characters == "" {
		return nil
	}
	re := compile(env, option, source)
	if re == nil {
		return nil
	}
	return &eraser{re, regex.ParseReplacement(re, ""), plainSet(characters)}
}

func (f *filter) clean(c *cleaner, text string) (_ string, err error) {
	if c.trim != nil {
		if text, err = f.trim(c.trim, text); err != nil {
			return "", err
		}
	}
	if c.remove != nil {
		if text, err = f.remove(c.remove, text); err != nil {
			return "", err
		}
	}
	if c.recase != nil {
		text = c.recase(f.event.Arena(), text)
	}
	return text, nil
}

func (f *filter) trim(x *eraser, text string) (string, error) {
	if x.set == nil || strings.IndexByte(text, '\n') >= 0 { // each line is trimmed
		return f.erase(x, text)
	}
	for text != "" && x.set[text[0]] {
		text = text[1:]
	}
	for text != "" && x.set[text[len(text)-1]] {
		text = text[:len(text)-1]
	}
	return text, nil
}

func (f *filter) remove(x *eraser, text string) (string, error) {
	if x.set == nil {
		return f.erase(x, text)
	}
	kept := f.bytes[:0]
	for i := range len(text) {
		if !x.set[text[i]] {
			kept = append(kept, text[i])
		}
	}
	f.bytes = kept
	if len(kept) == len(text) {
		return text, nil
	}
	return f.event.Arena().Text(kept), nil
}

func (f *filter) erase(x *eraser, text string) (_ string, err error) {
	var changed bool
	if f.bytes, changed, err = f.matcher(x.re).ReplaceAll(f.bytes[:0], text, x.nothing); !changed {
		return text, err
	}
	return f.event.Arena().Text(f.bytes), nil
}
