package record

import (
	"strings"
	"testing"

	"github.com/sluice/sluice/event"
	"github.com/sluice/sluice/internal/lang/record"
	"github.com/sluice/sluice/internal/text/parser"
	"github.com/sluice/sluice/plugin"
)

func reading(read string) *codec {
	return &codec{Options: Options{TextKey: "log", Read: read, Separator: "\r\n"}, limits: plugin.Limits{EventBytes: 1 << 16, Nesting: 20}}
}

// decode returns the records of a stream that arrives in pieces of that size, and how many came before its end.
func decode(c *codec, text string, size int) (records string, early int) {
	var b event.Batch
	d := c.NewDecoder()
	for ; text != ""; text = text[min(size, len(text)):] {
		d.Decode(&b, text[:min(size, len(text))])
	}
	early = len(b.Events)
	d.Flush(&b)
	var out []byte
	for _, e := range b.Events {
		out = e.AppendJSON(out)
	}
	return string(out), early
}

func TestDecodeHoweverTheStreamIsSplit(t *testing.T) {
	long := strings.Repeat("x", 3*smallValue)
	for _, c := range []struct {
		read, text, want string
		early            int
	}{
		{"json", "\uFEFF{\"n\":1}{\"n\":2}\n\n{\n \"n\": true\n}", `{"n":1}{"n":2}{"n":true}`, 3},
		{"json", `{"@timestamp":"no","tags":7,"@metadata":1}`, `{"@timestamp":"no","tags":7,"@metadata":1}`, 1},
		{"json", "12 words\n{\"a\":1\n{\"b\":2}\n[INFO] x\n{\"c\":", `{"log":"12 words"}{"log":"{\"a\":1"}{"b":2}{"log":"[INFO] x"}{"log":"{\"c\":"}`, 4},
		{"json", "[1,{}]{\"a\":\"\xff\"}", "{\"msg\":[1,{}]}{\"a\":\"\uFFFD\"}", 2},
		{"json", `{"a":"` + long + `"}`, `{"a":"` + long + `"}`, 1},
		{"entries", `[5,{"a":1}][[5,{"m":1}],{"a":2}]["x",{}]`, `{"a":1}{"a":2}{"msg":["x",{}]}`, 3},
		{"json", "{\"a\":\"x\ty\xff\"}\n{\"b\":\"\t\n{}", "{\"a\":\"x\\ty\uFFFD\"}" + `{"log":"{\"b\":\"\t"}{}`, 3},
		{"syslog", "a\x00b\n\x00c", `{"log":"a"}{"log":"b"}{"log":"c"}`, 2},
		{"json", `{"a":"}\"` + long + `"}{x}` + long + "\n", `{"a":"}\"` + long + `"}{"log":"{x}` + long + `"}`, 2},
		{"lines", "a\nb\r\n\r\n" + long + "\r\nend", `{"log":"a\nb"}{"log":"` + long + `"}{"log":"end"}`, 2},
	} {
		for _, size := range []int{1, 3, 1000, 1 << 20} {
			got, early := decode(reading(c.read), c.text, size)
			if got != c.want || early != c.early {
				t.Errorf("%s %.60q in pieces of %d: got %.200s, %d before the end", c.read, c.text, size, got, early)
			}
		}
	}
}

func TestTheItemsOfAnArrayAreRecordsHoweverLongItIs(t *testing.T) {
	many := strings.Repeat(`{"a":1},`, 20_000)
	got, _ := decode(reading("items"), "["+many+`2]{"b":1}[{"c":1},oops]`, 1<<20)
	if want := strings.ReplaceAll(many, ",", "") + `{"msg":2}{"b":1}{"c":1}{"log":"oops]"}`; got != want {
		t.Errorf("got %d bytes that end in %s", len(got), got[max(len(got)-80, 0):])
	}
}

func TestNothingIsLostOfALongLine(t *testing.T) {
	for _, read := range []string{"json", "lines", "messages"} {
		got, _ := decode(reading(read), `{"a":"`+strings.Repeat("é", 100_000), 1<<20)
		if n := strings.Count(got, "é"); n != 100_000 || strings.Count(got, `"log"`) != 4 {
			t.Errorf("%s kept %d characters in %d records", read, n, strings.Count(got, `"log"`))
		}
	}
}

func TestAMessageThatTheParserMissesIsKept(t *testing.T) {
	c := reading("messages")
	c.RawKey = "raw"
	c.parser, _ = parser.New(event.String("json"), c.limits)
	for text, want := range map[string]string{`{"a":1}`: `{"a":1,"raw":"{\"a\":1}"}`, "junk": `{"log":"junk"}`} {
		if got, _ := decode(c, text, 100); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestEncode(t *testing.T) {
	fields, _ := new(event.JSONDecoder).Parse(nil, `{"s":"a\"\tb","l":[1.5,null]}`)
	e := record.New(nil, fields.Object(), event.Unix(7, 5000), event.String("app"))
	for format, want := range map[string]string{
		"json":     `[{"d":7,"s":"a\"\tb","l":[1.5,null]}]`,
		"tagged":   `app: [7.000005000, {"s":"a\"\tb","l":[1.5,null]}]`,
		"printed":  "[0] app: [[7.000005000, {}], {\"s\"=>\"a\"\tb\", \"l\"=>[1.500000, nil]}]",
		"csv":      "7.000005000,\"a\"\"\tb\",[1.500000, nil]",
		"ltsv":     "\"time\":7.000005\t" + `"s":"a\"\tb"` + "\t\"l\":[1.500000, nil]",
		"template": "7.000005 {a\"\tb} {none} {",
	} {
		c := codec{Options: Options{Format: format, LabelDelimiter: ":", Template: "{time} {{s}} {none} {", Dated: record.Dated{DateKey: "d", DateFormat: "epoch"}}}
		if got, err := c.Encode(nil, e); err != nil || string(got) != want+"\n" {
			t.Errorf("%s: got %q, %v, want %q", format, got, err, want)
		}
	}
}

func FuzzDecode(f *testing.F) {
	f.Add("{\"a\":1}\n[1,{}] x\n{", 3)
	f.Fuzz(func(t *testing.T, text string, size int) {
		for _, read := range []string{"entries", "items", "lines"} {
			got, _ := decode(reading(read), text, max(size, 1))
			if strings.Contains(text, "x") && got == "" {
				t.Errorf("%s lost %q", read, text)
			}
		}
	})
}
