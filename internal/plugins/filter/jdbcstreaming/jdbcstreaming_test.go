package jdbcstreaming

import (
	"fmt"
	"net"
	"testing"

	"github.com/sluice/sluice/plugin"
	"github.com/sluice/sluice/plugin/plugintest"
)

func TestASilentDatabaseTagsEvents(t *testing.T) {
	silent, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer silent.Close()
	for _, scheme := range []string{"postgresql", "mysql"} {
		options := fmt.Sprintf(`{"jdbc_connection_string":"jdbc:%s://%s/db","statement":"SELECT 1","target":"t","default_hash":{"a":1},"timeout":0.05}`, scheme, silent.Addr())
		plugintest.Filter(t, Spec(), plugintest.One(scheme, options, `{}`, `{"t":[{"a":1}],"tags":["_jdbcstreamingfailure","_jdbcstreamingdefaultsused"]}`))
	}
}

func TestBindValuesAreChecked(t *testing.T) {
	problems := plugintest.Problems(t, plugintest.NewLoader(t, Spec()), `{"jdbc_connection_string":"jdbc:mysql://a.test/db","target":"t",
		"statement":"SELECT ?, '?'","use_prepared_statements":true,"prepared_statement_bind_values":["name",1]}`)
	plugintest.WantProblem(t, problems, plugin.CodeInvalidOption, "1 placeholders, and there are 2")
	plugintest.WantProblem(t, problems, plugin.CodeSuspicious, "[name]")
}
