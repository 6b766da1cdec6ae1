package joda

import (
	"strconv"
	"strings"
	"testing"
	"time"
)

func mustTime(t testing.TB, text string) time.Time {
	t.Helper()
	at, err := time.Parse(time.RFC3339Nano, text)
	if err != nil {
		t.Fatal(err)
	}
	return at
}

func mustParser(t testing.TB, pattern, locale string) *Parser {
	t.Helper()
	p, err := Compile(pattern)
	if err != nil {
		t.Fatal(err)
	}
	parser, err := p.NewParser(locale)
	if err != nil {
		t.Fatal(err)
	}
	return parser
}

func mustZone(t testing.TB, id string) *Zone {
	t.Helper()
	zone, err := LoadZone(id)
	if err != nil {
		t.Fatal(err)
	}
	return zone
}

func show(ms int64, ok bool) string {
	return either(ok, time.UnixMilli(ms).UTC().Format(time.RFC3339Nano), "")
}

func TestAppend(t *testing.T) {
	at := mustTime(t, "2019-12-30T23:04:05.089999Z")
	for pattern, want := range map[string]string{
		"yyyy.MM.dd YY xxxx-'W'ww-e": "2019.12.30 19 2020-W01-1",
		"EEE EEEE MMM MMMM D G C":    "Mon Monday Dec December 364 AD 20",
		"H k K hh:mm:ss a":           "23 23 11 11:04:05 PM",
		"S SS SSSSSS":                "0 08 089000",
		"Z ZZ ZZZ z 'o''clock'":      "+0000 +00:00 UTC UTC o'clock",
	} {
		p, err := Compile(pattern)
		if err != nil {
			t.Fatal(err)
		}
		if got := string(p.Append([]byte(">"), at)); got != ">"+want {
			t.Errorf("%s: got %q, want %q", pattern, got[1:], want)
		}
	}
}

func TestAppendJava(t *testing.T) {
	at := mustTime(t, "2019-12-29T08:04:05.089999+01:00")
	for pattern, want := range map[string]string{
		"uuuu-MM-dd'T'HH:mm:ss.SSSSSSXXX": "2019-12-29T07:04:05.089999Z",
		"YYYY w W F e QQQ":                "2020 1 5 5 1 Q4",
		"[n] A xxx Z VV O":                "89999000 25445089 +00:00 +0000 Z GMT",
		"pppH '' EEEEE B":                 "  7 ' S in the morning",
	} {
		p, err := CompileJava(pattern)
		if err != nil {
			t.Fatal(err)
		}
		if got := string(p.Append(nil, at)); got != want {
			t.Errorf("%s: got %q, want %q", pattern, got, want)
		}
	}
}

func TestBadPatterns(t *testing.T) {
	joda := func(pattern, locale string) error {
		p, err := Compile(pattern)
		if err == nil {
			_, err = p.NewParser(locale)
		}
		return err
	}
	java := func(pattern string) error {
		_, err := CompileJava(pattern)
		return err
	}
	for want, err := range map[string]error{
		"empty":              joda("", ""),
		"as in 'T'":          joda("ddTHH", ""),
		"write Z or ZZ":      joda("HH:mmXXX", ""),
		"cannot be parsed":   joda("zzzz", ""),
		`locale "tlh"`:       joda("MMM", "tlh"),
		"never closed":       java("'a"),
		"cannot be 3":        java("ddd"),
		"reserved":           java("#"),
		"] has no":           java("]"),
		"needs a field":      java("pp"),
		"b is not a java.ti": java("b"),
	} {
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want an error with %q", err, want)
		}
	}
}

