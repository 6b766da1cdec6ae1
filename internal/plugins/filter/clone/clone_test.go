package clone

import (
	"testing"

	"github.com/sluice/sluice/plugin/plugintest"
)

func TestClone(t *testing.T) {
	const original = `{"type":"o","tags":"a","h":{"k":1},"@metadata":{"m":1}}`
	plugintest.Filter(t, Spec(),
		plugintest.Case{
			Name: "type", Options: `{"clones":["a","%{type}"],"remove_field":"[h][k]"}`, In: []string{original},
			Want: []string{original, `{"type":"a","tags":"a","h":{},"@metadata":{"m":1}}`, `{"type":"%{type}","tags":"a","h":{},"@metadata":{"m":1}}`},
		},
		plugintest.Case{
			Name: "tags", Options: `{"clones":"a","ecs_compatibility":"v8"}`, In: []string{`{"tags":"a"}`, `{}`},
			Want: []string{`{"tags":"a"}`, `{"tags":["a","a"]}`, `{}`, `{"tags":["a"]}`},
		},
		plugintest.One("none", `{"clones":[],"add_tag":"ok"}`, `{}`, `{}`),
	)
}
