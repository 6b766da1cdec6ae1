package spelling

import "testing"

func TestNearest(t *testing.T) {
	names := []string{"grok", "drop", "add_tag", "add_field"}
	for typed, want := range map[string]string{"gork": "grok", "GROK": "grok", "addfield": "add_field", "add_tags": "add_tag", "kafka": ""} {
		if got := Nearest(typed, names); got != want {
			t.Errorf("%s suggests %q, want %q", typed, got, want)
		}
	}
}
