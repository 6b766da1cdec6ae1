package journald

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/sluice/sluice/event"
	"github.com/sluice/sluice/plugin"
	"github.com/sluice/sluice/plugin/plugintest"
)

const journalRemote = "/lib/systemd/systemd-journal-remote"

type rig struct {
	t            *testing.T
	dir, options string
	loader       *plugintest.Loader
	environment  []string
	written      int

	sink *plugintest.Sink
	stop func()
}

func newRig(t *testing.T, options string) *rig {
	dir := t.TempDir()
	return &rig{t: t, dir: dir, loader: plugintest.NewLoader(t, Spec()),
		options: fmt.Sprintf(`{"path":%q,"cursor_path":%q%s}`, dir, filepath.Join(dir, "cursor"), options)}
}

// write has systemd append entries to a file. Each is a message, and then any further fields.
func (r *rig) write(file string, entries ...string) {
	r.t.Helper()
	if _, err := os.Stat(journalRemote); err != nil && os.Getenv("CI") == "" {
		r.t.Skip("systemd-journal-remote is not installed")
	}
	var export strings.Builder
	for _, e := range entries {
		r.written++
		fmt.Fprintf(&export, "__REALTIME_TIMESTAMP=%d\n__MONOTONIC_TIMESTAMP=%d\n_BOOT_ID=%032d\nMESSAGE=%s\n\n", 1700000000_000000+r.written, r.written, 1, e)
	}
	path := filepath.Join(r.dir, file)
	_ = os.MkdirAll(filepath.Dir(path), 0o700)
	command := exec.Command(journalRemote, "--output", path, "-")
	command.Stdin, command.Env = strings.NewReader(export.String()), r.environment
	if out, err := command.CombinedOutput(); err != nil {
		r.t.Fatalf("%v: %s", err, out)
	}
}

func (r *rig) start() {
	in := plugintest.Start(r.t, r.loader, r.options)
	sink, stop := plugintest.RunUntilStopped(r.t, in)
	r.sink, r.stop = sink, func() {
		stop()
		if err := in.Plugin.(*input).Close(); err != nil {
			r.t.Error(err)
		}
	}
}

// want waits for all the events since the start. One with no message counts as its tag.
func (r *rig) want(messages ...string) []*event.Event {
	r.t.Helper()
	events := r.sink.Wait(len(messages))
	var got []string
	for _, e := range events {
		message, _ := e.Text(event.MustPath("message"))
		if e.HasTag(tagFailure) {
			message += tagFailure
		}
		got = append(got, message)
	}
	if !slices.Equal(got, messages) {
		r.t.Fatalf("got %.80q, want %.80q", got, messages)
	}
	return events
}

func TestBothLayoutsAreReadWhole(t *testing.T) {
	for _, compact := range []string{"0", "1"} {
		r := newRig(t, "")
		r.environment = []string{"SYSTEMD_JOURNAL_COMPACT=" + compact}
		messages := []string{strings.Repeat("packed ", 3000)}
		for i := range 2500 {
			messages = append(messages, strconv.Itoa(i))
		}
		file := fmt.Sprintf("%032d/system.journal", 7)
		r.write(file, messages...)
		data, _ := os.ReadFile(filepath.Join(r.dir, file))
		if isCompact := data[headerIncompatible]&flagCompact != 0; isCompact != (compact == "1") || strings.Contains(string(data), messages[0]) {
			t.Fatal("systemd did not write the kind of file that was asked for")
		}
		r.start()
		r.want(messages...)
	}
}

