package kv

import (
	"fmt"
	"strings"
	"testing"

	"github.com/sluice/sluice/event"
	"github.com/sluice/sluice/plugin/plugintest"
)

func TestMorePairsThanFitInMemoryStayText(t *testing.T) {
	l := plugintest.NewLoader(t, Spec())
	l.Host.Limits.JSONValues = 50
	fits := fmt.Sprintf(`{"message":%q}`, strings.Repeat("k=1 ", 50))
	large := fmt.Sprintf(`{"message":%q`, strings.Repeat("k=1 ", 51))
	events := plugintest.NewWorker(t, plugintest.Start(t, l, `{}`)).Run(plugintest.Events(t, large+"}", fits))
	plugintest.WantEvents(t, events[:1], large+`,"tags":["_kv_filter_error"]}`)
	if events[1].Has(event.PathOf(event.TagsKey)) {
		t.Errorf("the next event is %s", plugintest.JSON(events[1]))
	}
}
