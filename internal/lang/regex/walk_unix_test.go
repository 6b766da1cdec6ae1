//go:build linux || darwin

package regex

import (
	"strings"
	"testing"

	"github.com/sluice/sluice/internal/textview"
	"github.com/sluice/sluice/internal/textview/fence"
)

func TestWalkReadsNothingOutsideTheText(t *testing.T) {
	page := fence.Page(t)
	re := mustCompile(t, `\A(\S*) connection from ([^;]*)`)
	m := re.NewMatcher()
	for run := range 70 {
		line := strings.Repeat("x", run) + " connection from " + strings.Repeat("é.", 24)
		for n := range len(line) + 1 {
			want := describe(re.NewMatcher(), line[:n], 0)
			for _, place := range [][]byte{page[:n], page[len(page)-n:]} {
				copy(place, line)
				if got := inOnePass(m, textview.Of(place)); got != want {
					t.Fatalf("%q: got %s, want %s", place, got, want)
				}
			}
		}
	}
}
