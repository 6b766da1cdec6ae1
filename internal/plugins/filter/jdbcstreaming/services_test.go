//go:build services

package jdbcstreaming

import (
	"fmt"
	"strings"
	"testing"

	"github.com/sluice/sluice/event"
	"github.com/sluice/sluice/plugin/plugintest"
)

const postgres = "postgresql://127.0.0.1:15432/postgres"

func on(url, options string) string {
	return fmt.Sprintf(`{"jdbc_connection_string":"jdbc:%s","jdbc_user":"sluice","jdbc_password":"sluice-secret","target":"t",%s}`, url, options)
}

func TestRealQueries(t *testing.T) {
	const (
		people = `"statement":"SELECT * FROM (SELECT 1 AS id, 'ann' AS name UNION SELECT 2, 'ann' UNION SELECT 3, 'bo') p WHERE `
		failed = `"t":[{}],"tags":["_jdbcstreamingfailure","_jdbcstreamingdefaultsused"]`
	)
	for _, url := range []string{postgres, "mariadb://127.0.0.1:13306/sluice"} {
		plugintest.Filter(t, Spec(),
			plugintest.Case{
				Name: url, Options: on(url, people+`name = :who ORDER BY id","parameters":{"who":"[u][name]"},"add_field":{"[t][0][n]":"%{n}"},"remove_field":["u","n"]`),
				In: []string{`{"u":{"name":"ann"},"n":1}`, `{"u":{"name":"ann"},"n":2}`, `{"u":{"name":"x' OR '1'='1"},"n":3}`, `{"n":4}`},
				Want: []string{
					`{"t":[{"id":1,"name":"ann","n":"1"},{"id":2,"name":"ann"}]}`, `{"t":[{"id":1,"name":"ann","n":"2"},{"id":2,"name":"ann"}]}`,
					`{"t":[{"n":"3"}],"tags":["_jdbcstreamingdefaultsused"]}`, `{"t":[{"n":"4"}],"tags":["_jdbcstreamingdefaultsused"]}`,
				},
			},
			plugintest.Case{
				Name:    "prepared " + url,
				Options: on(url, people+`id = ? AND name = ? AND id > ?","use_prepared_statements":true,"prepared_statement_bind_values":["[id]","b%{o}",0]`),
				In:      []string{`{"id":{}}`, `{"id":"3","o":"o"}`},
				Want:    []string{`{"id":{},` + failed + `}`, `{"id":"3","o":"o","t":[{"id":3,"name":"bo"}]}`},
			},
			plugintest.One("bad SQL "+url, on(url, `"statement":"SELEKT"`), `{}`, `{`+failed+`}`),
		)
	}
	plugintest.Filter(t, Spec(), plugintest.One("slow", on(postgres, `"statement":"SELECT pg_sleep(5)","timeout":0.1`), `{}`, `{`+failed+`}`))
}

func TestRealMariaDBBooleans(t *testing.T) {
	const url = "mariadb://127.0.0.1:13306/sluice"
	run := func(statement string) plugintest.Case {
		return plugintest.One(statement, on(url, fmt.Sprintf(`"statement":%q`, statement)), `{}`, `{"t":[{}],"tags":["_jdbcstreamingdefaultsused"]}`)
	}
	const query = `"statement":"SELECT * FROM streamed_flags"`
	plugintest.Filter(t, Spec(),
		run("CREATE OR REPLACE TABLE streamed_flags (a BOOLEAN, b BIT(1)) SELECT 1 AS a, 0 AS b"),
		plugintest.One("booleans", on(url, query), `{}`, `{"t":[{"a":true,"b":false}]}`),
		plugintest.One("numbers", on(url+"?tinyInt1isBit=false", query), `{}`, `{"t":[{"a":1,"b":false}]}`),
	)
}

func TestRealCache(t *testing.T) {
	for cached, want := range map[bool]int{true: 2, false: 4} {
		options := on(postgres, fmt.Sprintf(`"statement":"SELECT :k k, random()","parameters":{"k":"k"},"use_cache":%t,"cache_expiration":600`, cached))
		w, answers := plugintest.NewWorker(t, plugintest.Start(t, plugintest.NewLoader(t, Spec()), options)), map[string]bool{}
		for range 2 {
			for _, e := range w.Run(plugintest.Events(t, `{"k":1}`, `{"k":"1"}`, `{"k":1}`)) {
				rows, _ := e.Get(event.MustPath("t"))
				answers[rows.Text()] = true
			}
		}
		if len(answers) != want {
			t.Errorf("with use_cache %t: %v", cached, answers)
		}
	}
}

func TestRealResultsAreBounded(t *testing.T) {
	l := plugintest.NewLoader(t, Spec())
	l.Host.Limits.EventBytes = 10_000
	w := plugintest.NewWorker(t, plugintest.Start(t, l, on(postgres, `"statement":"SELECT generate_series(1, 5000)"`)))
	if w.Run(plugintest.Events(t, `{}`)); !strings.Contains(fmt.Sprint(w.Err), "limits.event_bytes") {
		t.Error(w)
	}
}
