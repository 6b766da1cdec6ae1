package dedot

import (
	"strconv"
	"testing"

	"github.com/sluice/sluice/event"
	"github.com/sluice/sluice/plugin"
	"github.com/sluice/sluice/plugin/plugintest"
)

func TestDeDot(t *testing.T) {
	one := plugintest.One
	plugintest.Filter(t, Spec(),
		one("top level", `{}`, `{"a.b":1,"a_b":2,".c..":null,"h":{"k.j":"x.y"}}`, `{"a_b":1,"_c__":null,"h":{"k.j":"x.y"}}`),
		one("nested", `{"nested":true}`, `{"a.b":1,"a.c.d":2,"a":{"z":0}}`, `{"a":{"z":0,"b":1,"c":{"d":2}}}`),
		one("recursive", `{"recursive":true,"separator":"--"}`, `{"a.b":{"c.d":1,"e":{"f.g":2}},"l":[{"x.y":3}]}`, `{"a--b":{"c--d":1,"e":{"f--g":2}},"l":[{"x.y":3}]}`),
		one("fields", `{"fields":["[h][k.j]","[a.b][c]","no.pe"]}`, `{"h":{"k.j":1},"a.b":{"c":2,"d":3},"x.y":4}`, `{"h":{"k_j":1},"a_b":{"c":2},"x.y":4}`),
		one("no fields", `{"fields":[],"add_tag":"ok"}`, `{"a.b":1}`, `{"a.b":1,"tags":["ok"]}`),
		one("below a string", `{"nested":true,"add_tag":"ok"}`, `{"a":"s","a.b":1}`, `{"a":"s","a.b":1,"tags":["_de_dot_error"]}`),
		one("empty level", `{"nested":true,"tag_on_failure":"bad"}`, `{".a":1}`, `{".a":1,"tags":["bad"]}`),
	)
	plugintest.WantProblem(t, plugintest.Problems(t, plugintest.NewLoader(t, Spec()), `{"separator":"_._"}`), plugin.CodeInvalidOption, "a dot")
}

func TestWideEvent(t *testing.T) {
	events := plugintest.Events(t, `{}`)
	for i := range 100_000 {
		events[0].Root().Set(nil, "k."+strconv.Itoa(i), event.Null())
	}
	root := plugintest.NewWorker(t, plugintest.Start(t, plugintest.NewLoader(t, Spec()), `{"nested":true}`)).Run(events)[0].Root()
	if k, _ := root.Get("k"); root.Len() != 3 || k.Object().Len() != 100_000 {
		t.Errorf("%d top-level fields, and %d nested", root.Len(), k.Object().Len())
	}
}
