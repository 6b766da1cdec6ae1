package sqldb

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/sluice/sluice/event"
	"github.com/sluice/sluice/plugin"
	"github.com/sluice/sluice/plugin/plugintest"
)

// spec is of the one kind for which the loader asks no methods.
var spec = plugin.Define(plugin.KindQueue, "db", "", func(o Options, env *plugin.Env) (*DB, error) { return o.New(env, time.FixedZone("", 3600)), nil })

func TestBinding(t *testing.T) {
	values := plugintest.Value(t, `["'",[1,5000000000,1.5,true,null],[]]`).Items()
	for _, c := range []struct {
		dialect    dialect
		text, want string
	}{
		{postgres, `:a::a, :ab, x[1:2] IN :list, :none`, `$1::a, :ab, x[1:2] IN ($2::integer, $3::bigint, $4::numeric, $5::boolean, NULL), (NULL)`},
		{postgres, `':a\' :a E'\':a' ":a" $q$ :a $q$ /* :a */ -- :a` + "\n:a", `':a\' $1 E'\':a' ":a" $q$ :a $q$ /* :a */ -- :a` + "\n$2"},
		{sqlServer, `[:a] '\' :a #t :list`, `[:a] '\' @p1 #t (@p2, @p3, @p4, @p5, NULL)`},
		{mySQL, "'\\':a' `:a` :a # :a\n:list", "'\\':a' `:a` ? # :a\n(?, ?, ?, ?, NULL)"},
	} {
		b, err := (&DB{dialect: c.dialect}).Named(c.text, []string{"a", "list", "none"}).bind(values)
		if err != nil || b.text.String() != c.want || b.arguments[0] != "'" {
			t.Errorf("%s: %s %v", c.text, b.text.String(), err)
		}
	}
}

func FuzzStatement(f *testing.F) {
	f.Add(`SELECT ?, '?', $a$?$a$, E'\'' /* ? */ -- ?`, uint8(postgres))
	f.Fuzz(func(t *testing.T, text string, n uint8) {
		s := (&DB{dialect: dialect(n % 3)}).Positional(text)
		b, err := s.bind(make([]event.Value, s.Placeholders()))
		if err != nil || strings.ReplaceAll(b.text.String(), "NULL", "?") != strings.ReplaceAll(text, "NULL", "?") {
			t.Errorf("%q became %q, %v", text, b.text.String(), err)
		}
	})
}

func TestURLs(t *testing.T) {
	for text, want := range map[string]string{
		"jdbc:postgresql://a:1,[::1]:2/d%20b?User=u&password=p%26&ssl": "{postgresql a:1,[::1]:2 d b map[password:p& ssl: user:u]}",
		"jdbc:postgresql:db":         "{postgresql localhost db map[]}",
		"jdbc:mysql://u:p@ss@a:3/db": "{mysql a:3 db map[password:p@ss user:u]}",
	} {
		if a, err := parseURL(text); err != nil || fmt.Sprint(a) != want {
			t.Errorf("%s: %v, %v", text, a, err)
		}
	}
}

func FuzzURL(f *testing.F) {
	f.Add("jdbc:mysql://u:p@a:3/db?useSSL=false&serverTimezone=GMT+8")
	f.Fuzz(func(t *testing.T, text string) {
		if a, err := parseURL(text); err == nil && (a.hosts == "" || strings.ContainsAny(a.hosts, "/?@")) {
			t.Errorf("%q has the hosts %q", text, a.hosts)
		}
	})
}

func TestMySQLSecurity(t *testing.T) {
	for url, want := range map[string]string{
		"mysql://a": "optional", "mysql://a?useSSL=false": "off", "mysql://a?sslMode=REQUIRED": "unchecked", "mysql://a?sslMode=VERIFY_IDENTITY": "full",
		"mysql://a?useSSL=true&verifyServerCertificate=true": "chain", "mariadb://a?useSsl=true": "full", "mariadb://a?sslMode=trust": "unchecked",
	} {
		a, _ := parseURL("jdbc:" + url)
		config, optional, err := mySQLSecurity(a, "a")
		got := "unchecked"
		switch {
		case config == nil:
			got = "off"
		case optional:
			got = "optional"
		case !config.InsecureSkipVerify:
			got = "full"
		case config.VerifyConnection != nil:
			got = "chain"
		}
		if got != want || err != nil {
			t.Errorf("%s: %s, %v", url, got, err)
		}
	}
}

func TestProblemsShowNoPassword(t *testing.T) {
	for _, c := range []struct {
		url, more string
		code      plugin.Code
		text      string
	}{
		{"postgres://u:hunter2@a/db", "", plugin.CodeInvalidOption, "not of the form"},
		{"jdbc:oracle:thin:u/hunter2@a", "", plugin.CodeUnsupported, "no driver for jdbc:oracle"},
		{"jdbc:postgresql://a/db?password=hunter2&sslmode=maybe", "", plugin.CodeInvalidOption, "sslmode"},
		{"jdbc:postgresql://a/db?socketFactory=x", "", plugin.CodeUnsupported, "socketfactory"},
		{"jdbc:sqlserver://a;password={hunter2", "", plugin.CodeInvalidOption, "closing brace"},
		{"jdbc:sqlserver://a;password=x;hunter2", "", plugin.CodeInvalidOption, "name=value"},
		{"jdbc:sqlserver://a:x;password=hunter2", "", plugin.CodeInvalidOption, "port"},
		{"jdbc:sqlserver://a;password=hunter2;encrypt=maybe", "", plugin.CodeInvalidOption, "encrypt"},
		{"jdbc:sqlserver://a;integratedSecurity=true", "", plugin.CodeInvalidOption, "NTLM"},
		{"jdbc:sqlserver://a;authentication=ActiveDirectoryPassword", "", plugin.CodeUnsupported, "authentication"},
		{"jdbc:jtds:sqlserver://a/db;password=hunter2", "", plugin.CodeUnsupported, "jdbc:sqlserver"},
		{"jdbc:mysql://a/db?serverTimezone=Mars", "", plugin.CodeInvalidOption, "Mars"},
		{"jdbc:mysql://a/db?autoReconnect=true&zeroDateTimeBehavior=CONVERT_TO_NULL", "", plugin.CodeIgnored, "autoreconnect"},
		{"jdbc:mysql://a/db", `,"jdbc_driver_library":"/no/such.jar"`, plugin.CodeIgnored, "built in"},
		{"jdbc:mysql://a/db", `,"sequel_opts":{"after_connect":"x"}`, plugin.CodeUnsupported, "after_connect"},
	} {
		problems := plugintest.Problems(t, plugintest.NewLoader(t, spec), fmt.Sprintf(`{"jdbc_connection_string":%q%s}`, c.url, c.more))
		if plugintest.WantProblem(t, problems, c.code, c.text); len(problems) != 1 || strings.Contains(fmt.Sprint(problems), "hunter2") {
			t.Errorf("%+v", problems)
		}
	}
}
