//go:build services

package jdbc

import (
	"errors"
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/sluice/sluice/event"
	"github.com/sluice/sluice/internal/eventops"
	"github.com/sluice/sluice/plugin/plugintest"
)

// source stands in for a table of n rows, a second apart.
func source(n int) string {
	return fmt.Sprintf(`SELECT * FROM (WITH RECURSIVE s(n) AS (SELECT 1 UNION ALL SELECT n+1 FROM s WHERE n < %d)
		SELECT n AS id, TIMESTAMP '2020-06-07 08:00:00.25' + n * INTERVAL_SECOND AS changed FROM s) AS t`, n)
}

func eachDatabase(t *testing.T, test func(t *testing.T, options func(statement, more string) string)) {
	for name, db := range map[string]struct{ url, interval string }{
		"postgres": {"jdbc:postgresql://127.0.0.1:15432/postgres", "n * INTERVAL '1 second'"},
		"mariadb":  {"jdbc:mariadb://127.0.0.1:13306/sluice", "INTERVAL n SECOND"},
	} {
		t.Run(name, func(t *testing.T) {
			test(t, func(statement, more string) string {
				return fmt.Sprintf(`{"jdbc_connection_string":%q,"jdbc_user":"sluice","jdbc_password":"sluice-secret","statement":%q,%s}`,
					db.url, strings.Replace(statement, "n * INTERVAL_SECOND", db.interval, 1), more)
			})
		})
	}
}

// once runs the input as a process would, and ends its events with the outcome.
func once(t *testing.T, options string, outcome error) []*event.Event {
	t.Helper()
	instance := plugintest.Start(t, plugintest.NewLoader(t, Spec()), options)
	in, sink, since := instance.Plugin.(*input), plugintest.NewSink(instance), event.Now()
	err := in.Run(t.Context(), sink)
	eventops.Release(sink.Wait(0), outcome)
	if err := errors.Join(err, in.Trouble(), in.Close()); err != nil {
		t.Fatal(err)
	}
	return plugintest.Restamp(sink.Wait(0), since)
}

func TestResumesAfterWhatWasAcknowledged(t *testing.T) {
	eachDatabase(t, func(t *testing.T, options func(string, string) string) {
		for query, more := range map[string]string{
			"id > :sql_last_value ORDER BY id; ":                          `"tracking_column":"id","jdbc_paging_enabled":true,"jdbc_page_size":100`,
			"id > :sql_last_value ORDER BY id LIMIT :size OFFSET :offset": `"tracking_column":"id","jdbc_paging_enabled":true,"jdbc_paging_mode":"explicit","jdbc_page_size":7`,
			"changed > ? ORDER BY changed":                                `"tracking_column":"changed","tracking_column_type":"timestamp","use_prepared_statements":true,"prepared_statement_bind_values":[":sql_last_value"]`,
		} {
			more += fmt.Sprintf(`,"use_column_value":true,"jdbc_default_timezone":"Europe/Berlin","last_run_metadata_path":%q`, filepath.Join(t.TempDir(), "last"))
			for _, outcome := range []error{errors.New("given up"), nil} {
				if n := len(once(t, options(source(300)+" WHERE "+query, more), outcome)); n != 300 {
					t.Errorf("%s: %d rows, want 300", query, n)
				}
			}
			plugintest.WantEvents(t, once(t, options(source(301)+" WHERE "+query, more), nil), `{"id":301,"changed":"2020-06-07T06:05:01.250Z"}`)
		}
	})
}

func TestScheduleAndParameters(t *testing.T) {
	eachDatabase(t, func(t *testing.T, options func(string, string) string) {
		sink, stop := plugintest.RunUntilStopped(t, plugintest.Start(t, plugintest.NewLoader(t, Spec()),
			options(`SELECT :sql_last_value + 1 AS "Count", :who AS who`,
				`"interval":"10ms","use_column_value":true,"tracking_column":"count","parameters":{"who":"O'Hara"},"target":"row","clean_run":true`)))
		sink.Wait(2)
		plugintest.WantEvents(t, stop()[:2], `{"row":{"count":1,"who":"O'Hara"}}`, `{"row":{"count":2,"who":"O'Hara"}}`)
	})
}

func TestFailedRunIsTrouble(t *testing.T) {
	eachDatabase(t, func(t *testing.T, options func(string, string) string) {
		instance := plugintest.Start(t, plugintest.NewLoader(t, Spec()),
			options("SELECT * FROM no_such_table", `"statement_retry_attempts":2,"statement_retry_attempts_wait_time":0,"record_last_run":false`))
		in := instance.Plugin.(*input)
		if err := in.Run(t.Context(), plugintest.NewSink(instance)); err != nil || !strings.Contains(fmt.Sprint(in.Trouble()), "no_such_table") {
			t.Errorf("run: %v; trouble: %v", err, in.Trouble())
		}
		if err := in.Close(); !strings.Contains(fmt.Sprint(err), "no_such_table") {
			t.Errorf("close: %v", err)
		}
	})
}
