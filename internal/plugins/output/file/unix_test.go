//go:build unix

package file

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"github.com/sluice/sluice/plugin/plugintest"
)

func TestModes(t *testing.T) {
	dir := t.TempDir()
	in, _ := start(t, dir+"/a/b/out", `,"dir_mode":"0770","file_mode":384`)
	must(t, sendOne(t, in, "x"))
	for name, want := range map[string]fs.FileMode{"a": 0o770, "a/b": 0o770, "a/b/out": 0o600} {
		info, err := os.Stat(filepath.Join(dir, name))
		if must(t, err); info.Mode().Perm() != want {
			t.Errorf("%s has mode %v, want %v", name, info.Mode(), want)
		}
	}
}

func TestFIFO(t *testing.T) {
	path := filepath.Join(t.TempDir(), "fifo")
	must(t, unix.Mkfifo(path, 0o600))
	in, _ := start(t, path, text)
	for range 2 { // readers come and go
		if sendOne(t, in, "unread") == nil {
			t.Error("delivered with no reader")
		}
		r, err := os.OpenFile(path, os.O_RDONLY|syscall.O_NONBLOCK, 0)
		must(t, err)
		must(t, sendOne(t, in, "read"))
		got := make([]byte, 5)
		if _, err := io.ReadFull(r, got); err != nil || string(got) != "read\n" {
			t.Errorf("got %q, %v", got, err)
		}
		must(t, r.Close())
	}
}

func TestWaitingEndsWithTheContext(t *testing.T) {
	dir := t.TempDir()
	must(t, unix.Mkfifo(dir+"/full", 0o600))
	idle, err := os.OpenFile(dir+"/full", os.O_RDONLY|syscall.O_NONBLOCK, 0)
	must(t, err)
	defer idle.Close()
	locked, err := os.Create(dir + "/locked")
	must(t, err)
	defer locked.Close()
	must(t, unix.Flock(int(locked.Fd()), unix.LOCK_EX))
	for _, name := range []string{"full", "locked"} {
		in, _ := start(t, dir+"/"+name, text)
		events := plugintest.Events(t, `{"message":"`+strings.Repeat("x", 2<<20)+`"}`)
		ctx, cancel := context.WithTimeout(t.Context(), 50*time.Millisecond)
		if err := plugintest.Send(ctx, in, events)[0]; !errors.Is(err, context.DeadlineExceeded) {
			t.Errorf("%s: outcome %v", name, err)
		}
		cancel()
	}
}

// Two handles of one FIFO would mix the bytes of their events.
func TestAFileThatIsBeingWrittenIsNotOpenedTwice(t *testing.T) {
	dir := t.TempDir()
	must(t, unix.Mkfifo(dir+"/fifo", 0o600))
	reader, err := os.OpenFile(dir+"/fifo", os.O_RDWR, 0)
	must(t, err)
	defer reader.Close()
	in, _ := start(t, dir+"/%{to}", text+`,"max_open_files":1`)
	const size = 1 << 20
	done := make(chan error, 3)
	send := func(to, letter string) {
		events := plugintest.Events(t, `{"to":"`+to+`","message":"`+strings.Repeat(letter, size)+`"}`)
		go func() { done <- plugintest.Send(t.Context(), in, events)[0] }()
	}
	got := make([]byte, 2*(size+1))
	send("fifo", "a")
	_, err = io.ReadFull(reader, got[:1])
	must(t, err)
	send("other", "x")
	must(t, <-done)
	send("fifo", "b")
	files := in.Plugin.(*output).files
	for waits := false; !waits; time.Sleep(time.Millisecond) {
		must(t, files.turn.lock(t.Context()))
		waits = files.recent.Front() == files.byPath[dir+"/fifo"]
		files.turn.unlock()
	}
	for piece := range slices.Chunk(got[1:], 512) { // in small reads, so that the writers take turns
		_, err = io.ReadFull(reader, piece)
		must(t, err)
	}
	must(t, errors.Join(<-done, <-done))
	if string(got) != strings.Repeat("a", size)+"\n"+strings.Repeat("b", size)+"\n" {
		t.Error("the two events are mixed")
	}
}
