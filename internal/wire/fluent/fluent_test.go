package fluent

import (
	"bufio"
	"bytes"
	"encoding/hex"
	"fmt"
	"net"
	"strings"
	"testing"

	"github.com/tinylib/msgp/msgp"

	"github.com/sluice/sluice/event"
)

func TestDecode(t *testing.T) {
	for wire, want := range map[string]string{
		"9500ffc0c2c3": `[0,-1,null,false,true]`, "94ccffcd0100ce00010000cfffffffffffffffff": `[255,256,65536,18446744073709551615]`,
		"94d080d18000d280000000d38000000000000000": `[-128,-32768,-2147483648,-9223372036854775808]`,
		"92ca3fc00000cb4004000000000000":           `[1.5,2.5]`, "94a161d90162da000163db0000000164": `["a","b","c","d"]`,
		"93c40161c5000162c600000001ff": `["a","b","�"]`, "de00010102": `{"1":2}`, "df00000001a161dc0001dd00000000": `{"a":[[]]}`,
		"93d7000000000100000002c708000000000100000000d40501": `["1970-01-01T00:00:01.000000002Z","1970-01-01T00:00:01.000Z",null]`,
		"c1": errMalformed.Error(), "dbffffffff": ErrTooLong.Error(), "dfffffffff": ErrTooLong.Error(), "9201": "unexpected EOF",
		"9191919191c0": "the message is nested deeper than limits.nesting",
	} {
		data, _ := hex.DecodeString(wire)
		var v event.Value
		frame, err := ReadFrame(bufio.NewReader(bytes.NewReader(data)), 100, uncharged)
		if err == nil {
			v, _, err = Decoder{Nesting: 4}.Next(frame)
		}
		got := string(v.AppendJSON(nil))
		if err != nil {
			got = err.Error()
		}
		if got != want {
			t.Errorf("%s gives %s, want %s", wire, got, want)
		}
	}
}

// FuzzFrame holds the framer and the decoder to the library's idea of where a value ends.
func FuzzFrame(f *testing.F) {
	f.Add([]byte("\x93\xa1t\xd7\x00aaaa\x00bbb\x82\xa1a\xcb12345678\x01\x91\xc4\x01x"))
	f.Fuzz(func(t *testing.T, data []byte) {
		frame, err := ReadFrame(bufio.NewReader(bytes.NewReader(data)), 1<<20, uncharged)
		_, rest, decodeErr := Decoder{Nesting: 256}.Next(data)
		if decodeErr == nil && (err != nil || len(frame)+len(rest) != len(data)) {
			t.Fatalf("decoded with %d left, but the frame has %d bytes: %v", len(rest), len(frame), err)
		}
		if value, _, _ := Split(data); !bytes.Equal(value, frame) {
			t.Fatalf("Split gives %d bytes, but the frame has %d", len(value), len(frame))
		}
		if rest, skipErr := msgp.Skip(data); skipErr == nil && len(frame)+len(rest) != len(data) {
			t.Fatalf("the library leaves %d bytes, but the frame has %d: %v", len(rest), len(frame), err)
		}
	})
}

func TestHandshake(t *testing.T) {
	for _, c := range []struct{ key, user, password, want string }{
		{"key", "ann", "pw", ""}, {"other", "ann", "pw", "shared_key mismatch"},
		{"key", "ann", "no", "username/password mismatch"}, {"key", "bob", "", "username/password mismatch"},
	} {
		client, server := net.Pipe()
		served := make(chan error)
		go func() {
			served <- Peer{"s", "key"}.Challenge(bufio.NewReader(server), server, map[string]string{"ann": "pw"})
		}()
		for _, err := range []error{Peer{"c", c.key}.Greet(bufio.NewReader(client), client, c.user, c.password), <-served} {
			if (err == nil) != (c.want == "") || !strings.Contains(fmt.Sprint(err), c.want) {
				t.Errorf("%+v: %v", c, err)
			}
		}
	}
}
