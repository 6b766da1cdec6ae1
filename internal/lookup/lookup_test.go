package lookup

import (
	"errors"
	"fmt"
	"testing"
	"testing/synctest"
	"time"

	"github.com/sluice/sluice/event"
	"github.com/sluice/sluice/plugin/plugintest"
)

func TestEqualKeysShareACallWithinTheLimit(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		events := plugintest.Events(t, `{"k":"a"}`, `{"k":"b"}`, `{"k":"a"}`, `{"k":""}`, `{"k":""}`, `{}`, `{"k":"bug"}`)
		each, distinct := Gather[string](events, func(e *event.Event) (string, string, error) {
			if key, ok := e.Text(event.MustPath("k")); ok {
				return key, key, nil
			}
			return "a", "", errors.New("no key")
		})
		start := time.Now()
		Run(distinct, 2, func(q string) (string, error) {
			if time.Sleep(time.Second); q == "bug" {
				panic(q)
			}
			return q + "!", nil
		})
		var got []string
		for _, c := range each {
			got = append(got, fmt.Sprint(c.Answer, c.Err))
		}
		if fmt.Sprint(got) != "[a!<nil> b!<nil> a!<nil> !<nil> !<nil> no key bug in the plugin: bug]" || len(distinct) != 5 || time.Since(start) != 3*time.Second {
			t.Error(got, len(distinct), time.Since(start))
		}
	})
}

func TestBreakerRestsOnlyAfterSlowFailures(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var b Breaker
		tries := func(n int, takes time.Duration, err error) (made int) {
			for range n {
				if got := b.Do(func() error { made++; time.Sleep(takes); return err }); err != nil && !errors.Is(got, err) {
					t.Error(got)
				}
			}
			return made
		}
		down := errors.New("down")
		got := []int{tries(9, 0, down), tries(9, time.Minute, nil), tries(9, 10*time.Second, down)}
		time.Sleep(10 * time.Second)
		got = append(got, tries(9, 10*time.Second, down))
		time.Sleep(10 * time.Second)
		if got = append(got, tries(9, 0, nil)); fmt.Sprint(got) != "[9 9 3 1 9]" {
			t.Error(got)
		}
	})
}
