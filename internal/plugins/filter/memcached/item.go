package memcached

import (
	"bytes"
	"fmt"

	"github.com/klauspost/compress/zlib"

	"github.com/sluice/sluice/event"
	"github.com/sluice/sluice/internal/lang/ruby/marshal"
	"github.com/sluice/sluice/internal/text/unpack"
	"github.com/sluice/sluice/internal/textview"
	"github.com/sluice/sluice/plugin"
)

// item is a stored value. Its flags mean what they do to Logstash.
type item struct {
	flags uint32
	data  []byte
}

const (
	marshalled = 1 << iota // in Ruby's Marshal format, and otherwise plain text
	deflated

	deflateFrom = 4 << 10
)

func pack(v event.Value) item {
	it := item{marshalled, marshal.Dump(v)}
	if len(it.data) < deflateFrom {
		return it
	}
	var packed bytes.Buffer
	w := zlib.NewWriter(&packed)
	if _, err := w.Write(it.data); err != nil || w.Close() != nil {
		return it
	}
	return item{marshalled | deflated, packed.Bytes()}
}

func (it item) unpack(limits plugin.Limits) (v event.Value, err error) {
	if it.flags&deflated != 0 {
		it.data, err = unpack.Zlib(it.data, unpack.Bounds{Limit: limits.EventBytes, Cut: true})
		if err != nil {
			return v, fmt.Errorf("the value is flagged as compressed: %w", err)
		} else if len(it.data) > limits.EventBytes {
			return v, marshal.ErrTooLarge
		}
	}
	if it.flags&marshalled != 0 {
		return unmarshal(textview.Of(it.data), limits)
	}
	return event.String(textview.Of(it.data)), nil
}

func unmarshal(data string, limits plugin.Limits) (event.Value, error) {
	d := marshal.Decoder{MaxBytes: limits.EventBytes, MaxDepth: limits.Nesting, Decimal: event.Decimal}
	return d.Decode(nil, data)
}