func TestParse(t *testing.T) {
	for _, c := range []struct{ pattern, zone, text, want string }{
		{"dd/MMM/yyyy:HH:mm:ss Z", "Asia/Tokyo", "7/JUNE/2020:08:09:10 +02:00", "2020-06-07T06:09:10Z"},
		{"dd/MMM/yyyy", "UTC", "7/jUN/2020", ""},
		{"yyyyMMddHHmmssSSS", "UTC", "20200607080910123", "2020-06-07T08:09:10.123Z"},
		{"yyyy-MM-dd ss.SSSSSS", "UTC", "2020-6-7 1.98765", "2020-06-07T00:00:01.987Z"},
		{"yyyy-MM-dd", "UTC", "2021-02-29", ""},
		{"yyyy-MM-dd", "UTC", "2021-02-28 ", ""},
		{"YYYY", "UTC", "0000", ""},
		{"dd.MM.yy", "UTC", "1.1.44", "2044-01-01T00:00:00Z"},
		{"dd.MM.yy", "UTC", "1.1.45", "1945-01-01T00:00:00Z"},
		{"dd.MM.yy", "UTC", "1.1.1845", "1845-01-01T00:00:00Z"},
		{"yyMMdd", "UTC", "200607", "2020-06-07T00:00:00Z"},
		{"EEE yyyy-MM-dd", "UTC", "Mon 2020-06-07", "2020-06-01T00:00:00Z"},
		{"yyyy-MM-DD", "UTC", "2020-06-07", "2020-01-07T00:00:00Z"},
		{"'y'xxxx-'W'ww-e", "UTC", "y2020-w53-7", "2021-01-03T00:00:00Z"},
		{"'y'xxxx-'W'ww-e", "UTC", "y2021-W53-1", ""},
		{"yyyy h:mm a", "UTC", "2020 12:30 am", "2020-01-01T00:30:00Z"},
		{"yyyy kk", "UTC", "2020 24", "2020-01-01T00:00:00Z"},
		{"yyyy-MM-dd HH:mm", "Europe/Berlin", "2020-03-29 02:30", ""},
		{"yyyy-MM-dd HH:mm", "Europe/Berlin", "2020-10-25 02:30", "2020-10-25T00:30:00Z"},
		{"yyyy-MM-dd HH:mm", "America/Chicago", "2020-11-01 01:30", "2020-11-01T06:30:00Z"},
		{"yyyy-MM-dd", "Pacific/Apia", "2011-12-30", ""},
		{"yyyy-MM-dd", "UTC-03:30", "2020-01-01", "2020-01-01T03:30:00Z"},
		{"yyyy-MM ZZZ'x'", "UTC", "2020-07 Etc/GMT+10x", "2020-07-01T10:00:00Z"},
		{"yyyy-MM z", "UTC", "2020-07 EST", "2020-07-01T04:00:00Z"},
		{"yyyy-MM z", "UTC", "2020-07 CEST", ""},
	} {
		p := mustParser(t, c.pattern, "")
		p.SetNow(mustTime(t, "2025-06-01T00:00:00Z"))
		if got := show(p.Parse(c.text, mustZone(t, c.zone))); got != c.want {
			t.Errorf("%q as %s in %s: got %q, want %q", c.text, c.pattern, c.zone, got, c.want)
		}
	}
}

func TestParseGuessesTheYear(t *testing.T) {
	p := mustParser(t, "MMM d HH:mm", "")
	for _, c := range []struct{ now, text, want string }{
		{"2025-06-01", "Dec 31 23:00", "2025-12-31T22:00:00Z"},
		{"2025-01-01", "Dec 31 23:00", "2024-12-31T22:00:00Z"},
		{"2025-12-31", "Jan 1 02:00", "2026-01-01T01:00:00Z"},
		{"2024-03-01", "Feb 29 02:00", "2024-02-29T01:00:00Z"},
		{"2025-03-01", "Feb 29 02:00", ""},
	} {
		p.SetNow(mustTime(t, c.now+"T12:00:00Z"))
		if got := show(p.Parse(c.text, mustZone(t, "Europe/Paris"))); got != c.want {
			t.Errorf("%q on %s: got %q, want %q", c.text, c.now, got, c.want)
		}
	}
}

func TestParseInLocales(t *testing.T) {
	for locale, text := range map[string]string{
		"fr-FR": "AOÛT 2020", "pt_BR": "ago. 2020", "en_US.UTF-8": "Aug 2020", "en-CA": "Aug. 2020", "ja": "8月 2020", "tr": "AĞUSTOS 2020",
	} {
		if got := show(mustParser(t, "MMM yyyy", locale).Parse(text, mustZone(t, "UTC"))); got != "2020-08-01T00:00:00Z" {
			t.Errorf("%q in %s: got %q", text, locale, got)
		}
	}
}

func TestParseISO8601(t *testing.T) {
	for text, want := range map[string]string{
		"2020-06-07T08:09:10,123999-0330": "2020-06-07T11:39:10.123Z",
		"2020-06-07 08:09:10.5Z":          "2020-06-07T08:09:10.5Z",
		"2020-06-07T08.5":                 "2020-06-07T07:30:00Z",
		"2020":                            "2019-12-31T23:00:00Z",
		"2020-W23-7TZ":                    "2020-06-07T00:00:00Z",
		"2020-159T08:09z":                 "2020-06-07T08:09:00Z",
		"2020-06-07 08:09:10":             "",
		"2020-06-07T24:00:00Z":            "",
		"2021-366":                        "",
		"2020-06-07Z":                     "",
		"":                                "",
	} {
		if got := show(ParseISO8601(text, mustZone(t, "+01:00"))); got != want {
			t.Errorf("%q: got %q, want %q", text, got, want)
		}
	}
}

