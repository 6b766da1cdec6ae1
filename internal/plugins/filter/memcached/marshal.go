package memcached

import (
	"github.com/sluice/sluice/event"
	"github.com/sluice/sluice/internal/lang/ruby/marshal"
)

// dump writes v in Ruby's Marshal format 4.8. A decimal becomes a float, and a timestamp text.
func dump(v event.Value) []byte { return appendValue([]byte(marshal.Version), v) }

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
		dst, _ = marshal.AppendInteger(dst, v)
		return dst
	case event.KindFloat, event.KindDecimal:
		return marshal.AppendFloat(dst, v.Float())
	case event.KindArray:
		dst = marshal.AppendLong(append(dst, '['), len(v.Items()))
		for _, item := range v.Items() {
			dst = appendValue(dst, item)
		}
		return dst
	case event.KindObject:
		dst = marshal.AppendLong(append(dst, '{'), v.Object().Len())
		for _, f := range v.Object().Fields() {
			dst = appendValue(appendValue(dst, event.String(f.Key)), f.Value)
		}
		return dst
	}
	text := v.Text()
	return append(append(marshal.AppendLong(append(dst, `I"`...), len(text)), text...), "\x06:\x06ET"...) // with the encoding UTF-8
}
