package jdbcstatic

import (
	"fmt"
	"strings"
	"testing"

	"github.com/sluice/sluice/plugin/plugintest"
)

const good = `{"jdbc_connection_string":"jdbc:postgresql://127.0.0.1:15432/postgres","jdbc_user":"sluice","jdbc_password":"sluice-secret",
	"loaders":[{"query":"SELECT 'a', 1 AS n UNION SELECT 'b', 2 UNION SELECT 'b', 3","local_table":"t"}],
	"local_db_objects":[{"name":"t","columns":[["k","varchar(9)"],["n","int"]],"index_columns":["k"]}],
	"local_lookups":[{"query":"SELECT n FROM t WHERE k = :k ORDER BY n","parameters":{"k":"[key]"}}]}`

// changed returns the good options with replacements.
func changed(pairs ...string) string { return strings.NewReplacer(pairs...).Replace(good) }

func TestProblems(t *testing.T) {
	if problems := plugintest.Problems(t, plugintest.NewLoader(t, Spec()), good); len(problems) > 0 {
		t.Errorf("got %v", problems)
	}
	for _, c := range [][3]string{
		{`"local_table":"t"`, `"local_table":"u"`, "no table u"},
		{`"local_table":"t"`, `"local_tabel":"t"`, "local_table"},
		{`"local_table":"t"`, `"local_table":"t","max_rows":"many"`, "whole number"},
		{`"int"`, `"blob"`, `"blob" is not supported`},
		{`["n","int"]`, `["n"]`, "must be pairs"},
		{`SELECT n FROM`, `SELECT MAX(n) FROM`, "MAX is not supported"},
		{`:k ORDER`, `? ORDER`, "1 placeholders"},
		{`"parameters"`, `"prepared_parameters":["a"],"parameters"`, "exclude each other"},
		{`"[key]"`, `"[key"`, "[key"},
		{`"local_lookups":[`, `"local_lookups":["text",`, "must be a hash with query"},
		{`"loaders"`, `"loader_schedule":"often","loaders"`, "cron"},
	} {
		problems := plugintest.Problems(t, plugintest.NewLoader(t, Spec()), changed(c[0], c[1]))
		if problems.Errors() == 0 || !strings.Contains(fmt.Sprint(problems), c[2]) {
			t.Errorf("%s: got %v", c[1], problems)
		}
	}
}

func TestATableWithoutALoaderIsEmpty(t *testing.T) {
	options := changed(`{"query":"SELECT 'a', 1 AS n UNION SELECT 'b', 2 UNION SELECT 'b', 3","local_table":"t"}`, ``)
	plugintest.Filter(t, Spec(), plugintest.One("no rows", options, `{"key":"a"}`, `{"key":"a","lookup-1":[]}`))
}
