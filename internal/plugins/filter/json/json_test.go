package json

import (
	"strings"
	"testing"

	"github.com/sluice/sluice/plugin/plugintest"
)

func TestJSON(t *testing.T) {
	const root, failed = `{"source":"m","remove_field":"m"}`, `,"tags":["_jsonparsefailure"]}`
	deep := `{"m":"` + strings.Repeat("[", 300) + strings.Repeat("]", 300) + `"`
	plugintest.Filter(t, Spec(),
		plugintest.One("keys are references", root, `{"m":"{\"[a][b]\":1,\"c.d\":2}","a":{"z":0}}`, `{"a":{"z":0,"b":1},"c.d":2}`),
		plugintest.One("target", `{"source":"m","target":"m"}`, `{"m":"[1,null]"}`, `{"m":[1,null]}`),
		plugintest.One("timestamp", root, `{"m":"{\"@timestamp\":\"2020-01-02T03:04:05+01:00\"}"}`, `{"@timestamp":"2020-01-02T02:04:05.000Z"}`),
		plugintest.One("metadata", root, `{"m":"{\"@metadata\":{\"k\":1}}"}`, `{"@metadata":{"k":1}}`),
		plugintest.One("illegal tags", root, `{"m":"{\"tags\":5}"}`, `{"m":"{\"tags\":5}"`+failed),
		plugintest.One("invalid", root, `{"m":"{"}`, `{"m":"{"`+failed),
		plugintest.One("skipped", `{"source":"m","skip_on_invalid_json":true}`, `{"m":"{"}`, `{"m":"{"}`),
		plugintest.One("too deep", `{"source":"m","target":"t"}`, deep+"}", deep+failed),
	)
}
