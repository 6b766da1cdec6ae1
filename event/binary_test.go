package event_test

import (
	"bytes"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"math/big"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/sluice/sluice/event"
	"github.com/sluice/sluice/internal/eventops"
	"github.com/sluice/sluice/internal/private"
)

func binaryEvent(values ...event.Value) *event.Event {
	o := new(event.Object)
	for i, v := range values {
		o.Set(nil, fmt.Sprint("key", i), v)
	}
	return event.Restore(nil, o, nil)
}

func everyKind() []event.Value {
	decimal, _ := event.Decimal("-1.50")
	vast, _ := event.Decimal("10e2147483647")
	return []event.Value{
		event.Null(), event.Bool(false), event.Bool(true), event.Int(math.MinInt64), event.Int(300), event.Float(1.5),
		event.Unix(1, 123456789), event.Time(time.Date(-40000, 1, 2, 3, 4, 5, 6, time.UTC)),
		event.String(""), event.String("bad \xff\x00"), event.String("bad \xff\x00"),
		event.BigInt(new(big.Int).Lsh(big.NewInt(-1), 70)), decimal, vast,
		event.Array(), event.Array(event.Int(1), new(event.Object).Value()),
	}
}

func decodeOne(t *testing.T, record []byte) *event.Event {
	t.Helper()
	events, err := eventops.DecodeBinary(new(event.Arena), nil, record)
	if err != nil || len(events) != 1 {
		t.Fatalf("got %d events, %v", len(events), err)
	}
	return events[0]
}

func TestBinaryKeepsEveryValue(t *testing.T) {
	values := append(everyKind(), everyKind()...)
	values = append(values, binaryEvent(values...).Root().Value().Freeze(), event.Unix(1<<55, 999_999_999))
	in := event.Restore(nil, binaryEvent(values...).Root(), binaryEvent(everyKind()...).Root())
	in.Root().Set(nil, strings.Repeat("k", 300), event.String(strings.Repeat("k", 300)))
	in.Metadata().Set(nil, strings.Repeat("k", 300), event.Null())
	out := decodeOne(t, eventops.AppendBinary([]byte("prefix"), in)[len("prefix"):])
	if !event.Equal(in.Root().Value(), out.Root().Value()) || !event.Equal(in.Metadata().Value(), out.Metadata().Value()) {
		t.Errorf("got %s", out.Root().Value().AppendJSON(nil))
	}
	for _, bits := range []uint64{0x7ff8000000000123, 1 << 63, math.Float64bits(math.Inf(-1))} {
		out := decodeOne(t, eventops.AppendBinary(nil, binaryEvent(event.Float(math.Float64frombits(bits)))))
		if got := math.Float64bits(out.Root().Fields()[0].Value.Float()); got != bits || out.Metadata() != nil {
			t.Errorf("float %x came back as %x, with metadata %v", bits, got, out.Metadata())
		}
	}
}

func TestBinaryVersion1StaysReadable(t *testing.T) {
	record, _ := hex.DecodeString("0110086b65793000086b65793101086b65793202086b65793303ffffffffffffffffff01086b65793403d804086b657935040000000000" +
		"00f83f086b657936051597f64200000000086b65793706b5d5aff18b4d06086b6579380700086b657939070c62616420ff000a6b657931" +
		"30070d630a6b6579313108172d313138303539313632303731373431313330333432340a6b6579313209052d312e35300a6b6579313309" +
		"0f312e30452b323134373438333634380a6b657931340a000a6b657931350a0203020b0000")
	if got := decodeOne(t, record); !event.Equal(got.Root().Value(), binaryEvent(everyKind()...).Root().Value()) {
		t.Errorf("got %s", got.Root().Value().AppendJSON(nil))
	}
	record[0] = 200
	if _, err := eventops.DecodeBinary(nil, nil, record); !errors.Is(err, private.ErrBinaryVersion) {
		t.Errorf("an unknown version gave %v", err)
	}
}

func TestBinaryStoresRepeatedTextOnce(t *testing.T) {
	line := event.String(strings.Repeat("x", 1000))
	e := binaryEvent(line, line)
	if n := len(eventops.AppendBinary(nil, e, e)); n > 1050 {
		t.Errorf("the record takes %d bytes", n)
	}
	if _, n := eventops.AppendBinaryUpTo(nil, []*event.Event{e, e}, 500); n != 1 {
		t.Errorf("a record of 500 bytes took %d events", n)
	}
}

func TestBinaryDepth(t *testing.T) {
	for _, depth := range []int{100_000, 100_002} {
		v := event.Int(1)
		for range depth {
			v = event.Array(v)
		}
		got := decodeOne(t, eventops.AppendBinary(nil, binaryEvent(v))).Root().Fields()[0].Value
		for range 100_000 {
			got = got.Items()[0]
		}
		if want := map[int]event.Value{100_000: event.Int(1), 100_002: event.String("[[1]]")}[depth]; !event.Equal(got, want) {
			t.Errorf("depth %d ends in %s", depth, got.AppendJSON(nil))
		}
	}
	forged := append([]byte{1, 1, 0}, bytes.Repeat([]byte{10, 1}, 200_000)...)
	if _, err := eventops.DecodeBinary(nil, nil, append(forged, 0, 0)); err == nil || !strings.Contains(err.Error(), "too deep") {
		t.Errorf("got %v", err)
	}
}

func TestBinaryFalseCountsAllocateLittle(t *testing.T) {
	forged := append([]byte{1, 1, 0}, bytes.Repeat([]byte{10, 0xff, 0x7f}, 20_000)...)
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	_, err := eventops.DecodeBinary(nil, nil, forged)
	runtime.ReadMemStats(&after)
	if used := after.TotalAlloc - before.TotalAlloc; err == nil || used > 64*uint64(len(forged)) {
		t.Errorf("allocated %d bytes, with error %v", used, err)
	}
}

func FuzzDecodeBinary(f *testing.F) {
	f.Add(eventops.AppendBinary(nil, binaryEvent(everyKind()...), event.Restore(nil, new(event.Object), binaryEvent(event.Int(1)).Root())))
	f.Fuzz(func(t *testing.T, record []byte) {
		events, err := eventops.DecodeBinary(new(event.Arena), nil, record)
		if err != nil {
			return
		}
		for _, e := range events {
			if text := e.Root().Value().AppendJSON(nil); len(record) < 10_000 && !json.Valid(text) {
				t.Fatalf("invalid JSON %s", text)
			}
		}
		first := eventops.AppendBinary(nil, events...)
		again, err := eventops.DecodeBinary(nil, nil, first)
		if err != nil || !bytes.Equal(first, eventops.AppendBinary(nil, again...)) {
			t.Fatalf("%x does not survive a round trip: %v", first, err)
		}
	})
}
