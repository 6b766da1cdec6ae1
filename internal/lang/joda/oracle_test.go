//go:build services

package joda

import (
	"bytes"
	"cmp"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"testing"
	"time"
)

// These tests need a JDK and Joda-Time: Debian's libjoda-time-java, or the jar that JODA_JAR names.

const refused = "!"

type question struct{ verb, pattern, locale, zone, argument string }

var oracleNow = time.Date(2024, time.December, 20, 12, 0, 0, 0, time.UTC)

func askJava(t *testing.T, questions []question) []string {
	t.Helper()
	var in, stderr bytes.Buffer
	for _, q := range questions {
		fmt.Fprintf(&in, "%s\t%s\t%s\t%s\t%s\n", q.verb, q.pattern, q.locale, q.zone, q.argument)
	}
	jar := cmp.Or(os.Getenv("JODA_JAR"), "/usr/share/java/joda-time.jar")
	cmd := exec.CommandContext(t.Context(), "java", "-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC", "-cp", jar,
		"testdata/Oracle.java", strconv.FormatInt(oracleNow.UnixMilli(), 10))
	cmd.Stdin, cmd.Stderr = &in, &stderr
	out, err := cmd.Output()
	answers := strings.Split(strings.TrimSuffix(string(out), "\n"), "\n")
	if err != nil || len(answers) != len(questions) {
		t.Fatalf("java gave %d answers to %d questions: %v\n%s", len(answers), len(questions), err, &stderr)
	}
	return answers
}

func (q question) answer(zones *Zones) string {
	zone := zones.Get(q.zone)
	if q.verb == "java" {
		at, _ := time.Parse(time.RFC3339Nano, q.argument)
		p, err := CompileJava(q.pattern)
		if err != nil {
			return refused
		}
		return string(p.Append(nil, at))
	}
	if q.verb == "iso" {
		ms, ok := ParseISO8601(q.argument, zone)
		return either(ok, strconv.FormatInt(ms, 10), refused)
	}
	p, err := Compile(q.pattern)
	if err != nil {
		return refused
	}
	if q.verb == "format" {
		ms, _ := strconv.ParseInt(q.argument, 10, 64)
		return string(p.Append(nil, time.UnixMilli(ms).UTC()))
	}
	parser, err := p.NewParser(q.locale)
	if err != nil {
		return refused
	}
	parser.SetNow(oracleNow)
	ms, ok := parser.Parse(q.argument, zone)
	return either(ok, strconv.FormatInt(ms, 10), refused)
}

type generator struct{ *rand.Rand }

func (g generator) pick(list string) string {
	items := strings.Split(list, "|")
	return items[g.IntN(len(items))]
}

// The rules of these zones are the same in every recent release of the database.
func (g generator) zone() string {
	return g.pick("UTC|UTC|Europe/Berlin|Europe/London|America/New_York|America/Sao_Paulo|Australia/Lord_Howe|" +
		"Asia/Kolkata|Pacific/Apia|Etc/GMT+5|+05:45|-0330")
}

// instant favours the turn of the year and the hours around a clock change.
func (g generator) instant(zone string) time.Time {
	at := time.Unix(g.Int64N(70*365*86400), g.Int64N(1e9)).UTC()
	switch location, err := time.LoadLocation(zone); g.IntN(6) {
	case 0:
		return time.Date(at.Year(), 1, g.IntN(14)-6, g.IntN(24), 0, 0, 0, time.UTC)
	case 1, 2:
		if err != nil {
			break
		}
		if _, change := at.In(location).ZoneBounds(); !change.IsZero() {
			_, offset := change.Zone()
			return change.UTC().Add(time.Duration(offset)*time.Second + time.Duration(g.IntN(17)-8)*15*time.Minute)
		}
	case 3:
		if zone == "UTC" {
			return at.AddDate(g.IntN(7000)-1960, 0, 0)
		}
	}
	return at
}

func (g generator) pattern(letters string, longest int) string {
	var b strings.Builder
	for range 1 + g.IntN(6) {
		b.WriteString(strings.Repeat(string(letters[g.IntN(len(letters))]), 1+g.IntN(longest)))
		b.WriteString(g.pick("||| | |/|:|.|, |'T'|'o''c'|''|年|[|]"))
	}
	return b.String()
}

// damage makes a small edit to every other text.
func (g generator) damage(text string) string {
	runes := []rune(text)
	if len(runes) == 0 {
		return text
	}
	i := g.IntN(len(runes))
	switch extra := g.pick("0|1|2|3|5|6|9|+|-|:|.|,| |Z|T|W|x"); g.IntN(10) {
	case 0:
		return string(runes[:i]) + string(runes[i+1:])
	case 1:
		return string(runes[:i]) + extra + string(runes[i:])
	case 2:
		return string(runes[:i]) + extra + string(runes[i+1:])
	case 3:
		return string(runes[:i])
	case 4:
		return either(i%2 == 0, strings.ToUpper(text), strings.ToLower(text))
	}
	return text
}

