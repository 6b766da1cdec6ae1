package file

import (
	"fmt"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/sluice/sluice/event"
	lang "github.com/sluice/sluice/internal/lang/record"
	"github.com/sluice/sluice/plugin/plugintest"
)

// tailOnce reads the working folder's files to their ends, and gives each record as its tag and fields.
func tailOnce(t *testing.T, options string) string {
	t.Helper()
	in := plugintest.Start(t, plugintest.NewLoader(t, TailSpec()), `{"exit_on_eof":true,`+options+`}`)
	sink := plugintest.NewSink(in)
	if err := in.Plugin.(*input).Run(t.Context(), sink); err != nil {
		t.Fatal(err)
	}
	var got []string
	for _, e := range sink.Wait(0) {
		got = append(got, lang.Tag(e)+" "+string(e.AppendJSON(nil)))
	}
	plugintest.Ack(sink.Wait(0), nil)
	if err := in.Plugin.(*input).Close(); err != nil {
		t.Fatal(err)
	}
	return strings.Join(got, "\n")
}

func inFolder(t *testing.T) *rig {
	r := newRig(t, "", "")
	t.Chdir(r.dir)
	return r
}

func TestTail(t *testing.T) {
	const dated = `"multiline_parsers":[{"rules":[["start_state","/^\\d/","more"],["more","/^ /","more"]]}]`
	for name, c := range map[string]struct{ options, text, want string }{
		"keys": {`"key":"m","path_key":"p","offset_key":"o","tag":"t.*","skip_empty_lines":true`, "\r\nb\n",
			`t.logs.a.log {"p":"./logs/a.log","o":2,"m":"b"}`},
		"tag_regex":  {`"tag":"<dir>-<none>","tag_regex":"(?<dir>\\w+)/a"`, "x\n", `logs-_ {"log":"x"}`},
		"skip":       {`"long_lines":"skip","max_line_bytes":3`, "four\ntwo\n", `tail {"log":"two"}`},
		"cut":        {`"long_lines":"cut","max_line_bytes":4`, "café\n", `tail {"log":"caf"}`},
		"keep":       {`"max_line_bytes":3`, "four", `tail {"log":"four"}`},
		"charset":    {`"charset":"CP1252"`, "caf\xe9\n", `tail {"log":"café"}`},
		"bad bytes":  {`"key":"log"`, "caf\xe9\n", `tail {"log":"caf\\xE9"}`},
		"rules":      {dated, "x\n\n1\n a\n2\n", `tail {"log":"x\n"}` + "\n" + `tail {"log":"1\n a\n"}` + "\n" + `tail {"log":"2\n"}`},
		"endswith":   {`"multiline_parsers":[{"type":"endswith","match_string":";;"}]`, "a\n\nb;;\n", `tail {"log":"a\nb;;\n"}`},
		"cri pieces": {`"multiline_parsers":["docker","cri"]`, "t stdout P caf\xc3\nt stdout F \xa9\nodd\n", `tail {"time":"t","stream":"stdout","_p":"P","log":"café"}` + "\n" + `tail {"log":"odd"}`},
		"parser":     {`"parser":{"format":"json"},"offset_key":"o"`, `{"n":1}` + "\nx\n", `tail {"n":1,"o":0}` + "\n" + `tail {"o":8,"log":"x"}`},
		"first and further lines": {`"first_line_parser":{"format":"regex","regex":"^A(?<a>.*)"},"line_parsers":[{"format":"regex","regex":"^B(?<b>.*)"}]`,
			"x\nA1\n\ny\nB2\nz\nA3\n", `tail {"log":"x"}` + "\n" + `tail {"a":"1\n\ny","b":"2\nz"}` + "\n" + `tail {"a":"3"}`},
		"docker_mode": {`"docker_mode":true`, `{"log":"a","n":1}` + "\n" + `{"log":"b\n","n":2}` + "\n",
			`tail {"log":"{\"log\":\"ab\\n\",\"n\":2}"}`},
	} {
		t.Run(name, func(t *testing.T) {
			r := inFolder(t)
			r.set("logs/a.log", c.text)
			r.set("logs/debug.log", "left out\n")
			got := tailOnce(t, `"path":"./logs/*.log","exclude_path":"*bug*","read_from_head":true,`+c.options)
			if got != c.want {
				t.Errorf("got\n%s\nwant\n%s", got, c.want)
			}
		})
	}
}

func TestTailUnpacksWhatItsPathMatches(t *testing.T) {
	inFolder(t).set("a.gz", zipped("x\n"))
	if got := tailOnce(t, `"path":"*.gz","read_from_head":true`); got != `tail {"log":"x"}` {
		t.Errorf("got %s", got)
	}
}

func TestTakingUpFromFluentBit(t *testing.T) {
	if _, err := exec.LookPath("sqlite3"); err != nil && os.Getenv("CI") == "" {
		t.Skip("sqlite3 is not installed")
	}
	const (
		read = "0123456789012345678901234567890\n"
		// marker is what Fluent Bit 5.1.1 stores for those bytes.
		marker = int64(-5150933076791134469)
	)
	r := inFolder(t)
	sql := `PRAGMA journal_mode=WAL; CREATE TABLE in_tail_files (id INTEGER PRIMARY KEY, name TEXT NOT NULL, offset INTEGER, inode INTEGER,
created INTEGER, rotated INTEGER DEFAULT 0, offset_marker INTEGER DEFAULT 0, offset_marker_size INTEGER DEFAULT 0);`
	row := func(name, text string, rotated int) {
		r.set(name, text)
		info, err := os.Stat(name)
		r.must(err)
		sql += fmt.Sprintf("INSERT INTO in_tail_files VALUES (NULL, '%s', 32, %d, %d, %d, %d, 32);\n",
			r.path(name), identify(name, info).inode, time.Now().Unix()-60, rotated, marker)
	}
	row("done.log", read, 0)
	row("grown.log", read+"grown\n", 0)
	row("reused.log", "x"+read[1:], 0)
	row("known.log.1", read+"rotated before\n", 1)
	row("known.log", read, 0)
	row("moved.log", read+"rotated since\n", 0)
	r.rename("moved.log", "moved.log.1")
	r.set("moved.log", "successor\n")
	r.set("new.log", "new\n")
	cmd := exec.Command("sqlite3", "live")
	cmd.Stdin = strings.NewReader(sql + ".system cp live tail.db && cp live-wal tail.db-wal\n") // as after a kill
	r.must(cmd.Run())

	options := fmt.Sprintf(`"path":%q,"db":"tail.db"`, r.path("*.log"))
	got := tailOnce(t, options)
	want := []string{"grown", "x" + read[1:31], "rotated before", "rotated since", "successor", "new"}
	for _, line := range want {
		if !strings.Contains(got, `{"log":`+string(event.AppendJSONString(nil, line))) || strings.Count(got, "\n") != len(want)-1 {
			t.Fatalf("got\n%s\nwant %q", got, want)
		}
	}
	if got := tailOnce(t, options); got != "" {
		t.Errorf("the second start read %s", got)
	}
}

func TestADamagedDatabaseIsAnError(t *testing.T) {
	inFolder(t).set("tail.db", strings.Repeat("junk", 100))
	loaded, _ := plugintest.Load(t, plugintest.NewLoader(t, TailSpec()), `{"path":"*.log","db":"tail.db"}`)
	if err := loaded[0].Plugin.(*input).Start(t.Context()); err == nil || !strings.Contains(err.Error(), "tail.db: it is not an SQLite database") {
		t.Errorf("got %v", err)
	}
}
