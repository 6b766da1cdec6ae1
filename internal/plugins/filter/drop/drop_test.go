package drop

import (
	"slices"
	"testing"

	"github.com/sluice/sluice/plugin/plugintest"
)

func TestDrop(t *testing.T) {
	plugintest.Filter(t, Spec(),
		plugintest.Case{Name: "everything", Options: `{}`, In: []string{`{"a":1}`, `{"a":2}`}},
		plugintest.One("nothing, and no decoration", `{"percentage":0,"add_tag":"x"}`, `{"a":1}`, `{"a":1}`),
	)
}

func TestPercentage(t *testing.T) {
	w := plugintest.NewWorker(t, plugintest.Start(t, plugintest.NewLoader(t, Spec()), `{"percentage":30}`))
	kept := len(w.Run(plugintest.Events(t, slices.Repeat([]string{`{}`}, 10000)...)))
	if kept < 6500 || kept > 7500 || w.Dropped != 10000-kept { // eleven standard deviations
		t.Errorf("kept %d and counted %d dropped of 10000", kept, w.Dropped)
	}
}
