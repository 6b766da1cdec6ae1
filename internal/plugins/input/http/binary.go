package http

import (
	"bytes"
	"math/bits"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/sluice/sluice/internal/text/charset"
)

// sampleBytes of a body show whether it is text.
const sampleBytes = 4 << 10

// binaryFormats are words in the content types of formats that can pass for text by chance.
var binaryFormats = []string{"protobuf", "grpc", "msgpack", "cbor", "avro", "thrift", "smile", "bson"}

func isBinaryType(mediaType string) bool {
	if strings.HasPrefix(mediaType, "text/") || strings.HasSuffix(mediaType, "json") {
		return false
	}
	return slices.ContainsFunc(binaryFormats, func(word string) bool { return strings.Contains(mediaType, word) })
}

// isBinary reports whether a body is text in no charset. Text may have one kind of control
// character, as a separator or a hole of NULs, so that alone does not count. Labelled says that
// the sender calls the body text, which only stronger signs overrule.
func isBinary(body []byte, labelled bool) bool {
	sample := body[:min(len(body), sampleBytes)]
	if _, mark := (charset.Charset{}).OfFile(string(sample[:min(len(sample), charset.MaxMark)])); mark > 0 {
		return false
	}
	var seen uint32
	for _, c := range sample {
		seen |= controlBit(c)
	}
	kinds := bits.OnesCount32(seen)
	if kinds == 0 {
		return false
	}
	if len(sample) < len(body) { // it may end inside a character
		sample = bytes.TrimRightFunc(sample, func(r rune) bool { return r == utf8.RuneError })
	}
	if labelled {
		return kinds >= 3 && !utf8.Valid(sample)
	}
	startsWithLength := len(sample) > 1 && (controlBit(sample[0])|controlBit(sample[1])) > controlBit(0)
	return kinds >= 3 || startsWithLength || !utf8.Valid(sample)
}

// controlBit returns a bit for each control character but those of layout, terminals and records.
func controlBit(c byte) uint32 {
	const ordinary = 1<<'\a' | 1<<'\t' | 1<<'\n' | 1<<'\v' | 1<<'\f' | 1<<'\r' | 1<<0x0e | 1<<0x0f | 0x1f<<0x1b
	return 1 << c &^ ordinary
}
