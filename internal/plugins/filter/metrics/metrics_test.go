package metrics

import (
	"fmt"
	"math"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"github.com/sluice/sluice/event"
	"github.com/sluice/sluice/internal/budget"
	"github.com/sluice/sluice/plugin"
	"github.com/sluice/sluice/plugin/plugintest"
)

func worker(t *testing.T, options string) (*plugintest.Worker, *filter) {
	in := plugintest.Start(t, plugintest.NewLoader(t, Spec()), options)
	return plugintest.NewWorker(t, in), in.Plugin.(*filter)
}

// next returns the reports of the next tick.
func next(w *plugintest.Worker) []*event.Event {
	time.Sleep(tick)
	since := event.Now()
	return plugintest.Restamp(w.Flush(false), since)
}

func TestEventsPassUnchanged(t *testing.T) {
	plugintest.Filter(t, Spec(), plugintest.One("too old to count", `{"meter":"m","add_tag":"metric","ignore_older_than":60}`, `{"a":1}`, `{"a":1}`))
}

func TestReport(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		w, _ := worker(t, `{"meter":["http.%{code}","[a][b]"],"timer":{"took":"%{ms}"},"rates":[1],"percentiles":[1,62.5,100],"add_tag":"metric"}`)
		in := []string{`{"code":200,"ms":"32"}`, `{"code":200,"ms":16}`, `{"code":"[","ms":"slow"}`}
		plugintest.WantEvents(t, w.Run(plugintest.Events(t, in...)), in...)
		plugintest.WantEvents(t, next(w), `{"message":"test-host","tags":["metric"],"http.200":{"count":2,"rate_1m":0.4},"http.[":{"count":1,"rate_1m":0.2},
			"a":{"b":{"count":3,"rate_1m":0.6}},
			"took":{"count":3,"rate_1m":0.6,"min":0.0,"max":32.0,"mean":16.0,"stddev":4.0,"p1":0.0,"p62.5":24.0,"p100":32.0}}`)
		for range 11 {
			next(w)
		}
		if rate, _ := next(w)[0].Get(event.PathOf("took", "rate_1m")); math.Abs(rate.Float()-0.6/math.E) > 1e-9 {
			t.Errorf("after a quiet minute the rate is %v", rate)
		}
	})
}

func TestIntervals(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		w, _ := worker(t, `{"meter":"m","flush_interval":7,"clear_interval":20}`)
		var counts []string
		note := func(reports []*event.Event) {
			counts = append(counts, "")
			for _, e := range reports {
				count, _ := e.Get(event.PathOf("m", "count"))
				counts[len(counts)-1] += count.Text()
			}
		}
		for range 6 {
			w.Run(plugintest.Events(t, `{}`))
			note(next(w))
		}
		note(w.Flush(true))
		if want := []string{"", "2", "", "4", "", "2", "2"}; !slices.Equal(counts, want) {
			t.Errorf("got %q, want %q", counts, want)
		}
	})
}

func TestTheSampleForgetsOldValues(t *testing.T) {
	var s sample
	for i := range 2 * sampleSize {
		s.offer(float64(i/sampleSize), time.Unix(int64(i/sampleSize)*3600, 0))
	}
	if sorted := s.sorted(); len(sorted) != sampleSize || sorted[0] != 1 {
		t.Errorf("%d values, from %v", len(sorted), sorted[0])
	}
}

func TestNamesStayWithinTheBudget(t *testing.T) {
	w, f := worker(t, `{"timer":{"%{name}":"1"}}`)
	all := budget.New(1 << 20)
	f.memory = all.Account(budget.Holder{Use: budget.State})
	var last *event.Event
	for i := range 100 {
		last = w.Run(plugintest.Events(t, fmt.Sprintf(`{"name":"n%d"}`, i)))[0]
	}
	if known := w.Run(plugintest.Events(t, `{"name":"n0"}`))[0]; !last.HasTag(tagFailure) || known.HasTag(tagFailure) {
		t.Errorf("got %s and %s", plugintest.JSON(last), plugintest.JSON(known))
	}
	f.Close()
	if held := all.Report().Held; held != 0 {
		t.Errorf("%d bytes are still charged", held)
	}
}

func TestBadRates(t *testing.T) {
	plugintest.WantProblem(t, plugintest.Problems(t, plugintest.NewLoader(t, Spec()), `{"rates":[2]}`), plugin.CodeInvalidOption, "1, 5 and 15")
}
