package mutate

import (
	"strings"
	"testing"

	"github.com/sluice/sluice/event"
	"github.com/sluice/sluice/plugin"
	"github.com/sluice/sluice/plugin/plugintest"
)

const failed = `"tags":["_mutate_error"]}`

func TestOperations(t *testing.T) {
	one := plugintest.One
	plugintest.Filter(t, Spec(),
		one("coerce", `{"coerce":{"a":"%{c}","b":"x","c":"x"}}`, `{"a":null,"c":1}`, `{"a":"1","c":1}`),
		one("rename", `{"rename":{"[a][b]":"c","%{k}":"new_%{k}","no":"x"}}`, `{"a":{"b":null},"k":"q","q":7}`, `{"a":{},"c":null,"k":"q","new_q":7}`),
		one("rename below itself", `{"rename":{"host":"[host][name]"}}`, `{"host":"h"}`, `{"host":{"name":"h"}}`),
		one("rename below a string", `{"rename":{"a":"[s][k]"},"add_tag":"ok"}`, `{"a":1,"s":"t"}`, `{"s":"t",`+failed),
		one("update and replace", `{"replace":{"a":"%{a}r","n":5,"l":["x"]},"update":{"a":"%{a}u","b":"u"}}`, `{"a":"x"}`, `{"a":"xur","n":"5","l":"[\"x\"]"}`),
		one("gsub", `{"gsub":["v","(a)/","\\1_","v","_","-"]}`, `{"v":["a/b",5,"c"]}`, `{"v":["a-b",5,"c"]}`),
		plugintest.Case{
			Name: "gsub templates", Options: `{"gsub":["v","%{n}","<%{r}>"]}`,
			In:   []string{`{"v":"ab","n":"a","r":"\\0"}`, `{"v":"ab","n":"a","r":2}`, `{"v":"ab","n":"b","r":2}`, `{"v":"ab","n":"("}`},
			Want: []string{`{"v":"<a>b","n":"a","r":"\\0"}`, `{"v":"<2>b","n":"a","r":2}`, `{"v":"a<2>","n":"b","r":2}`, `{"v":"ab","n":"(",` + failed},
		},
		one("gsub unknown group", `{"gsub":["v","a","\\k<x>"]}`, `{"v":"a"}`, `{"v":"a",`+failed),
		one("case", `{"lowercase":"a","capitalize":["a","b"],"uppercase":["a","b","c"]}`, `{"a":"hEy","b":"hEy","c":["x",1]}`, `{"a":"hey","b":"Hey","c":["X",1]}`),
		one("strip", `{"strip":["a","b","c"]}`, `{"a":" x\n","b":[" y "],"c":1}`, `{"a":"x","b":["y"],"c":1}`),
		one("strip fails whole", `{"strip":"v","copy":{"v":"w"},"tag_on_failure":"broke"}`, `{"v":[" x",null]}`, `{"v":[" x",null],"tags":["broke"]}`),
		one("split then join", `{"join":{"a":"+","l":"-"},"split":{"a":",","b":" "}}`, `{"a":",x,y,,","b":" p  q","l":[1,null,[2.5,{"k":"v"}]]}`, `{"a":"+x+y","b":["p","q"],"l":"1--2.5-{\"k\"=>\"v\"}"}`),
		one("merge arrays", `{"merge":{"d":["s","t"],"e":["s","t"],"f":"no"}}`, `{"d":["a"],"e":"a","s":"b","t":["c"]}`, `{"d":["a","b","c"],"e":["a","c"],"f":[],"s":"b","t":["c"]}`),
		one("merge objects", `{"merge":{"d":["s","l"]},"add_field":{"[d][n][z]":"1"}}`, `{"d":{"a":1},"s":{"n":{}},"l":[1]}`, `{"d":{"a":1,"n":{"z":"1"}},"s":{"n":{}},"l":[1]}`),
		one("copy is deep", `{"copy":{"a":"b","n":"c"},"remove_field":"[b][k]"}`, `{"a":{"k":1},"n":null}`, `{"a":{"k":1},"b":{},"n":null}`),
		one("malformed field", `{"uppercase":["a","[b"]}`, `{"a":"x"}`, `{"a":"X",`+failed),
		one("common option fails", `{"add_field":{"[a][b]":"x"}}`, `{"a":1}`, `{"a":1,`+failed),
	)
}

