package cache

import (
	"strconv"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/sluice/sluice/internal/budget"
	"github.com/sluice/sluice/internal/load"
	"github.com/sluice/sluice/plugin"
)

func allowance(b *budget.Budget, id int) *Allowance {
	site := &load.Site{Env: plugin.Env{ID: strconv.Itoa(id)}, Process: load.Process{Budget: b}}
	return NewAllowance(&plugin.Env{Site: site})
}

func roomy() *Allowance { return allowance(budget.New(1<<30), 0) }

// kept counts the keys below n that the cache holds. Each must have itself as its value.
func kept(t *testing.T, c *Cache[int, int], n int) (count int) {
	for key := range n {
		value, ok := c.Get(key)
		if !ok {
			continue
		}
		count++
		if value != key {
			t.Errorf("%d maps to %d", key, value)
		}
	}
	return count
}

func TestHoldsExactlyItsSize(t *testing.T) {
	for _, size := range []int{0, 1, 500} {
		c := New[int, int](size, roomy())
		for key := range size {
			c.Put(key, -1, 0)
			c.Put(key, key, 0)
		}
		if got := kept(t, c, size); got != size || c.Full() {
			t.Errorf("a cache of %d holds %d, and Full is %t", size, got, c.Full())
		}
		c.Put(size, size, 0)
		if got := kept(t, c, size+1); got != size || size > 0 && !c.Full() {
			t.Errorf("after one more, a cache of %d holds %d, and Full is %t", size, got, c.Full())
		}
	}
}

func TestKeysInUseOutlastThoseThatComeOnce(t *testing.T) {
	const hot = 10
	c, misses := New[int, int](100, roomy()), 0
	for cold := hot; cold < 10_000; cold++ {
		c.Put(cold, cold, 0)
		for key := range hot {
			if _, ok := c.Get(key); !ok {
				misses++
				c.Put(key, key, 0)
			}
		}
	}
	if misses > 200 { // blind eviction would miss 1,000 times
		t.Errorf("%d misses", misses)
	}
}

func TestEntriesExpire(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c, none := NewExpiring[int, int](9, time.Minute, roomy()), NewExpiring[int, int](9, 0, roomy())
		none.Put(0, 0, 0)
		c.Put(0, 0, 0)
		time.Sleep(59 * time.Second)
		c.Put(1, 1, 0)
		before := kept(t, c, 2)
		time.Sleep(time.Second)
		if after := kept(t, c, 2); before != 2 || after != 1 || kept(t, none, 1) != 0 {
			t.Error(before, after, kept(t, none, 1))
		}
	})
}

func TestWorkersShareACache(t *testing.T) {
	c := New[int, int](300, roomy())
	var workers sync.WaitGroup
	for range 4 {
		workers.Go(func() {
			for key := range 1000 {
				c.Put(key, key, 10)
				kept(t, c, key)
			}
		})
	}
	workers.Wait()
	if got := kept(t, c, 1000); got != 300 || c.allowance.used != 300*c.entries[0].bytes {
		t.Errorf("%d entries are kept in %d bytes", got, c.allowance.used)
	}
}

func TestCachesKeepToTheirAllowanceAndLeaveRoomForOtherState(t *testing.T) {
	b := budget.New(32 << 20)
	var allowances []*Allowance
	for vertex := range 12 {
		a := allowance(b, vertex)
		c := New[int, int](1e6, a)
		for key := range 500 {
			c.Put(key, key, 10_000)
		}
		c.Put(-1, -1, 1<<20)
		_, huge := c.Get(-1)
		_, newest := c.Get(499)
		if huge || !newest || len(c.entries) > 160 || len(c.entries)*10_000 > a.charged {
			t.Fatal(vertex, huge, newest, len(c.entries), a.charged)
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
