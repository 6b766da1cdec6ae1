package framing

import (
	"github.com/sluice/sluice/internal/text/charset"
	"github.com/sluice/sluice/plugin"
)

// source says which charset a decoder reads. A file's byte order mark was written by whatever saved
// the file, so it overrides the declared charset. The first bytes of a message or a connection may
// be anything, so they count as a mark only where no charset is declared.
type source struct {
	format *Format
	// file is the charset of the file that is being read, if one is.
	file *charset.Charset
}

// FileReader is a decoder of text that can be told that it reads a file.
type FileReader interface {
	plugin.Decoder
	// StartFile settles the charset of all that follows, from the first charset.MaxMark bytes of the
	// file. Decoding may then start at any line.
	StartFile(head string)
}

// StartFile calls the FileReader that d is or wraps, if there is one.
func StartFile(d plugin.Decoder, head string) {
	if reader := unwrap[FileReader](d); reader != nil {
		reader.StartFile(head)
	}
}

func (s *source) StartFile(head string) {
	c, _ := s.format.charset.OfFile(head)
	s.file = &c
}

// charsetOf returns the charset of a stream or message that starts with head, and how many bytes
// of it to skip.
func (s *source) charsetOf(head string) (c charset.Charset, skip int) {
	switch {
	case s.file != nil:
		return *s.file, 0
	case s.format.undeclared:
		return s.format.charset.OfFile(head)
	}
	return s.format.charset.InOrderOf(head), 0
}

// readsUTF8 reports whether text that is valid UTF-8 is to be read as that.
func (s *source) readsUTF8() bool {
	if s.file != nil {
		return s.file.IsUTF8()
	}
	return s.format.charset.IsUTF8()
}

func (s *source) declared() charset.Charset { return s.format.charset }

// ReadsASCII reports whether a decoder reads text in a charset that extends ASCII, rather than
// UTF-16, UTF-32, bytes as they are or a binary format.
func ReadsASCII(d plugin.Decoder) bool {
	switch d := d.(type) {
	case interface{ declared() charset.Charset }:
		c := d.declared()
		return c.Unit() == 1 && !c.IsBinary()
	case interface{ Unwrap() plugin.Decoder }:
		return ReadsASCII(d.Unwrap())
	case SenderAware, interface{ Binary() }:
		return false
	}
	return true
}
