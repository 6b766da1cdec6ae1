package event

import "testing"

func TestACopyOfAnEndedEventDoesNotAcknowledgeItAgain(t *testing.T) {
	events, reports := []*Event{New(nil, Now())}, 0
	Bind(events, false, func(error) { reports++ })
	engine.Watch(events, func(int, error) {})
	engine.Release(events, nil)
	if engine.Release([]*Event{events[0].Clone(nil)}, nil); reports != 1 {
		t.Errorf("acknowledged %d times", reports)
	}
}
