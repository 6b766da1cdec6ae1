package trace

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"iter"
	"strings"

	"golang.org/x/text/encoding/unicode"
)

// Lines yields each line of r as soon as it is whole, without its ending. It reads UTF-16 as well
// as bytes, which it leaves to the input's codec, and drops a byte-order mark. An error comes last.
func Lines(r io.Reader) iter.Seq2[string, error] {
	return func(yield func(string, error) bool) {
		in := decoded(bufio.NewReader(r))
		for first := true; ; first = false {
			text, err := in.ReadString('\n')
			if first {
				if text = strings.TrimPrefix(text, "\uFEFF"); err != nil { // with no \n at all, \r ends lines
					text = strings.ReplaceAll(text, "\r", "\n")
				}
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

// decoded knows UTF-16 by its mark, or by the NULs of two ASCII characters. It waits for no more
// bytes than a person has typed.
func decoded(in *bufio.Reader) *bufio.Reader {
	if first, _ := in.Peek(1); len(first) == 1 && first[0] != '\n' { // a failed read fails again
		_, _ = in.Peek(2)
	}
	start, _ := in.Peek(min(4, in.Buffered()))
	unmarked := func(nul int) bool {
		return len(start) == 4 && start[nul] == 0 && start[nul+2] == 0 && start[1-nul] != 0 && start[3-nul] != 0
	}
	var order unicode.Endianness
	switch {
	case bytes.HasPrefix(start, []byte{0xFF, 0xFE}) || unmarked(1):
		order = unicode.LittleEndian
	case bytes.HasPrefix(start, []byte{0xFE, 0xFF}) || unmarked(0):
		order = unicode.BigEndian
	default:
		return in
	}
	return bufio.NewReader(unicode.UTF16(order, unicode.IgnoreBOM).NewDecoder().Reader(in))
}
