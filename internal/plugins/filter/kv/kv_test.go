package kv

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/sluice/sluice/event"
	"github.com/sluice/sluice/internal/load"
	"github.com/sluice/sluice/plugin"
	"github.com/sluice/sluice/plugin/plugintest"
)

func TestPairs(t *testing.T) {
	var cases []plugintest.Case
	for _, c := range [][3]string{
		{``, `noise a=1 b = two  c="x y" d='' e=(p q) a=<2>`, `{"a":["1","2"],"b":"two","c":"x y","e":"p q"}`},
		{``, `a="x \"y\"" b="x"y c=x\ y d="open e\=f`, `{"a":"x \\\"y\\\"","b":"\"x\"y","c":"x\\ y","d":"\"open","e\\":"f"}`},
		{`,"include_brackets":false,"whitespace":"strict","allow_empty_values":true`, `a= b=(x y) c = 1`, `{"a":"","b":"(x"}`},
		{`,"field_split":"\\t|","value_split":":→"`, "a:1\tb→2 x|c:3", `{"a":"1","b":"2 x","c":"3"}`},
		{`,"field_split_pattern":" (?=\\w+=)"`, `msg=disk is full sev=high`, `{"msg":"disk is full","sev":"high"}`},
		{`,"value_split_pattern":"=>"`, `a=>1=2 b => 3`, `{"a":"1=2","b":"3"}`},
		{`,"trimkey":"<>","trim_value":",","remove_char_key":"-","remove_char_value":"é","transform_key":"uppercase"`, "<a-b>=,1é,\n,2, c=,", `{"AB":"1\n2","C":""}`},
		{`,"include_keys":["a","b","%{k}"],"exclude_keys":"b","prefix":"%{k}_","default_keys":{"c_a":0,"z":[1]}`, `a=1 b=2 c=3 d=4`, `{"c_a":"1","c_c":"3","z":[1]}`},
		{`,"allow_duplicate_values":false`, `a=100 a=10 a=7 a=10 a=7`, `{"a":["100","7","10"]}`},
		{`,"recursive":true`, `a=(b=1 c=[d=2]) g=plain`, `{"a":{"b":"1","c":{"d":"2"}},"g":"plain"}`},
	} {
		options := `{"target":"message","remove_field":"k"` + c[0] + `}`
		cases = append(cases, plugintest.One(c[1], options, fmt.Sprintf(`{"k":"c","message":%q}`, c[1]), `{"message":`+c[2]+`}`))
	}
	plugintest.Filter(t, Spec(), cases...)
}

func TestStoring(t *testing.T) {
	const drop, failed = `{"remove_field":"message"}`, `,"tags":["_kv_filter_error"]}`
	deep := `{"message":"` + strings.Repeat("a=", 300) + `1"`
	slow := `{"message":"` + strings.Repeat("a", 2000) + ` =;"`
	plugintest.Filter(t, Spec(),
		plugintest.One("references", drop, `{"message":["[a][b]=1 c.d=2",5,"c.d=3"]}`, `{"a":{"b":"1"},"c.d":["2","3"]}`),
		plugintest.One("no pairs", drop, `{"message":"none"}`, `{"message":"none"}`),
		plugintest.One("defaults without a source", `{"default_keys":["a","d"]}`, `{}`, `{"a":"d"}`),
		plugintest.One("malformed key", drop, `{"message":"a=1 ids[0]=1"}`, `{"message":"a=1 ids[0]=1","a":"1"`+failed),
		plugintest.One("too deep", `{"recursive":true}`, deep+`}`, deep+failed),
	)
	l := plugintest.NewLoader(t, Spec())
	l.Host.Limits.RegexSteps = 100
	w := plugintest.NewWorker(t, plugintest.Start(t, l, `{"field_split_pattern":";+"}`))
	plugintest.WantEvents(t, w.Run(plugintest.Events(t, slow+`}`)), slow+`,"tags":["_kv_filter_timeout"]}`)
}

