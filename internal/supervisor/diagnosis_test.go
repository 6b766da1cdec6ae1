package supervisor

import (
	"cmp"
	"path"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/sluice/sluice/internal/monitor"
)

func (s setUp) start(t testing.TB) *world {
	return start(t, cmp.Or(s.cores, 4), s.configs, append([]string{"queue.health.window=12s"}, s.settings...)...)
}

// cured returns the set-up with its advice applied.
func (s setUp) cured() setUp {
	s.settings = slices.Concat(s.settings, s.cure)
	s.configs = slices.Clone(s.configs)
	for i, config := range s.configs {
		s.configs[i] = strings.NewReplacer(s.edit...).Replace(config)
	}
	return s
}

// rate runs the set-up, and returns the events that it delivers in a second once it has settled.
func (s setUp) rate(t testing.TB, span time.Duration) float64 {
	w := s.start(t)
	defer w.stop()
	time.Sleep(span)
	before := w.delivered.Load()
	time.Sleep(span)
	return float64(w.delivered.Load()-before) / span.Seconds()
}

func (s setUp) check(t *testing.T, w *world) {
	t.Helper()
	snapshot, node := w.snapshot(cmp.Or(s.ask, "a"))
	h := snapshot.Health[0]
	at := strings.TrimSpace(h.Pipeline + " " + h.Vertex + " " + h.Shard)
	placed, _ := path.Match(s.at, at)
	right := placed && h.Kind == s.cause && node == s.node
	for _, phrase := range s.advice {
		text, absent := strings.CutPrefix(phrase, "!")
		right = right && strings.Contains(h.Advice, text) != absent
	}
	if !right {
		t.Fatalf("after %s:\n got %s at %q on a %s node: %s\nwant %s at %q on a %s node: %q", time.Since(w.began), h.Kind, at, node, h.Advice, s.cause, s.at, s.node, s.advice)
	}
}

func TestEachSetUpGetsItsCause(t *testing.T) {
	for _, s := range setUps {
		t.Run(s.name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				w := s.start(t)
				time.Sleep(cmp.Or(s.from, 15*time.Second))
				for time.Since(w.began) <= cmp.Or(s.until, 20*time.Second) {
					s.check(t, w)
					time.Sleep(time.Second)
				}
				snapshot, _ := w.snapshot(cmp.Or(s.ask, "a"))
				t.Log(snapshot.Health[0].Advice)
			})
		})
	}
}

// The clock is fake, so these rates do not depend on the machine.
func TestAdviceThatNamesASettingHelps(t *testing.T) {
	for _, s := range setUps {
		if s.cure == nil && s.edit == nil {
			continue
		}
		t.Run(s.name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				before, after := s.rate(t, 6*time.Second), s.cured().rate(t, 6*time.Second)
				t.Logf("%.0f events a second, and %.0f with the advice", before, after)
				if after < 1.5*before || after == 0 {
					t.Error("the advice does not help")
				}
			})
		})
	}
}

// BenchmarkAdvice is that test on the real clock.
func BenchmarkAdvice(b *testing.B) {
	for _, s := range setUps {
		if s.cure == nil && s.edit == nil {
			continue
		}
		b.Run(s.name, func(b *testing.B) {
			for b.Loop() {
				b.ReportMetric(s.rate(b, 2*time.Second), "events/s-before")
				b.ReportMetric(s.cured().rate(b, 2*time.Second), "events/s-after")
			}
		})
	}
}

func TestTheLogHasTheSameDiagnosis(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := setUp{configs: []string{flood + to("b"), from("b") + slowWork + dests(`fault => down from => "15s"`)}, settings: []string{twoWorkers}}
		w := s.start(t)
		time.Sleep(40 * time.Second)
		for _, want := range []string{
			`msg="the queue is red" pipeline=a queue=main-queue reason=blocked bottleneck=workers cause=slow_filter in_pipeline=b vertex=slow`,
			`msg="the queue has another bottleneck" pipeline=a queue=main-queue reason=blocked bottleneck=workers cause=output_failing in_pipeline=b vertex=out`,
			`msg="the pipeline is red" pipeline=b vertex=out`,
		} {
			if strings.Count(w.logged(), want) != 1 {
				t.Errorf("want once: %s\n%s", want, w.logged())
			}
		}
	})
}

func TestACauseDoesNotOutliveItselfInARing(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		back := `output { if [never] { pipeline { send_to => [a] } } dest { id => out fault => down until => "15s" } }`
		w := setUp{configs: []string{trickle + from("a") + to("b"), from("b") + back}}.start(t)
		time.Sleep(10 * time.Second)
		setUp{cause: monitor.FailingOutput, at: "b out", node: yellow}.check(t, w)
		time.Sleep(50 * time.Second)
		setUp{cause: monitor.Idle, at: "a*", node: green}.check(t, w)
		setUp{ask: "b", cause: monitor.Idle, at: "b out", node: green}.check(t, w)
	})
}

func TestAFailedReloadClearsWhenTheFileIsRestored(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		w := start(t, 4, one(trickle+quick), "config.reload.automatic=true")
		for i, config := range []string{"input {", trickle + quick, "input {", trickle + quick} {
			w.write("a", config)
			time.Sleep(10 * time.Second)
			r := w.Pipelines()[0].Reloads
			if r.Failing() != (i%2 == 0) || r.Failures != int64(i/2+1) || r.Successes != 0 {
				t.Errorf("after %q: %+v", config, r)
			}
		}
	})
}
