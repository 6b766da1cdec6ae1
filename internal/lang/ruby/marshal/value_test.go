package marshal

import (
	"testing"

	"github.com/sluice/sluice/event"
)

func sample(t testing.TB) event.Value {
	v, err := (&event.JSONDecoder{Decimals: true}).Parse(nil,
		`[{"k":null,"é":true},{"k":false},0,122,123,-1,-70000,1073741824,-123456789012345678901234567890,0.15e1,"",[[]]]`)
	if err != nil {
		t.Fatal(err)
	}
	return event.Array(v, event.Float(-2.5e-9), event.Unix(-1, 5), event.Unix(1<<40, 0), event.String("\xff"))
}

func encode(v event.Value) string {
	var e Encoder
	e.Reset("")
	e.Value(v)
	return string(e.Bytes)
}

func decoder() *Decoder { return &Decoder{MaxBytes: 1 << 16, MaxDepth: 20, Decimal: event.Decimal} }

func TestRoundTrip(t *testing.T) {
	message, d := encode(sample(t)), decoder()
	for n := range len(message) {
		if _, err := d.Decode(nil, message[:n]); err == nil {
			t.Errorf("the first %d bytes were accepted", n)
		}
	}
	if got, err := d.Decode(nil, message); err != nil || !event.Equal(got, sample(t)) {
		t.Errorf("got %s, %v", got, err)
	}
}

func TestDumpWritesOnlyPlainData(t *testing.T) {
	decimal, _ := event.Decimal("1.50")
	got := Dump(event.Array(decimal, event.Unix(0, 0)))
	if want := "\x04\x08[\x07f\x081.5I\"\x1d1970-01-01T00:00:00.000Z\x06:\x06ET"; string(got) != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func FuzzDecode(f *testing.F) {
	f.Add(encode(sample(f)))
	f.Fuzz(func(t *testing.T, message string) {
		if v, err := decoder().Decode(nil, message); err == nil && len(v.AppendJSON(nil)) == 0 {
			t.Error("a value has no JSON")
		}
	})
}
