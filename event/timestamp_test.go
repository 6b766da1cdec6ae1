package event

import (
	"math"
	"math/rand/v2"
	"testing"
	"time"
)

func TestShortcutsForTimesAgreeWithThePlainWay(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	const day = 24 * time.Hour
	for days := range int64(math.MaxInt64/day - 1) {
		instant := time.Unix(0, days*int64(day)+random.Int64N(int64(day))).UTC()
		instant = instant.Truncate(time.Duration(math.Pow10(random.IntN(10))))
		text := Time(instant).appendTime(nil)
		if back, err := time.Parse(time.RFC3339Nano, string(text)); err != nil || !back.Equal(instant) || string(text) != string(AppendTime(nil, instant)) {
			t.Fatalf("%v is written as %s", instant, text)
		}
		if _, usual := usualTime(string(text)); !usual && (instant.Month() != 2 || instant.Day() != 29) {
			t.Fatalf("%s does not take the shortcut", text)
		}
		if random.IntN(2) == 0 {
			const damage = "0123456789:-.TZ x"
			text[random.IntN(len(text))] = damage[random.IntN(len(damage))]
		}
		if got, usual := usualTime(string(text)); usual {
			if want, ok := ParseTime(string(text)); !ok || !Equal(got, Time(want)) {
				t.Fatalf("%s is read as %v, and in the plain way as %v (%t)", text, got, want, ok)
			}
		}
	}
}