func TestProblems(t *testing.T) {
	for options, want := range map[string]string{
		`{"value_split":""}`: "value_split is empty", `{"field_split_pattern":""}`: "field_split_pattern is empty",
		`{"value_split_pattern":"("}`: "value_split_pattern makes", `{"trim_key":"z-a"}`: "trim_key makes",
	} {
		plugintest.WantProblem(t, plugintest.Problems(t, plugintest.NewLoader(t, Spec()), options), plugin.CodeInvalidOption, want)
	}
}

func TestWideEvents(t *testing.T) {
	const n = 100_000
	var text strings.Builder
	for i := range n {
		fmt.Fprintf(&text, "k%d=(v same=%06d same=000000 ", i, i)
	}
	w := plugintest.NewWorker(t, plugintest.Start(t, plugintest.NewLoader(t, Spec()), `{"allow_duplicate_values":false}`))
	e := w.Run(plugintest.Events(t, `{"message":"`+text.String()+`"}`))[0]
	if same, _ := e.Root().Get("same"); e.Root().Len() != n+4 || len(same.Items()) != n {
		t.Errorf("%d fields, and %d values of the repeated key", e.Root().Len(), len(same.Items()))
	}
}

// agreement returns a check that the scanner and the byte sets give what the expressions give.
func agreement(t testing.TB) func(testing.TB, string) {
	var filters [][2]*filter
	for _, options := range []string{
		``, `,"whitespace":"strict"`, `,"field_split":"&,"`, `,"field_split":"\\s,","include_brackets":false`, `,"field_split":",","value_split":" "`,
		`,"value_split":"= "`, `,"field_split":"\"=","value_split":"=("`, `,"field_split":"&","trim_key":" (","trim_value":"\\]\\n\"","remove_char_value":"a-c"`,
	} {
		var both [2]*filter
		for i := range both {
			in := plugintest.Start(t, plugintest.NewLoader(t, Spec()), `{"target":"t","allow_empty_values":true`+options+`}`)
			f := in.Plugin.(*filter)
			if f.grammar.classes == nil {
				t.Fatalf("%s does not use the scanner", options)
			}
			if i == 1 {
				f.grammar.classes = nil
				for _, x := range []*eraser{f.key.trim, f.value.trim, f.value.remove} {
					if x != nil {
						x.set = nil
					}
				}
			}
			both[i] = f
		}
		filters = append(filters, both)
	}
	return func(t testing.TB, text string) {
		for n, both := range filters {
			var got [2]event.Value
			for i, f := range both {
				e := event.New(nil, event.Null())
				e.Root().Set(nil, "message", event.String(text))
				load.NewRunner(nil, false, 0).Run(t.Context(), f, nil, []*event.Event{e})
				got[i] = e.Root().Value()
			}
			if !event.Equal(got[0], got[1]) {
				t.Fatalf("option set %d\n   scanner: %s\nexpression: %s", n, got[0], got[1])
			}
		}
	}
}

func TestScannerAgreesWithExpression(t *testing.T) {
	check, random := agreement(t), rand.New(rand.NewPCG(1, 2))
	pieces := []string{"a", "é", "k=", "=", " ", " ", `"`, `="`, `'`, "=(", ")", "[", "]", "<", ">", `\`, "\n", ",", "&"}
	for range 10_000 {
		text := ""
		for range random.IntN(16) {
			text += pieces[random.IntN(len(pieces))]
		}
		check(t, text)
	}
}

func FuzzScanner(f *testing.F) {
	f.Add(`a=1 b = "x \" y" c=(p q)r d\=e,f=[g]&h='`)
	check := agreement(f)
	f.Fuzz(func(t *testing.T, text string) { check(t, strings.ToValidUTF8(text, "")) })
}

func BenchmarkKV(b *testing.B) {
	line := fmt.Sprintf(`{"message":%q}`, `date=2020-06-07 time=08:09:10 devname="edge fw" level=notice srcip=192.0.2.31 srcport=51234 dstip=198.51.100.7 dstport=443 action="accept" sentbyte=5120 rcvdbyte=88211 msg="rule 4: ok"`)
	b.Run("characters", func(b *testing.B) { plugintest.BenchmarkFilter(b, Spec(), `{}`, line) })
	b.Run("pattern", func(b *testing.B) { plugintest.BenchmarkFilter(b, Spec(), `{"field_split_pattern":" +"}`, line) })
}
