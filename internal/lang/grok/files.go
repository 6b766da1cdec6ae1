package grok

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
)

// FindFiles returns the pattern files that one entry of patterns_dir stands for, sorted. The entry
// is a folder, whose files are chosen by glob; or a file; or itself a glob. Wildcards skip hidden
// files. If the entry names nothing at all, the error wraps fs.ErrNotExist.
func FindFiles(entry, glob string) ([]string, error) {
	options := []doublestar.GlobOption{doublestar.WithNoHidden(), doublestar.WithFailOnIOErrors()}
	var paths []string
	info, err := os.Stat(entry)
	switch {
	case err == nil && !info.IsDir():
		return []string{entry}, nil
	case err == nil:
		glob = filepath.ToSlash(filepath.Join(".", glob))
		if paths, err = doublestar.Glob(os.DirFS(entry), glob, options...); err != nil {
			return nil, fmt.Errorf("listing %s in %s: %w", glob, entry, err)
		}
		for i, path := range paths {
			paths[i] = filepath.Join(entry, path)
		}
	case strings.ContainsAny(entry, "*?[{"):
		if paths, err = doublestar.FilepathGlob(entry, options...); err != nil {
			return nil, fmt.Errorf("listing %s: %w", entry, err)
		}
		if len(paths) == 0 {
			return nil, fmt.Errorf("%s: %w", entry, fs.ErrNotExist)
		}
	default:
		return nil, err
	}
	slices.Sort(paths)
	return slices.DeleteFunc(paths, func(path string) bool {
		info, err := os.Stat(path)
		return err == nil && !info.Mode().IsRegular()
	}), nil
}

const blanks = " \t\v\f\r"

// ParseFile reads the text of a pattern file, as textfile decodes it. Each line is blank, a
// comment that starts with #, or a name, white space and a pattern. White space at the end of a
// line is part of its pattern.
func ParseFile(file, text string) []Definition {
	var definitions []Definition
	number := 0
	for line := range strings.SplitSeq(text, "\n") {
		number++
		name, pattern := strings.TrimLeft(line, blanks), ""
		if name == "" || name[0] == '#' {
			continue
		}
		if i := strings.IndexAny(name, blanks); i >= 0 {
			name, pattern = name[:i], strings.TrimLeft(name[i:], blanks)
		}
		definitions = append(definitions, Definition{Name: name, Text: pattern, File: file, Line: number, Column: 1 + len(line) - len(pattern)})
	}
	return definitions
}
