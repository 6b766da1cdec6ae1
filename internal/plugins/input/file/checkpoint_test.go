//go:build unix

package file

import (
	"context"
	"crypto/md5"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"golang.org/x/sys/unix"

	"github.com/sluice/sluice/internal/eventops"
	"github.com/sluice/sluice/internal/store"
)

func TestOffsetFollowsTheAcknowledgedPrefix(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t, "a", beginning+`,"file_chunk_size":2`)
		r.add("a", "1\n2\n3\n4\n")
		r.start()
		events := r.look()
		for _, step := range [][2]int{{1, 0}, {3, 0}, {0, 4}, {2, 8}} {
			eventops.Release(events[step[0]:][:1], nil)
			time.Sleep(100 * time.Millisecond)
			s, err := readJournal(store.OS{}, r.in.watcher.book.journal.path)
			if r.must(err); s.records[0].offset != int64(step[1]) {
				t.Errorf("after event %d the stored offset is %d, not %d", step[0], s.records[0].offset, step[1])
			}
		}
		r.stop()
	})
}

func TestEventsThatAreGivenUpAreReadAgain(t *testing.T) {
	r := newRig(t, "a", beginning+`,"file_chunk_size":2`)
	r.add("a", "1\n2\n")
	r.start()
	events := r.look()
	eventops.Release(events[:1], nil)
	eventops.Release(events[1:], errors.New("given up"))
	r.want("2")
}

func TestPendingLinesStayBehindTheOffset(t *testing.T) {
	r := newRig(t, "a", beginning+joined)
	r.add("a", "a\n b\nc\n\n d\n ha")
	r.start()
	r.want("a\n b")
	r.stop() // as in a crash, nothing is flushed
	r.start()
	r.add("a", "lf\ne\n f\ng")
	r.want("c\n d\n half")

	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	r.must(r.in.Run(ctx, r.sink))
	r.want("e\n f")
	r.stop()
	r.start()
	r.add("a", "h\ni\n")
	r.want("gh")
}

func TestRestart(t *testing.T) {
	for name, c := range map[string]struct{ options, glob, want string }{
		"same":          {beginning, "*.log", "2"},
		"path edited":   {beginning, "a.*", "2"},
		"null device":   {beginning + `,"sincedb_path":"/dev/null"`, "*.log", "1|2"},
		"named sincedb": {beginning + `,"sincedb_path":"DIR/since"`, "a.*", "2"},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t, "*.log", "")
			r.options = strings.Replace(c.options, "DIR", r.dir, 1)
			r.add("a.log", "1\n")
			r.start()
			r.want("1")
			r.stop()
			r.add("a.log", "2\n")
			r.glob = c.glob
			r.start()
			r.want(c.want)
		})
	}
}

func TestFileThatAppearsWhileDownIsReadWhole(t *testing.T) {
	r := newRig(t, "*", "")
	r.start()
	r.stop()
	r.add("a", "1\n")
	r.start()
	r.want("1")
}

func TestFolderIsLocked(t *testing.T) {
	r := newRig(t, "a", "")
	r.start()
	if err := r.in.place.open(store.OS{}, newBook(new(troubles), 0), r.in.env.Log); !errors.Is(err, store.ErrLocked) {
		t.Errorf("got %v", err)
	}
}

