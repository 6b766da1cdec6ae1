package file

import (
	"archive/zip"
	"compress/bzip2"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"
)

// maxWindow is the most memory that a Zstandard file may ask for.
const maxWindow = 128 << 20

var (
	// packings are the extensions of the compressed files that can be read, and sealings of the others.
	packings = []string{".gz", ".gzip", ".bz2", ".zst", ".zip"}
	sealings = []string{".xz", ".lzma", ".lz4", ".Z", ".7z"}
)

func isPacked(path string) bool { return slices.Contains(packings, filepath.Ext(path)) }

func isSealed(path string) bool { return slices.Contains(sealings, filepath.Ext(path)) }

// unpackedName returns the path that a compressed file had before.
func unpackedName(path string) string {
	if isPacked(path) || isSealed(path) {
		return strings.TrimSuffix(path, filepath.Ext(path))
	}
	return path
}

// contents returns a reader of the whole file, unpacked if need be. None needs to be closed.
func contents(handle *os.File, isPacked bool) (io.Reader, error) {
	r := io.NewSectionReader(handle, 0, 1<<62)
	if !isPacked {
		return r, nil
	}
	switch filepath.Ext(handle.Name()) {
	case ".bz2":
		return bzip2.NewReader(r), nil
	case ".zst":
		return zstd.NewReader(r, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(maxWindow))
	case ".zip":
		return onlyEntry(handle)
	}
	return gzip.NewReader(r)
}

// unpackFrom returns the contents of a packed file from an offset on.
func unpackFrom(handle *os.File, offset int64) (io.Reader, error) {
	r, err := contents(handle, true)
	if err != nil {
		return nil, err
	}
	if _, err := io.CopyN(io.Discard, r, offset); err != nil {
		return nil, err
	}
	return r, nil
}

// checkArchive fails unless all of a packed file can be unpacked.
func checkArchive(handle *os.File) error {
	r, err := contents(handle, true)
	if err == nil {
		_, err = io.Copy(io.Discard, r)
	}
	return err
}

// onlyEntry opens the file in a zip archive, as logback and log4j make of a rotation.
func onlyEntry(handle *os.File) (io.Reader, error) {
	info, err := handle.Stat()
	if err != nil {
		return nil, err
	}
	archive, err := zip.NewReader(handle, info.Size())
	if err != nil { // its directory comes last
		return nil, fmt.Errorf("%w: %w", err, io.ErrUnexpectedEOF)
	}
	if len(archive.File) != 1 {
		return nil, fmt.Errorf("the archive has %d entries, and only one of a single file can be read", len(archive.File))
	}
	return archive.File[0].Open()
}

// headOf returns as much of the first n bytes of the contents as can be read.
func headOf(handle *os.File, isPacked bool, n int) []byte {
	r, err := contents(handle, isPacked)
	if err != nil {
		return nil
	}
	head := make([]byte, n)
	n, _ = io.ReadFull(r, head) // reading on reports the error
	return head[:n]
}
