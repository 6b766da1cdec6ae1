package journald

import (
	"bytes"
	"encoding/binary"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/pierrec/lz4/v4"
	"github.com/ulikunitz/xz"

	"github.com/sluice/sluice/plugin/plugintest"
)

type payload struct {
	flags byte
	data  []byte
}

// smallFile is a journal file with the id 01..., and an entry for each payload. It has no hash tables.
func smallFile(payloads ...payload) []byte {
	data := append([]byte(signature), make([]byte, headerBytes-len(signature))...)
	put := func(at, n int) { binary.LittleEndian.PutUint64(data[at:], uint64(n)) }
	object := func(kind byte, size int) (at int) {
		at, data = len(data), append(data, make([]byte, size)...)
		data[at] = kind
		put(at+objectSize, size)
		return at
	}
	list := object(objectEntryArray, arrayItems+8*len(payloads))
	put(headerFileID, 1)
	put(headerEntries, len(payloads))
	put(headerEntryArray, list)
	for i, p := range payloads {
		field := object(objectData, dataPayload+len(p.data))
		data[field+1] = p.flags
		copy(data[field+dataPayload:], p.data)
		entry := object(objectEntry, entryItems+16)
		put(entry+entryItems, field)
		put(list+arrayItems+8*i, entry)
	}
	return data
}

func plain(message string) payload { return payload{0, []byte("MESSAGE=" + message)} }

func packed(t testing.TB, message string) (withLZ4, withXZ payload) {
	text := plain(message).data
	block := make([]byte, lz4.CompressBlockBound(len(text)))
	n, _ := lz4.CompressBlock(text, block, nil)
	var stream bytes.Buffer
	w, err := xz.WriterConfig{NoCheckSum: true, DictCap: 1 << 16}.NewWriter(&stream)
	if err != nil {
		t.Fatal(err)
	}
	_, _ = w.Write(text)
	_ = w.Close()
	return payload{packedLZ4, append(binary.LittleEndian.AppendUint64(nil, uint64(len(text))), block[:n]...)}, payload{packedXZ, stream.Bytes()}
}

func put(t *testing.T, path string, data []byte) {
	if err := os.WriteFile(path, data, 0o600); err != nil {
		t.Fatal(err)
	}
}

func TestDamageCostsOnlyWhatItTouches(t *testing.T) {
	long := strings.Repeat("ab", 400)
	goodLZ4, goodXZ := packed(t, long)
	hugeLZ4, hugeXZ := packed(t, long+long+long)
	data := smallFile(plain("lost"), goodLZ4, goodXZ, hugeLZ4, hugeXZ, payload{packedZstd, []byte("junk")}, payload{0, []byte("no name")}, plain("a\xffb"))
	data[number(data, headerBytes+arrayItems)] = 0 // the first entry's kind
	r := newRig(t, "")
	r.loader.Host.Limits.EventBytes = 2000
	put(t, filepath.Join(r.dir, "a.journal~"), data)
	put(t, filepath.Join(r.dir, "empty.journal"), nil)
	put(t, filepath.Join(r.dir, "text.journal"), []byte(long))
	r.start()
	r.want(long, long, tagFailure, tagFailure, tagFailure, tagFailure, "a\uFFFDb")
}

func TestStoredCursors(t *testing.T) {
	fixture, _ := os.ReadFile("testdata/cursor-v1.json")
	for text, want := range map[string][]string{string(fixture): {"c"}, "junk": {"a", "b", "c"}} {
		r := newRig(t, `,"start_position":"end"`)
		put(t, filepath.Join(r.dir, "a.journal"), smallFile(plain("a"), plain("b"), plain("c")))
		put(t, filepath.Join(r.dir, "cursor"), []byte(text))
		r.start()
		r.want(want...)
	}
	r := newRig(t, "")
	put(t, filepath.Join(r.dir, "cursor"), []byte(`{"version":2}`))
	in, _ := plugintest.Load(t, r.loader, r.options)
	if err := in[0].Plugin.(*input).Start(t.Context()); err == nil || !strings.Contains(err.Error(), "later release") {
		t.Errorf("a cursor of a later version gives %v", err)
	}
}

func FuzzFile(f *testing.F) {
	withLZ4, withXZ := packed(f, strings.Repeat("ab", 40))
	f.Add(smallFile(plain("a"), withLZ4, withXZ))
	f.Fuzz(func(t *testing.T, data []byte) {
		const limit = 4096
		j := &journal{log: slog.New(slog.DiscardHandler)}
		s := &source{file: file{from: bytes.NewReader(data), limit: limit}, handle: os.Stdin}
		if s.readHeader() != nil {
			return
		}
		for _, e := j.take([]*source{s}); e != nil; _, e = j.take([]*source{s}) {
			for _, offset := range e.fields {
				if text, _, _ := s.field(offset, &unpacker{limit: limit}); len(text) > limit {
					t.Fatalf("a field has %d bytes", len(text))
				}
			}
		}
	})
}