func TestTakesUpFromLogstash(t *testing.T) {
	for _, kind := range []string{"named", "default", "four columns", "rotated", "another file's inode", "new device"} {
		t.Run(kind, func(t *testing.T) {
			r := newRig(t, "my app.log", "")
			r.add("my app.log", "1\n2\n")
			info, err := os.Stat(r.path("my app.log"))
			r.must(err)
			id, sincedb, want := identify("", info), r.path("since"), "2"
			rest := " 1700000000.25 " + r.path("my app.log")
			switch r.options = fmt.Sprintf(`,"sincedb_path":%q`, sincedb); kind {
			case "default":
				r.options = ""
				sincedb = filepath.Join(r.loader.Host.DataDir, fmt.Sprintf("plugins/inputs/file/.sincedb_%x", md5.Sum([]byte(r.path(r.glob)))))
			case "four columns":
				rest = ""
			case "rotated":
				r.rename("my app.log", "my app.log.1")
				r.set("my app.log", "3\n")
				want = "2|3"
			case "another file's inode":
				rest, want, r.options = " 1700000000.25 /other.log", "1|2", r.options+beginning
			case "new device":
				id.device++
			}
			text := fmt.Sprintf("junk\n%d %d %d 2%s\n", id.inode, unix.Major(id.device), unix.Minor(id.device), rest)
			r.must(errors.Join(os.MkdirAll(filepath.Dir(sincedb), 0o755), os.WriteFile(sincedb, []byte(text), 0o644)))
			for _, want := range []string{want, ""} {
				r.start()
				r.want(want)
				r.stop()
			}
			if after, _ := os.ReadFile(sincedb); string(after) != text {
				t.Errorf("the sincedb is now %q", after)
			}
		})
	}
}

func TestVersion1Fixture(t *testing.T) {
	const text = "first line\nsecond line\n"
	m, _ := markOf(strings.NewReader(text), int64(len(text)))
	want := []*record{
		{serial: 1, id: identity{2049, 77}, mark: m, offset: 11, path: "/var/log/a.log", origin: "/mnt/log/a.log", since: 1700000000e9, extent: m.end},
		{serial: 3, id: identity{2049, 79}, path: "/var/log/\xff.gz", flags: rotated | retired | completed | packed},
	}
	s, err := readJournal(store.OS{}, "testdata/v1/checkpoints")
	if err != nil || s.damaged || !reflect.DeepEqual(s.records, want) {
		t.Errorf("got %+v, %v", s, err)
	}
}

func TestVersion2Fixture(t *testing.T) {
	want := []*record{{
		serial: 1, id: identity{2049, 77}, mark: mark{23, 5, 6}, offset: 11, path: "/var/log/a.csv", origin: "/mnt/log/a.csv",
		since: 1700000000e9, extent: 300, header: "item,count",
	}}
	s, err := readJournal(store.OS{}, "testdata/v2/checkpoints")
	if err != nil || s.damaged || !reflect.DeepEqual(s.records, want) {
		t.Errorf("got %+v, %v", s, err)
	}
}

func TestDamagedJournal(t *testing.T) {
	data, err := os.ReadFile("testdata/v1/checkpoints")
	if err != nil {
		t.Fatal(err)
	}
	path := filepath.Join(t.TempDir(), journalName)
	read := func(data []byte) (saved, error) {
		if err := os.WriteFile(path, data, 0o644); err != nil {
			t.Fatal(err)
		}
		return readJournal(store.OS{}, path)
	}
	for cut := range len(data) {
		if s, err := read(data[:cut]); err != nil || s.at == 0 || len(s.records) > 0 && s.records[0].offset != 0 {
			t.Fatalf("cut at %d: %+v, %v", cut, s, err)
		}
	}
	if _, err := read(store.AppendFrame(data, 0, store.Frame{Version: 3})); err == nil || !strings.Contains(err.Error(), "version 3") {
		t.Errorf("a later version gave %v", err)
	}
}

func FuzzRecords(f *testing.F) {
	f.Add([]byte("12 8 1 40 1700000000.5 /a b.gz\n"))
	f.Add((&record{serial: 1, path: "a", origin: "b", offset: 300}).append(nil))
	f.Fuzz(func(t *testing.T, data []byte) {
		records, _ := parseSincedb(strings.ReplaceAll(string(data), "/", "_"))
		if r, _ := parseRecord(data, 1+len(data)%2); r != nil {
			records = append(records, r)
		}
		for _, r := range records {
			if again, rest := parseRecord(r.append(nil), journalVersion); again == nil || *again != *r || len(rest) > 0 {
				t.Errorf("%+v came back as %+v", r, again)
			}
		}
	})
}
