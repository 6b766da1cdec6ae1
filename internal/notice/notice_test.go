package notice

import (
	"log/slog"
	"strings"
	"testing"
	"testing/synctest"
	"time"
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
