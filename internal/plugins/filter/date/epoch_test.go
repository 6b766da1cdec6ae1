package date

import (
	"math/big"
	"testing"

	"github.com/sluice/sluice/event"
)

// FuzzEpoch holds decimals to exact arithmetic, and checks that no text makes a format panic.
func FuzzEpoch(f *testing.F) {
	for _, seed := range []string{"1591517350.251", "-1.0019", "1.5e9", "15e-4", "0e99", "1e999999999", "@400000005edca0b01dcd6500"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		unixSeconds(event.String(text))
		unixMillis(event.String(text))
		tai64n(event.String(text))
		decimal, ok := event.Decimal(text)
		if !ok {
			return
		}
		got, ok := unixSeconds(decimal)
		if f := decimal.Float(); f == 0 || f < -1e14 || f > 1e14 {
			return
		}
		exact, _ := new(big.Rat).SetString(text)
		if exact == nil {
			return
		}
		want := new(big.Int).Quo(new(big.Int).Mul(exact.Num(), big.NewInt(1000)), exact.Denom()).Int64()
		if ok != (want/1000 <= maxSeconds) || ok && got != want {
			t.Errorf("%s: got %d, %v, want %d", text, got, ok, want)
		}
	})
}
