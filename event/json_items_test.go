package event

import "testing"

func FuzzItemsAgreesWithNext(f *testing.F) {
	for _, seed := range []string{`]`, ` {"a":[1]} , 2 ] x`, `1,]`, `{} {}`, `{"a":`} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		var d JSONDecoder
		var items []Value
		rest, err := d.Items(nil, "["+text, func(item Value, _ string) error {
			items = append(items, item)
			return nil
		})
		whole, wantRest, wantErr := d.Next(nil, "["+text)
		if (err == nil) != (wantErr == nil) || err == nil && (rest != wantRest || Array(items...).Text() != whole.Text()) {
			t.Errorf("got %v, %q, %v; want %v, %q, %v", items, rest, err, whole, wantRest, wantErr)
		}
	})
}
