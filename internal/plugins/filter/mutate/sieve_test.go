package mutate

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"testing"

	"github.com/sluice/sluice/plugin/plugintest"
)

func TestPassingOverStepsChangesNoResult(t *testing.T) {
	fields := []string{"a", "b", "c", "d", "[o][a]", "[o][b]", "[o][c]", "[p][a]", "[l][0]", "[l][-1]", "o", "[@metadata][a]", "[bad", "%{a}"}
	objects := []string{`{}`, `{"a":"b","c":null}`, `{"b":" X,y ","o":{"a":"7","c":null}}`, `{"d":"1","o":"text","l":["P","q"]}`, `{"o":{"b":["A"]},"p":{"a":"a"}}`}
	for seed := range uint64(300) {
		rnd := rand.New(rand.NewPCG(seed, 1))
		field := func() string { return fields[rnd.IntN(len(fields)-2*min(rnd.IntN(8), 1))] }
		options, _ := json.Marshal(map[string]any{
			"coerce": map[string]string{field(): "z"}, "update": map[string]string{field(): "%{b}"}, "replace": map[string]string{field(): "5"},
			"rename": map[string]string{field(): field(), field(): field(), field(): field()}, "convert": map[string]string{field(): "integer"},
			"gsub": []string{field(), "X", "x"}, "lowercase": []string{field(), field()}, "strip": []string{field()},
			"split": map[string]string{field(): ","}, "join": map[string]string{field(): "-"}, "merge": map[string]string{field(): field()},
			"copy": map[string]string{field(): field(), field(): field()},
		})
		sieved := plugintest.Start(t, plugintest.NewLoader(t, Spec()), string(options)).Plugin.(*filter)
		if sieved.needed == nil {
			t.Fatal("there is no sieve")
		}
		plain := sieved.Fork().(*filter)
		plain.needed = nil
		for _, e := range plugintest.Events(t, objects...) {
			twin := e.Copy(nil)
			got := fmt.Sprint(sieved.apply(e), string(e.AppendJSONWithMetadata(nil)))
			want := fmt.Sprint(plain.apply(twin), string(twin.AppendJSONWithMetadata(nil)))
			if got != want {
				t.Fatalf("%s: got %s, want %s", options, got, want)
			}
		}
	}
}
