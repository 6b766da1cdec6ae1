package jdbc

import (
	"bytes"
	"errors"
	"os"
	"path/filepath"
	"testing"
	"testing/synctest"

	"github.com/sluice/sluice/event"
	"github.com/sluice/sluice/plugin"
	"github.com/sluice/sluice/plugin/plugintest"
)

// offline returns options that are loaded but never run.
func offline(more string) string {
	return `{"jdbc_connection_string":"jdbc:postgresql://localhost/db","statement":"SELECT ?",` + more + `}`
}

func TestCheckpointFormats(t *testing.T) {
	for name, want := range map[string]string{"format1-number": "42", "format1-time": "2020-06-07T08:09:10.123456Z"} {
		fixture, _ := os.ReadFile(filepath.Join("testdata", name))
		v, err := parseCheckpoint(string(fixture))
		c := checkpoint{path: filepath.Join(t.TempDir(), "new", name)}
		err = errors.Join(err, c.Save(v))
		if written, _ := os.ReadFile(c.path); v.Text() != want || err != nil || !bytes.Equal(written, fixture) {
			t.Errorf("%s: read %s, wrote %q: %v", name, v, written, err)
		}
	}
	for text, want := range map[string]string{
		"--- 7\n...\n": "7", "--- !ruby/object:BigDecimal '0:0.425e2'\n": "42.5", "": "null",
		"--- 2020-06-07 10:09:10.500000000 +02:00\n":                    `"2020-06-07T08:09:10.500Z"`,
		"--- !ruby/object:DateTime '2020-06-07 08:09:10.000000000 Z'\n": `"2020-06-07T08:09:10.000Z"`,
		"--- soon\n": "", versionPrefix + "2\n--- 7\n": "",
	} {
		if v, err := parseCheckpoint(text); (err != nil) != (want == "") || err == nil && string(v.AppendJSON(nil)) != want {
			t.Errorf("%q: got %s, %v; want %s", text, v, err, want)
		}
	}
}

func TestValueFollowsAcknowledgements(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		l := plugintest.NewLoader(t, Spec())
		theirs := checkpoint{path: filepath.Join(l.Host.DataDir, "plugins", "inputs", "jdbc", "logstash_jdbc_last_run")}
		if err := theirs.Save(event.Int(5)); err != nil {
			t.Fatal(err)
		}
		in := plugintest.Start(t, l, offline(`"use_column_value":true,"tracking_column":"id"`)).Plugin.(*input)
		m := in.mark
		query := func(from, to int64) func(error) {
			t.Helper()
			r, start := m.Begin()
			if !event.Equal(start, event.Int(from)) {
				t.Errorf("the run starts from %s, want %d", start, from)
			}
			defer m.End(r, event.Int(to))
			return m.Expect(r)
		}
		want := func(n int64) {
			t.Helper()
			synctest.Wait()
			if v, err := in.checkpoint.read(); !event.Equal(v, event.Int(n)) {
				t.Errorf("stored %s (%v), want %d", v, err, n)
			}
		}
		first, second, third, fourth := query(5, 10), query(10, 20), query(20, 30), query(30, 40)
		second(nil)
		want(5)
		first(nil)
		want(20)
		third(errors.New("given up"))
		fourth(nil)
		want(20)
		query(20, 50)(nil)
		want(50)
	})
}

func TestProblems(t *testing.T) {
	problems := plugintest.Problems(t, plugintest.NewLoader(t, Spec()), offline(`"use_prepared_statements":true,"schedule":"* * * * *","period":"1m",
		"charset":"latin-9000","jdbc_default_timezone":"Mars","jdbc_driver_library":"/missing.jar","last_run_metadata_path":"testdata"`))
	for _, text := range []string{"1 placeholders", "exclude each other", "latin-9000", "Mars", "not a folder"} {
		plugintest.WantProblem(t, problems, plugin.CodeInvalidOption, text)
	}
	plugintest.WantProblem(t, problems, plugin.CodeIgnored, "jdbc_driver_library")
}

func FuzzCheckpoint(f *testing.F) {
	f.Add("--- !ruby/object:BigDecimal '0:0.425e2'\n")
	f.Fuzz(func(t *testing.T, text string) {
		if v, err := parseCheckpoint(text); err == nil && !v.IsNull() && !v.IsNumber() && v.Kind() != event.KindTime {
			t.Errorf("got %s", v)
		}
	})
}
