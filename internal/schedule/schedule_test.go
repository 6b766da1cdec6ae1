package schedule

import (
	"context"
	"strconv"
	"strings"
	"testing"
	"testing/synctest"
	"time"
)

// The bubble's clock starts on Saturday 2000-01-01, at midnight UTC. Each run takes 90 seconds.
func TestRuns(t *testing.T) {
	for _, c := range [][3]string{
		{"every", "1m", "01-01 00:01:00, 01-01 00:03:00"},
		{"interval", "1m", "01-01 00:01:00, 01-01 00:03:30"},
		{"in", "1d1.5h", "01-02 01:30:00"},
		{"in", "90", "01-01 00:01:30"},
		{"at", "2000/01/02 03:00:00 +0100", "01-02 02:00:00"},
		{"at", "1999-01-01 00:00 UTC", "01-01 00:00:00"},
		{"cron", "*/20 * * * * * UTC", "01-01 00:00:20, 01-01 00:02:00"},
		{"cron", "0 6 * * 7 America/Chicago", "01-02 12:00:00, 01-09 12:00:00"},
		{"cron", "0 0 4 * mon UTC", "01-03 00:00:00, 01-04 00:00:00"},
		{"cron", "0 0 L * * UTC", "01-31 00:00:00, 02-29 00:00:00"},
		{"cron", "0 0 * * fri#2 UTC", "01-14 00:00:00, 02-11 00:00:00"},
	} {
		synctest.Test(t, func(t *testing.T) {
			s, err := Parse(c[0], c[1])
			if err != nil {
				t.Error(err)
				return
			}
			ctx, cancel := context.WithTimeout(t.Context(), time.Duration(2+60*strings.Count(c[2], ","))*24*time.Hour)
			defer cancel()
			var runs []string
			err = s.Run(ctx, func() error {
				if runs = append(runs, time.Now().UTC().Format("01-02 15:04:05")); len(runs) == 2 {
					cancel()
				}
				time.Sleep(90 * time.Second)
				return nil
			})
			if got := strings.Join(runs, ", "); got != c[2] || err != nil {
				t.Errorf("%s %s: ran at %s (%v), want %s", c[0], c[1], got, err, c[2])
			}
		})
	}
}

func TestBadSchedules(t *testing.T) {
	for _, c := range [][2]string{{"cron", "* * *"}, {"cron", "* * * * * Mars/Base"}, {"cron", "0 0 30 2 *"}, {"every", "0s"}, {"every", ""}, {"at", "noon"}} {
		if _, err := Parse(c[0], c[1]); err == nil || !strings.Contains(err.Error(), strconv.Quote(c[1])) {
			t.Errorf("%s %q: got %v", c[0], c[1], err)
		}
	}
}

func FuzzParse(f *testing.F) {
	f.Add("1h30m")
	f.Add("0 0 -1 * sun#-1 +0100")
	f.Fuzz(func(t *testing.T, text string) {
		for _, kind := range Kinds() {
			now := time.Now()
			if s, err := Parse(kind, text); err == nil && !s.next(now, now).IsZero() && !s.next(now, now).After(now) {
				t.Errorf("%s %q does not advance", kind, text)
			}
		}
	})
}
