package acks

import (
	"errors"
	"io"
	"slices"
	"strconv"
	"testing"

	"github.com/sluice/sluice/internal/event"
	"github.com/sluice/sluice/internal/plugin/plugintest"
)

func TestRepliesKeepTheirOrderAndEndAtAFailure(t *testing.T) {
	var said []string
	q := New(t.Context(), func() { said = append(said, "hang up") })
	events := plugintest.Events(t, `{}`, `{}`, `{}`, `{}`)
	for i := range events {
		q.Await(events[i : i+1])
		q.Then(func() error {
			said = append(said, strconv.Itoa(i))
			return nil
		})
	}
	event.Release(events[3:], nil)
	event.Release(events[2:3], io.ErrClosedPipe)
	event.Release(events[1:2], nil)
	event.Release(events[:1], nil)
	if err := q.Close(); !errors.Is(err, io.ErrClosedPipe) || !slices.Equal(said, []string{"0", "1", "hang up"}) {
		t.Errorf("said %q, then %v", said, err)
	}
}
