package split

import (
	"strings"
	"testing"

	"github.com/sluice/sluice/plugin/plugintest"
)

func TestSplit(t *testing.T) {
	type list = []string
	plugintest.Filter(t, Spec(),
		plugintest.Case{
			Name: "lines", Options: `{"add_field":{"n":"%{message}"}}`,
			In:   list{`{"message":"a\n\nb"}`, `{"message":"one"}`, `{"message":"c\n"}`, `{"message":""}`, `{"message":"\n"}`, `{}`},
			Want: list{`{"message":"a","n":"a"}`, `{"message":"b","n":"b"}`, `{"message":"one"}`, `{"message":"c","n":"c"}`, `{"tags":["_split_type_failure"]}`},
		},
		plugintest.Case{
			Name: "white space", Options: `{"field":"v","terminator":" "}`,
			In: list{`{"v":" a"}`, `{"v":"a\t"}`, `{"v":"  "}`, `{"v":"b\n c"}`}, Want: list{`{"v":" a"}`, `{"v":"a"}`, `{"v":"  "}`, `{"v":"b"}`, `{"v":"c"}`},
		},
		plugintest.Case{
			Name: "array", Options: `{"field":"[r][l]"}`,
			In: list{`{"r":{"l":[1,null,"",{}]}}`, `{"r":{"l":[]}}`}, Want: list{`{"r":{"l":1}}`, `{"r":{"l":{}}}`},
		},
		plugintest.Case{
			Name: "copies are independent", Options: `{"field":"l","target":"t","remove_field":["[t][k]","[l][0]"]}`,
			In: list{`{"l":[{"k":1},{"k":2}]}`}, Want: list{`{"l":[{"k":2}],"t":{}}`, `{"l":[{"k":2}],"t":{}}`},
		},
		plugintest.One("target below text", `{"field":"l","target":"[s][k]"}`, `{"l":[1],"s":"x"}`, `{"l":[1],"s":"x","tags":["_filterfailure"]}`),
	)
}

// BenchmarkTabs cuts at white space a text that has no space in it.
func BenchmarkTabs(b *testing.B) {
	text := strings.Repeat("a\t", 100_000)
	f := filter{Options{Terminator: " "}}
	for b.Loop() {
		next := f.cut(text)
		for more := true; more; {
			_, more = next()
		}
	}
}

func TestCopiesShareALongArray(t *testing.T) {
	w := plugintest.NewWorker(t, plugintest.Start(t, plugintest.NewLoader(t, Spec()), `{"field":"l","target":"t"}`))
	out := w.Run(plugintest.Events(t, `{"l":[`+strings.Repeat("1,", 999)+`2]}`))
	first, _ := out[0].Root().Get("l")
	last, _ := out[len(out)-1].Root().Get("l")
	if len(out) != 1000 || &first.Items()[0] != &last.Items()[0] {
		t.Errorf("%d events, or each has an array of its own", len(out))
	}
}
