package truncate

import (
	"testing"

	"github.com/sluice/sluice/plugin/plugintest"
)

func TestTruncate(t *testing.T) {
	const some = `{"fields":["a","[h][k]","no"],"length_bytes":4,"add_tag":"cut"}`
	one := plugintest.One
	plugintest.Filter(t, Spec(),
		one("whole characters", some, `{"a":["aéé","東京","a😀","😀a"],"h":{"k":"abcde","j":"abcde"}}`, `{"a":["aé","東","a","😀"],"h":{"k":"abcd","j":"abcde"},"tags":["cut"]}`),
		one("nothing to cut", some, `{"a":["abcd",123456,["abcde"],{"k":"abcde"}]}`, `{"a":["abcd",123456,["abcde"],{"k":"abcde"}]}`),
		one("all fields", `{"length_bytes":1}`, `{"a":"é","h":{"i":{"j":"xy","k":"zz"}},"tags":["long"],"@metadata":{"m":"kept"}}`,
			`{"a":"","h":{"i":{"j":"x","k":"z"}},"tags":["l"],"@metadata":{"m":"kept"}}`),
	)
}
