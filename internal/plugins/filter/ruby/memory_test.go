package ruby

import (
	"fmt"
	"io"
	"strings"
	"testing"

	"github.com/sluice/sluice/internal/budget"
	"github.com/sluice/sluice/internal/load/loadtest"
	"github.com/sluice/sluice/plugin/plugintest"
)

func TestWhatCodeKeepsIsCharged(t *testing.T) {
	const events, size = 4000, 1000
	for _, c := range []struct {
		init, code  string
		least, most int64
	}{
		{"@seen = {}", "@seen[event.get('message')] = true", events * size / 2, 2 * events * size},
		{"$all = Set.new", "$all << event.get('message')", events * size / 2, 2 * events * size},
		{"all = []; all << all; @add = ->(v) { all << v }", "@add.call(event.get('message'))", events * size / 2, 2 * events * size},
		{"@table = Array.new(4000) { |i| i.to_s.ljust(1000) }", "event.set('n', @table.size)", events * size, 2 * events * size},
		{"@last = nil", "@last = event.get('message')", 1, 100 * size},
	} {
		l, memory := plugintest.NewLoader(t, Spec()), budget.New(1<<30)
		loadtest.Of(l).Host.Budget = memory
		in := plugintest.Start(t, l, options(c.code, fmt.Sprintf(`,"init":%q`, c.init)))
		w := plugintest.NewWorker(t, in)
		for i := range events {
			w.Run(plugintest.Events(t, fmt.Sprintf(`{"message":"%d%s"}`, i, strings.Repeat("x", size))))
		}
		if held := memory.Report().Held; held < c.least || held > c.most {
			t.Errorf("%s: %d bytes are charged", c.code, held)
		}
		if err := in.Plugin.(io.Closer).Close(); err != nil || memory.Report().Held != 0 {
			t.Errorf("%s: %d bytes are left: %v", c.code, memory.Report().Held, err)
		}
	}
}
