package sqlite

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// build has sqlite3 write a table of many pages, whose last changes are only in the log.
func build(t testing.TB) (file, wal []byte) {
	if _, err := exec.LookPath("sqlite3"); err != nil && os.Getenv("CI") == "" {
		t.Skip("sqlite3 is not installed")
	}
	cmd := exec.Command("sqlite3", "db")
	cmd.Dir = t.TempDir()
	cmd.Stdin = strings.NewReader(`PRAGMA page_size=512; PRAGMA journal_mode=WAL;
CREATE TABLE other (a); CREATE TABLE t (id INTEGER PRIMARY KEY, name TEXT, n INTEGER);
WITH RECURSIVE c(i) AS (SELECT 1 UNION ALL SELECT i+1 FROM c WHERE i < 40) INSERT INTO t SELECT i, printf('%.*c', i*30, 'x'), -i*i*i*i*i*i*i*i*i*i FROM c;
PRAGMA wal_checkpoint(RESTART);
UPDATE t SET n=7 WHERE id=1;
UPDATE t SET n=1 WHERE id=1;
.system cp db file && cp db-wal wal
`)
	if out, err := cmd.CombinedOutput(); err != nil {
		t.Fatal(err, string(out))
	}
	file, _ = os.ReadFile(filepath.Join(cmd.Dir, "file"))
	wal, _ = os.ReadFile(filepath.Join(cmd.Dir, "wal"))
	return file, wal
}

func TestRows(t *testing.T) {
	file, wal := build(t)
	torn := append([]byte{}, wal...)
	torn[walHeader+2*frameHeader+512+100]++
	for first, log := range map[int64][]byte{-1: nil, 7: torn, 1: wal} {
		rows, err := Rows(file, log, "t")
		if err != nil || len(rows) != 40 || rows[0].Int(2) != first {
			t.Fatalf("want %d first, got %d rows, %v: %.50v", first, len(rows), err, rows)
		}
		for i := int64(2); i <= 40; i++ {
			if row := rows[i-1]; row.Text(1) != strings.Repeat("x", int(i*30)) || row.Int(2) != -i*i*i*i*i*i*i*i*i*i {
				t.Errorf("row %d is %.50v", i, row)
			}
		}
	}
	if _, err := Rows(file[:len(file)/2], nil, "t"); err == nil {
		t.Error("half a database was read")
	}
}

func FuzzRows(f *testing.F) {
	file, wal := build(f)
	f.Add(file, wal)
	f.Fuzz(func(t *testing.T, file, wal []byte) {
		if rows, err := Rows(file, wal, "t"); err != nil && rows != nil {
			t.Error("rows came with an error")
		}
	})
}
