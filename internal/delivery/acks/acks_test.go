package acks

import (
	"errors"
	"io"
	"slices"
	"strconv"
	"testing"

	"github.com/sluice/sluice/internal/eventops"
	"github.com/sluice/sluice/plugin/plugintest"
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
	eventops.Release(events[3:], nil)
	eventops.Release(events[2:3], io.ErrClosedPipe)
	eventops.Release(events[1:2], nil)
	eventops.Release(events[:1], nil)
	if err := q.Close(); !errors.Is(err, io.ErrClosedPipe) || !slices.Equal(said, []string{"0", "1", "hang up"}) {
		t.Errorf("said %q, then %v", said, err)
	}
}
