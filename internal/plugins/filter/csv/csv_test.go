package csv

import (
	stdcsv "encoding/csv"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/sluice/sluice/internal/event"
	"github.com/sluice/sluice/internal/graph"
	"github.com/sluice/sluice/internal/plugin/plugintest"
)

func message(text string) string { return `{"message":` + string(event.String(text).AppendJSON(nil)) }

func TestRows(t *testing.T) {
	var cases []plugintest.Case
	for _, c := range [][3]string{ // an empty result is a failure
		{``, `1, 2 ,3`, `{"a":"1","b":" 2 ","column3":"3"}`},
		{``, `,"",`, `{"a":null,"b":"","column3":null}`},
		{``, "\uFEFF\"x,\ny\",\"say \"\"hi\"\"\"\r\nnext", `{"a":"x,\ny","b":"say \"hi\""}`},
		{``, "\n", `{}`}, {``, ``}, {``, "\r"}, {``, `"open,b`}, {``, `a"b`}, {``, `"a"b`}, {``, `a, "b"`},
		{`,"separator":"||","quote_char":"«"`, `1|x»||«||«««`, `{"a":"1|x»","b":"||«"}`},
		{`,"quote_char":"\\x00"`, `a"b,"c"`, `{"a":"a\"b","b":"\"c\""}`},
		{`,"quote_char":"ab"`, `1`},
		{`,"autogenerate_column_names":false,"skip_empty_columns":true,"target":"t"`, `"",2,3`, `{"t":{"b":"2"}}`},
		{`,"convert":{"a":"integer","b":"integer","column3":"integer","column4":"float"}`, ` 010,3.5,,1e3`, `{"a":8,"b":"3.5","column3":null,"column4":1000.0}`},
		{`,"convert":{"a":"boolean","b":"boolean"}`, ` FALSE,Yes`, `{"a":false,"b":"yes"}`},
		{`,"convert":{"a":"float","b":"float"}`, `7.,.5`, `{"a":"7.","b":0.5}`},
		{`,"convert":{"a":"boolean"}`, `,1`},
	} {
		if c[2] == "" {
			c[2] = message(c[1]) + `,"tags":["_csvparsefailure"]}`
		}
		cases = append(cases, plugintest.One(c[1], `{"columns":["a","b"],"remove_field":"message"`+c[0]+`}`, message(c[1])+`}`, c[2]))
	}
	plugintest.Filter(t, Spec(), append(cases,
		plugintest.One("nested", `{"columns":["[x][y]","c.d"],"target":"[t][u]","source":"m"}`, `{"m":"1,2"}`, `{"m":"1,2","t":{"u":{"x":{"y":"1"},"c.d":"2"}}}`),
		plugintest.One("not text", `{}`, `{"message":5}`, `{"message":5,"tags":["_csvparsefailure"]}`),
		plugintest.Case{
			Name: "a spreadsheet", Options: `{"source":"m","autodetect_column_names":true,"skip_header":true,"skip_empty_rows":true,"remove_field":"m"}`,
			In:   []string{`{"m":"\ufeff\r"}`, `{"m":"\ufeffid,,name\r"}`, `{"m":"1,x,ada\r"}`, `{"m":"\r"}`, `{"m":"id,,name"}`, `{}`},
			Want: []string{`{"id":"1","column2":"x","name":"ada"}`, `{"m":"\r","tags":["_csvskippedemptyfield"]}`, `{}`},
		})...)
}

func TestDates(t *testing.T) {
	midnight := event.Time(time.Date(2020, 6, 7, 0, 0, 0, 0, time.Local))
	for text, valid := range map[string]bool{"2020-06-07": true, "Sunday, June 7, 2020": true, "jun 07 20": true, "2020-02-30": false, "Foo 7 2020": false, "Jun 31 2020": false, "": false} {
		if v, ok := toDate(text); ok != valid || ok && !event.Equal(v, midnight) {
			t.Errorf("the date %q is %s, %v", text, v, ok)
		}
	}
	for text, want := range map[string]string{
		"2020-06-07 08:09:10": "2020-06-07T08:09:10.000Z", "2020-06-07T08:09:10.5+02:00": "2020-06-07T06:09:10.500Z", "2020-06-07": "2020-06-07T00:00:00.000Z",
		"Sat Jun 7 8:09:10 69": "1969-06-07T08:09:10.000Z", "June 7, 2020": "", "2020-06-07 08:09": "",
	} {
		if v, ok := toDateTime(text); ok != (want != "") || ok && v.Text() != want {
			t.Errorf("the time %q is %s, %v; want %s", text, v, ok, want)
		}
	}
}

func TestProblems(t *testing.T) {
	load := func(options string) graph.Problems {
		return plugintest.Problems(t, plugintest.Loader(t, Spec()), options)
	}
	plugintest.WantProblem(t, load(`{"convert":{"a":"int"}}`), graph.CodeInvalidOption, `no type "int"`)
	plugintest.WantProblem(t, load(`{"columns":"size[kb]"}`), graph.CodeSuspicious, "size[kb]")
	plugintest.WantProblem(t, load(`{"separator":"\\t"}`), graph.CodeSuspicious, "real tab")
}

func TestWideRow(t *testing.T) {
	w := plugintest.NewWorker(t, plugintest.Start(t, plugintest.Loader(t, Spec()), `{}`))
	e := w.Run(plugintest.Events(t, message(strings.Repeat("x,", 99_999)+"end")+`}`))[0]
	if last, _ := e.Root().Get("column100000"); last.Text() != "end" || e.Root().Len() != 100_003 {
		t.Errorf("%d fields, the last being %s", e.Root().Len(), last)
	}
}

// FuzzRow compares with encoding/csv, which differs on carriage returns and blank lines.
func FuzzRow(f *testing.F) {
	for _, s := range []string{`a,"b,""c""",,d`, "\"a\nb\",c\nd", `a"b`, `"a"b`, `"`} {
		f.Add(s)
	}
	d := newDialect(",", `"`)
	f.Fuzz(func(t *testing.T, text string) {
		cells, err := d.appendRow(nil, text, nil)
		if atRowEnd(text) || strings.Contains(text, "\r") {
			return
		}
		want, wantErr := stdcsv.NewReader(strings.NewReader(text)).Read()
		if (err != nil) != (wantErr != nil) || err == nil && !slices.EqualFunc(cells, want, func(v event.Value, s string) bool { return v.Text() == s }) {
			t.Errorf("%q: got %s (%v), want %q (%v)", text, cells, err, want, wantErr)
		}
	})
}

func BenchmarkCSV(b *testing.B) {
	plugintest.BenchmarkFilter(b, Spec(), `{"columns":["time","ip","user","verb","path","status","bytes","took","agent","note"],"convert":{"status":"integer","bytes":"integer","took":"float"}}`,
		message(`2020-06-07T08:09:10Z,192.0.2.31,ada,GET,/shop/cart/items,200,5120,0.031,"Mozilla/5.0 (X11, Linux)","said ""hi"""`)+`}`)
}