func TestUnknownZones(t *testing.T) {
	for _, id := range []string{"", "Local", "PDT", "Europe", "Europe/", "Europe//Oslo", "Europe/../UTC", "posix/UTC", "+24:00", "UTCZ", "z"} {
		if _, err := LoadZone(id); err == nil {
			t.Errorf("%q loaded", id)
		}
	}
	var zones Zones
	for i := range 2 * zoneCacheLimit {
		zones.Get(strconv.Itoa(i))
	}
	if len(zones.byID) > zoneCacheLimit {
		t.Errorf("the cache grew to %d zones", len(zones.byID))
	}
}

var samples = []struct{ name, pattern, text string }{
	{"httpd", "dd/MMM/yyyy:HH:mm:ss Z", "17/May/2015:10:05:03 +0000"},
	{"local", "yyyy-MM-dd HH:mm:ss.SSS", "2015-05-17 10:05:03.123"},
	{"syslog", "MMM dd HH:mm:ss", "May 17 10:05:03"},
	{"weekday", "EEE MMM dd HH:mm:ss yyyy", "Sun May 17 10:05:03 2015"},
	{"resolved", "EEE MMM dd h:mm:ss a ZZZ yyyy", "Sun May 17 1:05:03 PM Europe/Oslo 2015"},
}

func TestParseDoesNotAllocate(t *testing.T) {
	zone := mustZone(t, "America/New_York")
	for _, s := range samples {
		p := mustParser(t, s.pattern, "")
		if n := testing.AllocsPerRun(10, func() {
			_, matched := p.Parse(s.text, zone)
			if _, iso := ParseISO8601(s.text, zone); !matched || iso != (s.name == "local") {
				t.Fatalf("%s: matched %v, as ISO 8601 %v", s.name, matched, iso)
			}
		}); n > 0 {
			t.Errorf("%s: %v allocations", s.name, n)
		}
	}
}

func BenchmarkParse(b *testing.B) {
	zone := mustZone(b, "America/New_York")
	for _, s := range samples {
		p := mustParser(b, s.pattern, "")
		b.Run(s.name, func(b *testing.B) {
			for b.Loop() {
				p.Parse(s.text, zone)
			}
		})
	}
	b.Run("iso", func(b *testing.B) {
		for b.Loop() {
			ParseISO8601("2015-05-17T10:05:03.123+02:00", zone)
		}
	})
	b.Run("httpd-time.Parse", func(b *testing.B) {
		for b.Loop() {
			_, _ = time.Parse("02/Jan/2006:15:04:05 -0700", samples[0].text)
		}
	})
}

// FuzzParse checks that nothing panics, and that whatever is read can be written and read again.
func FuzzParse(f *testing.F) {
	for _, s := range samples {
		f.Add(s.pattern, s.text)
	}
	f.Add("G C xx ww e DDD kk z", "AD 20 15 20 7 137 24 PST")
	f.Add("[ppH] 'a''b'", "2020-W23-7T08:09.5+01:02:03.4")
	zone := mustZone(f, "Australia/Lord_Howe")
	iso, err := Compile("yyyy-MM-dd'T'HH:mm:ss.SSSZZ")
	if err != nil {
		f.Fatal(err)
	}
	f.Fuzz(func(t *testing.T, pattern, text string) {
		check := func(ms int64, ok bool) {
			if at := time.UnixMilli(ms).UTC(); ok && at.Year() > minYear && at.Year() < maxYear {
				written := string(iso.Append(nil, at))
				if again, ok := ParseISO8601(written, zone); !ok || again != ms {
					t.Errorf("%d, written %s, reads as %d, %v", ms, written, again, ok)
				}
			}
		}
		check(ParseISO8601(text, zone))
		if p, err := CompileJava(pattern); err == nil {
			p.Append(nil, time.Unix(int64(len(text))*1e7, 5))
		}
		if p, err := Compile(pattern); err == nil {
			p.Append(nil, time.Unix(int64(len(text))*1e7, 5))
			if parser, err := p.NewParser(""); err == nil {
				check(parser.Parse(text, zone))
			}
		}
	})
}
