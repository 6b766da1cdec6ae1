package event

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"testing"
)

// An object must act as a map does at every width, also when its keys have one hash.
func TestAnObjectAgreesWithAMapAtEveryWidth(t *testing.T) {
	for seed, width := range []int{3, 9, narrowObject + 8, 60, 200, 2 * maxMarked} {
		for _, form := range []string{"%d", "field_%d", "the same head %04d the same tail"} {
			rnd := rand.New(rand.NewPCG(uint64(seed), 1))
			a := new(Arena)
			o, want, order := a.Object(0), map[string]int64{}, []string{}
			for step := range 12 * width {
				key := fmt.Sprintf(form, rnd.IntN(width))
				old, exists := want[key]
				if v, ok := o.Get(key); ok != exists || ok && !Equal(v, Int(old)) {
					t.Fatalf("width %d, step %d: %q is %v, %v", width, step, key, v, ok)
				}
				shrinking := step > 8*width
				switch choice := rnd.IntN(100); {
				case choice == 0:
					o = o.Value().Freeze().Mutable(a).Object()
				case choice == 1:
					o = o.Value().Clone(a).Object()
				case choice == 2: // through JSON, with a key repeated
					text := o.appendJSON(nil)
					if exists {
						text = fmt.Appendf(nil, `{%q:"old",%s`, o.fields[0].Key, text[1:])
					}
					v, err := new(JSONDecoder).Parse(a, string(text))
					if err != nil {
						t.Fatal(err)
					}
					o = v.Object()
				case choice < 20 || shrinking:
					if _, ok := o.Delete(key); ok != exists {
						t.Fatalf("width %d, step %d: deleting %q gave %v", width, step, key, ok)
					}
					delete(want, key)
					order = slices.DeleteFunc(order, func(k string) bool { return k == key })
				default:
					o.Set(a, key, Int(int64(step)))
					want[key] = int64(step)
					if !exists {
						order = append(order, key)
					}
				}
			}
			got, keys := map[string]int64{}, []string{}
			for _, f := range o.Fields() {
				got[f.Key], _ = f.Value.Int()
				keys = append(keys, f.Key)
			}
			if o.Len() != len(want) || !maps.Equal(got, want) || width <= orderedObject && !slices.Equal(keys, order) {
				t.Errorf("width %d: got %v, want %v in the order %q", width, o.Value(), want, order)
			}
		}
	}
}
