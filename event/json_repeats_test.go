package event_test

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/sluice/sluice/event"
	"github.com/sluice/sluice/internal/eventops"
)

// envelope returns an object from so few parts that many repeat, and many others are as long.
func envelope(r *rand.Rand, depth int) string {
	var members []string
	for range r.IntN(3) {
		value := []string{`"a"`, `"}"`, `"\n"`, `1.50`, `[1,{}]`, `null`}[r.IntN(6)]
		if depth > 0 && r.IntN(3) > 0 {
			value = envelope(r, depth-1)
		}
		members = append(members, []string{`"host":`, `"os":`}[r.IntN(2)]+value)
	}
	return "{" + strings.Join(members, ",") + "}"
}

func TestSharedRepeatsGiveWhatPlainDecodingDoes(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	sharing, nested := event.JSONDecoder{ShareRepeats: true}, event.PathOf("host", "os", "added")
	seen, shared := map[*event.Object]bool{}, 0
	var events []*event.Event
	usual := "{}"
	for range 10_000 {
		if r.IntN(30) == 0 {
			usual = envelope(r, 3)
		}
		text := strings.Replace(usual, `"a"`, `"b"`, r.IntN(3))
		if r.IntN(20) == 0 {
			text = text[:r.IntN(len(text))]
		}
		plain := event.JSONDecoder{Decimals: r.IntN(10) == 0, MaxDepth: min(2+r.IntN(20), 6), MaxValues: max(r.IntN(30)-20, 0)}
		sharing.Decimals, sharing.MaxDepth, sharing.MaxValues = plain.Decimals, plain.MaxDepth, plain.MaxValues
		want, wantErr := plain.Parse(nil, text)
		got, err := sharing.Parse(nil, text)
		if fmt.Sprint(err) != fmt.Sprint(wantErr) || !event.Equal(got, want) || string(got.AppendJSON(nil)) != string(want.AppendJSON(nil)) {
			t.Fatalf("%s gave %s and %v, not %v", text, got.AppendJSON(nil), err, wantErr)
		}
		if err != nil {
			continue
		}
		if host, _ := got.Object().Get("host"); host.Object() != nil {
			if seen[host.Object()] {
				shared++
			}
			seen[host.Object()] = true
		}
		e := event.Restore(nil, got.Object(), nil)
		if r.IntN(2) == 0 {
			_ = e.Set(nested, event.Int(1)) // which must reach no later event
		}
		events = append(events, e)
	}
	if shared < 500 {
		t.Errorf("only %d objects were shared", shared)
	}

	// The binary form copies the bytes of a shared object.
	stored, err := eventops.DecodeBinary(nil, nil, eventops.AppendBinary([]byte("x"), events...)[1:])
	if err != nil || len(stored) != len(events) {
		t.Fatalf("%d of %d events came back: %v", len(stored), len(events), err)
	}
	for i, e := range events {
		if !event.Equal(stored[i].Root().Value(), e.Root().Value()) {
			t.Fatalf("%s came back as %s", e.AppendJSON(nil), stored[i].AppendJSON(nil))
		}
	}
}
