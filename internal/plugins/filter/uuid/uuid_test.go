package uuid

import (
	"testing"

	"github.com/sluice/sluice/event"
	"github.com/sluice/sluice/plugin/plugintest"
)

func TestUUID(t *testing.T) {
	plugintest.Filter(t, Spec(), plugintest.One("kept", `{"target":"id"}`, `{"id":1}`, `{"id":1}`))
	w := plugintest.NewWorker(t, plugintest.Start(t, plugintest.NewLoader(t, Spec()), `{"target":"id","overwrite":true}`))
	seen := map[string]bool{}
	for _, e := range w.Run(plugintest.Events(t, `{}`, `{"id":1}`)) {
		id, _ := e.Text(event.MustPath("id"))
		if len(id) != 36 || id[14] != '4' || seen[id] {
			t.Errorf("%q is not a new version 4 UUID", id)
		}
		seen[id] = true
	}
}
