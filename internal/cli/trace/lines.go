package trace

import (
	"bufio"
	"errors"
	"io"
	"iter"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Unmarked returns the text of a saved file without its byte order mark, and as UTF-8 if the mark
// is that of UTF-16. Other bytes are left to the input's codec. It waits for the first three bytes.
func Unmarked(r io.Reader) io.Reader {
	return transform.NewReader(r, unicode.BOMOverride(transform.Nop))
}

// Lines yields each line of r as soon as it is whole, without its ending. An error comes last.
func Lines(r io.Reader) iter.Seq2[string, error] {
	return func(yield func(string, error) bool) {
		in := bufio.NewReader(r)
		for first := true; ; first = false {
			text, err := in.ReadString('\n')
			if first && err != nil { // in text with no \n at all, \r ends lines
				text = strings.ReplaceAll(text, "\r", "\n")
			}
			for line := range strings.Lines(text) {
				if !yield(strings.TrimSuffix(strings.TrimSuffix(line, "\n"), "\r"), nil) {
					return
				}
			}
			if err != nil {
				if !errors.Is(err, io.EOF) {
					yield("", err)
				}
				return
			}
		}
	}
}
