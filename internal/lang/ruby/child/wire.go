package child

import (
	"errors"
	"fmt"
	"math"
	"math/big"
	"slices"
	"strconv"
	"strings"

	"github.com/sluice/sluice/event"
	"github.com/sluice/sluice/internal/lang/ruby/marshal"
)

// The wire format is Ruby's Marshal, which Ruby reads and writes in C and which keeps every type.
// It never reaches the disk from here.

const maxWireDepth = 1000

var errGarbled = errors.New("ruby sent a message that cannot be read")

// wire writes the messages for one process, and reads its answers.
type wire struct {
	marshal.Encoder
	decoder marshal.Decoder
}

func newWire() *wire {
	w := &wire{Encoder: marshal.Encoder{Decimals: map[string]event.Value{}}}
	w.decoder = marshal.Decoder{MaxBytes: math.MaxInt, MaxDepth: maxWireDepth, Decimal: w.decimal}
	return w
}

func (w *wire) decode(a *event.Arena, message string) (event.Value, error) {
	v, err := w.decoder.Decode(a, message)
	if err != nil {
		return v, fmt.Errorf("%w: %w", errGarbled, err)
	}
	return v, nil
}

// event writes an Event with the wanted top-level fields, or with all if wanted is nil.
func (w *wire) event(ev *event.Event, wanted []string) {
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
	w.Instance("LogStash::Event", "@data")
	w.Hash(len(all) + len(some))
	w.Fields(all)
	w.Fields(some)
}

// decimal gives a decimal that was sent its old spelling, and writes a new one without an exponent.
func (w *wire) decimal(digits string) (event.Value, bool) {
	if v, ok := w.Decimals[digits]; ok {
		return v, true
	}
	_, exponent, _ := strings.Cut(digits, "e")
	if len(exponent) <= 2 {
		if r, ok := new(big.Rat).SetString(digits); ok && !strings.ContainsAny(digits, "/pPE") {
			places, _ := r.FloatPrec()
			digits = r.FloatString(max(places, 1))
		}
	}
	if v, ok := event.Decimal(digits); ok {
		return v, true
	}
	f, err := strconv.ParseFloat(digits, 64)
	if err != nil {
		f = math.NaN()
	}
	return event.Float(f), true
}
