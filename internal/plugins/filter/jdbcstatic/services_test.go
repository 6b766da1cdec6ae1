//go:build services

package jdbcstatic

import (
	"strings"
	"testing"
	"time"

	"github.com/sluice/sluice/event"
	"github.com/sluice/sluice/internal/net/linktest"
	"github.com/sluice/sluice/plugin/plugintest"
)

func TestRealLookups(t *testing.T) {
	const failed = `"tags":["_jdbcstaticfailure"]}`
	plugintest.Filter(t, Spec(),
		plugintest.Case{
			Name: "named", Options: changed(`"loaders"`, `"remove_field":"key","loaders"`),
			In:   []string{`{"key":"b"}`, `{"key":"x' OR '1'='1"}`, `{}`, `{"key":["a"]}`},
			Want: []string{`{"lookup-1":[{"n":2},{"n":3}]}`, `{"lookup-1":[]}`, `{` + failed, `{"key":["a"],` + failed},
		},
		plugintest.Case{
			Name: "prepared, and one after another",
			Options: changed(`"local_lookups":[`, `"local_lookups":[{"query":"SELECT k FROM t WHERE n = ?","prepared_parameters":["%{n}"],
				"target":"[found]","default_hash":{"k":"a"},"tag_on_failure":["mine"]},`, `"[key]"`, `"[found][0][k]"`),
			In: []string{`{"n":1}`, `{"n":9}`, `{"n":"x"}`},
			Want: []string{
				`{"n":1,"found":[{"k":"a"}],"lookup-2":[{"n":1}]}`,
				`{"n":9,"found":[{"k":"a"}],"lookup-2":[{"n":1}],"tags":["_jdbcstaticdefaultsused"]}`,
				`{"n":"x","tags":["mine","_jdbcstaticfailure"]}`,
			},
		},
		plugintest.One("too many rows", changed(`"local_table"`, `"max_rows":2,"local_table"`), `{"key":"a"}`, `{"key":"a","lookup-1":[]}`),
	)
}

func TestRealOutagesAndReloads(t *testing.T) {
	proxy := linktest.Proxy(t, "127.0.0.1:15432")
	mend := proxy.Break()
	in := plugintest.Start(t, plugintest.NewLoader(t, Spec()), changed(
		"127.0.0.1:15432", proxy.Address, `1 AS n`, `extract(epoch from now()) AS n`, `"loaders"`, `"loader_schedule":"* * * * * *","loaders"`))
	w := plugintest.NewWorker(t, in)
	loadedAt := func() int64 {
		v, _ := w.Run(plugintest.Events(t, `{"key":"a"}`))[0].Get(event.MustPath("[lookup-1][0][n]"))
		n, _ := v.Int()
		return n
	}
	waiting := make(chan int64)
	go func() { waiting <- loadedAt() }()
	linktest.WantTrouble(t, in, "the loader t")
	mend()
	first := <-waiting
	if first < time.Now().Add(-time.Hour).Unix() {
		t.Fatalf("an event passed before the first load, and got %d", first)
	}
	linktest.Eventually(t, "a second load", func() bool { return loadedAt() > first })
	proxy.Break()
	linktest.WantTrouble(t, in, "the loader t")
	if loadedAt() <= first {
		t.Error("a load that failed has changed the table")
	}
}

func TestRealRowsThatDoNotFit(t *testing.T) {
	for text, options := range map[string]string{"does not fit the type of the column k": changed("varchar(9)", "int"), "gives 2 columns": changed(`["n","int"]`, `["n","int"],["m","int"]`)} {
		t.Run(strings.Fields(text)[0], func(t *testing.T) {
			linktest.WantTrouble(t, plugintest.Start(t, plugintest.NewLoader(t, Spec()), options), text)
		})
	}
}
