package csv

import (
	"log/slog"
	"strconv"
	"strings"
	"testing"

	"github.com/sluice/sluice/event"
	"github.com/sluice/sluice/plugin"
	"github.com/sluice/sluice/plugin/plugintest"
)

func open(t testing.TB, options string) plugin.Codec {
	return plugintest.Codec(t, plugintest.NewLoader(t, Spec()), options)
}

func TestDecode(t *testing.T) {
	plugintest.WantStream(t, open(t, `{"autodetect_column_names":true,"convert":{"n":"integer"}}`), "\uFEFFn,s\r\n1,\"a,\"\"b\"\r\n\r\n  \n2,x\"y\r\n,,z",
		`{"n":1,"s":"a,\"b"}`, `{"message":"2,x\"y","tags":["_csvparsefailure"]}`, `{"n":null,"s":null,"column3":"z"}`)
	c := open(t, `{"columns":["a","b"],"target":"t","autogenerate_column_names":false,"skip_empty_columns":true,"ecs_compatibility":"v8"}`)
	plugintest.WantEvents(t, plugintest.Decode(t, c, "\"x\ny\",,z"), `{"t":{"a":"x\ny"},"event":{"original":"\"x\ny\",,z"}}`)
}

func TestQuotedLineBreaksInAStream(t *testing.T) {
	c := open(t, `{"autodetect_column_names":true}`)
	plugintest.WantStream(t, c, "n,s\n1,\"a\n\nb \"\"c\"\"\nd\"\n2,e\n", `{"n":"1","s":"a\n\nb \"c\"\nd"}`, `{"n":"2","s":"e"}`)
	plugintest.WantStream(t, c, "n,s\n1,\"stray\n2,b\n3,\"c\nd\"\n",
		`{"message":"1,\"stray","tags":["_csvparsefailure"]}`, `{"n":"2","s":"b"}`, `{"n":"3","s":"c\nd"}`)
}

func TestAStrayQuoteHoldsBackFewRows(t *testing.T) {
	var b event.Batch
	d := open(t, `{"columns":["n","s"]}`).NewDecoder()
	d.Decode(&b, "1,\"stray\n"+strings.Repeat("2,b\n", 2*strayLines)+"3")
	if len(b.Events) != 2*strayLines+1 || d.Held() != 1 {
		t.Errorf("%d events, and %d bytes are held", len(b.Events), d.Held())
	}
}

func TestEveryColumnOfAWideRowIsNamed(t *testing.T) {
	fields := plugintest.Decode(t, open(t, `{}`), strings.Repeat("x,", keptNames+1)+"x")[0].Root().Fields()
	for i := range keptNames + 2 {
		if want := "column" + strconv.Itoa(i+1); fields[i].Key != want {
			t.Fatalf("%s, want %s", fields[i].Key, want)
		}
	}
}

func TestEncode(t *testing.T) {
	c := open(t, `{"columns":["a","[b][c]","d"],"include_headers":true,"separator":";"}`)
	plugintest.WantEncoded(t, c, `{"a":"x;\"","b":{"c":""}}`, "a;[b][c];d\n\"x;\"\"\";\"\";\n")
	plugintest.WantEncoded(t, c, `{"d":1.5}`, ";;1.5\n")
}

func FuzzDecode(f *testing.F) {
	f.Add("a,b\n\"1\n", "2\",3\n\"")
	c := open(f, `{"autodetect_column_names":true}`)
	f.Fuzz(func(t *testing.T, first, second string) {
		if events := plugintest.Decode(t, c, first, second); len(events) > strings.Count(first+second, "\n")+1 {
			t.Errorf("%d events are more than there are lines", len(events))
		}
	})
}

func TestADoubtfulHeaderIsLogged(t *testing.T) {
	for header, want := range map[string]string{"user;bytes": "set separator", "```csv": "Markdown", "Who,,What,": "two rows", "ada,5": "row of data"} {
		var log strings.Builder
		l := plugintest.NewLoader(t, Spec())
		l.Host.Log = slog.New(slog.NewTextHandler(&log, nil))
		plugintest.Decode(t, plugintest.Codec(t, l, `{"autodetect_column_names":true}`), header+"\n")
		if !strings.Contains(log.String(), want) {
			t.Errorf("of %q the log says %q", header, &log)
		}
	}
}
