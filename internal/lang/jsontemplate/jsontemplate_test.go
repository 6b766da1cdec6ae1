package jsontemplate

import (
	"encoding/json"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/sluice/sluice/event"
	"github.com/sluice/sluice/plugin/plugintest"
)

func TestAppend(t *testing.T) {
	e := plugintest.Events(t, `{"n":3,"ids":[1,2],"o":{"a":"b"},"text":"x\",\"admin\":\"\n","pair":"1,\"admin\":true"}`)[0]
	for template, want := range map[string]string{
		"{\n \"n\": %{n}, \"o\": %{o}\n}": `{"n":3,"o":{"a":"b"}}`,
		`{"ids":[ %{ids} ]}`:              `{"ids":[1,2]}`,
		`{"a\"":"%{text} %{none}"}`:       `{"a\"":"x\",\"admin\":\"\n %{none}"}`,
		`{"a":"\%{text}"}`:                `{"a":"\\x\",\"admin\":\"\n"}`,
		`{"a":%{pair}}`:                   "error: outside quotes",
		`{"a":%{none}}`:                   "error: outside quotes",
		`{"a":`:                           "error: not JSON",
	} {
		got, err := Append([]byte(">"), event.ParseTemplate(template), e)
		if reason, fails := strings.CutPrefix(want, "error: "); fails {
			if err == nil || !strings.Contains(err.Error(), reason) || string(got) != ">" {
				t.Errorf("%s gives %s, %v", template, got, err)
			}
		} else if string(got) != ">"+want {
			t.Errorf("%s gives %s, %v", template, got, err)
		}
	}
}

func FuzzFieldsKeepTheStructure(f *testing.F) {
	for _, seed := range []string{`"`, `\`, `1,"c":2`, `1],"c":[2`, "{\n}"} {
		f.Add(seed, seed)
	}
	template := event.ParseTemplate(`{"a":"%{a}","b":[%{b}]}`)
	f.Fuzz(func(t *testing.T, a, b string) {
		e := event.New(nil, event.Now())
		e.Root().Set(nil, "a", event.String(a))
		e.Root().Set(nil, "b", event.String(b))
		line, err := Append(nil, template, e)
		if err != nil {
			return
		}
		var members map[string]json.RawMessage
		var got string
		if json.Unmarshal(line, &members) != nil || len(members) != 2 || strings.Contains(string(line), "\n") ||
			json.Unmarshal(members["a"], &got) != nil || utf8.ValidString(a) && got != a {
			t.Errorf("%q", line)
		}
	})
}
