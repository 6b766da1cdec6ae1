//go:build unix

package file

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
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
