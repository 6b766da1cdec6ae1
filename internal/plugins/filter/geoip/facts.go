package geoip

import (
	"encoding/binary"
	"math"

	"github.com/sluice/sluice/event"
)

// facts holds a value for each field; null is unknown.
//
// A cache keeps them packed in one string, which is a tenth of the size of an object and has nothing
// for the collector to follow. Each fact is its field, then a varint: a number or the length of
// the text that follows.
type facts [fieldCount]event.Value

func packNumber(dst []byte, f field, number uint64) []byte {
	return binary.AppendUvarint(append(dst, byte(f)), number)
}

func packText(dst []byte, f field, text string) []byte {
	return append(packNumber(dst, f, uint64(len(text))), text...)
}

// unpack replaces v. Its strings point into packed.
func (v *facts) unpack(packed string) {
	*v = facts{}
	for packed != "" {
		f := field(packed[0])
		number, size := binary.Uvarint([]byte(packed[1:]))
		packed = packed[1+size:]
		switch {
		case degreeFields.has(f):
			v[f] = event.Float(math.Float64frombits(number))
		case integerFields.has(f):
			v[f] = event.Int(int64(number))
		case anonymityFields.has(f):
			v[f] = event.Bool(number != 0)
		default:
			v[f], packed = event.String(packed[:number]), packed[number:]
		}
	}
}
