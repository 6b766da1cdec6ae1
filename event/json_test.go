package event

import (
	"bytes"
	"encoding/json"
	"fmt"
	"math"
	"math/rand/v2"
	"reflect"
	"strings"
	"testing"
	"unicode/utf8"
)

func parse(t testing.TB, text string) Value {
	t.Helper()
	v, err := new(JSONDecoder).Parse(new(Arena), text)
	if err != nil {
		t.Fatalf("%s: %v", text, err)
	}
	return v
}

func TestJSONRoundTrip(t *testing.T) {
	for in, want := range map[string]string{
		` { "a" : [ 1 , -0 , 2.0 , 1e300 , 1e-9 ] , "" : { } } `:         `{"a":[1,0,2.0,1.0E300,1.0E-9],"":{}}`,
		`[9223372036854775807,9223372036854775808,-9223372036854775808]`: `[9223372036854775807,9223372036854775808,-9223372036854775808]`,
		`"\u00e9\ud83d\ude00\ud83d \/\b\u001f\u000b"`:                    "\"é😀\uFFFD /\\b\\u001F\\u000B\"",
		`{"a":1,"b":2,"a":3}`: `{"a":3,"b":2}`,
		`1e999`:               `"Infinity"`,
	} {
		if got := string(parse(t, in).AppendJSON(nil)); got != want {
			t.Errorf("%s gives %s, want %s", in, got, want)
		}
	}
}

