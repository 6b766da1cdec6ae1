package netflow

import (
	"os"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/sluice/sluice/internal/budget"
	"github.com/sluice/sluice/internal/load/loadtest"
	"github.com/sluice/sluice/plugin/plugintest"
)

func TestTemplatesSurviveACrashWithNoOptionSet(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		l, data := plugintest.NewLoader(t, Spec()), ipfix(set(257, "0005"))
		c := plugintest.Codec(t, l, `{}`)
		from(c, "192.0.2.1", ipfix(set(2, "0100 0001 0001 0002")), ipfix(set(2, "0101 0001 0002 0002")))
		time.Sleep(saveGap) // no packet follows the second template
		synctest.Wait()
		plugintest.WantEvents(t, from(plugintest.Codec(t, l, `{}`), "192.0.2.1", data), flow(`"version":10,"packetDeltaCount":5`))

		path := c.(*codec).templates.path
		if err := os.Chtimes(path, time.Time{}, time.Now().Add(-4001*time.Second)); err != nil {
			t.Fatal(err)
		}
		plugintest.WantEvents(t, from(plugintest.Codec(t, l, `{}`), "192.0.2.1", data))
		if err := os.WriteFile(path, []byte("{"), 0o600); err != nil {
			t.Fatal(err)
		}
		plugintest.WantEvents(t, from(plugintest.Codec(t, l, `{}`), "192.0.2.1", data))
	})
}

func TestFlowsWaitForTheirTemplateWithinABound(t *testing.T) {
	l, memory := plugintest.NewLoader(t, Spec()), budget.New(1<<20)
	loadtest.Of(l).Host.Budget = memory
	c := plugintest.Codec(t, l, `{}`).(*codec)
	const sent = 1000
	from(c, "192.0.2.2", ipfix(set(256, "0009")))
	plugintest.WantEvents(t, from(c, "192.0.2.1", strings.Repeat(ipfix(set(256, "0005")), sent-1), ipfix(set(256, "0006"))))
	from(c, "192.0.2.2", ipfix(set(256, "0009")))
	if held := memory.Report().Held; held == 0 || held > 1<<20/earlyPart {
		t.Errorf("%d bytes are charged", held)
	}
	events := from(c, "192.0.2.1", ipfix(set(2, "0100 0001 0001 0002")))
	plugintest.WantEvents(t, events[len(events)-2:], flow(`"version":10,"octetDeltaCount":5`), flow(`"version":10,"octetDeltaCount":6`))
	if err := c.Close(); err != nil || int(c.Drops()["untemplated"])+len(events) != sent+2 || memory.Report().Held != 0 {
		t.Errorf("%d events, the drops %v, %d bytes held, and the error %v", len(events), c.Drops(), memory.Report().Held, err)
	}
}
