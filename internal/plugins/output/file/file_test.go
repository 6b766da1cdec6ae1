package file

import (
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"testing/synctest"
	"time"

	"github.com/sluice/sluice/internal/plugins/codec/jsonlines"
	"github.com/sluice/sluice/internal/plugins/codec/line"
	"github.com/sluice/sluice/plugin"
	"github.com/sluice/sluice/plugin/plugintest"
)

// faults are what the files of one output suffer.
type faults struct {
	full, noSync, noTruncate bool
	open, syncs              int
}

type faultyFile struct {
	*os.File
	*faults
}

func (f faultyFile) Write(p []byte) (int, error) {
	if f.full {
		n, _ := f.File.Write(p[:len(p)/2])
		return n, syscall.ENOSPC
	}
	return f.File.Write(p)
}

func (f faultyFile) Sync() error {
	if f.syncs++; f.noSync {
		return syscall.EIO
	}
	return nil
}

func (f faultyFile) Truncate(size int64) error {
	if f.noTruncate {
		return syscall.EIO
	}
	return f.File.Truncate(size)
}

func (f faultyFile) Close() error { f.open--; return f.File.Close() }

// text is the option that writes each message as a line.
const text = `,"codec":{"line":{"format":"%{message}"}}`

func loader(t testing.TB) *plugintest.Loader {
	return plugintest.NewLoader(t, Spec(), jsonlines.Spec(), line.Spec())
}

func start(t testing.TB, path, options string) (*plugintest.Instance, *faults) {
	in, f := plugintest.Start(t, loader(t), fmt.Sprintf(`{"path":%q%s}`, path, options)), new(faults)
	in.Plugin.(*output).files.openFile = func(path string, flag int, mode fs.FileMode) (osFile, error) {
		file, err := os.OpenFile(path, flag, mode)
		if err == nil {
			f.open++
		}
		return faultyFile{file, f}, err
	}
	return in, f
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// read returns the content of a file, unpacked if it is named .gz. One that is missing is empty.
func read(t testing.TB, path string) string {
	t.Helper()
	data, _ := os.ReadFile(path)
	if strings.HasSuffix(path, ".gz") && len(data) > 0 {
		r, err := gzip.NewReader(bytes.NewReader(data))
		must(t, err)
		data, err = io.ReadAll(r)
		must(t, err)
	}
	return string(data)
}

func wantFile(t testing.TB, path, want string) {
	t.Helper()
	if got := read(t, path); got != want {
		t.Errorf("%s holds %q, want %q", filepath.Base(path), got, want)
	}
}

func sendOne(t testing.TB, in *plugintest.Instance, message string) error {
	return plugintest.Send(t.Context(), in, plugintest.Events(t, fmt.Sprintf(`{"message":%q}`, message)))[0]
}

func TestContract(t *testing.T) {
	for name, c := range map[string]struct{ template, file, options string }{
		"fixed":    {"out", "out", ""},
		"template": {"%{+yyyy}/out", "2021/out", `,"sync":true`},
		"gzip":     {"out.gz", "out.gz", `,"gzip":true`},
	} {
		t.Run(name, func(t *testing.T) {
			plugintest.Output(t, func(t *testing.T) plugintest.Destination {
				dir := t.TempDir()
				in, f := start(t, filepath.Join(dir, c.template), c.options)
				return plugintest.Destination{
					Output:   in,
					Received: func() []string { return plugintest.Messages(t, read(t, filepath.Join(dir, c.file))) },
					Break:    func() func() { f.full = true; return func() { f.full = false } },
				}
			})
		})
	}
}

func TestAFailedWriteIsTakenBack(t *testing.T) {
	for name, fault := range map[string]faults{"full": {full: true}, "sync": {noSync: true}, "full, and no cut": {full: true, noTruncate: true}} {
		t.Run(name, func(t *testing.T) {
			path := filepath.Join(t.TempDir(), "out")
			in, f := start(t, path, text+`,"sync":true`)
			must(t, sendOne(t, in, "first"))
			*f = fault
			for range 2 {
				if sendOne(t, in, "second") == nil {
					t.Error("delivered")
				}
			}
			if !fault.noTruncate {
				wantFile(t, path, "first\n")
			}
			*f = faults{}
			must(t, sendOne(t, in, "second"))
			if wantFile(t, path, "first\nsecond\n"); f.syncs != 1 {
				t.Errorf("%d syncs", f.syncs)
			}
		})
	}
}

func TestEventTextStaysInTheFolder(t *testing.T) {
	outer := t.TempDir()
	dir := filepath.Join(outer, "logs")
	in, _ := start(t, dir+"/%{message}", text)
	good := []string{"a", "sub/b", "/rooted", "two..dots", strings.Repeat("n", 255)}
	bad := []string{"../out", "sub/../a", "..", ".", "", "new/", "nul\x00", strings.Repeat("n", 256), strings.Repeat("d/", 3000) + "x", "sub", "a/below"}
	for _, name := range slices.Concat(good, bad) {
		plugintest.Deliver(t, in, `{"message":`+strings.ReplaceAll(fmt.Sprintf("%q", name), `\x00`, `\u0000`)+`}`)
	}
	for _, name := range good {
		wantFile(t, filepath.Join(dir, name), name+"\n")
	}
	wantFile(t, filepath.Join(dir, "_filepath_failures"), strings.Join(bad, "\n")+"\n")
	if entries, _ := os.ReadDir(outer); len(entries) != 1 {
		t.Errorf("outside the folder: %v", entries)
	}
}

func TestOpenFilesAreCappedAndSwept(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		dir := t.TempDir()
		in, f := start(t, dir+"/%{message}", text+`,"max_open_files":2`)
		wantOpen := func(after time.Duration, want int) {
			t.Helper()
			time.Sleep(after)
			files := in.Plugin.(*output).files
			must(t, files.turn.lock(t.Context()))
			defer files.turn.unlock()
			if f.open != want {
				t.Errorf("%d files are open, want %d", f.open, want)
			}
		}
		plugintest.Deliver(t, in, `{"message":"a"}`, `{"message":"b"}`, `{"message":"c"}`, `{"message":"a"}`)
		wantOpen(15*time.Second, 2)
		must(t, sendOne(t, in, "a"))
		wantOpen(10*time.Second, 1)
		wantOpen(10*time.Second, 0)
		wantFile(t, dir+"/a", "a\na\na\n")
	})
}