func TestJSONIsValidWhateverTheValue(t *testing.T) {
	got := Array(String("a\xffb\xe2\x82"), Float(math.NaN())).AppendJSON(nil)
	if want := "[\"a\uFFFDb\uFFFD\uFFFD\",\"NaN\"]"; string(got) != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestEscapesAcrossChunks(t *testing.T) {
	for pad := range 4 {
		text := strings.Repeat("x", pad) + strings.Repeat(`a"\`, 3000) + "é\n" + strings.Repeat("y", 9000)
		if got := parse(t, string(AppendJSONString(nil, text))).Text(); got != text {
			t.Errorf("with %d bytes before it, the text changed", pad)
		}
	}
}

func TestJSONErrors(t *testing.T) {
	for in, want := range map[string]string{
		`{"a":1`:                 "byte 6: the text ends too early",
		`{'a':1}`:                "byte 1: expected a key in double quotes",
		`[1,]`:                   "byte 3: expected a value",
		`01`:                     "malformed number",
		"\"a\tb\"":               "control character",
		`{} x`:                   "byte 3: text after the value",
		strings.Repeat("[", 257): "limits.nesting",
	} {
		if _, err := new(JSONDecoder).Parse(nil, in); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.20s: got %v, want %q", in, err, want)
		}
	}
}

func TestWideObjectKeepsTheLastOfRepeatedKeys(t *testing.T) {
	var b strings.Builder
	for i := range 100_000 {
		fmt.Fprintf(&b, `"k%d":%d,`, i%60_000, i)
	}
	o := parse(t, "{"+b.String()+`"end":0}`).Object()
	if v, _ := o.Get("k7"); o.Len() != 60_001 || !Equal(v, Int(60_007)) {
		t.Errorf("%d fields, k7 = %v", o.Len(), v)
	}
}

func TestPlainPrefixFindsEachSpecialByteAtEachPlace(t *testing.T) {
	for size := range 70 {
		for at := range size {
			for _, c := range []int{0, '\n', 0x1f, ' ', '!', '"', '#', '[', '\\', ']', 0x7f, 0x80, 0xa2, 0xdc, 0xff, (size*70 + at) % 256} {
				text := bytes.Repeat([]byte{'a'}, size)
				text[at] = byte(c)
				want := size
				if c < 0x20 || c >= 0x80 || c == '"' || c == '\\' {
					want = at
				}
				if got := plainPrefix(string(text)); got != want {
					t.Fatalf("%q: got %d, want %d", text, got, want)
				}
				wantTwinsToAgree(t, string(text))
			}
		}
	}
}

func TestTwinsAgreeOnRandomText(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	pieces := []string{"a", "abcdefg", strings.Repeat("x", 29), `\"`, `\"`, `\\`, `"`, `\`, `\n`, "\n", "é"}
	for range 10_000 {
		var text string
		kinds := 3 + random.IntN(len(pieces)-2)
		for range random.IntN(30) {
			text += pieces[random.IntN(kinds)]
		}
		wantTwinsToAgree(t, text)
	}
}

func wantTwinsToAgree(t *testing.T, s string) {
	onEachInstructionSet(func() { wantScansToAgree(t, s) })
}

func wantScansToAgree(t *testing.T, s string) {
	fast, portable := make([]byte, 2*len(s)+escapeSlack), make([]byte, 2*len(s)+escapeSlack)
	written, read := escapeASCII(fast, s)
	wantWritten, wantRead := escapeASCIIGo(portable, s)
	if read != wantRead || !bytes.Equal(fast[:written], portable[:wantWritten]) || plainPrefix(s) != plainPrefixGo(s) {
		t.Fatalf("%q: escaped as %q, and by the portable twin as %q", s, fast[:written], portable[:wantWritten])
	}
	written, read = unescapeASCII(fast[:len(s)+escapeSlack], s)
	if wantWritten, wantRead = unescapeASCIIGo(portable, s); read != wantRead || !bytes.Equal(fast[:written], portable[:wantWritten]) {
		t.Fatalf("%q: unescaped as %q, and by the portable twin as %q", s, fast[:written], portable[:wantWritten])
	}
	looksLikeAString := Int(int64(KindString)<<kindShift | 3)
	wantFieldTwinsToAgree(t, Field{"k", String(s)}, Field{s, String("")}, Field{s, looksLikeAString})
	wantFieldTwinsToAgree(t, Field{"", String("v")}, Field{s, Null()})
}

// wantFieldTwinsToAgree tries several sizes of dst, and watches the bytes after it.
func wantFieldTwinsToAgree(t *testing.T, fields ...Field) {
	ample := 0
	for _, f := range fields {
		ample += 2*(len(f.Key)+len(f.Value.Text())) + fieldSlack
	}
	for _, room := range []int{0, fieldSlack + 1, fieldSlack + 2, ample / 3, ample / 2, ample} {
		fast, portable := make([]byte, room+64), make([]byte, room)
		written, whole, read := escapeFields(fast[:room], fields)
		wantWritten, wantWhole, wantRead := escapeFieldsGo(portable, fields)
		if whole != wantWhole || read != wantRead || !bytes.Equal(fast[:written], portable[:wantWritten]) || [64]byte(fast[room:]) != [64]byte{} {
			t.Fatalf("in %d bytes: got %q (%d, %d), and from the portable twin %q (%d, %d)", room, fast, whole, read, portable[:wantWritten], wantWhole, wantRead)
		}
	}
}

func FuzzJSON(f *testing.F) {
	for _, seed := range []string{`{"a":[1,2.5e3,"x\n\u00e9",null,true],"a":{}}`, `"\ud800"`, `-0.0`, `[1 2]`, "\"\xff\""} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		v, err := (&JSONDecoder{MaxDepth: 10000}).Parse(new(Arena), text)
		if (err == nil) != json.Valid([]byte(text)) {
			t.Fatalf("%q: our error is %v, but encoding/json disagrees", text, err)
		}
		var want, got any
		if err != nil || !utf8.ValidString(text) || json.Unmarshal([]byte(text), &want) != nil {
			return // numbers beyond a float, and bad bytes, are kept differently on purpose
		}
		encoded := v.AppendJSON(make([]byte, 0, 200))
		if err := json.Unmarshal(encoded, &got); err != nil || !reflect.DeepEqual(got, want) {
			t.Fatalf("%q became %s (%v)", text, encoded, err)
		}
	})
}

func FuzzJSONString(f *testing.F) {
	f.Add("plain text that is long enough \" \\ \x00 é \xff")
	f.Fuzz(func(t *testing.T, text string) {
		wantTwinsToAgree(t, text)
		var got string
		encoded := AppendJSONString(nil, text)
		if err := json.Unmarshal(encoded, &got); err != nil || !utf8.Valid(encoded) || got != string([]rune(text)) {
			t.Fatalf("%q became %s (%v)", text, encoded, err)
		}
	})
}

const sampleJSON = `{"@timestamp":"2024-03-01T10:05:03.000Z","@version":"1","message":"203.0.113.9 - - [01/Mar/2024:10:05:03 +0000] \"GET /articles/river-gates/cover.png HTTP/1.1\" 200 203023 \"https://www.example.com/articles/river-gates/\" \"Mozilla/5.0 (X11; Linux x86_64; rv:120.0) Gecko/20100101 Firefox/120.0\"","host":"web-1","clientip":"203.0.113.9","ident":"-","auth":"-","timestamp":"01/Mar/2024:10:05:03 +0000","verb":"GET","request":"/articles/river-gates/cover.png","httpversion":"1.1","response":200,"bytes":203023,"referrer":"\"https://www.example.com/articles/river-gates/\"","agent":"\"Mozilla/5.0 (X11; Linux x86_64; rv:120.0) Gecko/20100101 Firefox/120.0\""}`

func BenchmarkJSONDecode(b *testing.B) {
	var d JSONDecoder
	var a Arena
	b.SetBytes(int64(len(sampleJSON)))
	for i := 0; b.Loop(); i++ {
		if i%125 == 0 {
			a.Reset()
		}
		if _, err := d.Parse(&a, sampleJSON); err != nil {
			b.Fatal(err)
		}
	}
}

func BenchmarkJSONEncode(b *testing.B) {
	e := FromObject(nil, parse(b, sampleJSON).Detach().Object(), Now())
	var buf []byte
	b.SetBytes(int64(len(sampleJSON)))
	for b.Loop() {
		buf = e.AppendJSON(buf[:0])
	}
}