func TestFields(t *testing.T) {
	const entry = "hi\n_SYSTEMD_UNIT=a.service\nTAG=x\nTAG=y\nTAG=z\nRAW\n\x03\x00\x00\x00\x00\x00\x00\x00a\nb"
	const when, boot = `"@timestamp":"2023-11-14T22:13:20.000001Z"`, `"00000000000000000000000000000001"`
	for options, want := range map[string]string{
		``: `{` + when + `,"message":"hi","journald":{"_BOOT_ID":` + boot + `,"_SYSTEMD_UNIT":"a.service","TAG":["x","y","z"],"RAW":"a\nb"}}`,
		`,"record_tag":"host.*.log","lowercase":true,"strip_underscores":true,"max_fields":3`: `{"message":"hi","boot_id":` + boot +
			`,"systemd_unit":"a.service","@metadata":{` + when + `,"tag":"host.a.service.log"}}`,
	} {
		r := newRig(t, options)
		r.write("a.journal", entry)
		r.start()
		plugintest.WantEvents(t, r.sink.Wait(1), want)
	}
}

func TestMatches(t *testing.T) {
	for mode, want := range map[string][]string{"fields": {"a3", "b3", "last"}, "any": {"a3", "b3", "a6", "c3", "last"}, "all": {"last"}} {
		r := newRig(t, fmt.Sprintf(`,"matches":["U=a","U=b","P=3"],"match_mode":%q`, mode))
		r.write("a.journal", "a3\nU=a\nP=3", "b3\nU=b\nP=3", "a6\nU=a\nP=6", "c3\nU=c\nP=3", "none", "last\nU=a\nU=b\nP=3")
		r.start()
		r.want(want...)
	}
	plugintest.WantProblem(t, plugintest.Problems(t, plugintest.NewLoader(t, Spec()), `{"matches":["unit=a"]}`), plugin.CodeInvalidOption, "not a match")
}

func TestTheCursorFollowsAcknowledgementsThroughRotation(t *testing.T) {
	r := newRig(t, "")
	r.write("system.journal", "1")
	r.write("user-1000.journal", "2")
	r.write("system.journal", "3")
	r.start()
	plugintest.Ack(r.want("1", "2", "3"), nil)
	r.write("system.journal", "4")
	r.want("1", "2", "3", "4")
	if err := os.Rename(filepath.Join(r.dir, "system.journal"), filepath.Join(r.dir, "system@old.journal")); err != nil {
		t.Fatal(err)
	}
	r.write("system.journal", "5")
	plugintest.Ack(r.want("1", "2", "3", "4", "5")[4:], nil) // but not 4
	r.stop()

	r.start()
	plugintest.Ack(r.want("4", "5"), errors.New("given up"))
	plugintest.Ack(r.want("4", "5", "4", "5")[2:], nil)
	r.stop()
	r.write("user-1000.journal", "6")
	r.start()
	r.want("6")
}

func TestAStartAtTheEndIsRemembered(t *testing.T) {
	r := newRig(t, `,"start_position":"end"`)
	r.write("a.journal", "old")
	r.start()
	r.stop()
	r.write("a.journal", "while stopped")
	r.start()
	r.want("while stopped")
}

func TestSystemdsCursorIsFoundAndDeletedFilesAreForgotten(t *testing.T) {
	r := newRig(t, "")
	r.write("a.journal", "1", "2", "3")
	r.write("b.journal", "4")
	out, err := exec.Command("journalctl", "--directory", r.dir, "--show-cursor", "MESSAGE=2").Output()
	_, cursor, found := strings.Cut(strings.TrimSpace(string(out)), "-- cursor: ")
	if !found {
		t.Fatalf("%v: %s", err, out)
	}
	loaded, _ := plugintest.Load(t, r.loader, r.options)
	in := loaded[0].Plugin.(*input)
	defer in.Close()
	in.journal.scan(time.Now())
	in.journal.skip(laterThan(cursor))
	if err := os.Remove(filepath.Join(r.dir, "b.journal")); err != nil {
		t.Fatal(err)
	}
	in.journal.scan(time.Now().Add(time.Hour))
	if events, _ := in.read(); len(events) != 2 {
		t.Errorf("got %d events, want the third, and the fourth of the deleted file", len(events))
	}
	in.journal.scan(time.Now().Add(time.Hour))
	if n := in.journal.cursor().Object().Len(); n != 1 {
		t.Errorf("the cursor names %d files", n)
	}
}
