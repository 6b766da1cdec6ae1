package store_test

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/sluice/sluice/internal/store"
	"github.com/sluice/sluice/internal/store/storetest"
)

const salt = 7

// frames returns a file of frames numbered from 0, and where each ends.
func frames(payloads ...[]byte) (file []byte, ends []int) {
	for i, p := range payloads {
		file = store.AppendFrame(file, salt, store.Frame{Version: 1, Seq: uint64(i), Payload: p})
		ends = append(ends, len(file))
	}
	return file, ends
}

func scan(t *testing.T, file []byte) (seqs []uint64, damage []store.Damage) {
	t.Helper()
	r := store.Reader{File: bytes.NewReader(file), Salt: salt, Limit: int64(len(file))}
	for covered := int64(0); ; {
		f, err := r.Next()
		if d, ok := errors.AsType[*store.Damage](err); ok && d.Offset == covered && d.Length > 0 {
			damage, covered = append(damage, *d), covered+d.Length
		} else if err == nil {
			seqs, covered = append(seqs, f.Seq), covered+store.HeaderSize+int64(len(f.Payload))
		} else if errors.Is(err, io.EOF) && covered == int64(len(file)) {
			return seqs, damage
		} else {
			t.Fatalf("at %d of %d: %v", covered, len(file), err)
		}
	}
}

func TestFrameLayoutIsFixed(t *testing.T) {
	want := store.Frame{Version: 1, Kind: 2, Count: 3, Seq: 4, Time: -5, Payload: []byte("six")}
	data := store.AppendFrame(nil, salt, want)
	if got := fmt.Sprintf("%x", data); got != "f5534c510102030000000400000000000000fbffffffffffffff03000000000000004517a229d689da6d736978" {
		t.Errorf("the frame is %s", got)
	}
	if got, ok := store.ParseFrame(data, salt); !ok || !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v", got)
	}
	if _, ok := store.ParseFrame(data, salt+1); ok {
		t.Error("another salt was accepted")
	}
}

func TestEveryBitFlipCostsOneFrame(t *testing.T) {
	lookalike := store.AppendFrame(nil, 0, store.Frame{Seq: 99})
	file, ends := frames([]byte("first"), lookalike, nil, []byte("last"))
	for bit := range 8 * len(file) {
		bad := slices.Clone(file)
		bad[bit/8] ^= 1 << (bit % 8)
		hit, _ := slices.BinarySearch(ends, bit/8+1)
		seqs, damage := scan(t, bad)
		if want := slices.Delete([]uint64{0, 1, 2, 3}, hit, hit+1); !slices.Equal(seqs, want) || len(damage) != 1 || damage[0].Torn {
			t.Fatalf("bit %d: frames %v, damage %v", bit, seqs, damage)
		}
	}
}

func TestTornTailKeepsThePrefix(t *testing.T) {
	file, ends := frames([]byte("first"), []byte("second"))
	for size := 1; size <= len(file); size++ {
		whole, _ := slices.BinarySearch(ends, size+1)
		seqs, damage := scan(t, file[:size])
		if torn := len(damage) == 1 && damage[0].Torn; len(seqs) != whole || torn == slices.Contains(ends, size) {
			t.Fatalf("size %d: frames %v, damage %v", size, seqs, damage)
		}
	}
}

func TestFramesAreFoundAcrossReads(t *testing.T) {
	file, _ := frames(make([]byte, 100_000), []byte("small"))
	for gap := 64<<10 - 50; gap < 64<<10+5; gap++ {
		if seqs, damage := scan(t, append(make([]byte, gap), file...)); len(seqs) != 2 || len(damage) != 1 {
			t.Fatalf("gap %d: frames %v, damage %v", gap, seqs, damage)
		}
	}
	if seqs, damage := scan(t, append(file, make([]byte, 200_000)...)); len(seqs) != 2 || len(damage) != 1 || !damage[0].Torn {
		t.Errorf("zeros at the end: frames %v, damage %v", seqs, damage)
	}
}

func FuzzReader(f *testing.F) {
	file, _ := frames([]byte("first"), nil)
	f.Add(file)
	f.Fuzz(func(t *testing.T, file []byte) { scan(t, file) })
}

func TestLock(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "a", "b")
	held, err := store.Acquire(store.OS{}, dir)
	if err != nil {
		t.Fatal(err)
	}
	if _, err = store.Acquire(store.OS{}, dir); !errors.Is(err, store.ErrLocked) || !strings.Contains(err.Error(), fmt.Sprint("process ", os.Getpid())) {
		t.Errorf("a second lock gave %v", err)
	}
	held.Close()
	if held, err = store.Acquire(store.OS{}, dir); err != nil {
		t.Fatal(err)
	}
	held.Close()
}

func TestName(t *testing.T) {
	for id, want := range map[string]string{
		"main-queue": "main-queue", "A_b.c": "A_b.c", "": "%", "..": "%2E%2E", `a/b\c`: "a%2Fb%5Cc", "%2F": "%252F", "é": "%C3%A9", "Nul.x": "%4Eul.x", "com1": "%63om1",
	} {
		if got := store.Name(id); got != want {
			t.Errorf("Name(%q) = %q, want %q", id, got, want)
		}
	}
	long := strings.Repeat("x", 300)
	if a, b := store.Name(long+"a"), store.Name(long+"b"); a == b || len(a) > 200 {
		t.Errorf("long ids gave %q and %q", a, b)
	}
}

func TestWriteFileIsAtomicAtEveryStep(t *testing.T) {
	path := filepath.Join("d", "state")
	for seed := range uint64(200) {
		disk := storetest.New()
		disk.Put(path, []byte("old"))
		calls := 0
		var next *storetest.FS
		disk.Hook(func(storetest.Op, string) error {
			if calls++; calls == int(seed%7) {
				next = disk.PowerLoss(seed)
			}
			return nil
		})
		err := store.WriteFile(disk, path, []byte("newer"))
		if next == nil {
			next = disk.PowerLoss(0)
		}
		if got, _ := store.ReadFile(next, path); string(got) != "newer" && (err == nil || string(got) != "old") {
			t.Fatalf("seed %d: read %q after %v", seed, got, err)
		}
	}
}

func TestPowerLossDropsWhatWasNotSynced(t *testing.T) {
	disk := storetest.New()
	kept, unnamed := filepath.Join("d", "kept"), filepath.Join("d", "unnamed")
	disk.Put(kept, []byte("a"))
	f, _ := disk.Edit(kept)
	g, _ := disk.Create(unnamed)
	_, _ = f.WriteAt([]byte("b"), 1)
	disk.Hook(func(storetest.Op, string) error { return syscall.EIO })
	failed := f.Sync()
	disk.Hook(nil)
	if failed == nil || f.Sync() != nil || g.Sync() != nil {
		t.Fatal("only the first sync should fail")
	}
	_, _ = f.WriteAt([]byte("c"), 2)
	disk = disk.Kill()
	if got, _ := store.ReadFile(disk, kept); string(got) != "abc" {
		t.Errorf("after a kill: %q", got)
	}
	disk = disk.PowerLoss(0)
	if got, _ := store.ReadFile(disk, kept); string(got) != "a" {
		t.Errorf("after a power loss: %q", got)
	}
	if _, err := disk.Open(unnamed); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("a name that was never synced gave %v", err)
	}
}
