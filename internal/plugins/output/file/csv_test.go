package file

import (
	"encoding/csv"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/sluice/sluice/plugin"
	"github.com/sluice/sluice/plugin/plugintest"
)

func startCSV(t *testing.T, options string) (in *plugintest.Instance, written func() string) {
	path := filepath.Join(t.TempDir(), "out.csv")
	in = plugintest.Start(t, plugintest.NewLoader(t, CSVSpec()), fmt.Sprintf(`{"path":%q,%s}`, path, options))
	return in, func() string {
		data, _ := os.ReadFile(path)
		return string(data)
	}
}

func TestCSVContract(t *testing.T) {
	plugintest.Output(t, func(t *testing.T) plugintest.Destination {
		in, written := startCSV(t, `"fields":["message"]`)
		return plugintest.Destination{Output: in, Received: func() (messages []string) {
			// The reader would drop a carriage return before a newline.
			records, err := csv.NewReader(strings.NewReader(strings.ReplaceAll(written(), "\r", "<CR>"))).ReadAll()
			if err != nil {
				t.Error(err)
			}
			for _, record := range records {
				messages = append(messages, strings.ReplaceAll(record[0], "<CR>", "\r"))
			}
			return messages
		}}
	})
}

func TestCSVRows(t *testing.T) {
	const object = `{"text":"a \"b\"","empty":"","formula":"=1+1","minus":-1,"o":{"k":[1]},"list":["a",1.0],"bar":"a|b"}`
	for options, want := range map[string]string{
		`"fields":["text","empty","missing","formula","minus","o","list","[o][k][0]","@timestamp"]`: `"a ""b""","",,'=1+1,-1,"{""k"":[1]}","[""a"", 1.0]",1,` + plugintest.Stamp + "\n",

		`"fields":["formula"],"spreadsheet_safe":false`:                                                    "=1+1\n",
		`"fields":["bar","empty"],"csv_options":{"col_sep":"||","row_sep":"\r\n","quote_empty":false}`:     "\"a|b\"||\r\n",
		`"fields":["minus","missing"],"csv_options":{"force_quotes":"true","quote_char":"'"}`:              "'-1',''\n",
		`"fields":["minus","bar"],"codec":"json","csv_options":{"headers":["x","y"],"write_headers":true}`: "x,y\n-1,a|b\n",
	} {
		in, written := startCSV(t, options)
		plugintest.Deliver(t, in, object)
		if got := written(); got != want {
			t.Errorf("%s\n got: %q\nwant: %q", options, got, want)
		}
	}
}

func TestCSVProblems(t *testing.T) {
	for dialect, code := range map[string]plugin.Code{
		"skip_blanks": plugin.CodeUnsupported, "force_quotes": plugin.CodeInvalidOption, "quote_char": plugin.CodeInvalidOption, "col_sep": plugin.CodeSuspicious,
	} {
		problems := plugintest.Problems(t, plugintest.NewLoader(t, CSVSpec()), `{"path":"/a/b","fields":"a","csv_options":{"`+dialect+`":"\\t"}}`)
		plugintest.WantProblem(t, problems, code, dialect)
	}
}
