package throttle

import (
	"fmt"
	"strconv"
	"strings"
	"testing"

	"github.com/sluice/sluice/internal/budget"
	"github.com/sluice/sluice/internal/load/loadtest"
	"github.com/sluice/sluice/plugin/plugintest"
)

// matches runs events written as key@second, or a flush, and returns a 1 for each that matched.
func matches(t *testing.T, options, script string) (got string) {
	w := plugintest.NewWorker(t, plugintest.Start(t, plugintest.NewLoader(t, Spec()), `{"key":"%{k}",`+options+`}`))
	for step := range strings.FieldsSeq(script) {
		if key, second, ok := strings.Cut(step, "@"); ok {
			w.Run(plugintest.Events(t, `{"k":"`+key+`","@timestamp":"2020-01-01T00:00:`+second+`Z"}`))
			got += strconv.Itoa(w.Matched)
		} else {
			w.Flush(false)
		}
	}
	return got
}

func TestThrottle(t *testing.T) {
	for _, c := range [][3]string{
		{`"before_count":2,"after_count":3`, "a@01 a@02 b@02 a@03 a@04", "10101"},
		{`"after_count":1,"period":10`, "a@05 a@14 a@15 a@04 a@00 a@06", "010011"},
		{`"after_count":1,"period":10,"max_age":15`, "a@00 a@20 a@01 a@02", "0000"},
		{`"after_count":1,"max_age":20`, "a@00 b@30 flush a@01 b@31", "0001"},
		{`"after_count":1,"max_age":20,"max_counters":1`, "a@00 b@20 flush flush a@01", "000"},
	} {
		if got := matches(t, c[0], c[1]); got != c[2] {
			t.Errorf("%s on %s: got %s, want %s", c[0], c[1], got, c[2])
		}
	}
}

func TestTheQuietestKeysMakeRoom(t *testing.T) {
	l := plugintest.NewLoader(t, Spec())
	loadtest.Of(l).Host.Budget = budget.New(1 << 20)
	in := plugintest.Start(t, l, `{"key":"%{k}","after_count":1}`)
	w, f := plugintest.NewWorker(t, in), in.Plugin.(*filter)
	for i := range 1000 {
		out := w.Run(plugintest.Events(t, fmt.Sprintf(`{"k":"%01000d"}`, i), `{"k":"busy"}`))
		if held := loadtest.Of(l).Host.Budget.Report().Held; held > 256<<10 || held == 0 || len(out) != 2 || w.Matched != min(i, 1) {
			t.Fatalf("batch %d: %d bytes held, %+v", i, held, w)
		}
	}
	if err := f.Close(); err != nil || f.Drops()["expired_early"] != int64(1001-len(f.keys)) || loadtest.Of(l).Host.Budget.Report().Held != 0 {
		t.Error(err, f.Drops(), len(f.keys))
	}
}
