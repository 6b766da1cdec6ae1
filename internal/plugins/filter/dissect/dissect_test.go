package dissect

import (
	"fmt"
	"strings"
	"testing"

	"github.com/sluice/sluice/plugin"
	"github.com/sluice/sluice/plugin/plugintest"
)

func TestPatterns(t *testing.T) {
	var cases []plugintest.Case
	for _, c := range [][3]string{ // an empty result is a failure
		{`%{a} - %{[b][c]}`, `x y - z - w`, `{"a":"x y","b":{"c":"z - w"}}`},
		{`<%{a}→%{b}>`, `<é→y>tail>`, `{"a":"é","b":"y"}`},
		{`<%{a}>`, ` <x>`}, {`<%{a}>`, `<x`}, {`%{a}`, ``}, {`%{a}%{b}`, `xy`}, {`%{a[0]} %{b}`, `x y`},
		{`{%{a}}`, `{x}`, `{"a":"x}"}`},
		{`%{a},%{b},%{c}`, `1,,`, `{"a":"1","b":"","c":""}`},
		{`%{a},%{b},%{c}`, `,2,3`, `{"a":"","b":"","c":",2,3"}`},
		{`%{?pad->} %{a->} %{} %{b}`, `  x   y  z`, `{"a":"x","b":" z"}`},
		{`%{->} %{a}`, `x  y`, `{"":"x","a":"y"}`},
		{`%{+n/2->},%{n},%{+n->/1};%{+n/10}`, `x,,y,z;;w`, `{"n":"y,z x;w"}`},
		{`%{a/b} %{c/123}`, `1 2`, `{"a/b":"1","c/123":"2"}`},
		{`%{&k}=%{?k} %{j}=%{&j} %{&none}`, `1=a b=2 3`, `{"a":"1","j":"b","b":"2"}`},
	} {
		in := fmt.Sprintf(`{"m":%q`, c[1])
		if c[2] == "" {
			c[2] = in + `,"tags":["_dissectfailure"]}`
		}
		cases = append(cases, plugintest.One(c[0], fmt.Sprintf(`{"mapping":{"m":%q},"remove_field":"m"}`, c[0]), in+`}`, c[2]))
	}
	plugintest.Filter(t, Spec(), cases...)
}

func TestEvents(t *testing.T) {
	one := plugintest.One
	plugintest.Filter(t, Spec(),
		one("each mapping decorates", `{"mapping":{"no":"%{x}","m":"%{a} %{r}","r":"%{+n}.%{f}"},"add_tag":"ok"}`, `{"m":"x 1.5","n":7}`,
			`{"m":"x 1.5","a":"x","r":"1.5","n":"7 1","f":"5","tags":["ok","ok"]}`),
		one("conversions", `{"convert_datatype":{"a":"int","b":"INT","c":"float","d":"int","e":"float"}}`, `{"a":"-3.9","b":1e3,"c":"2.50","d":"1_0"}`,
			`{"a":-3,"b":1000,"c":2.5,"d":"1_0","tags":["_dataconversionuncoercible_d_int","_dataconversionnullvalue_e_float"]}`),
		one("an error stops the rest", `{"mapping":{"m":"%{+a}"},"convert_datatype":{"m":"int"},"tag_on_failure":"bad"}`, `{"m":"1","a":null}`, `{"m":"1","a":null,"tags":["bad"]}`),
	)
}

func TestProblems(t *testing.T) {
	load := func(options string) plugin.Problems {
		return plugintest.Problems(t, plugintest.NewLoader(t, Spec()), options)
	}
	plugintest.WantProblem(t, load(`{"mapping":{"m":"%{+&a}"}}`), plugin.CodeInvalidOption, "%{+&a} cannot both")
	plugintest.WantProblem(t, load(`{"mapping":{"m":"%{+/2}"}}`), plugin.CodeInvalidOption, "needs a name")
	plugintest.WantProblem(t, load(`{"mapping":{"m":"text"}}`), plugin.CodeInvalidOption, "no %{key}")
	plugintest.WantProblem(t, load(`{"convert_datatype":{"a":"integer"}}`), plugin.CodeInvalidOption, "int or float")
	plugintest.WantProblem(t, load(`{"mapping":{"m":"%{a}%{b}"}}`), plugin.CodeSuspicious, "no delimiter")
}

// FuzzCut checks that values and delimiters make up the text again.
func FuzzCut(f *testing.F) {
	f.Add("<%{a}> %{+a/1}--%{&a}.", "<x> y-z--w.")
	f.Add("%{a->} %{?b}", " x  y")
	f.Fuzz(func(t *testing.T, source, text string) {
		p, err := parsePattern(source)
		var s scratch
		if err != nil || !p.cut(&s, text) {
			return
		}
		if strings.Contains(source, "->") || len(p.keys) > 1 && p.keys[0].before == "" && s.values[0] == "" {
			return // delimiters were repeated, or not stepped over
		}
		joined := ""
		for i, k := range p.keys {
			joined += k.before + s.values[i]
			if i > 0 && strings.Contains(s.values[i-1], k.before) {
				t.Errorf("%q holds its delimiter %q", s.values[i-1], k.before)
			}
		}
		if joined != text {
			t.Errorf("%q cuts %q into %q", source, text, s.values)
		}
	})
}

func BenchmarkDissect(b *testing.B) {
	plugintest.BenchmarkFilter(b, Spec(),
		`{"mapping":{"message":"%{ip} %{ident} %{user} [%{time}] \"%{verb} %{path} HTTP/%{version}\" %{status} %{bytes} \"%{referrer}\" \"%{agent}\""},"convert_datatype":{"status":"int"}}`,
		`{"message":"192.0.2.31 - ada [07/Jun/2020:08:09:10 +0000] \"GET /shop/cart/items HTTP/1.1\" 200 5120 \"https://example.com/shop\" \"Mozilla/5.0 (X11; Linux x86_64) Firefox/115.0\""}`)
}
