package event

import (
	"fmt"
	"math/rand/v2"
	"testing"
)

func TestFormDoesWhatSetNewDoes(t *testing.T) {
	r := rand.New(rand.NewPCG(5, 6))
	field := func(names int) Path {
		keys := make([]string, 1+r.IntN(3))
		for i := range keys {
			keys[i] = fmt.Sprint(r.IntN(names))
		}
		if r.IntN(12) == 0 {
			keys[0] = []string{TagsKey, MetadataKey, TimestampKey}[r.IntN(3)]
		}
		return PathOf(keys...)
	}
	shared := (*Arena)(nil).Object(1)
	shared.Set(nil, "1", Int(1))
	olds := []Value{Null(), String("old"), Strings("a", "b").Freeze(), shared.Value().Freeze()}
	const text = "0123456789"
	filled := 0
	for range 2000 {
		var arena Arena
		names, got, want := 2+r.IntN(60), New(&arena, Unix(0, 0)), New(nil, Unix(0, 0))
		for range r.IntN(4) {
			p, v := field(names), olds[r.IntN(len(olds))]
			_, _ = got.Set(p, v), want.Set(p, v)
		}
		f := engine.NewForm()
		var fields []Path
		var values []Value
		var bounds []int32
		for part := range r.IntN(50) {
			p, start, end := field(names), r.IntN(5), 4+r.IntN(5)
			v, convert := String(text[start:end]), (func(string) Value)(nil)
			if r.IntN(3) == 0 {
				v, convert = ToInt(text[start:end]), ToInt
			}
			if r.IntN(8) == 0 {
				start, end = -1, -1
			}
			f.Add(p, part, convert)
			fields, values, bounds = append(fields, p), append(values, v), append(bounds, int32(start), int32(end))
			if start < end || end >= 0 && convert != nil {
				_, _, _ = want.SetNew(p, v)
				filled++
			}
		}
		for i := f.Fill(got, text, bounds, 0); i < len(fields); i = f.Fill(got, text, bounds, i+1) {
			_, _, _ = got.SetNew(fields[i], values[i])
			filled--
		}
		show := func(e *Event) string { return string(e.metadataValue().AppendJSON(e.root.Value().AppendJSON(nil))) }
		if show(got) != show(want) {
			t.Fatalf("%v:\ngot  %s\nwant %s", fields, show(got), show(want))
		}
	}
	if filled < 15_000 {
		t.Errorf("the forms filled only %d fields", filled)
	}
}
