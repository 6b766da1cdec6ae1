package event

import (
	"fmt"
	"math/rand/v2"
	"testing"
)

func TestASievePassesOverNoFieldThatExists(t *testing.T) {
	passed := 0
	for seed := range uint64(200) {
		rnd := rand.New(rand.NewPCG(seed, 1))
		names := 2 + rnd.IntN(60)
		path := func() Path {
			keys := []string{fmt.Sprint(rnd.IntN(names)), fmt.Sprint(rnd.IntN(3) - 1), fmt.Sprint(rnd.IntN(2))}
			if rnd.IntN(10) == 0 {
				keys[0] = MetadataKey
			}
			return PathOf(keys[:1+rnd.IntN(3)]...)
		}
		e := New(new(Arena), Now())
		for range rnd.IntN(2 * names) {
			_ = e.Set(path(), []Value{Null(), Int(1), Strings("a", "b")}[rnd.IntN(3)]) // some are below a number
		}
		var fields []Path
		for range 30 {
			p := path()
			fields = append(fields, p, PathOf(p.Keys()[0], "0"), PathOf(p.Keys()[0], "1"))
		}
		s := engine.NewSieve(fields)
		for from := range fields {
			for _, field := range fields[from:s.Next(e, from)] {
				passed++
				if e.Has(field) {
					t.Fatalf("seed %d: passed over %s in %s", seed, field, e.AppendJSON(nil))
				}
			}
		}
	}
	if passed == 0 {
		t.Error("no field was passed over")
	}
}
