package translate

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/sluice/sluice/event"
	"github.com/sluice/sluice/internal/budget"
	"github.com/sluice/sluice/internal/load/loadtest"
	"github.com/sluice/sluice/plugin"
	"github.com/sluice/sluice/plugin/plugintest"
)

func TestADictionaryIsChargedAndLeavesRoomForOtherState(t *testing.T) {
	path := filepath.Join(t.TempDir(), "d.csv")
	write := func(entries int) {
		var text strings.Builder
		for i := range entries {
			fmt.Fprintf(&text, "%0100d,x\n", i)
		}
		if err := os.WriteFile(path, []byte(text.String()), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	write(100)
	l, memory := plugintest.NewLoader(t, Spec()), budget.New(1<<20)
	loadtest.Of(l).Host.Budget = memory
	f := plugintest.Start(t, l, fmt.Sprintf(`{"source": "k", "dictionary_path": %q}`, path)).Plugin.(*filter)
	if held := memory.Report().Held; held < 10_000 || held > 30_000 {
		t.Errorf("%d bytes are charged for 10 kB of keys", held)
	}
	write(5000)
	f.Refresh()
	if report := memory.Report(); report.Held != report.Shares[budget.State].Limit/2 {
		t.Errorf("after a refresh: %+v", report)
	}
	if err := f.Close(); err != nil || memory.Report().Held != 0 {
		t.Error(err, memory.Report())
	}
}

func TestTheFirstOfManyExpressionsWins(t *testing.T) {
	rnd := rand.New(rand.NewPCG(1, 1))
	word := func(letters string, n int) (w string) {
		for range n {
			w += letters[rnd.IntN(len(letters)):][:1]
		}
		return w
	}
	d := newDictionary(0)
	var plain []*regexp.Regexp
	for len(d.entries) < 100 {
		key := fmt.Sprintf([]string{"%s", "^%s", "%s$", `%s\d+a`}[rnd.IntN(4)], word("abc.", 5))
		if _, repeated := d.index[key]; !repeated {
			d.set(key, event.Int(int64(len(plain))), 0)
			plain = append(plain, regexp.MustCompile(key))
		}
	}
	d.prepare(&Options{Exact: true, Regex: true}, plugin.Limits{}, new(plugin.Problems), nil)
	for range 2000 {
		text := word("abc1", rnd.IntN(12))
		want := slices.IndexFunc(plain, func(re *regexp.Regexp) bool { return re.MatchString(text) })
		v, found, err := d.match(text)
		if got, _ := v.Int(); err != nil || found != (want >= 0) || found && int(got) != want {
			t.Fatalf("%q gave %v, %v, %v; want %d", text, v, found, err, want)
		}
	}
}
