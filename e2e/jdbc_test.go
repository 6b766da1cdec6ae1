//go:build unix

package e2e

import (
	"strings"
	"testing"
)

func TestAQueryThatRunsOnceAndFailsFailsTheRun(t *testing.T) {
	t.Parallel()
	cmd := command(t, "run", "-e", `input {
		jdbc { jdbc_connection_string => "jdbc:postgresql://127.0.0.1:`+sparePort(t)+`/shop" jdbc_user => "reader" statement => "SELECT 1" }
		heartbeat { interval => 0.2 count => 3 message => "other input" }
	} output { stdout { codec => json_lines } }`)
	text, err := cmd.CombinedOutput()
	if err == nil || !strings.Contains(string(text), "the query did not run to its end") || strings.Count(string(text), `"message":"other input"`) != 3 {
		t.Errorf("%v\n%s", err, text)
	}
}
