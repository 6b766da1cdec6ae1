package xml

import (
	"fmt"
	"strings"
	"testing"

	"github.com/sluice/sluice/event"
	"github.com/sluice/sluice/plugin/plugintest"
)

func TestMoreNodesThanFitInMemoryStayText(t *testing.T) {
	l := plugintest.NewLoader(t, Spec())
	l.Host.Limits.JSONValues = 50
	fits := fmt.Sprintf(`{"message":%q}`, "<r>"+strings.Repeat("<a>1</a>", 20)+"</r>")
	large := fmt.Sprintf(`{"message":%q`, "<r>"+strings.Repeat("<a>1</a>", 30)+"</r>")
	events := plugintest.NewWorker(t, plugintest.Start(t, l, `{"source":"message","target":"x"}`)).Run(plugintest.Events(t, large+"}", fits))
	plugintest.WantEvents(t, events[:1], large+`,"tags":["_xmlparsefailure"]}`)
	if events[1].Has(event.PathOf(event.TagsKey)) {
		t.Errorf("the next event is %s", plugintest.JSON(events[1]))
	}
}
