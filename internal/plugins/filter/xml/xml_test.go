package xml

import (
	"cmp"
	"fmt"
	"strings"
	"testing"

	"github.com/sluice/sluice/event"
	"github.com/sluice/sluice/plugin"
	"github.com/sluice/sluice/plugin/plugintest"
)

func quote(s string) string { return string(event.AppendJSONString(nil, s)) }

func stored(options, document, want string) plugintest.Case {
	if want == "" {
		want = quote(document) + `,"tags":["_xmlparsefailure"]`
	}
	return plugintest.One(fmt.Sprintf("%.40s", document), `{"source":"m","target":"m"`+options+`}`, `{"m":`+quote(document)+`}`, `{"m":`+want+`}`)
}

func TestStore(t *testing.T) {
	const single = `,"force_array":false`
	plugintest.Filter(t, Spec(),
		stored("", `<a k='1'><b j="&lt;">x</b><c/><b>y</b><k>2</k><b>z</b></a>`, `{"k":["1","2"],"b":[{"j":"<","content":"x"},"y","z"],"c":[null]}`),
		stored(single, "<?xml version='1.0'?>\r\n<a>\r\n<b> </b><c/><d>x<!-- -->&#xe9;<![CDATA[<&]]></d></a>", `{"d":"xé<&"}`),
		stored(`,"suppress_empty":false,"force_content":true`, `<a><b/><c>x</c></a>`, `{"b":[{}],"c":[{"content":"x"}]}`),
		stored(single, `<a>1 &amp;<b>2</b>3</a>`, `{"b":"2","content":["1 &amp;","3"]}`),
		stored("", `<a><anon>1</anon><anon>2</anon></a>`, `["1","2"]`),
		stored("", `<!DOCTYPE a [<!ENTITY in "x&gt;"><!ENTITY out SYSTEM "doc.md">]><a>&in;&out;</a>`, `"x>&out;"`),
		stored("", `<a><b></a>`, ""), stored("", `<a>x & y</a>`, ""), stored("", `<a/><b/>`, ""), stored("", `<p:a/>`, ""),
		stored("", `<a k="1" k="2"/>`, ""), stored("", `doc.md`, ""),
	)
}

func TestLimits(t *testing.T) {
	wide := `<!DOCTYPE a [<!ENTITY e0 "">`
	for i := range 30 {
		wide += fmt.Sprintf(`<!ENTITY e%d "&e%d;&e%[2]d;">`, i+1, i)
	}
	for text, setting := range map[string]string{
		strings.Repeat("<a>", 41): "limits.nesting", `<!DOCTYPE a [<!ENTITY e "&e;">]><a>&e;</a>`: "limits.nesting",
		wide + "]><a>&e30;</a>": "limits.event_bytes",
	} {
		p := parser{limits: plugin.Limits{Nesting: 40, EventBytes: 4096}}
		if err := p.parse(text).overLimit; err == nil || !strings.Contains(err.Error(), setting) {
			t.Errorf("%.50s: got %v, want %s", text, err, setting)
		}
	}
}

func TestXPath(t *testing.T) {
	one := func(options, document, expr, want string) plugintest.Case {
		return plugintest.One(expr, `{"source":"m","store_xml":false,"remove_field":"m","xpath":{`+quote(expr)+`:"r"}`+options+`}`,
			`{"m":`+quote(document)+`}`, cmp.Or(want, `{"m":`+quote(document)+`}`))
	}
	const list, spaced = `<a><b z="1" k="&quot;">x&lt;<b>y</b></b><c>3</c><b>w</b></a>`, `<a xmlns="urn:a" xmlns:p="urn:p"><p:b p:k="1">x</p:b></a>`
	plugintest.Filter(t, Spec(),
		one("", list, "//c/text() | //b/text()", `{"r":["x&lt;","y","3","w"]}`),
		one(`,"force_array":false`, list, "/a/b[@z=1]", `{"r":"<b k=\"&quot;\" z=\"1\">x&lt;<b>y</b></b>"}`),
		one("", list, "/a/b[last()]/preceding-sibling::*[1]/text()", `{"r":["3"]}`),
		one("", list, "count(//b)", `{"r":["3.0"]}`), one("", list, "string(/a/b)", `{"r":["x<y"]}`), one("", list, "/a/c = 4", ""),
		one("", spaced, "/a", ""), one("", spaced, "/xmlns:a/p:b/@p:k", `{"r":["1"]}`), one("", spaced, "name(/*)", `{"r":["a"]}`),
		one(`,"namespaces":{"q":"urn:p"}`, spaced, "//q:b/text()", `{"r":["x"]}`),
		one(`,"remove_namespaces":true`, spaced, "/a", `{"r":["<a><b k=\"1\">x</b></a>"]}`),
		one("", `<a><b>1</b><c`, "/a/b/text()", `{"r":["1"]}`),
		one(`,"parse_options":"strict"`, `<a>1`, "/a", `{"m":"<a>1","tags":["_xmlparsefailure"]}`),
		one("", `<a/>`, "/a[", `{"m":"<a/>","tags":["_xmlparsefailure"]}`),
	)
}

func FuzzWhatIsWrittenReadsBack(f *testing.F) {
	f.Add(`<!DOCTYPE a [<!ENTITY e "x">]><a xmlns:p="u" p:k='&e;'>1&#65;<b/><![CDATA[<]]><!--c--><?p?></a>`)
	f.Fuzz(func(t *testing.T, text string) {
		p := parser{limits: plugin.Limits{Nesting: 50, EventBytes: 1 << 16}}
		d := p.parse(text)
		if d.malformed != nil || d.overLimit != nil {
			return
		}
		new(filter).collapse(nil, d.root)
		written := string(d.root.appendXML(nil))
		if d = p.parse(written); d.malformed != nil || string(d.root.appendXML(nil)) != written {
			t.Errorf("%q: %v", written, d.malformed)
		}
	})
}

func BenchmarkStore(b *testing.B) {
	plugintest.BenchmarkFilter(b, Spec(), `{"source":"m","target":"x","xpath":{"/Event/System/EventID/text()":"id"}}`,
		`{"m":"<Event><System><EventID>4624</EventID></System><EventData>`+strings.Repeat(`<Data Name='User'>someone</Data>`, 20)+`</EventData></Event>"}`)
}
