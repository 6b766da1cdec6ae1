package prune

import (
	"strconv"
	"testing"

	"github.com/sluice/sluice/event"
	"github.com/sluice/sluice/plugin"
	"github.com/sluice/sluice/plugin/plugintest"
)

func TestPrune(t *testing.T) {
	one := plugintest.One
	plugintest.Filter(t, Spec(),
		one("default", `{}`, `{"x_%{[gone]}":1,"v":"%{gone}"}`, `{"v":"%{gone}"}`),
		one("names", `{"whitelist_names":["(?i)^A","^@","^c"],"blacklist_names":"b$","add_tag":"ok"}`, `{"aa":1,"ab":2,"C":3,"@metadata":{"b":1}}`, `{"aa":1,"tags":["ok"],"@metadata":{"b":1}}`),
		one("values", `{"whitelist_values":{"a":"x","b":"x","c":"x","d":"x"},"blacklist_values":["e","^-$","f","^$"]}`,
			`{"a":"y","b":["x","y"],"c":[],"d":false,"e":["-"],"f":"x"}`, `{"b":["x"],"c":[],"d":false,"f":"x"}`),
		one("not a string", `{"blacklist_names":"a","blacklist_values":{"n":"1"}}`, `{"a":1,"n":1}`, `{"a":1,"n":1,"tags":["_filterfailure"]}`),
		plugintest.Case{
			Name: "interpolate", Options: `{"interpolate":true,"blacklist_names":"^%{p}_","blacklist_values":{"%{p}":"%{p}"}}`,
			In:   []string{`{"p":"x","x_":1,"y_":2,"x":"xx"}`, `{"p":"y","x_":1,"y_":2}`, `{"p":"["}`},
			Want: []string{`{"p":"x","y_":2}`, `{"p":"y","x_":1}`, `{"p":"[","tags":["_filterfailure"]}`},
		},
	)
	plugintest.WantProblem(t, plugintest.Problems(t, plugintest.NewLoader(t, Spec()), `{"whitelist_names":["a","*b"]}`), plugin.CodeInvalidOption, `"*b"`)
}

func TestWideEvent(t *testing.T) {
	events := plugintest.Events(t, `{}`)
	for i := range 100_000 {
		events[0].Root().Set(nil, "k"+strconv.Itoa(i), event.Null())
	}
	w := plugintest.NewWorker(t, plugintest.Start(t, plugintest.NewLoader(t, Spec()), `{"whitelist_names":["^@","^k7$"]}`))
	plugintest.WantEvents(t, w.Run(events), `{"k7":null}`)
}
