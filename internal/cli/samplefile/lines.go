package samplefile

import (
	"bufio"
	"errors"
	"io"
	"iter"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/sluice/sluice/internal/text/charset"
)

// Unmarked returns the text of a saved file without its byte order mark, and as UTF-8 if the mark
// is that of UTF-16. Other bytes are left to the input's codec. marked says that there was a mark,
// which overrides any declared charset. It waits for the first three bytes.
func Unmarked(r io.Reader) (_ io.Reader, marked bool) {
	in := bufio.NewReader(r)
	head, _ := in.Peek(len(charset.Mark)) // reading on reports the error
	_, mark := charset.Charset{}.OfFile(string(head))
	return transform.NewReader(in, unicode.BOMOverride(transform.Nop)), mark > 0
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
