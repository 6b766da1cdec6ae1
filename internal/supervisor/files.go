package supervisor

import (
	"crypto/sha256"
	"fmt"
	"io"
	"os"
	"slices"

	"github.com/sluice/sluice/internal/lang/grok"
	"github.com/sluice/sluice/internal/load"
)

// files are those that a pipeline's options name, as they were at one moment.
type files []file

type file struct {
	load.NamedFile
	stamp [sha256.Size]byte
}

func stamped(named []load.NamedFile) files {
	stamps := map[[2]string][sha256.Size]byte{} // many vertices name the same patterns
	all := make(files, len(named))
	for i, f := range named {
		key := [2]string{f.Path, f.Glob}
		if _, known := stamps[key]; !known {
			stamps[key] = stamp(f.Path, f.Glob)
		}
		all[i] = file{f, stamps[key]}
	}
	return all
}

// now returns the same files as they are now.
func (fs files) now() files {
	named := make([]load.NamedFile, len(fs))
	for i, f := range fs {
		named[i] = f.NamedFile
	}
	return stamped(named)
}

// with returns the files that have one of the uses.
func (fs files) with(uses ...load.FileUse) files {
	return slices.DeleteFunc(slices.Clone(fs), func(f file) bool { return !slices.Contains(uses, f.Use) })
}

// changed returns, as they are now, the files that are no longer as they were.
func (fs files) changed() files {
	return slices.DeleteFunc(fs.now(), func(f file) bool { return slices.Contains(fs, f) })
}

// update records that some of the files have been taken as they are in newer.
func (fs files) update(newer files) {
	for _, f := range newer {
		for i := range fs {
			if fs[i].NamedFile == f.NamedFile {
				fs[i] = f
			}
		}
	}
}

func (fs files) vertices() (ids []string) {
	for _, f := range fs {
		ids = append(ids, f.Vertex)
	}
	return ids
}

// largestRead is the size up to which a file is known by its content, so that writing the same again
// is no change. A larger one is known by its size and time.
const largestRead = 1 << 20

// stamp stands for a file, or for the files of a folder or glob. An error is a state like any other.
func stamp(path, glob string) (digest [sha256.Size]byte) {
	sum := sha256.New()
	paths, err := grok.FindFiles(path, glob)
	fmt.Fprintln(sum, err)
	for _, path := range paths {
		fmt.Fprintln(sum, path, describeFile(sum, path))
	}
	sum.Sum(digest[:0])
	return digest
}

func describeFile(w io.Writer, path string) error {
	info, err := os.Stat(path)
	if err != nil || !info.Mode().IsRegular() { // a pipe can be read only once
		return err
	}
	if info.Size() > largestRead {
		_, err = fmt.Fprintln(w, info.Size(), info.ModTime().UnixNano())
		return err
	}
	data, err := os.ReadFile(path)
	if err == nil {
		_, err = w.Write(data)
	}
	return err
}
