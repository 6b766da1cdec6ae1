package child

import (
	"testing"

	"github.com/sluice/sluice/event"
)

func sample(t testing.TB) event.Value {
	v, err := (&event.JSONDecoder{Decimals: true}).Parse(nil,
		`[{"k":null,"é":true},{"k":false},0,122,123,-1,-70000,1073741824,-123456789012345678901234567890,1.50,"",[[]]]`)
	if err != nil {
		t.Fatal(err)
	}
	return event.Array(v, event.Float(-2.5e-9), event.Unix(-1, 5), event.Unix(1<<40, 0), event.String("\xff"))
}

func TestMarshalRoundTrip(t *testing.T) {
	var e encoder
	e.reset("")
	e.value(sample(t))
	d := decoder{decimals: e.decimals}
	if got, err := d.decode(nil, string(e.b)); err != nil || !event.Equal(got, sample(t)) {
		t.Errorf("got %s, %v", got, err)
	}
	for n := range e.b {
		if _, err := d.decode(nil, string(e.b[:n])); err == nil {
			t.Errorf("the first %d bytes were accepted", n)
		}
	}
}

func FuzzDecode(f *testing.F) {
	var e encoder
	e.reset("")
	e.value(sample(f))
	f.Add(string(e.b))
	f.Fuzz(func(t *testing.T, message string) {
		if len(message) > 200 { // links can double a value's size, which only our own child could exploit
			t.Skip()
		}
		if v, err := new(decoder).decode(nil, message); err == nil && len(v.AppendJSON(nil)) == 0 {
			t.Error("a value has no JSON")
		}
	})
}
