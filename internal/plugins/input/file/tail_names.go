package file

import (
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	lang "github.com/sluice/sluice/internal/lang/record"
	"github.com/sluice/sluice/internal/lang/regex"
)

// shown returns a file's path as the option spells it, which may begin with "./".
func (r *records) shown(file string) string {
	for _, pattern := range r.Path {
		if strings.HasPrefix(pattern, "./") && doublestar.PathMatchUnvalidated(filepath.Clean(pattern), file) {
			return "./" + file
		}
	}
	return file
}

// rejects reports whether exclude_path or tag_regex leaves a file out.
func (r *records) rejects(file string) bool {
	file = r.shown(file)
	flat := strings.NewReplacer("/", "\x00", "[!", "[^") // so that * matches a slash
	excluded := slices.ContainsFunc(r.ExcludePath, func(pattern string) bool {
		matched, _ := path.Match(flat.Replace(pattern), strings.ReplaceAll(file, "/", "\x00")) // a broken pattern matches nothing
		return matched
	})
	if excluded || r.tagRegex == nil || new(lang.Search).Matches(r.tagRegex, file) {
		return excluded
	}
	r.untagged.Warn(r.log, "a file is left out, since tag_regex does not match its path", "path", file)
	return true
}

// tagOf returns the tag of a file's records.
func (r *records) tagOf(file string) string {
	if r.tagRegex != nil {
		tag := r.Tag
		new(lang.Search).Find(r.tagRegex, file, func(m *regex.Matcher) { tag = r.fillTag(m, file) })
		return tag
	}
	before, after, found := strings.Cut(r.Tag, "*")
	if !found {
		return r.Tag
	}
	whole := strings.ReplaceAll(before+file+after, "*", "")
	tag := strings.Join(strings.FieldsFunc(whole, func(c rune) bool { return strings.ContainsRune(`./\:`, c) }), ".")
	if strings.HasPrefix(whole, ".") {
		return "." + tag
	}
	return tag
}

// fillTag puts the group of each <name> in its place, or else an underscore.
func (r *records) fillTag(m *regex.Matcher, file string) string {
	var tag strings.Builder
	rest := r.Tag
	for {
		before, after, _ := strings.Cut(rest, "<")
		name, after, closed := strings.Cut(after, ">")
		if !closed {
			return tag.String() + rest
		}
		text := ""
		if n := slices.Index(r.tagRegex.GroupNames(), name); n > 0 {
			text = lang.Group(m, file, n)
		}
		if text == "" {
			text = "_"
		}
		tag.WriteString(before + text)
		rest = after
	}
}