func (g generator) offset() string {
	return g.pick("Z|z|+01|-0330|+05:45|-00:00|+23:59|+24:00|+010203|-01:02:03|+01:02:03.4|+010203456|+1|+01:")
}

// text writes a date in the pattern, with zones of every kind in place of UTC.
func (g generator) text(pattern, zone string) string {
	p, err := Compile(pattern)
	if err != nil {
		return ""
	}
	text := string(p.Append(nil, g.instant(zone)))
	id := g.pick("UTC|UT|GMT|EST|EDT|PDT|MST|CST|CEST|Europe/Berlin|America/Argentina/Salta|Etc/GMT+10|EST5EDT|Mars/Base")
	return g.damage(strings.NewReplacer("+0000", g.offset(), "+00:00", g.offset(), "UTC", id).Replace(text))
}

const commonPatterns = "yyyy-MM-dd HH:mm:ss|YYYY-MM-dd'T'HH:mm:ss.SSSZZ|dd/MMM/yyyy:HH:mm:ss Z|MMM dd HH:mm:ss|MMM  d HH:mm:ss Z|" +
	"EEE MMM dd HH:mm:ss z yyyy|yyyyMMddHHmmssSSS|yyMMdd HHmm|M/d/yy h:mm a|xxxx-'W'ww-e kk:mm ZZZ|yyyy.DDD KK a|HH:mm:ss|MMM d HH:mm z|" +
	"d MMMM YYYY G|yyyy-MM-dd HH:mm:ss.SSSSSSSSS|yyyy-MM-dd HH:mm:ssssssssssss"

const isoPatterns = "yyyy-MM-dd'T'HH:mm:ss.SSSZ|yyyy-MM-dd'T'HH:mm:ss|yyyy-M-d'T'H:m:s,SSSSSSSSSZZ|yyyy-MM-dd HH:mm:ss.SSS|" +
	"yyyy-MM-dd HH:mm:ss,SSZ|xxxx-'W'ww-e'T'HH.SSSSSS|xxxx-'W'ww|yyyy-DDD'T'HH:mm.SSSSZ|'T'HH:mmZ|yyyy-MM'T'Z|yyyyMMdd|yyyy-MM-dd'T'"

// questions leaves out java.time's F, whose meaning changed after Java 17.
func (g generator) questions(rounds int) []question {
	var qs []question
	for range rounds {
		zone, at := g.zone(), g.instant("UTC")
		common, odd := g.pick(commonPatterns), g.pattern("CYxweEyyDMMddaKhHHkmsSzZ", 4)
		qs = append(qs,
			question{"format", g.pattern(jodaLetters+"q", either(g.IntN(9) == 0, 20, 5)), "en-US", "UTC", strconv.FormatInt(at.UnixMilli(), 10)},
			question{"java", g.pattern("GuyDMLdgQqYwWEecaBhKkHmsSAnNVvzOXxZb", 5), "en-US", "UTC", at.Format(time.RFC3339Nano)},
			question{"java", g.pattern("GuyDMLdgQqYwWEecaBhKkHmsSAnNVvzOXxZ", 1), "en-US", "UTC", at.Format(time.RFC3339Nano)},
			question{"iso", "", "en-US", zone, g.text(g.pick(isoPatterns), zone)},
			question{"parse", common, "en-US", zone, g.text(common, zone)},
			question{"parse", odd, "en-US", zone, g.text(odd, zone)},
		)
	}
	return qs
}

// nameQuestions asks about every name of every locale.
func nameQuestions(t *testing.T) []question {
	var qs []question
	for _, l := range locales {
		for f, pattern := range map[field]string{fieldMonth: "MMM", fieldDayOfWeek: "EEE", fieldHalfDay: "a", fieldEra: "G"} {
			n, err := namesOf(f, l.tag)
			if err != nil {
				t.Fatal(err)
			}
			for _, entry := range n.list {
				qs = append(qs, question{"parse", "YYYY " + pattern, l.tag, "UTC", "2020 " + entry.text})
			}
		}
	}
	return qs
}

func TestAgreesWithJava(t *testing.T) {
	questions := append(generator{rand.New(rand.NewPCG(1, 2))}.questions(10000), nameQuestions(t)...)
	var zones Zones
	wrong, accepted := 0, map[string]int{}
	for i, want := range askJava(t, questions) {
		q := questions[i]
		if got := q.answer(&zones); got != want {
			if wrong++; wrong <= 25 {
				t.Errorf("%q: got %q, Java gives %q", q, got, want)
			}
		} else if want != refused {
			accepted[q.verb]++
		}
	}
	t.Logf("%d questions, %d wrong, accepted by both: %v", len(questions), wrong, accepted)
	for _, verb := range []string{"format", "java", "iso", "parse"} {
		if accepted[verb] < 2000 {
			t.Errorf("only %d %s questions were valid: the generator tests too little", accepted[verb], verb)
		}
	}
}
