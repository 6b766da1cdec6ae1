package joda

import (
	"math/rand/v2"
	"testing"
	"time"
)

func TestEarlierTextsChangeNoResult(t *testing.T) {
	r, zone := rand.New(rand.NewPCG(1, 2)), NewZone(time.UTC)
	for pattern, sample := range map[string]string{
		"dd/MMM/yyyy:HH:mm:ss Z":      "17/May/2021:10:05:03 +0100",
		"MMM d HH:mm:ss":              "March 7 10:05:03",
		"EEE MMM dd HH:mm:ss.SSS yy":  "Mon May 17 10:05:03.120 21",
		"yyMMdd HH:mm dd":             "210517 10:05 18",
		"Z yyyy-MM-dd HH:mm":          "+01:00 2021-05-17 10:05",
		"HH:mm:ss ZZZ dd.MM.yyyy HH:": "10:05:03 Europe/Paris 17.05.2021 11:",
	} {
		compiled, err := Compile(pattern)
		if err != nil {
			t.Fatal(err)
		}
		used, err := compiled.NewParser("")
		if err != nil {
			t.Fatal(err)
		}
		used.SetNow(time.Date(2021, 6, 1, 0, 0, 0, 0, time.UTC))
		unused, dates := used.Clone(), 0
		for range 2000 {
			text := []byte(sample)
			for range r.IntN(3) {
				text[r.IntN(len(text))] = "0123:9 y"[r.IntN(8)]
			}
			text = text[:len(text)-r.IntN(20)/19*r.IntN(len(text))]
			got, ok := used.Parse(string(text), zone)
			want, wantOK := unused.Clone().Parse(string(text), zone)
			if ok != wantOK || ok && got != want {
				t.Fatalf("%s on %q: got %d, %v, want %d, %v", pattern, text, got, ok, want, wantOK)
			}
			if ok {
				dates++
			}
		}
		if dates < 500 {
			t.Errorf("%s: only %d texts were dates", pattern, dates)
		}
	}
}
