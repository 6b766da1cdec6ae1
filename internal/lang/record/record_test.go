package record

import (
	"encoding/json"
	"slices"
	"testing"

	"github.com/sluice/sluice/event"
)

func sample(t testing.TB) *event.Event {
	fields, err := new(event.JSONDecoder).Parse(nil, `{"a":{"b.c":[1,{"d":"x"}],"it's":2.5},"t":"text","n":null}`)
	if err != nil {
		t.Fatal(err)
	}
	e := event.Restore(nil, fields.Object(), nil)
	SetTag(e, "kube.web.1")
	return e
}

func TestTemplates(t *testing.T) {
	for template, want := range map[string]string{
		"$TAG.$TAG[1].$TAG[7].$1$": "kube.web.1.web..one$",
		"$a['b.c'][1]['d'].$t,$n":  "x.text,null",
		"$a['it''s'] $t['below']":  "2.500000 text",
		"$a['b.c'][2].$gone.end":   "..end",
	} {
		got, _ := ParseTemplate(template).Append(nil, sample(t), func(int) string { return "one" })
		if string(got) != want {
			t.Errorf("%s gives %s, want %s", template, got, want)
		}
	}
}

func TestWords(t *testing.T) {
	want := []string{"a", `b "c" \d`, "", "it's"}
	if got := Words(` a  "b \"c\" \d" '' it's`, `"'`, `\`); !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestARecordKeepsItsTimeApartFromItsFields(t *testing.T) {
	now := event.Unix(1, 123456789)
	e, fields := event.New(nil, now), new(event.Object)
	fields.Set(nil, event.TimestampKey, event.String("theirs"))
	Replace(e, fields)
	got, _ := e.Timestamp()
	if text := string(e.AppendJSON(nil)); !event.Equal(event.Time(got), now) || text != `{"@timestamp":"theirs"}` {
		t.Errorf("got %v and %s", got, text)
	}
}

func TestJSONHasTheOriginOfARecord(t *testing.T) {
	metadata, _ := new(event.JSONDecoder).Parse(nil, `{"resource":{"attributes":{"a":1}},"scope":{"name":"s"}}`)
	got := (&Dated{DateKey: "false", Metadata: true}).AppendJSON(nil, event.Restore(nil, new(event.Object), metadata.Object()))
	if want := `{"__internal__":{"group_attributes":{"resource":{"attributes":{"a":1}},"scope":{"name":"s"}},"log_metadata":{}}}`; string(got) != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func FuzzEscapeControls(f *testing.F) {
	f.Add("{\n\"a\\\\\":\t\"\\\"\"}")
	f.Fuzz(func(t *testing.T, text string) {
		if got := EscapeControls(text); json.Valid([]byte(text)) && got != text {
			t.Errorf("%q, which is JSON, became %q", text, got)
		}
	})
}

func FuzzTemplate(f *testing.F) {
	f.Add(`$a['b.c'][0].$TAG[1] "x\"`)
	f.Fuzz(func(t *testing.T, text string) {
		ParseTemplate(text).Append(nil, sample(t), nil)
		if words := Words(text, `"'`, `\`); len(words) > len(text) {
			t.Errorf("%q has the words %q", text, words)
		}
	})
}
