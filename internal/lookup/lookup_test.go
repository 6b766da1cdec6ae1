package lookup

import (
	"errors"
	"fmt"
	"strconv"
	"testing"
	"testing/synctest"
	"time"

	"github.com/sluice/sluice/event"
	"github.com/sluice/sluice/internal/budget"
	"github.com/sluice/sluice/internal/load"
	"github.com/sluice/sluice/plugin"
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

func TestCacheForgetsTheOldAndTheUnused(t *testing.T) {
	c, now := NewCache[int](2, time.Minute), time.Now()
	c.Put("a", 1, now)
	c.Put("b", 2, now)
	c.Get("a", now)
	c.Put("c", 3, now.Add(time.Minute))
	a, _ := c.Get("a", now.Add(time.Second))
	_, unused := c.Get("b", now)
	if _, old := c.Get("a", now.Add(time.Minute)); a != 1 || unused || old {
		t.Error(a, unused, old)
	}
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

func TestCachesKeepToTheirAllowanceAndLeaveRoomForOtherState(t *testing.T) {
	b, now := budget.New(32<<20), time.Now()
	var allowances []*Allowance
	for vertex := range 12 {
		site := &load.Site{Env: plugin.Env{ID: strconv.Itoa(vertex)}, Process: load.Process{Budget: b}}
		a := NewAllowance(&plugin.Env{Site: site})
		c := NewCache[int](1e6, time.Minute).Within(a, func(bytes int) int { return bytes })
		for i := range 500 {
			c.Put(strconv.Itoa(i), 10_000, now)
		}
		c.Put("huge", 1<<20, now)
		if _, newest := c.Get("499", now); !newest || c.entries.Len() > 160 {
			t.Fatal(vertex, newest, c.entries.Len())
		}
		allowances = append(allowances, a)
	}
	if held, share := int(b.Report().Held), allowances[0].account.Share(); held < share/2 || held > share/4*3 {
		t.Error(held)
	}
	for _, a := range allowances {
		_ = a.Close()
	}
	if held := b.Report().Held; held != 0 {
		t.Error(held)
	}
}
