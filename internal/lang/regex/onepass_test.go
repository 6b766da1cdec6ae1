package regex

import (
	"math/rand/v2"
	"strings"
	"sync"
	"testing"
)

// fieldPieces pair parts of a pattern, of the shapes that grok makes, with texts that may fit them.
var fieldPieces = [][]string{
	{`(.*?)`, "", "a b", "żółw i zając, a potem jeszcze długo nic", strings.Repeat("x-", 30)},
	{`(.*)`, "", "a = 1, b = 2", strings.Repeat("word ", 15)},
	{`(\S+)`, "/", "/shop/東京/kettles?page=3&sort=price&order=up", "a\xffb"},
	{`([!-~]+)`, "x", "abcdefghijklmnopqrstuvwxyz0123456789", "abé"},
	{`\b(\w+)\b`, "GET", "é", "x_1"},
	{`((?<![-+.\d])[-+]?(?:\d++(?:\.\d++)?+|\.\d++))`, "1", "-1.50", "7.", ".5.5"},
	{`("[^"\\]*(?:\\.[^"\\]*)*")`, `""`, `"a \"quoted\" text that is longer than one block"`, `"open`},
	{`(?:(\d{1,3}(?:\.\d{1,3}){3})(?!\d)|\b(\w[-\w]{0,9}(?:\.\w+)*))`, "192.0.2.1", "192.0.2.1234", "a.example"},
	{`([^;]{1,70}?);`, "a;", strings.Repeat("b", 70) + ";", strings.Repeat("c", 71) + ";"},
	{`(?:-|(\d+))`, "-", "200"},
	{`(?: user=(\w+))?`, "", " user=mira", " user="},
	{`(?:(a+)|(b)){1,3}`, "ab", "ba", "aab"},
	{`(?>(\w+) |\w)`, "ab ", "ab"},
	{` connection from `, " connection from ", " connection frum ", " cXnnection from "},
	{` a literal that is too long to be compared at once, é `, " a literal that is too long to be compared at once, é "},
	{` `, " "}, {` `, " "}, {`, `, ", "}, {`\s*`, "", " \n"}, {`$`, "", "\n"}, {`^`, ""},
}

// fieldCase returns a pattern, and lines that fit it or nearly do.
func fieldCase(r *rand.Rand) (pattern string, lines []string) {
	lines = make([]string, 12)
	for range 1 + r.IntN(7) {
		piece := fieldPieces[r.IntN(len(fieldPieces))]
		pattern += piece[0]
		for i := range lines {
			lines[i] += piece[1+r.IntN(len(piece)-1)]
		}
	}
	for i, line := range lines[:4] {
		at := r.IntN(len(line) + 1)
		lines[i] = line[:at] + []string{"", " ", `"`, "é", "\n"}[r.IntN(5)] + line[min(at+r.IntN(3), len(line)):]
	}
	return pattern, lines
}

func TestOnePassAgreesOnFields(t *testing.T) {
	r := rand.New(rand.NewPCG(2, 7))
	attempts, decided, kinds := 0, 0, map[stateKind]int{}
	for i := 0; i < 600 && !t.Failed(); i++ {
		pattern, lines := fieldCase(r)
		o := Options{DotAll: i%4 != 0}
		checkEngines(t, pattern, o, lines...)

		re, _ := Compile(pattern, o)
		m := re.NewMatcher()
		for _, line := range lines {
			attempts++
			decided += int(bit(m.runOnePass(line, 0) != undecided))
		}
		b := m.prog.onePass.builder
		for row := rowOrigin + b.width; row < b.rows; row += b.width {
			kinds[stateKind(b.table[row].Load()>>kindShift)]++
			checkWalks(t, b.chart, uint32(row), lines[r.IntN(len(lines))], r)
		}
	}
	if decided < attempts*2/3 || kinds[runState] < 200 || kinds[literalState] < 100 {
		t.Errorf("%d of %d attempts were decided, with the states %v: too few to prove much", decided, attempts, kinds)
	}
}

// checkWalks compares the walk of this processor with the portable one.
func checkWalks(t *testing.T, c *chart, row uint32, s string, r *rand.Rand) {
	t.Helper()
	for _, pos := range []int{0, r.IntN(len(s) + 1), len(s)} {
		var got, want slots
		gotRow, gotEnd := c.walk(s, pos, row, &got)
		wantRow, wantEnd := c.walkGo(s, pos, row, &want)
		if gotRow != wantRow || gotEnd != wantEnd || got != want {
			t.Errorf("from row %d at %d of %q: came to row %d at %d, want row %d at %d", row, pos, s, gotRow, gotEnd, wantRow, wantEnd)
		}
	}
}

func TestOnePassIsSharedWhileItGrows(t *testing.T) {
	r := rand.New(rand.NewPCG(3, 7))
	for range 40 {
		pattern, lines := fieldCase(r)
		re := mustCompile(t, pattern)
		var workers sync.WaitGroup
		for range 4 {
			workers.Go(func() {
				for _, line := range lines {
					if got, want := inOnePass(re.NewMatcher(), line), describe(re.NewMatcher(), line, 0); got != want {
						t.Errorf("%q on %q: got %s, want %s", pattern, line, got, want)
					}
				}
			})
		}
		workers.Wait()
	}
}

// The pattern needs a state for each arrangement of the last 20 letters.
func TestOnePassIsBoundedAndThenPauses(t *testing.T) {
	re, r := mustCompile(t, `\A[ab]*a([ab]{20})c`), rand.New(rand.NewPCG(4, 7))
	m, paused := re.NewMatcher(), false
	for i := range 3000 {
		line := []byte(strings.Repeat("a", 60) + "c")
		for k := range 60 {
			line[k] += byte(r.IntN(2))
		}
		if got, want := describe(m, string(line), 0), describe(re.NewMatcher(), string(line), 0); got != want {
			t.Fatalf("%s: got %s, want %s", line, got, want)
		}
		paused = paused || i > warmUpAttempts && m.pause > 0 && m.prog.onePass.full.Load()
	}
	if bytes := m.prog.onePass.builder.bytes; !paused || bytes > maxChartBytes+4096 {
		t.Errorf("paused: %v, with %d bytes", paused, bytes)
	}
}
