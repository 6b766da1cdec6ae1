package csv

import (
	"log/slog"
	"strings"
	"testing"

	"github.com/sluice/sluice/event"
	"github.com/sluice/sluice/plugin"
	"github.com/sluice/sluice/plugin/plugintest"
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

func TestProblems(t *testing.T) {
	load := func(options string) plugin.Problems {
		return plugintest.Problems(t, plugintest.NewLoader(t, Spec()), options)
	}
	plugintest.WantProblem(t, load(`{"convert":{"a":"int"}}`), plugin.CodeInvalidOption, `no type "int"`)
	plugintest.WantProblem(t, load(`{"columns":"size[kb]"}`), plugin.CodeSuspicious, "size[kb]")
	plugintest.WantProblem(t, load(`{"separator":"\\t"}`), plugin.CodeSuspicious, "real tab")
}

func TestWideRow(t *testing.T) {
	w := plugintest.NewWorker(t, plugintest.Start(t, plugintest.NewLoader(t, Spec()), `{}`))
	e := w.Run(plugintest.Events(t, message(strings.Repeat("x,", 99_999)+"end")+`}`))[0]
	if last, _ := e.Root().Get("column100000"); last.Text() != "end" || e.Root().Len() != 100_003 {
		t.Errorf("%d fields, the last being %s", e.Root().Len(), last)
	}
}

func BenchmarkCSV(b *testing.B) {
	plugintest.BenchmarkFilter(b, Spec(), `{"columns":["time","ip","user","verb","path","status","bytes","took","agent","note"],"convert":{"status":"integer","bytes":"integer","took":"float"}}`,
		message(`2020-06-07T08:09:10Z,192.0.2.31,ada,GET,/shop/cart/items,200,5120,0.031,"Mozilla/5.0 (X11, Linux)","said ""hi"""`)+`}`)
}

func TestADoubtfulHeaderIsLogged(t *testing.T) {
	for row, want := range map[string]string{
		"user,bytes": "", "": "", ",user,bytes": "", "user;bytes": "set separator", "user\tbytes": "set separator", "sep=,": "sep= line",
		"# exported today": "comment", "Report,,": "title", "user, bytes": "white space", "USER,BYTES": "which convert names",
	} {
		var log strings.Builder
		l := plugintest.NewLoader(t, Spec())
		l.Host.Log = slog.New(slog.NewTextHandler(&log, nil))
		w := plugintest.NewWorker(t, plugintest.Start(t, l, `{"autodetect_column_names":true,"convert":{"bytes":"integer"}}`))
		w.Run(plugintest.Events(t, message(row)+"}"))
		if got := log.String(); !strings.Contains(got, want) || want == "" && got != "" {
			t.Errorf("%q logged %q, want %q", row, got, want)
		}
	}
}
