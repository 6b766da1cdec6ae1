package event

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
)

// wantShapesToChangeNothing compares a decoder that has learnt shapes with a new one.
func wantShapesToChangeNothing(t *testing.T, learned *JSONDecoder, text string) {
	got, err := learned.Parse(new(Arena), text)
	want, wantErr := new(JSONDecoder).Parse(new(Arena), text)
	if fmt.Sprint(got, err) != fmt.Sprint(want, wantErr) || !Equal(want, got) {
		t.Fatalf("%q gives %v (%v), and without shapes %v (%v)", text, got, err, want, wantErr)
	}
}

func TestShapesChangeNothing(t *testing.T) {
	random := rand.New(rand.NewPCG(7, 8))
	var d JSONDecoder
	fields := []string{`"a":1`, `"ab":"x"`, `"o":{"a":[{"b":2}],"c":"d"}`, `"é":true`, `"q\"":null`, `"a":"again"`, `"z" : 3`, `"":{}`}
	learnt := 0
	for round := range 300 {
		usual := make([]string, 1+random.IntN(4))
		for i := range usual {
			usual[i] = fields[random.IntN(len(fields))]
		}
		for i := range round % 4 * 8 {
			usual = append(usual, fmt.Sprintf(`"k%d":%d`, i, i))
		}
		for range 3 * missesPerShape {
			text := "{" + strings.Join(usual, ",") + "}"
			switch at := random.IntN(len(text)); random.IntN(8) {
			case 0:
				text = text[:at] + text[at+1:]
			case 1:
				text = "{" + strings.Join(usual[:1+random.IntN(len(usual))], ",") + "," + fields[random.IntN(len(fields))] + "}"
			case 2:
				text = "{" + strings.Join(usual[:random.IntN(len(usual))], ",") + "}"
			}
			before := d.misses
			wantShapesToChangeNothing(t, &d, text)
			if d.misses == before {
				learnt++
			}
		}
	}
	if learnt < 5000 {
		t.Errorf("only %d texts had a known shape", learnt)
	}
}

func FuzzShapes(f *testing.F) {
	f.Add(`{"a":1,"b":"c"}`, `{"a":2,"b":{"a":3},"a":4}`)
	f.Fuzz(func(t *testing.T, first, second string) {
		d := JSONDecoder{misses: missesPerShape - 1}
		wantShapesToChangeNothing(t, &d, first)
		wantShapesToChangeNothing(t, &d, second)
	})
}
