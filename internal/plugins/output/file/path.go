package file

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"github.com/sluice/sluice/event"
)

// The limits of common file systems, in bytes.
const (
	maxName = 255
	maxPath = 4095
)

// paths keeps the files of a template inside its fixed folder.
type paths struct {
	fixed   string // the file, if the template is plain text
	root    string // the absolute folder before the first reference
	skip    int    // the length of that folder as the template spells it
	failure string
}

func newPaths(t event.Template, failure string) (paths, error) {
	dir, name := filepath.Split(t.Prefix())
	if t.IsStatic() && name == "" {
		return paths{}, errors.New("path names no file")
	}
	p := paths{skip: len(dir)}
	if rest, ok := strings.CutPrefix(dir, "~/"); ok {
		home, err := os.UserHomeDir()
		if err != nil {
			return p, fmt.Errorf("path starts with ~: %w", err)
		}
		dir = filepath.Join(home, rest)
	}
	var err error
	if p.root, err = filepath.Abs(dir); err != nil {
		return p, err
	}
	p.failure = filepath.Join(p.root, failure)
	if t.IsStatic() {
		p.fixed = filepath.Join(p.root, name)
	} else if filepath.Dir(p.root) == p.root {
		return p, errors.New("the first folder of path must not depend on the event")
	}
	return p, nil
}

// resolve returns the file that the filled-in template names, or why it names none.
func (p *paths) resolve(text string) (string, error) {
	rest := filepath.ToSlash(text[p.skip:])
	if len(p.root)+1+len(rest) > maxPath {
		return "", errors.New("it is too long")
	}
	names := strings.Split(rest, "/")
	switch last := names[len(names)-1]; {
	case slices.Contains(names, ".."):
		return "", errors.New("it holds .., which could leave the folder")
	case strings.Contains(rest, "\x00"):
		return "", errors.New("it holds a NUL byte")
	case slices.ContainsFunc(names, func(name string) bool { return len(name) > maxName }):
		return "", errors.New("a name in it is too long")
	case last == "" || last == "." || !filepath.IsLocal(filepath.Join(names...)):
		return "", errors.New("it names no file")
	}
	return filepath.Join(p.root, rest), nil
}

// isBadName reports whether a file could not be opened for its name alone, so no retry can help.
func isBadName(err error) bool {
	pathErr, ok := errors.AsType[*os.PathError](err)
	if !ok || pathErr.Op != "open" && pathErr.Op != "mkdir" && pathErr.Op != "stat" {
		return false
	}
	return slices.ContainsFunc([]error{syscall.EISDIR, syscall.ENOTDIR, syscall.ENAMETOOLONG, syscall.EINVAL, syscall.EILSEQ},
		func(cause error) bool { return errors.Is(err, cause) })
}
