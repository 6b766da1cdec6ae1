package memcached

import (
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/sluice/sluice/event"
	"github.com/sluice/sluice/internal/lang/ruby/marshal"
	"github.com/sluice/sluice/plugin"
)

// unmarshal reads the plain data of Ruby's Marshal format: nil, booleans, numbers, strings,
// symbols, arrays and hashes. The result may hold one value in several places.
func unmarshal(data string, limits plugin.Limits) (event.Value, error) {
	rest, ok := strings.CutPrefix(data, marshal.Version)
	if !ok {
		return event.Null(), errMalformed
	}
	r := reader{rest: rest, limit: limits.EventBytes}
	v := r.value(limits.Nesting)
	if r.err != nil {
		return event.Null(), r.err
	}
	return v, nil
}

var errMalformed = errors.New("the value is flagged as Ruby's Marshal format, but is malformed")

type reader struct {
	rest string
	// symbols and objects are what links can refer to, in the order in which they began.
	symbols, objects []linkable
	// size estimates the memory of the result with its links expanded.
	size, limit int
	err         error
}

type linkable struct {
	value event.Value
	size  int // 0 until it is complete
}

const valueBytes = 16

func (r *reader) fail(err error) {
	if r.err == nil {
		r.err = err
	}
	r.rest = ""
}

func (r *reader) take(n int) (text string) {
	if n < 0 || n > len(r.rest) {
		r.fail(errMalformed)
		return "\x00"
	}
	text, r.rest, r.size = r.rest[:n], r.rest[n:], r.size+n
	return text
}

func (r *reader) int() int {
	n, rest, ok := marshal.CutLong(r.rest)
	if r.take(len(r.rest) - len(rest)); !ok {
		r.fail(errMalformed)
	}
	return n
}

func (r *reader) value(depth int) event.Value {
	if r.size += valueBytes; r.size > r.limit {
		r.fail(errTooLarge)
	} else if depth < 0 {
		r.fail(errors.New("the value is nested deeper than limits.nesting"))
	}
	start, kind := r.size-1, r.take(1)[0]
	switch kind {
	case '0':
		return event.Null()
	case 'T', 'F':
		return event.Bool(kind == 'T')
	case 'i':
		return event.Int(int64(r.int()))
	case ':':
		v := event.String(r.take(r.int()))
		r.symbols = append(r.symbols, linkable{v, r.size - start})
		return v
	case ';':
		return r.link(r.symbols)
	case '@':
		return r.link(r.objects)
	case 'I': // a value and then its instance variables, such as an encoding
		v := r.value(depth - 1)
		for n := 2 * r.int(); n > 0 && r.err == nil; n-- {
			r.value(depth - 1)
		}
		return v
	}
	index := len(r.objects)
	r.objects = append(r.objects, linkable{})
	v := r.object(kind, depth)
	r.objects[index] = linkable{v, r.size - start}
	return v
}

func (r *reader) link(table []linkable) event.Value {
	i := r.int()
	if i < 0 || i >= len(table) || table[i].size == 0 {
		r.fail(errMalformed)
		return event.Null()
	}
	if r.size += table[i].size; r.size > r.limit {
		r.fail(errTooLarge)
	}
	return table[i].value
}

func (r *reader) object(kind byte, depth int) event.Value {
	switch kind {
	case '"':
		return event.String(r.take(r.int()))
	case 'f':
		f, err := strconv.ParseFloat(r.take(r.int()), 64)
		if err != nil {
			r.fail(errMalformed)
		}
		return event.Float(f)
	case 'l':
		return marshal.Bignum(r.take(1)[0], r.take(2*r.int()))
	case '[':
		var items []event.Value
		for n := r.int(); n > 0 && r.err == nil; n-- {
			items = append(items, r.value(depth-1))
		}
		return event.Array(items...)
	case '{':
		o := new(event.Object)
		for n := r.int(); n > 0 && r.err == nil; n-- {
			key := r.value(depth - 1).Text()
			o.Set(nil, key, r.value(depth-1))
		}
		return o.Value()
	case 'u':
		class := r.value(depth - 1).Text()
		_, digits, _ := strings.Cut(r.take(r.int()), ":")
		if v, ok := event.Decimal(digits); ok && class == "BigDecimal" {
			return v
		}
	}
	r.fail(fmt.Errorf("the value holds a Ruby object (of Marshal type %q) that is not plain data", kind))
	return event.Null()
}
