package csvrow

import (
	"encoding/csv"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/sluice/sluice/event"
)

func TestDates(t *testing.T) {
	midnight := event.Time(time.Date(2020, 6, 7, 0, 0, 0, 0, time.Local))
	for text, valid := range map[string]bool{"2020-06-07": true, "Sunday, June 7, 2020": true, "jun 07 20": true, "2020-02-30": false, "Foo 7 2020": false, "Jun 31 2020": false, "": false} {
		if v, ok := toDate(text); ok != valid || ok && !event.Equal(v, midnight) {
			t.Errorf("the date %q is %s, %v", text, v, ok)
		}
	}
	for text, want := range map[string]string{
		"2020-06-07 08:09:10": "2020-06-07T08:09:10.000Z", "2020-06-07T08:09:10.5+02:00": "2020-06-07T06:09:10.500Z", "2020-06-07": "2020-06-07T00:00:00.000Z",
		"Sat Jun 7 8:09:10 69": "1969-06-07T08:09:10.000Z", "June 7, 2020": "", "2020-06-07 08:09": "",
	} {
		if v, ok := toDateTime(text); ok != (want != "") || ok && v.Text() != want {
			t.Errorf("the time %q is %s, %v; want %s", text, v, ok, want)
		}
	}
}

// FuzzRow compares with encoding/csv, which differs on carriage returns and blank lines.
func FuzzRow(f *testing.F) {
	for _, s := range []string{`a,"b,""c""",,d`, "\"a\nb\",c\nd", `a"b`, `"a"b`, `"`} {
		f.Add(s)
	}
	d := NewDialect(",", `"`)
	f.Fuzz(func(t *testing.T, text string) {
		cells, _, err := d.AppendRow(nil, text, nil)
		if atRowEnd(text) || strings.Contains(text, "\r") {
			return
		}
		want, wantErr := csv.NewReader(strings.NewReader(text)).Read()
		if (err != nil) != (wantErr != nil) || err == nil && !slices.EqualFunc(cells, want, func(v event.Value, s string) bool { return v.Text() == s }) {
			t.Errorf("%q: got %s (%v), want %q (%v)", text, cells, err, want, wantErr)
		}
	})
}