func TestConvert(t *testing.T) {
	var cases []plugintest.Case
	for _, c := range [][3]string{ // an empty result is a failure
		{"integer", `["007"," -3.99 ","1,234.5","0x7B","-0x1.edcdp6","1.2345e+2",true,false,null,-2.7,1e19]`, `[7,-3,1234,123,-123,123,1,0,null,-2,10000000000000000000]`},
		{"integer", `"123456789012345678901234567890.5"`, `123456789012345678901234567890`},
		{"integer", `{"k":"1"}`, `{"k":"1"}`},
		{"integer", `"12px"`}, {"integer", `"-"`}, {"integer", `""`}, {"integer", `["1",["2"]]`}, {"integer", `"0xZ"`},
		{"integer_eu", `["1.234,9",12.7]`, `[1234,12]`},
		{"float", `["7","1,234.5",".5","1E3","0x7b",3,true,false,null]`, `[7.0,1234.5,0.5,1000.0,123.0,3.0,1.0,0.0,null]`},
		{"float", `"2.5s"`}, {"float", `"NaN"`}, {"float", `""`},
		{"float_eu", `["1.234,5",3]`, `[1234.5,3.0]`},
		{"string", `[1,2.0,true,null,"x",[1]]`, `["1","2.0","true",null,"x","[1]"]`},
		{"boolean", `["T","Yes",1,1.0,100,"N","0.0","","no\nway","on"," true",2,null]`, `[true,true,true,true,true,false,false,false,false,"on"," true",2,null]`},
	} {
		want := `{"v":` + c[2] + `}`
		if c[2] == "" {
			want = `{"v":` + c[1] + `,` + failed
		}
		cases = append(cases, plugintest.One(c[0]+c[1], `{"convert":{"v":"`+c[0]+`"}}`, `{"v":`+c[1]+`}`, want))
	}
	plugintest.Filter(t, Spec(), cases...)
}

func TestProblems(t *testing.T) {
	load := func(options string) plugin.Problems {
		return plugintest.Problems(t, plugintest.NewLoader(t, Spec()), options)
	}
	plugintest.WantProblem(t, load(`{"convert":{"a":"interger"}}`), plugin.CodeInvalidOption, "integer")
	plugintest.WantProblem(t, load(`{"gsub":["a","b"]}`), plugin.CodeInvalidOption, "leaves 2 over")
	plugintest.WantProblem(t, load(`{"gsub":["a","(",""]}`), plugin.CodeInvalidOption, `"("`)
	plugintest.WantProblem(t, load(`{"copy":{"a":["b","c"]}}`), plugin.CodeSuspicious, "not one field")
	plugintest.WantProblem(t, load(`{"add_field":{"a":null}}`), plugin.CodeSuspicious, `no value for "a"`)

}

func BenchmarkMutate(b *testing.B) {
	for name, options := range map[string]string{
		"convert": `{"convert":{"status":"integer","bytes":"integer"}}`,
		"mixed":   `{"rename":{"ip":"[source][ip]"},"replace":{"note":"%{verb} %{status}"},"gsub":["path","/","_"],"lowercase":"verb","split":{"list":","}}`,
	} {
		b.Run(name, func(b *testing.B) {
			plugintest.BenchmarkFilter(b, Spec(), options, `{"ip":"192.0.2.1","verb":"GET","path":"/a/b.html","list":"a,b,c","status":"200","bytes":"5120"}`)
		})
	}
}

func FuzzConvert(f *testing.F) {
	for _, s := range []string{"12", "1,234.5e2", "-0x1.8p1", "1x0"} {
		f.Add(s)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if v, err := toInteger(nil, nil, event.String(text)); err == nil && v.BigInt() == nil {
			t.Errorf("%q became %s", text, v)
		}
	})
}

func TestGrowthStopsAtTheLimitOfAnEvent(t *testing.T) {
	l := plugintest.NewLoader(t, Spec())
	l.Host.Limits.EventBytes = 1000
	in := `{"m":"` + strings.Repeat("a", 900) + `"}`
	for options, want := range map[string]string{
		`{"gsub":["m","a","bbb"]}`:                           in[:len(in)-1] + `,"tags":["_mutate_error"]}`,
		`{"replace":{"m":"%{m}%{m}"}}`:                       in[:len(in)-1] + `,"tags":["_mutate_error"]}`,
		`{"gsub":["m","(a)","\\1","m","a","b","m","b","c"]}`: `{"m":"` + strings.Repeat("c", 900) + `"}`,
		`{"update":{"m":"%{m}"},"replace":{"m":"%{m}"}}`:     in,
	} {
		plugintest.WantEvents(t, plugintest.NewWorker(t, plugintest.Start(t, l, options)).Run(plugintest.Events(t, in, in)), want, want)
	}
}
