package sqlselect

import (
	"strings"
	"testing"

	"github.com/sluice/sluice/event"
	"github.com/sluice/sluice/plugin/plugintest"
)

func hosts(t testing.TB) (Table, [][]event.Value) {
	table := Table{Name: "Hosts"}
	for _, c := range [][2]string{{"ID", "int"}, {"name", "VARCHAR(20)"}, {"site", "char(3)"}, {"cost", "decimal(5, 2)"}, {"up", "boolean"}, {"since", "timestamp"}} {
		column, err := NewColumn(c[0], c[1])
		if err != nil {
			t.Fatal(err)
		}
		table.Columns = append(table.Columns, column)
	}
	var rows [][]event.Value
	for _, written := range plugintest.Value(t, `[
		[3, "żuk", "b", 1.239, 1, "2020-01-01 00:00:00Z"], ["1", "web-1", "a", 2, false, null],
		[2.9, "o'web", "b", null, "true", "2021-01-01T00:00:00Z"], [10, 7, null, "-0.5", null, null]]`).Items() {
		var row []event.Value
		for i, v := range written.Items() {
			stored, err := table.Columns[i].Store(v)
			if err != nil {
				t.Fatal(err)
			}
			row = append(row, stored)
		}
		rows = append(rows, row)
	}
	return table, rows
}

// run returns the result as JSON, or the error.
func run(t testing.TB, text string) string {
	table, rows := hosts(t)
	q, err := Compile(text, []Table{{Name: "other"}, table}, []string{"two", "site", "seven"})
	if err != nil {
		return err.Error()
	}
	if q.Table != 1 || q.Placeholders > 3 {
		return ""
	}
	found, err := q.Over(rows).Run(nil, plugintest.Value(t, `["2","b",7]`).Items())
	if err != nil {
		return err.Error()
	}
	return string(event.Array(found...).AppendJSON(nil))
}

var conditions = map[string]string{
	`id = :two`:                                     "2",
	`:site = h.site`:                                "3 2",
	`id = ? AND site = ?`:                           "2",
	`name = :seven`:                                 "10",
	`site = NULL`:                                   "",
	`site <> 'b'`:                                   "1",
	`NOT site = 'b' OR id = 10`:                     "1 10",
	`NOT (site = 'b' OR id = 1)`:                    "",
	`NOT (site = 'b' AND id = 3)`:                   "1 2 10",
	`site IS NULL`:                                  "10",
	`since IS NOT NULL AND up`:                      "3 2",
	`:two BETWEEN cost AND id`:                      "3 10",
	`id NOT BETWEEN 2 AND 3`:                        "1 10",
	`id IN (1, :two)`:                               "1 2",
	`id NOT IN (1, NULL)`:                           "",
	`name LIKE '%we%'`:                              "1 2",
	`name LIKE '_uk' OR name LIKE 'WEB%'`:           "3",
	`'a web-1 b' LIKE '%' || name || '%'`:           "1",
	`UPPER(name) = 'O''WEB'`:                        "2",
	`cost >= -0.5 AND cost < 1.5 -- comment`:        "3 10",
	`since > '2020-06-01 00:00:00' /* c */;`:        "2",
	`up = 'false'`:                                  "1",
	`id > 0 ORDER BY site DESC, 1`:                  "10 2 3 1",
	`id > 0 ORDER BY cost FETCH FIRST 2 ROWS ONLY`:  "10 3",
	`COALESCE(site, 'z') > 'a' FETCH NEXT ROW ONLY`: "3",
}

func TestConditions(t *testing.T) {
	for condition, want := range conditions {
		got := run(t, `select ID from hosts h where `+condition)
		if strings.NewReplacer(`{"id":`, "", "}", "", "[", "", "]", "", ",", " ").Replace(got) != want {
			t.Errorf("%s: got %s, want %s", condition, got, want)
		}
	}
}

func TestResultsAndErrors(t *testing.T) {
	for text, want := range map[string]string{
		`SELECT * FROM hosts WHERE id = 3`:                                            `[{"id":3,"name":"żuk","site":"b  ","cost":1.23,"up":true,"since":"2020-01-01T00:00:00.000Z"}]`,
		`SELECT name AS "Host Name", cost c, TRIM(site) || '!' FROM hosts WHERE id=1`: `[{"host name":"web-1","c":2.00,"3":"a!"}]`,
		`SELECT DISTINCT up FROM hosts ORDER BY up`:                                   `[{"up":false},{"up":true},{"up":null}]`,

		`SELECT id FROM hosts WHERE id = :site`:         `"b" does not fit the type of the column ID`,
		`SELECT id FROM hosts WHERE id < name`:          `cannot compare 3 with "żuk"`,
		`SELECT id FROM nowhere`:                        "there is no table nowhere",
		`SELECT ip FROM hosts`:                          "the table Hosts has no column ip",
		`SELECT x.* FROM hosts`:                         "the query does not read a table x",
		`SELECT id FROM hosts WHERE id = :three`:        "there is no parameter for :three",
		`SELECT COUNT(*) FROM hosts`:                    "the function COUNT is not supported",
		`SELECT a.id FROM hosts a JOIN other b ON true`: "joins are not supported",
		`SELECT id + 1 FROM hosts`:                      "+ is not supported where FROM should follow",
		`SELECT id FROM hosts GROUP BY id`:              "GROUP is not supported where the end should follow",
		`SELECT id FROM hosts WHERE name = 'a`:          "'a is never closed",
		`SELECT id FROM hosts WHERE`:                    "it ends where a value should follow",
	} {
		if got := run(t, text); got != want {
			t.Errorf("%s\n got: %s\nwant: %s", text, got, want)
		}
	}
}

// FuzzIndex holds the search of sorted rows to a look at every row.
func FuzzIndex(f *testing.F) {
	for condition := range conditions {
		f.Add(condition)
	}
	f.Fuzz(func(t *testing.T, condition string) {
		indexed := run(t, "SELECT id FROM hosts h WHERE ("+condition+") ORDER BY id")
		scanned := run(t, "SELECT id FROM hosts h WHERE ("+condition+") OR FALSE ORDER BY id")
		if strings.HasPrefix(indexed, "[") && strings.HasPrefix(scanned, "[") && indexed != scanned && !strings.Contains(condition, ")") {
			t.Errorf("%s with the index, and %s without", indexed, scanned)
		}
	})
}
