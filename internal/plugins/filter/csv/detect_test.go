package csv

import (
	"testing"

	"github.com/sluice/sluice/plugin/plugintest"
)

func TestTheHeaderOfAFileOutlivesARestart(t *testing.T) {
	l := plugintest.NewLoader(t, Spec())
	const file = `,"@metadata":{"path":"/a.csv"}}`
	run := func(rows []string, want ...string) {
		t.Helper()
		next := plugintest.NewLoader(t, Spec())
		*next.Host = *l.Host
		in := plugintest.Start(t, next, `{"autodetect_column_names":true,"remove_field":"message"}`)
		plugintest.WantEvents(t, plugintest.NewWorker(t, in).Run(plugintest.Events(t, rows...)), want...)
	}
	run([]string{`{"message":"item,count"` + file, `{"message":"bolt,4"` + file}, `{"item":"bolt","count":"4"`+file)
	run([]string{`{"message":"nut,9"` + file}, `{"item":"nut","count":"9"`+file)
	run([]string{`{"message":"a,1"}`, `{"message":"b,2"}`}, `{"a":"b","1":"2"}`) // not from a file
	run([]string{`{"message":"part,price"` + file, `{"message":"pin,1"` + file}, `{"part":"pin","price":"1"`+file)
	run([]string{`{"message":"cog,2"` + file}, `{"part":"cog","price":"2"`+file)
}

func TestVersion1Header(t *testing.T) {
	if got := (&detector{path: "testdata/v1/header"}).load(); got != "item,count" {
		t.Errorf("got %q", got)
	}
}