func TestRotationAndDeletion(t *testing.T) {
	path := filepath.Join(t.TempDir(), "out")
	in, _ := start(t, path, text)
	must(t, sendOne(t, in, "old"))
	must(t, os.Rename(path, path+".1"))
	must(t, os.WriteFile(path, []byte("unfinished"), 0o600))
	must(t, sendOne(t, in, "new"))
	wantFile(t, path+".1", "old\n")
	wantFile(t, path, "unfinished\nnew\n")
	must(t, os.Remove(path))
	must(t, sendOne(t, in, "again"))
	wantFile(t, path, "again\n")

	in, _ = start(t, path, text+`,"create_if_deleted":false,"filename_failure":"out.failed"`)
	must(t, sendOne(t, in, "there"))
	wantFile(t, path, "again\nthere\n")
	must(t, os.Remove(path))
	must(t, sendOne(t, in, "gone"))
	wantFile(t, path+".failed", "gone\n")
}

func TestOverwrite(t *testing.T) {
	path := filepath.Join(t.TempDir(), "out")
	in, _ := start(t, path, text+`,"write_behavior":"overwrite"`)
	must(t, sendOne(t, in, "a long first line"))
	plugintest.Deliver(t, in, `{"message":"b"}`, `{"message":"c"}`)
	wantFile(t, path, "c\n")
}

func TestStandardOutputAndNull(t *testing.T) {
	var printed strings.Builder
	l := loader(t)
	l.Host.Stdout = &printed
	for _, path := range []string{"/dev/stdout", os.DevNull} {
		must(t, sendOne(t, plugintest.Start(t, l, `{"sync":true,"path":"`+path+`"`+text+`}`), path))
	}
	if printed.String() != "/dev/stdout\n" {
		t.Errorf("printed %q", &printed)
	}
}

