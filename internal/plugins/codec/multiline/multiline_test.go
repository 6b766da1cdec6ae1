package multiline

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/sluice/sluice/event"
	"github.com/sluice/sluice/internal/graph"
	"github.com/sluice/sluice/internal/plugins/filter/grok"
	"github.com/sluice/sluice/internal/text/framing"
	"github.com/sluice/sluice/internal/text/stream"
	"github.com/sluice/sluice/plugin"
	"github.com/sluice/sluice/plugin/plugintest"
)

const indented = `{"pattern":"^\\s","what":"previous"`

func load(t testing.TB, options string) plugin.Codec {
	return plugintest.Codec(t, plugintest.NewLoader(t, Spec()), options)
}

func TestJoining(t *testing.T) {
	dir := t.TempDir()
	if err := os.WriteFile(filepath.Join(dir, "mine"), []byte("MORE ^\\+\n"), 0o644); err != nil {
		t.Fatal(err)
	}
	for name, c := range map[string][]string{
		"previous": {indented + `}`, "a\r\n b\n c\nd", `{"message":"a\n b\n c","tags":["multiline"]}`, `{"message":"d"}`},
		"next":     {`{"pattern":"\\\\$","what":"next","multiline_tag":""}`, "a\\\nb\nc\n", `{"message":"a\\\nb"}`, `{"message":"c"}`},
		"negate": {`{"pattern":"^%{INT} ","negate":true,"what":"previous"}`, "1 a\n\nb\n2 c\n",
			`{"message":"1 a\n\nb","tags":["multiline"]}`, `{"message":"2 c"}`},
		"max_lines": {indented + `,"max_lines":2}`, "a\n b\n c\n d\n",
			`{"message":"a\n b\n c","tags":["multiline","multiline_codec_max_lines_reached"]}`, `{"message":" d"}`},
		"max_bytes": {indented + `,"max_bytes":4}`, "a\n b\n c\n d\n",
			`{"message":"a\n b\n c","tags":["multiline","multiline_codec_max_bytes_reached"]}`, `{"message":" d"}`},
		"bad bytes tag their own event": {indented + `}`, "a\n\xff\n", `{"message":"a"}`, `{"message":"\\xFF","tags":["_charsetfailure"]}`},
		"charset":                       {indented + `,"charset":"ISO-8859-1"}`, "\xe9\n", `{"message":"é"}`},
		"ECS":                           {indented + `,"ecs_compatibility":"v8"}`, "a\n", `{"message":"a","event":{"original":"a"}}`},
		"patterns_dir": {`{"pattern":"%{MORE}","what":"previous","patterns_dir":` + strconv.Quote(dir) + `}`, "a\n+b\n",
			`{"message":"a\n+b","tags":["multiline"]}`},
	} {
		t.Run(name, func(t *testing.T) { plugintest.WantStream(t, load(t, c[0]), c[1], c[2:]...) })
	}
}

func TestMistakesHaveTheCodesThatGrokGivesThem(t *testing.T) {
	dir, doubling := t.TempDir(), "P0 ab\n"
	for i := range 40 {
		doubling += fmt.Sprintf("P%d %%{P%d}%%{P%[2]d}\n", i+1, i)
	}
	for name, text := range map[string]string{"doubling": doubling, "latin1": "CAFE caf\xe9\n"} {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	for _, c := range []struct {
		pattern, files string
		want           plugin.Code
	}{
		{"%{NOPE}", "doubling", graph.CodeUnknownPattern},
		{"(", "doubling", plugin.CodeInvalidOption},
		{"%{P40}", "doubling", plugin.CodeLimit},
		{"a", "latin1", plugin.CodeEncoding},
		{"a", "absent", plugin.CodeMissingFile},
		{"a", "[", plugin.CodeInvalidOption},
	} {
		files := filepath.Join(dir, c.files)
		for name, problems := range map[string]plugin.Problems{
			"multiline": plugintest.Problems(t, plugintest.NewLoader(t, Spec()), fmt.Sprintf(`{"pattern":%q,"patterns_dir":%q,"what":"next"}`, c.pattern, files)),
			"grok":      plugintest.Problems(t, plugintest.NewLoader(t, grok.Spec()), fmt.Sprintf(`{"match":{"message":%q},"patterns_dir":%q}`, c.pattern, files)),
		} {
			if len(problems) != 1 || problems[0].Code != c.want {
				t.Errorf("%s, %s with %s: want %s, got %+v", name, c.pattern, c.files, c.want, problems)
			}
		}
	}
}

func TestEventSpansMessages(t *testing.T) {
	var b event.Batch
	j, since := framing.AsJoiner(load(t, indented+`}`).NewDecoder()), event.Now()
	for _, message := range []string{"a", "", " b\n c\n", "next"} {
		j.Join(&b, message)
	}
	plugintest.WantEvents(t, plugintest.Restamp(b.Events, since), `{"message":"a\n b\n c","tags":["multiline"]}`)
	if j.Held() != len("next") {
		t.Errorf("holds %d bytes", j.Held())
	}
}

func TestAutoFlushKeepsTheUnfinishedLine(t *testing.T) {
	c := load(t, indented+`,"auto_flush_interval":2}`)
	synctest.Test(t, func(t *testing.T) {
		r, w := io.Pipe()
		got := make(chan string, 9)
		go func() {
			_ = stream.Read(t.Context(), r, c.NewDecoder(), stream.Route{Push: func(events []*event.Event) error {
				got <- texts(events)
				return nil
			}})
		}()
		start := time.Now()
		_, _ = io.WriteString(w, "a\n")
		time.Sleep(time.Second)
		_, _ = io.WriteString(w, " b\nha")
		if text := <-got; text != "a\n b|" || time.Since(start) != 3*time.Second {
			t.Errorf("got %q after %s", text, time.Since(start))
		}
		_, _ = io.WriteString(w, "lf\n")
		w.Close()
		if text := <-got; text != "half|" {
			t.Errorf("got %q", text)
		}
	})
}

func texts(events []*event.Event) (all string) {
	for _, e := range events {
		text, _ := e.Text(event.PathOf("message"))
		all += text + "|"
	}
	return all
}

// FuzzHeld stops anywhere, and resumes as far back as Held says: no event may differ.
func FuzzHeld(f *testing.F) {
	const seed = "a\r\n b\n\nc\xff\n d\n e\nf"
	for cut := range len(seed) {
		f.Add(seed, uint(cut))
	}
	c := load(f, indented+`,"max_lines":3}`)
	f.Fuzz(func(t *testing.T, text string, at uint) {
		if strings.ContainsAny(strings.ToValidUTF8(text, ""), "\uFEFF\x00") || strings.Contains(text, "\xfe") {
			return // a byte order mark has to be given again
		}
		var b event.Batch
		d, cut := c.NewDecoder(), int(at%uint(len(text)+1))
		d.Decode(&b, text[:cut/2])
		d.Decode(&b, text[cut/2:cut])
		got := texts(b.Events) + texts(plugintest.Decode(t, c, text[cut-d.Held():]))
		if want := texts(plugintest.Decode(t, c, text)); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	})
}
