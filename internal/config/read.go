package config

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/sluice/sluice/internal/graph"
	"github.com/sluice/sluice/internal/spelling"
	"github.com/sluice/sluice/internal/text/textfile"
	"github.com/sluice/sluice/plugin"
)

// Files are the text of one pipeline, with the problems of reading it.
type Files struct {
	Sources []Source
	// Settings are those that the config itself holds, as Fluent Bit's does.
	Settings []graph.Entry
	Problems plugin.Problems
}

// ReadAll is Read for a whole pipeline: it adds the files that the config includes.
func ReadAll(path string, o Options) *Files {
	sources, problems := Read(path)
	if len(sources) == 1 && problems.Errors() == 0 {
		if follow := o.syntaxOf(sources[0]).follow; follow != nil {
			return follow(sources[0], o)
		}
	}
	return &Files{Sources: sources, Problems: problems}
}

// Read returns the files that a path names: one file, those directly in a folder, or those that a
// glob matches (with {a,b} and **). As in Logstash they come in the byte order of their paths,
// without backups that end in ~, and without hidden files that only a wildcard matched. A file
// with an encoding problem is still returned, for Render.
func Read(path string) ([]Source, plugin.Problems) {
	var problems plugin.Problems
	path = strings.TrimPrefix(path, "file://")
	if strings.HasPrefix(path, "http://") || strings.HasPrefix(path, "https://") {
		problems.Errorf(plugin.CodeUnsupported, plugin.Pos{}, "a config cannot be read from a URL").Hintf("download it, and name the file")
		return nil, problems
	}
	if rest, ok := strings.CutPrefix(path, "~/"); ok {
		if home, err := os.UserHomeDir(); err == nil {
			path = filepath.Join(home, rest)
		}
	}
	names, err := list(path)
	if err != nil {
		problems.Errorf(plugin.CodeMissingFile, plugin.Pos{File: path}, "cannot read the config: %v", cause(err)).Hint = nearestFile(path)
		return nil, problems
	}
	var sources []Source
	for _, name := range names {
		data, err := os.ReadFile(name)
		if err != nil {
			problems.Errorf(plugin.CodeMissingFile, plugin.Pos{File: name}, "cannot read the config: %v", cause(err))
			continue
		}
		text, err := textfile.Decode(data)
		if bad, ok := errors.AsType[*textfile.EncodingError](err); ok {
			problems.Errorf(plugin.CodeEncoding, plugin.Pos{File: name, Line: bad.Line, Column: bad.Column}, "%s", bad.Reason)
		} else if err != nil {
			problems.Errorf(plugin.CodeEncoding, plugin.Pos{File: name}, "%v", err)
		}
		sources = append(sources, Source{name, text})
	}
	return sources, problems
}

func cause(err error) error {
	if bad, ok := errors.AsType[*fs.PathError](err); ok {
		return bad.Err
	}
	return err
}

func list(path string) ([]string, error) {
	var names []string
	info, err := os.Stat(path)
	switch {
	case err == nil && !info.IsDir():
		return []string{path}, nil
	case err == nil:
		entries, err := os.ReadDir(path)
		if err != nil {
			return nil, err
		}
		for _, entry := range entries {
			if !strings.HasPrefix(entry.Name(), ".") {
				names = append(names, filepath.Join(path, entry.Name()))
			}
		}
	case strings.ContainsAny(path, "*?[{"):
		if names, err = doublestar.FilepathGlob(path, doublestar.WithNoHidden()); err != nil {
			return nil, err
		}
	default:
		return nil, err
	}
	names = slices.DeleteFunc(names, func(name string) bool {
		info, err := os.Stat(name)
		return strings.HasSuffix(name, "~") || err == nil && info.IsDir() || errors.Is(err, fs.ErrNotExist)
	})
	if len(names) == 0 {
		return nil, errors.New("no files found")
	}
	slices.Sort(names)
	return slices.Compact(names), nil
}

func nearestFile(path string) string {
	if info, err := os.Stat(path); err == nil && info.IsDir() {
		return "put the config's files directly in this folder, or name those below it with a glob such as '**/*.conf'"
	}
	entries, _ := os.ReadDir(filepath.Dir(path)) // without them there is just no suggestion
	var names []string
	for _, entry := range entries {
		if entry.Name() != filepath.Base(path) {
			names = append(names, entry.Name())
		}
	}
	return spelling.Hint(filepath.Base(path), names, "name a file, a folder of files, or a glob in quotes")
}
