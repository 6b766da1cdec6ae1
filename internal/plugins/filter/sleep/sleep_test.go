package sleep

import (
	"context"
	"testing"
	"testing/synctest"
	"time"

	"github.com/sluice/sluice/internal/load"
	"github.com/sluice/sluice/plugin"
	"github.com/sluice/sluice/plugin/plugintest"
)

func TestTimeSlept(t *testing.T) {
	for options, want := range map[string]time.Duration{
		`{"time":"%{s}"}`: 3500 * time.Millisecond, `{"time":2,"every":"2"}`: 2 * time.Second, `{"replay":true,"time":2}`: 5 * time.Second,
	} {
		synctest.Test(t, func(t *testing.T) {
			w, start := plugintest.NewWorker(t, plugintest.Start(t, plugintest.NewLoader(t, Spec()), options)), time.Now()
			w.Run(plugintest.Events(t, `{"s":1,"@timestamp":"2020-01-01T00:00:00Z"}`, `{"s":"2.5","@timestamp":"2020-01-01T00:00:10Z"}`,
				`{"@timestamp":"2020-01-01T00:00:05Z"}`))
			if got := time.Since(start); got != want {
				t.Errorf("%s: slept %v, want %v", options, got, want)
			}
		})
	}
}

func TestEndsWithTheContext(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f, start := plugintest.Start(t, plugintest.NewLoader(t, Spec()), `{"time":60}`).Plugin.(plugin.Filter), time.Now()
		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		b := load.NewRunner(nil, false, 0)
		if out, _ := b.Run(ctx, f, nil, plugintest.Events(t, `{}`, `{}`)); len(out) != 0 || len(b.Unfinished()) != 2 || time.Since(start) != time.Second {
			t.Errorf("%d events after %v", len(out), time.Since(start))
		}
	})
}