func TestProblems(t *testing.T) {
	plugintest.WantProblem(t, plugintest.Problems(t, loader(t), `{"path":"/a%{b}/c"}`), plugin.CodeInvalidOption, "first folder")
	plugintest.WantProblem(t, plugintest.Problems(t, loader(t), `{"path":"a/"}`), plugin.CodeInvalidOption, "no file")
	plugintest.WantProblem(t, plugintest.Problems(t, loader(t), `{"path":"a","dir_mode":"rwx"}`), plugin.CodeInvalidOption, "octal")
	plugintest.WantProblem(t, plugintest.Problems(t, loader(t), `{"path":"a","file_mode":644}`), plugin.CodeSuspicious, "0644")
}

func TestATornGzipMemberIsCutAtStart(t *testing.T) {
	path := filepath.Join(t.TempDir(), "out.gz")
	in, _ := start(t, path, text+`,"gzip":true`)
	must(t, sendOne(t, in, "whole"))
	member, err := os.ReadFile(path)
	must(t, err)
	if !bytes.HasPrefix(member, []byte(memberHeader)) {
		t.Fatalf("a member starts with %q", member)
	}
	for n := range 2 * len(member) {
		must(t, os.WriteFile(path, bytes.Repeat(member, 2)[:n], 0o600))
		in, _ := start(t, path, text+`,"gzip":true`)
		kept := strings.Repeat("whole\n", n/len(member))
		wantFile(t, path, kept)
		must(t, sendOne(t, in, "next"))
		wantFile(t, path, kept+"next\n")
	}
	if aside, _ := filepath.Glob(path + ".*"); aside != nil {
		t.Errorf("saved %v", aside)
	}
}

func TestWhatOthersWroteIsNeverLost(t *testing.T) {
	var theirs bytes.Buffer
	zip := gzip.NewWriter(&theirs)
	_, err := io.WriteString(zip, "theirs\n")
	must(t, errors.Join(err, zip.Close()))
	for _, tail := range []string{"", theirs.String()[:theirs.Len()-8], "\x00\x00\x00\x00"} {
		path := filepath.Join(t.TempDir(), "out.gz")
		must(t, os.WriteFile(path, []byte(theirs.String()+tail), 0o600))
		in, _ := start(t, path, text+`,"gzip":true`)
		must(t, sendOne(t, in, "ours"))
		wantFile(t, path, "theirs\nours\n")
		aside, _ := filepath.Glob(path + ".torn-*")
		wantFile(t, strings.Join(aside, " "), tail)
	}

	path := filepath.Join(t.TempDir(), "out")
	must(t, os.WriteFile(path, []byte("plain\n"), 0o600))
	in, _ := start(t, path, `,"gzip":true`)
	if err := sendOne(t, in, "ours"); err == nil || !strings.Contains(err.Error(), "not a gzip file") {
		t.Errorf("outcome %v", err)
	}
	wantFile(t, path, "plain\n")
}

// stuckFile tells of a write, and makes it once it is told to.
type stuckFile struct {
	osFile
	writing chan struct{}
}

func (f stuckFile) Write(data []byte) (int, error) {
	f.writing <- struct{}{}
	<-f.writing
	return f.osFile.Write(data)
}

func TestAStuckWriteHoldsUpNoOtherFile(t *testing.T) {
	dir := t.TempDir()
	in, _ := start(t, dir+"/%{message}", text+`,"max_open_files":1`)
	writing, done := make(chan struct{}), make(chan error)
	in.Plugin.(*output).files.openFile = func(path string, flag int, mode fs.FileMode) (osFile, error) {
		file, err := os.OpenFile(path, flag, mode)
		if filepath.Base(path) == "stuck" {
			return stuckFile{file, writing}, err
		}
		return file, err
	}
	go func() { done <- sendOne(t, in, "stuck") }()
	<-writing
	must(t, sendOne(t, in, "other"))
	writing <- struct{}{}
	must(t, <-done)
	wantFile(t, filepath.Join(dir, "stuck"), "stuck\n")
	wantFile(t, filepath.Join(dir, "other"), "other\n")
}
