package ruby

import (
	"testing"

	"github.com/sluice/sluice/event"
)

// A map in the exact form of earlier versions comes through Dump and Undump whole.
func TestStoredMaps(t *testing.T) {
	exact := event.Array(event.Int(exactHash), event.Int(1), event.Array(event.Int(exactArray), event.String("é"), event.Null()),
		event.String("at"), event.Array(event.Int(exactTime), event.Unix(5, 7)))
	h, err := FromExact(exact)
	if err != nil {
		t.Fatal(err)
	}
	if _, plain := h.Measure(); plain {
		t.Error("fields would not keep this map")
	}
	data, err := h.Dump()
	if err == nil {
		h, err = Undump(data)
	}
	if err != nil {
		t.Fatal(err)
	}
	e := sampleEvent(t)
	_, err = machine(t, Source{Role: Aggregate, Code: "event.set('out', [map[1], map['at'].class.name, map['at'].nsec])"}).Run(nil, e, h)
	if got := field(e, "out"); got != `[["é", nil], "Time", 7]` {
		t.Errorf("%s, %v", got, err)
	}
}
