//go:build unix

package main

import (
	"math"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

func TestASlowSpellCancelsOut(t *testing.T) {
	var turns string
	taking := func(name string, cost time.Duration) contender {
		return contender{name, func() (sample, error) {
			slowness := time.Duration(1 + len(turns)/3%2) // every other round
			turns += name
			return sample{events: 10, wall: cost * slowness, cpu: cost * slowness}, nil
		}}
	}
	b := bench{runs: 30, spread: 1, time: time.Hour}
	results, err := b.compare(taking("a", time.Second), taking("b", 3*time.Second), taking("c", time.Second))
	if err != nil {
		t.Fatal(err)
	}
	if turns != "abc"+"cba"+"bca"+"acb"+"cab" {
		t.Errorf("they ran in the order %s", turns)
	}
	if r := results[1].cpuRatio; math.Abs(r.value-3) > 1e-9 || r.spread > 1e-9 {
		t.Errorf("the ratio is %v", r)
	}
}

func TestSpread(t *testing.T) {
	// The logarithms are -0.1, 0 and 0.1, whose standard error is 0.0577.
	got := geometricMean([]float64{2 * math.Exp(-0.1), 2, 2 * math.Exp(0.1)})
	if got.String() != "2.00× ±29%" {
		t.Error(got)
	}
}

func TestFigure(t *testing.T) {
	for v, want := range map[float64]string{0: "0", 7.4: "7", 999.6: "1,000", 92_449: "92,400", 1_024_900: "1,020,000"} {
		if got := figure(v); got != want {
			t.Errorf("%v is written %s", v, got)
		}
	}
}

func TestMarksAreCountedAcrossReads(t *testing.T) {
	c := lineCounter{path: filepath.Join(t.TempDir(), "out"), mark: `"mark"`}
	if err := os.WriteFile(c.path, []byte(strings.Repeat(`"mark",`, 300_000)), 0o644); err != nil {
		t.Fatal(err)
	}
	for range 2 {
		if got, err := c.count(); got != 300_000 || err != nil {
			t.Fatal(got, err)
		}
	}
}
