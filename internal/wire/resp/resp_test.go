package resp

import (
	"bufio"
	"bytes"
	"strings"
	"testing"

	"github.com/sluice/sluice/event"
)

func TestRead(t *testing.T) {
	for wire, want := range map[string]string{
		"+OK\r\n": `"OK"`, ":-3\r\n": `-3`, "$-1\r\n": `null`, "*-1\r\n": `null`,
		"*2\r\n$4\r\na\r\nb\r\n*1\r\n:1\r\n":    `["a\r\nb",[1]]`,
		"*2\r\n$10\r\n0123456789\r\n$0\r\n\r\n": `["01234567",""]`,
		"*2\r\n-ERR no\r\n:1\r\n":               "ERR no",
		"$9000000000000\r\nabc":                 "unexpected EOF",
		"*9000000000000\r\n:1\r\n":              "EOF",
		"HTTP/1.1 400\r\n":                      `this is not a reply from Redis: "HTTP/1.1 400\r\n"`,
		strings.Repeat("*1\r\n", 100):           `this is not a reply from Redis: "*1\r\n"`,
	} {
		v, err := Read(bufio.NewReader(strings.NewReader(wire)), 8)
		got := string(v.AppendJSON(nil))
		if err != nil {
			got = err.Error()
		}
		if got != want {
			t.Errorf("%q gives %s, want %s", wire, got, want)
		}
	}
}

func FuzzRead(f *testing.F) {
	f.Add("*2\r\n$1\r\na\r\n:1\r\n")
	f.Fuzz(func(t *testing.T, text string) {
		_, _ = Read(bufio.NewReader(strings.NewReader(text)), 1<<30)
		v, err := Read(bufio.NewReader(bytes.NewReader(AppendCommand(nil, text, ""))), 1<<30)
		if err != nil || !event.Equal(v, event.Strings(text, "")) {
			t.Fatalf("%q came back as %v, %v", text, v, err)
		}
	})
}
