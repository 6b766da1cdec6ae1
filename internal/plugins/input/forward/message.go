package forward

import (
	"errors"
	"fmt"

	"github.com/tinylib/msgp/msgp"

	"github.com/sluice/sluice/event"
	"github.com/sluice/sluice/internal/text/unpack"
	"github.com/sluice/sluice/internal/wire/fluent"
)

// envelope is a message whose entries are not decoded yet.
type envelope struct {
	tag     string
	entries []byte
	// bare says that entries is one time and one record, not in an array.
	bare bool
	// chunk is what to acknowledge, or null.
	chunk event.Value
	// decompress is nil unless entries are compressed.
	decompress func([]byte, unpack.Bounds) ([]byte, error)
}

// parse reads the outside of a message in any of the four modes.
func parse(frame []byte) (m envelope, err error) {
	n, rest, err := msgp.ReadArrayHeaderBytes(frame)
	if err != nil || n < 2 || n > 4 || !isText(rest) {
		return m, errMalformed
	}
	small := fluent.Decoder{Nesting: 8}
	tag, rest, err := small.Next(rest)
	if err != nil {
		return m, err
	}
	m.tag = tag.Text()
	second, after, err := fluent.Split(rest)
	packed := isText(second)
	switch {
	case err != nil:
	case packed:
		m.entries, _, err = msgp.ReadBytesZC(second)
		if err != nil {
			m.entries, _, err = msgp.ReadStringZC(second)
		}
	case msgp.NextType(second) == msgp.ArrayType:
		_, m.entries, err = msgp.ReadArrayHeaderBytes(second)
	default:
		_, after, err = fluent.Split(after)
		m.entries, m.bare = rest[:len(rest)-len(after)], true
	}
	if err != nil {
		return m, errMalformed
	} else if len(after) == 0 {
		return m, nil
	}
	const maxOptions = 1 << 20
	small.Binary = true // the chunk goes back as it came
	v, _, err := small.Next(after[:min(len(after), maxOptions)])
	if err != nil {
		return m, err
	}
	options := v.Object()
	if signal, _ := options.Get("fluent_signal"); signal.Text() != "" && signal.Text() != "0" {
		return m, errors.New("Fluent Bit sent metrics or traces, and this input takes only logs") //nolint:staticcheck // a name
	}
	m.chunk, _ = options.Get("chunk")
	switch compressed, _ := options.Get("compressed"); {
	case !packed || compressed.Text() == "" || compressed.Text() == "text":
	case compressed.Text() == "gzip":
		m.decompress = unpack.Gzip
	case compressed.Text() == "zstd":
		m.decompress = unpack.Zstd
	default:
		err = fmt.Errorf("the compression %.20q is not supported; use gzip or zstd", compressed.Text())
	}
	return m, err
}

func isText(value []byte) bool {
	kind := msgp.NextType(value)
	return kind == msgp.StrType || kind == msgp.BinType
}
