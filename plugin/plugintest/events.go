package plugintest

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/sluice/sluice/event"
	"github.com/sluice/sluice/internal/eventops"
)

// Stamp is the @timestamp of an event that a test gave none. JSON leaves it out.
const Stamp = "2021-03-04T05:06:07.089Z"

// Value parses JSON.
func Value(t testing.TB, json string) event.Value {
	t.Helper()
	v, err := new(event.JSONDecoder).Parse(nil, json)
	if err != nil {
		t.Fatalf("%s: %v", json, err)
	}
	return v
}

// Events makes an event of each JSON object.
func Events(t testing.TB, objects ...string) []*event.Event {
	t.Helper()
	events := make([]*event.Event, len(objects))
	for i, json := range objects {
		events[i] = event.FromObject(nil, Value(t, json).Object(), event.Time(stamp()))
	}
	return events
}

func stamp() time.Time {
	t, _ := event.ParseTime(Stamp)
	return t
}

// JSON returns the event with its @metadata, if it has any, but without @version and without
// an @timestamp that is Stamp.
func JSON(e *event.Event) string {
	o := e.Root().Value().Detach().Object()
	o.Delete(event.VersionKey)
	if t, _ := e.Timestamp(); t.Equal(stamp()) {
		o.Delete(event.TimestampKey)
	}
	if e.Metadata().Len() > 0 {
		o.Set(nil, event.MetadataKey, e.Metadata().Value())
	}
	return string(o.Value().AppendJSON(nil))
}

// WantEvents fails the test unless the JSON of the events equals want, whatever the order of keys.
func WantEvents(t testing.TB, events []*event.Event, want ...string) {
	t.Helper()
	got := make([]string, len(events))
	for i, e := range events {
		got[i] = JSON(e)
	}
	if !slices.EqualFunc(got, want, func(a, b string) bool { return event.Equal(Value(t, a), Value(t, b)) }) {
		t.Errorf("events differ\n got: %s\nwant: %s", strings.Join(got, "\n      "), strings.Join(want, "\n      "))
	}
}

// Ack ends the events as the engine would: delivered if err is nil, and otherwise given up.
func Ack(events []*event.Event, err error) { eventops.Release(events, err) }
