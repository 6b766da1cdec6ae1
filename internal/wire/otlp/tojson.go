package otlp

import (
	"encoding/base64"
	"encoding/hex"
	"math"
	"strconv"

	"github.com/sluice/sluice/event"
)

// AppendJSON appends the JSON of a protobuf message that this package wrote. It relies on the
// message being well formed, with the items of each list side by side.
func AppendJSON(dst []byte, m Message, message []byte) []byte {
	dst = append(dst, '{')
	var previous *field
	for r := (reader{rest: message}); r.next(); {
		f := fieldNumbered(m, r.FieldNum)
		switch f {
		case nil:
			continue
		case previous:
			dst = append(dst, ',')
		default:
			dst = f.appendName(dst, previous)
		}
		dst = f.appendJSON(dst, &r)
		previous = f
	}
	return append(previous.endList(dst), '}')
}

func fieldNumbered(m Message, number uint32) *field {
	fields := schema[m]
	for i := range fields {
		if uint32(fields[i].number) == number {
			return &fields[i]
		}
	}
	return nil
}

// appendName ends the previous field, if there is one, and starts this one.
func (f *field) appendName(dst []byte, previous *field) []byte {
	if previous != nil {
		dst = append(previous.endList(dst), ',')
	}
	dst = append(append(append(dst, '"'), f.name...), '"', ':')
	if f.kind == kindList {
		dst = append(dst, '[')
	}
	return dst
}

func (f *field) endList(dst []byte) []byte {
	if f != nil && f.kind == kindList {
		return append(dst, ']')
	}
	return dst
}

func (f *field) appendJSON(dst []byte, r *reader) []byte {
	switch f.kind {
	case kindMessage, kindList:
		return AppendJSON(dst, f.of, r.bytes())
	case kindString:
		return event.AppendJSONString(dst, r.text())
	case kindBool:
		return strconv.AppendBool(dst, r.varint() != 0)
	case kindCount, kindSeverity:
		return strconv.AppendUint(dst, uint64(uint32(r.varint())), 10)
	case kindFlags:
		return strconv.AppendUint(dst, uint64(r.fixed32()), 10)
	case kindDouble:
		return event.Float(math.Float64frombits(r.fixed64())).AppendJSON(dst)
	}
	dst = append(dst, '"')
	switch f.kind {
	case kindInt64:
		dst = strconv.AppendInt(dst, int64(r.varint()), 10)
	case kindTime:
		dst = strconv.AppendUint(dst, r.fixed64(), 10)
	case kindBytes:
		dst = base64.StdEncoding.AppendEncode(dst, r.bytes())
	default:
		dst = hex.AppendEncode(dst, r.bytes())
	}
	return append(dst, '"')
}
