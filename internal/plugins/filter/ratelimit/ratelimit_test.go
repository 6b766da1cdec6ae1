package ratelimit

import (
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"github.com/sluice/sluice/plugin/plugintest"
)

func TestTheWindowSlides(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		w := plugintest.NewWorker(t, plugintest.Start(t, plugintest.NewLoader(t, Spec()), `{"rate":2,"window":3}`))
		for i, step := range []struct{ seconds, sent, passed int }{{0, 4, 4}, {1, 4, 2}, {1, 4, 0}, {1, 9, 4}, {1, 9, 2}, {3600, 9, 6}} {
			time.Sleep(time.Duration(step.seconds) * time.Second)
			if got := len(w.Run(plugintest.Events(t, slices.Repeat([]string{`{}`}, step.sent)...))); got != step.passed {
				t.Errorf("step %d: %d passed, want %d", i, got, step.passed)
			}
		}
	})
}
