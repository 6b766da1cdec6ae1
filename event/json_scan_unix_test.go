//go:build linux || darwin

package event

import (
	"bytes"
	"testing"

	"github.com/sluice/sluice/internal/textview"
	"github.com/sluice/sluice/internal/textview/fence"
)

func TestScansNeverReadIntoTheNextPage(t *testing.T) {
	memory := fence.Page(t)
	page := len(memory)
	for _, filler := range []string{"a", `abcdefg"`, `abcde\"`, `\\\\\\\\`, "abcdefghijk\n"} {
		copy(memory[:page], bytes.Repeat([]byte(filler), page))
		for start := page - 50; start <= page; start++ {
			for end := start; end <= page; end++ {
				wantTwinsToAgree(t, textview.Of(memory[start:end]))
			}
		}
	}
}

func TestScansStayWithinTheRoomThatTheyAskFor(t *testing.T) {
	in, out := fence.Page(t), fence.Page(t)
	for _, filler := range []string{"a", `"`, `\`, `abcde\"`, "abcdefghijk\n"} {
		copy(in, bytes.Repeat([]byte(filler), len(in)))
		for n := range 200 {
			for _, s := range []string{textview.Of(in[:n]), textview.Of(in[len(in)-n:])} {
				wantTwinsToAgree(t, s)
				onEachInstructionSet(func() {
					escapeASCII(out[len(out)-2*n-escapeSlack:], s)
					unescapeASCII(out[len(out)-n-escapeSlack:], s)
					escapeFields(out[len(out)-4*n-fieldSlack:], []Field{{s, String(s)}})
					escapeFields(out[len(out)-2*(n+wroteKey)-fieldSlack:], []Field{{s, Null()}})
				})
			}
		}
	}
}
