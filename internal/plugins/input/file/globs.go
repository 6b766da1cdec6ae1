package file

import (
	"errors"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/sluice/sluice/plugin"
)

// globs are the options path and exclude.
type globs struct {
	paths, exclude []string
	// rejects, if set, leaves out further files.
	rejects func(path string) bool
}

func newGlobs(o Options, env *plugin.Env) globs {
	g := globs{exclude: o.Exclude}
	for _, path := range o.Path {
		g.paths = append(g.paths, filepath.Clean(path))
		if !filepath.IsAbs(path) {
			env.Errorf(plugin.CodeInvalidOption, env.Within("path", path), "the path %q is not absolute", path).Hintf("write it from the root folder")
		} else if !doublestar.ValidatePathPattern(path) {
			env.Errorf(plugin.CodeInvalidOption, env.Within("path", path), "the path %q has a [ or { that is not closed", path).Hintf("put a backslash before one that is part of the name")
		}
	}
	for _, pattern := range o.Exclude {
		if strings.Contains(pattern, "/") {
			env.Warnf(plugin.CodeSuspicious, env.Within("exclude", pattern), "exclude is matched against the file's name alone, so %q excludes nothing", pattern).
				Hintf("leave the folder out")
		}
	}
	return g
}

func (g globs) excludes(path string) bool {
	if g.rejects != nil && g.rejects(path) {
		return true
	}
	return slices.ContainsFunc(g.exclude, func(pattern string) bool {
		matched, _ := filepath.Match(strings.ReplaceAll(pattern, "[!", "[^"), filepath.Base(path)) // as in Ruby, a broken pattern matches nothing
		return matched
	})
}

func (g globs) match(path string) bool {
	return slices.ContainsFunc(g.paths, func(pattern string) bool { return doublestar.PathMatchUnvalidated(pattern, path) }) && !g.excludes(path)
}

// expand returns what one of the paths matches, and the refusal of a folder that it could not list.
// As in Ruby, wildcards pass over hidden names, and ** does not follow symbolic links.
func (g globs) expand(pattern string) (found []string, refusal error) {
	options := []doublestar.GlobOption{doublestar.WithNoHidden()}
	if strings.Contains(pattern, "**") {
		options = append(options, doublestar.WithNoFollow())
	}
	found, err := doublestar.FilepathGlob(pattern, append(options, doublestar.WithFailOnIOErrors())...)
	if err != nil {
		found, _ = doublestar.FilepathGlob(pattern, options...) // the pattern is valid
	}
	if errors.Is(err, fs.ErrPermission) {
		refusal = err
	}
	return slices.DeleteFunc(found, g.excludes), refusal
}

func resolve(path string) string {
	if target, err := filepath.EvalSymlinks(path); err == nil {
		return target
	}
	return path
}
