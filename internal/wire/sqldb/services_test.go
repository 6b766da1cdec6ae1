//go:build services

package sqldb

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/sluice/sluice/event"
	"github.com/sluice/sluice/plugin/plugintest"
)

// wantRows runs each query with the parameters s, n, f, list, none and at, on one connection.
func wantRows(t *testing.T, url string, queries [][2]string) {
	options := fmt.Sprintf(`{"jdbc_connection_string":%q,"jdbc_user":"sluice","jdbc_password":"sluice-secret","sequel_opts":{"max_connections":1}}`, url)
	db := plugintest.Start(t, plugintest.NewLoader(t, spec), options).Plugin.(*DB)
	values := append(plugintest.Value(t, `["x'; DROP TABLE t; -- \\é",2,1.5,[1,"2"],null]`).Items(), event.Unix(1609556645, 678e6))
	for _, q := range queries {
		var got strings.Builder
		err := db.Query(t.Context(), db.Named(q[0], []string{"s", "n", "f", "list", "none", "at"}), values, func(row *event.Object) error {
			_, err := got.Write(row.Value().AppendJSON(nil))
			return err
		})
		if err != nil || got.String() != q[1] {
			t.Errorf("%s: %v\n got: %s\nwant: %s", q[0], err, &got, q[1])
		}
	}
}

func TestRealPostgreSQL(t *testing.T) {
	wantRows(t, "jdbc:postgresql://127.0.0.1:15432/postgres?ApplicationName=a%20b", [][2]string{
		{`SELECT :s s, :n n, :f f, :none z, substr('abc', :n) "Cut"`, `{"s":"x'; DROP TABLE t; -- \\é","n":2,"f":1.5,"z":null,"Cut":"bc"}`},
		{`SELECT length(concat(:s, :s)) n, :s IS NULL z, current_setting('application_name') a`, `{"n":46,"z":false,"a":"a b"}`},
		{`SELECT i FROM generate_series(0, 5) i WHERE i IN :list AND i > :f`, `{"i":2}`},
		{`SELECT :at::timestamptz a, :at::timestamp b, '2021-01-02'::date c`, `{"a":"2021-01-02T03:04:05.678Z","b":"2021-01-02T03:04:05.678Z","c":"2021-01-01T23:00:00.000Z"}`},
		{
			`SELECT 1.10 d, 0.1::real r, 9000000000 b, B'1' t, '10.0.0.1'::inet ip, '{"a": 1}'::jsonb j, '12:30'::time h, ARRAY[1,NULL] ns, ARRAY['a,"b'] ss`,
			`{"d":1.10,"r":0.1,"b":9000000000,"t":true,"ip":"10.0.0.1","j":"{\"a\": 1}","h":"12:30:00","ns":[1,null],"ss":["a,\"b"]}`,
		},
	})
}

func TestRealMariaDB(t *testing.T) {
	const row = `{"d":1.10,"r":0.1,"u":18446744073709551615,"b":true,"at":"2021-01-02T03:04:05.678Z","zero":null,"h":"12:30:00","s":"x'; DROP TABLE t; -- \\é"}`
	wantRows(t, "jdbc:mysql://127.0.0.1:13306/sluice?serverTimezone=GMT%2B8", [][2]string{
		{`CREATE TEMPORARY TABLE t (d DECIMAL(5,2), r FLOAT, u BIGINT UNSIGNED, b BIT, at DATETIME(3), zero DATE, h TIME, s TEXT)`, ``},
		{`INSERT INTO t VALUES (1.1, 0.1, 18446744073709551615, 1, :at, '0000-00-00', '12:30', :s)`, ``},
		{`SELECT * FROM t`, row},
		{`SELECT * FROM t WHERE s = :s AND :n IN :list AND at = '2021-01-02 11:04:05.678'`, row},
	})
}

func TestRealMariaDBBooleans(t *testing.T) {
	const (
		booleans = `{"a":true,"b":false,"c":true,"d":null,"e":false,"f":true,"wide":1}`
		numbers  = `{"a":1,"b":0,"c":2,"d":null,"e":false,"f":true,"wide":1}`
	)
	for properties, row := range map[string]string{"": booleans, "?tinyInt1isBit=true": booleans, "?tinyInt1isBit=FALSE": numbers} {
		wantRows(t, "jdbc:mariadb://127.0.0.1:13306/sluice"+properties, [][2]string{
			{`CREATE TEMPORARY TABLE t (a BOOLEAN, b TINYINT(1), c BOOL, d BOOLEAN, e BIT(1), f BIT(1), wide TINYINT)`, ``},
			{`INSERT INTO t VALUES (TRUE, 0, 2, NULL, 0, 1, 1)`, ``},
			{`SELECT * FROM t`, row},
			{`SELECT * FROM t WHERE :n = 2`, row}, // parameters bring the binary protocol
		})
	}
}

// The server is told to drop a client after a second, as it would after a minute. The rows are many
// more than the sockets hold.
func TestRealMariaDBWaitsForAReaderThatIsHeldBack(t *testing.T) {
	const options = `{"jdbc_connection_string":"jdbc:mysql://127.0.0.1:13306/sluice","jdbc_user":"sluice","jdbc_password":"sluice-secret"}`
	db := plugintest.Start(t, plugintest.NewLoader(t, spec), options).Plugin.(*DB)
	rows := 0
	err := db.Query(t.Context(), db.Positional(`SELECT @@global.net_write_timeout AS seconds, REPEAT('x', 10000) FROM seq_1_to_4000`), nil, func(row *event.Object) error {
		if rows++; rows == 1 {
			if seconds, _ := row.Get("seconds"); seconds.Text() != "1" {
				t.Fatalf("the server's net_write_timeout is %s; restart it with scripts/services", seconds.Text())
			}
			time.Sleep(4 * time.Second)
		}
		return nil
	})
	if err != nil || rows != 4000 {
		t.Errorf("%d rows: %v", rows, err)
	}
}
