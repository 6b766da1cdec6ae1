package regex

import (
	"strings"
	"testing"
)

const (
	benchOctet  = `(?:25[0-5]|2[0-4]\d|1?\d?\d)`
	benchQuoted = `"(?:[^\\"]|\\.)*"`
	benchAccess = `(?<client>(?<![\d.])` + benchOctet + `(?:\.` + benchOctet + `){3}|\b[\w-]+(?:\.[\w-]+)*) \S+ (?<user>\S+) ` +
		`\[(?<time>\d\d/(?:Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec)/\d{4}(?::\d\d){3} [+-]\d{4})\] ` +
		`"(?:(?<verb>\b\w+\b) (?<path>\S+)(?: HTTP/(?<version>[\d.]+))?|(?<raw>.*?))" (?<status>\d+) (?:(?<size>\d+)|-) ` +
		`(?<referrer>` + benchQuoted + `) (?<agent>` + benchQuoted + `)`
	benchLine = `203.0.113.47 - mira [09/Mar/2025:17:04:31 +0100] "GET /shop/cart/items?page=3&sort=price HTTP/1.1" 200 18342 ` +
		`"https://shop.example/catalogue/lamps" "Mozilla/5.0 (X11; Linux x86_64; rv:128.0) Gecko/20100101 Firefox/128.0"`
)

func BenchmarkFind(b *testing.B) {
	for _, c := range []struct {
		name, pattern, subject string
		want                   bool
	}{
		{"access/match", benchAccess, benchLine, true},
		{"access/near-miss", benchAccess, benchLine[:len(benchLine)-1], false},
		{"access/other-format", benchAccess, "Mar  9 17:04:31 gate sshd[811]: Accepted publickey for mira from 203.0.113.47", false},
		{"literal", `Firefox/`, benchLine, true},
		{"ignore-case", `(?i)firefox|chrome`, benchLine, true},
		{"lazy-fields", `(?m)^(.*?) (.*?) (.*?) \[(.*?)\] "(.*?)" (.*)$`, benchLine, true},
		{"memoised", `^(\w+\s?)*(?<=x)$`, strings.Repeat("word ", 40), false},
	} {
		b.Run(c.name, func(b *testing.B) {
			m := mustCompile(b, c.pattern).NewMatcher()
			b.ReportAllocs()
			for b.Loop() {
				if ok, err := m.Find(c.subject, 0); ok != c.want || err != nil {
					b.Fatalf("got %v, %v", ok, err)
				}
			}
		})
	}
}

func BenchmarkCompile(b *testing.B) {
	b.ReportAllocs()
	for b.Loop() {
		mustCompile(b, benchAccess)
	}
}

func TestFindDoesNotAllocate(t *testing.T) {
	m := mustCompile(t, benchAccess).NewMatcher()
	if n := testing.AllocsPerRun(10, func() { _, _ = m.Find(benchLine, 0) }); n != 0 || !m.found {
		t.Errorf("%v allocations, found %v", n, m.found)
	}
}
