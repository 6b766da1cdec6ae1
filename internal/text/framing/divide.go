package framing

import (
	"strings"

	"github.com/sluice/sluice/internal/textview"
	"github.com/sluice/sluice/plugin"
)

// Independent says that the events of a frame do not depend on earlier frames, so that any decoder
// of the codec may be given any of them. Call it before use.
func (f *Format) Independent() *Format {
	f.independent = true
	return f
}

// IsIndependent reports whether d is or wraps a decoder of an independent format.
func IsIndependent(d plugin.Decoder) bool {
	found := unwrap[interface {
		plugin.Decoder
		independent() bool
	}](d)
	return found != nil && found.independent()
}

func (s *source) independent() bool { return s.format.independent }

// Divider is a Decoder that can leave whole lines to others.
type Divider interface {
	plugin.Decoder
	// Divide is Decode, except that it returns the lines that data completes in place of decoding
	// them: what it held, and the start of data up to the last newline. It keeps no part of data. It
	// reports false, having done nothing, if the lines cannot be decoded elsewhere.
	Divide(data string) (held, lines string, ok bool)
}

// AsDivider returns the Divider that d is or wraps, if that is independent, or else nil.
func AsDivider(d plugin.Decoder) Divider {
	if !IsIndependent(d) {
		return nil
	}
	return unwrap[Divider](d)
}

func (l *lines) Divide(data string) (held, lines string, ok bool) {
	end := strings.LastIndexByte(data, '\n') + 1
	plain := l.started && l.delimiter == "\n" && l.charset.IsUTF8() && l.format.charset.IsUTF8()
	short := l.held <= len(data) && l.held+len(data) < l.format.limit && !l.skipping && !l.pieces
	if end == 0 || !plain || !short {
		return "", "", false
	}
	held = textview.Of(l.pending)
	l.pending, l.held = nil, len(data)-end
	l.keep(data[end:])
	return held, data[:end], true
}
