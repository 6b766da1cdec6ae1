package memcached

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/klauspost/compress/zlib"

	"github.com/sluice/sluice/internal/event"
	"github.com/sluice/sluice/internal/plugin"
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
	it := item{marshalled, marshal(v)}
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
		r, err := zlib.NewReader(bytes.NewReader(it.data))
		if err == nil {
			it.data, err = io.ReadAll(io.LimitReader(r, int64(limits.EventBytes)+1))
		}
		if err != nil {
			return v, fmt.Errorf("the value is flagged as compressed: %w", err)
		} else if len(it.data) > limits.EventBytes {
			return v, errTooLarge
		}
	}
	if it.flags&marshalled != 0 {
		return unmarshal(event.View(it.data), limits)
	}
	return event.String(event.View(it.data)), nil
}

var errTooLarge = errors.New("the value unpacks to more than limits.event_bytes")

// marshal writes v in Ruby's Marshal format 4.8. A decimal becomes a float, and a timestamp text.
func marshal(v event.Value) []byte { return appendValue([]byte{4, 8}, v) }

func appendValue(dst []byte, v event.Value) []byte {
	switch v.Kind() {
	case event.KindNull:
		return append(dst, '0')
	case event.KindBool:
		if v.Bool() {
			return append(dst, 'T')
		}
		return append(dst, 'F')
	case event.KindInt, event.KindBigInt:
		if n, ok := v.Int(); ok && -1<<30 <= n && n < 1<<30 {
			return appendInt(append(dst, 'i'), int(n))
		}
		n, sign := v.BigInt(), byte('+')
		if n.Sign() < 0 {
			sign = '-'
		}
		digits := n.FillBytes(make([]byte, (n.BitLen()+15)/16*2))
		slices.Reverse(digits)
		return append(appendInt(append(dst, 'l', sign), len(digits)/2), digits...)
	case event.KindFloat, event.KindDecimal:
		text := fmt.Sprint(v.Float())
		if special, ok := map[string]string{"+Inf": "inf", "-Inf": "-inf", "NaN": "nan"}[text]; ok {
			text = special
		}
		return append(appendInt(append(dst, 'f'), len(text)), text...)
	case event.KindArray:
		dst = appendInt(append(dst, '['), len(v.Items()))
		for _, item := range v.Items() {
			dst = appendValue(dst, item)
		}
		return dst
	case event.KindObject:
		dst = appendInt(append(dst, '{'), v.Object().Len())
		for _, f := range v.Object().Fields() {
			dst = appendValue(appendValue(dst, event.String(f.Key)), f.Value)
		}
		return dst
	}
	text := v.Text()
	return append(append(appendInt(append(dst, `I"`...), len(text)), text...), "\x06:\x06ET"...) // with the encoding UTF-8
}

// appendInt writes a small number in one byte, and another as a signed count of bytes and then
// those bytes, lowest first.
func appendInt(dst []byte, n int) []byte {
	switch {
	case n == 0:
		return append(dst, 0)
	case 0 < n && n < 123:
		return append(dst, byte(n+5))
	case -124 < n && n < 0:
		return append(dst, byte(n-5))
	}
	at := len(dst)
	for dst = append(dst, 0); n != 0 && n != -1 || len(dst) == at+1; n >>= 8 {
		dst = append(dst, byte(n))
	}
	dst[at] = byte((len(dst) - at - 1) * (n | 1))
	return dst
}
