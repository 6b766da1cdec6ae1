package child

import (
	"math/big"
	"slices"

	"github.com/sluice/sluice/event"
	"github.com/sluice/sluice/internal/lang/ruby/marshal"
)

// The wire format is Ruby's Marshal 4.8, which Ruby reads and writes in C and which keeps every
// type. It never reaches the disk from here.

const timestampClass = "LogStash::Timestamp"

// encoder writes one message. Objects are numbered in the order in which they start.
type encoder struct {
	b       []byte
	objects int
	symbols []string
	keys    map[string]int
	// decimals maps the digits of each decimal sent to its spelling, which Ruby forgets.
	decimals map[string]event.Value
}

func (e *encoder) reset(prefix string) {
	if e.keys == nil {
		e.keys, e.decimals = map[string]int{}, map[string]event.Value{}
	}
	if clear(e.keys); cap(e.b) > 4<<20 {
		e.b = nil
	}
	e.b, e.objects, e.symbols = append(append(e.b[:0], prefix...), marshal.Version...), 0, e.symbols[:0]
}

func (e *encoder) long(tag byte, n int) {
	if tag != 0 {
		e.b = append(e.b, tag)
	}
	e.b = marshal.AppendLong(e.b, n)
}

func (e *encoder) bytes(tag byte, s string) {
	e.long(tag, len(s))
	e.b = append(e.b, s...)
}

func (e *encoder) symbol(name string) {
	if i := slices.Index(e.symbols, name); i >= 0 {
		e.long(';', i)
		return
	}
	e.symbols = append(e.symbols, name)
	e.bytes(':', name)
}

// open starts an array or a hash.
func (e *encoder) open(tag byte, n int) {
	e.objects++
	e.long(tag, n)
}

// instance starts an object with one instance variable.
func (e *encoder) instance(class, variable string) {
	e.objects++
	e.b = append(e.b, 'o')
	e.symbol(class)
	e.long(0, 1)
	e.symbol(variable)
}

func (e *encoder) string(s string) {
	e.objects++
	e.b = append(e.b, 'I')
	e.bytes('"', s)
	e.long(0, 1)
	e.symbol("E")
	e.b = append(e.b, 'T')
}

func (e *encoder) fields(fields []event.Field) {
	for _, f := range fields {
		if number, ok := e.keys[f.Key]; ok {
			e.long('@', number)
		} else {
			e.keys[f.Key] = e.objects
			e.string(f.Key)
		}
		e.value(f.Value)
	}
}

// event writes an Event with the wanted top-level fields, or with all if wanted is nil.
func (e *encoder) event(ev *event.Event, wanted []string) {
	var room [16]event.Field
	all, some := ev.Root().Fields(), room[:0]
	for _, key := range wanted {
		if v, ok := ev.Root().Get(key); ok {
			some = append(some, event.Field{Key: key, Value: v})
		}
	}
	if ev.Metadata().Len() > 0 && (wanted == nil || slices.Contains(wanted, event.MetadataKey)) {
		some = append(some, event.Field{Key: event.MetadataKey, Value: ev.Metadata().Value()})
	}
	if wanted != nil {
		all = nil
	}
	e.instance("LogStash::Event", "@data")
	e.open('{', len(all)+len(some))
	e.fields(all)
	e.fields(some)
}

func (e *encoder) value(v event.Value) {
	switch v.Kind() {
	case event.KindNull:
		e.b = append(e.b, '0')
	case event.KindBool:
		if e.b = append(e.b, 'F'); v.Bool() {
			e.b[len(e.b)-1] = 'T'
		}
	case event.KindString:
		e.string(v.Text())
	case event.KindInt, event.KindBigInt:
		var bignum bool
		if e.b, bignum = marshal.AppendInteger(e.b, v); bignum {
			e.objects++
		}
	case event.KindFloat:
		e.objects++
		e.b = marshal.AppendFloat(e.b, v.Float())
	case event.KindDecimal:
		e.objects++
		e.b, e.decimals[v.Text()] = append(e.b, 'u'), v
		e.symbol("BigDecimal")
		e.bytes(0, "0:"+v.Text())
	case event.KindTime:
		t, _ := v.Time()
		e.instance(timestampClass, "@nanos")
		n := big.NewInt(t.Unix())
		e.value(event.BigInt(n.Add(n.Mul(n, big.NewInt(1e9)), big.NewInt(int64(t.Nanosecond())))))
	case event.KindArray:
		e.open('[', len(v.Items()))
		for _, item := range v.Items() {
			e.value(item)
		}
	case event.KindObject:
		e.open('{', v.Object().Len())
		e.fields(v.Object().Fields())
	}
}
