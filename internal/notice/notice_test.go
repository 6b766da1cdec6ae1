package notice

import (
	"context"
	"io"
	"log/slog"
	"strings"
	"testing"
	"testing/synctest"
	"time"
	"unsafe"
)

func TestLimiterCountsWhatItLeavesOut(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var out strings.Builder
		var l Limiter
		for range 11 {
			l.Warn(slog.New(slog.NewTextHandler(&out, nil)), "bad")
			time.Sleep(time.Second)
		}
		if got := out.String(); strings.Count(got, "\n") != 2 || !strings.HasSuffix(got, "similar_not_logged=9\n") {
			t.Error(got)
		}
	})
}

// keeper is a handler that keeps its records, as one that writes them later does.
type keeper struct {
	slog.Handler
	records *[]slog.Record
}

func (k keeper) Handle(_ context.Context, r slog.Record) error {
	*k.records = append(*k.records, r.Clone())
	return nil
}

func TestAWarningOutlivesTheMemoryOfItsEvent(t *testing.T) {
	var records []slog.Record
	var l Limiter
	line := []byte("first")
	l.Warn(slog.New(keeper{slog.NewTextHandler(io.Discard, nil), &records}), "bad", "text", Excerpt(unsafe.String(&line[0], len(line))))
	copy(line, "later")
	for attr := range records[0].Attrs {
		if attr.Value.String() != "first" {
			t.Errorf("the log has %v", attr)
		}
	}
}
