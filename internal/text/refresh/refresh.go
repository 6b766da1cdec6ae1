// Package refresh keeps what a plugin made of a file up to date with that file.
package refresh

import (
	"context"
	"errors"
	"io/fs"
	"log/slog"
	"os"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/sluice/sluice/internal/text/textfile"
	"github.com/sluice/sluice/plugin"
)

// Parser makes a value of a file's text, and reports what is wrong with it. old is the value in
// use, which it must not change, or nil at first.
type Parser[T any] func(text string, old *T, problems *plugin.Problems) *T

// File holds the latest good value. Embedding it makes a plugin a Starter, a Closer and a Refresher.
type File[T any] struct {
	value atomic.Pointer[T]
	path  string
	every time.Duration
	parse Parser[T]
	log   *slog.Logger
	stop  func()

	reading sync.Mutex
	seen    fs.FileInfo
}

// Fixed returns a File that always holds value.
func Fixed[T any](value *T) *File[T] {
	f := new(File[T])
	f.value.Store(value)
	return f
}

// Load reads the file that the option names, and reports its problems through env. Once started,
// the result looks for a change every so often, unless every is zero or less.
func Load[T any](env *plugin.Env, option string, path plugin.File, every time.Duration, parse Parser[T]) *File[T] {
	f := &File[T]{path: string(path), every: every, parse: parse, log: env.Log}
	problems, err := f.read()
	if err != nil {
		env.Errorf(plugin.CodeMissingFile, env.At(option), "cannot read %s: %v", option, err).Hintf("check the path and its permissions")
	}
	*env.Problems = append(*env.Problems, problems...)
	return f
}

// Value returns the current value, which nothing may write to. It is safe for concurrent use.
func (f *File[T]) Value() *T { return f.value.Load() }

// read takes the file's content if that has changed and has no errors.
func (f *File[T]) read() (problems plugin.Problems, err error) {
	info, err := os.Stat(f.path)
	if err != nil {
		return nil, err
	}
	if f.seen != nil && os.SameFile(f.seen, info) && f.seen.ModTime().Equal(info.ModTime()) && f.seen.Size() == info.Size() {
		return nil, nil
	}
	text, err := textfile.Read(f.path)
	if bad, ok := errors.AsType[*textfile.EncodingError](err); ok {
		problems.Errorf(plugin.CodeEncoding, plugin.Pos{File: f.path, Line: bad.Line, Column: bad.Column}, "%s", bad.Reason).
			Hintf("save the file as UTF-8")
		return problems, nil
	} else if err != nil {
		return nil, err
	}
	value := f.parse(text, f.Value(), &problems)
	if problems.Errors() == 0 {
		f.value.Store(value)
		f.seen = info
	}
	return problems, nil
}

// Refresh reads the file at once, even if its size and time are as they were.
func (f *File[T]) Refresh() {
	if f.path != "" {
		f.refresh(true)
	}
}

func (f *File[T]) refresh(forced bool) {
	f.reading.Lock()
	defer f.reading.Unlock()
	if forced {
		f.seen = nil
	}
	problems, err := f.read()
	if i := slices.IndexFunc(problems, func(p plugin.Problem) bool { return p.Severity == plugin.SeverityError }); i >= 0 {
		err = errors.New(problems[i].String())
	}
	if err != nil {
		f.log.Warn("cannot refresh the file; the old data stays in use", "path", f.path, "error", err)
	} else if len(problems) > 0 {
		f.log.Warn("the refreshed file has a problem", "problem", problems[0].String())
	}
}

// Start begins to look for changes.
func (f *File[T]) Start(context.Context) error {
	if f.every <= 0 {
		return nil
	}
	ctx, cancel := context.WithCancel(context.Background())
	var running sync.WaitGroup
	f.stop = func() { cancel(); running.Wait() }
	running.Go(func() {
		for {
			select {
			case <-time.After(f.every):
				f.refresh(false)
			case <-ctx.Done():
				return
			}
		}
	})
	return nil
}

// Close stops looking for changes.
func (f *File[T]) Close() error {
	if f.stop != nil {
		f.stop()
	}
	return nil
}
