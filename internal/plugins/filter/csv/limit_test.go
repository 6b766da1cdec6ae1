package csv

import (
	"fmt"
	"strings"
	"testing"

	"github.com/sluice/sluice/event"
	"github.com/sluice/sluice/plugin/plugintest"
)

func TestMoreColumnsThanFitInMemoryStayText(t *testing.T) {
	l := plugintest.NewLoader(t, Spec())
	l.Host.Limits.JSONValues = 50
	fits := fmt.Sprintf(`{"message":%q}`, strings.Repeat("1,", 49)+"1")
	large := fmt.Sprintf(`{"message":%q`, strings.Repeat("1,", 50)+"1")
	events := plugintest.NewWorker(t, plugintest.Start(t, l, `{}`)).Run(plugintest.Events(t, large+"}", fits))
	plugintest.WantEvents(t, events[:1], large+`,"tags":["_csvparsefailure"]}`)
	if events[1].Has(event.PathOf(event.TagsKey)) {
		t.Errorf("the next event is %s", plugintest.JSON(events[1]))
	}
}
