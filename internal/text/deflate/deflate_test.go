package deflate

import (
	"bytes"
	"compress/flate"
	"compress/gzip"
	"compress/zlib"
	"fmt"
	"io"
	"math/rand/v2"
	"slices"
	"testing"

	library "github.com/klauspost/compress/gzip"
)

// bothWays runs a check with the vector code, if this processor has it, and with its twin.
func bothWays(check func()) {
	had := vector
	defer func() { vector = had }()
	check()
	vector = false
	check()
}

// sampleText mixes noise, skewed bytes, and repeats of every length and distance.
func sampleText(r *rand.Rand) (text []byte) {
	size, style := r.IntN(1<<r.IntN(20)), r.IntN(8)
	for len(text) < size {
		n := 1 + r.IntN(1<<r.IntN(11))
		switch kind := min(style, r.IntN(8)); {
		case kind == 0 || len(text) == 0:
			for range n {
				text = append(text, byte(r.Uint32()))
			}
		case kind == 1: // some of these bytes are so rare that their codes would pass the limit
			for range n {
				text = append(text, byte(r.ExpFloat64()*2))
			}
		default:
			distance := 1 + r.IntN(min(len(text), 1<<r.IntN(17)))
			for range n {
				text = append(text, text[len(text)-distance])
			}
		}
	}
	return text[:size]
}

func readAll(r *Reader) ([]byte, error) {
	defer r.Release()
	return io.ReadAll(r)
}

func standardGunzip(data []byte) ([]byte, error) {
	r, err := gzip.NewReader(bytes.NewReader(data))
	if err != nil {
		return nil, err
	}
	return io.ReadAll(r)
}

func checkPacking(t *testing.T, text []byte) {
	t.Helper()
	var results [][]byte
	bothWays(func() { results = append(results, AppendGzip([]byte("x"), text)) })
	if !bytes.Equal(results[0], results[1]) {
		t.Fatalf("the vector code and its twin pack %d bytes differently", len(text))
	}
	back, err := standardGunzip(results[0][1:])
	if err != nil || !bytes.Equal(back, text) || results[0][0] != 'x' {
		t.Fatalf("%d bytes came back as %d: %v", len(text), len(back), err)
	}
	if len(results[0]) > len(text)+len(text)/1000+32 {
		t.Fatalf("%d bytes grew to %d", len(text), len(results[0]))
	}
}

func TestTheStandardLibraryReadsWhatIsPacked(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 1))
	for range 300 {
		checkPacking(t, sampleText(r))
	}
	for n := range 700 {
		checkPacking(t, make([]byte, n))
	}
}

func TestCodesStayWithinTheirLimitAndAreComplete(t *testing.T) {
	counts := []uint32{1, 1}
	for len(counts) < 28 { // Fibonacci's numbers give the deepest tree
		counts = append(counts, counts[len(counts)-1]+counts[len(counts)-2])
	}
	for _, limit := range []int{7, maxCodeBits} {
		codes, used := make([]code, len(counts)), 0
		buildCode(codes, counts, limit)
		for _, c := range codes {
			used += 1 << (limit - int(c.length()))
		}
		if used != 1<<limit || int(codes[0].length()) != limit {
			t.Errorf("with the limit %d, the codes are %x", limit, codes)
		}
	}
}

func TestReadsWhatTheStandardLibraryPacks(t *testing.T) {
	r := rand.New(rand.NewPCG(2, 2))
	for i := range 150 {
		text, level := sampleText(r), []int{flate.HuffmanOnly, 0, 1, 3, 6}[i%5]
		var zipped, zlibbed bytes.Buffer
		z, _ := zlib.NewWriterLevel(&zlibbed, level)
		cut := r.IntN(len(text) + 1)
		for _, part := range [][]byte{text[:cut], text[cut:]} {
			g, _ := gzip.NewWriterLevel(&zipped, level)
			if i%2 == 0 {
				g.Name, g.Comment, g.Extra = "name", "comment", []byte("extra")
			}
			_, _ = io.MultiWriter(g, z).Write(part)
			_, _ = g.Close(), z.Flush()
		}
		z.Close()
		bothWays(func() {
			for _, reader := range []*Reader{NewGzipReader(zipped.Bytes()), NewZlibReader(zlibbed.Bytes())} {
				if got, err := readAll(reader); err != nil || !bytes.Equal(got, text) {
					t.Fatalf("case %d: %d bytes came back as %d: %v", i, len(text), len(got), err)
				}
			}
		})
	}
}

// checkBlocks compares the verdict on bare blocks, in which no checksum hides a difference.
func checkBlocks(t *testing.T, data []byte) {
	t.Helper()
	want, wantErr := io.ReadAll(flate.NewReader(bytes.NewReader(data)))
	bothWays(func() {
		r := NewZlibReader(nil)
		defer r.Release()
		r.reset(data)
		var got, text []byte
		var err error
		for err == nil && !r.done() {
			text, err = r.step()
			got = append(got, text...)
		}
		if (err == nil) != (wantErr == nil) || err == nil && !bytes.Equal(got, want) {
			t.Fatalf("%x gave %d bytes and %v, not %d and %v", data, len(got), err, len(want), wantErr)
		}
	})
}

func TestDamageIsJudgedAsByTheStandardLibrary(t *testing.T) {
	r := rand.New(rand.NewPCG(3, 3))
	w, _ := gzip.NewWriterLevel(nil, 6)
	for range 60 {
		var packed bytes.Buffer
		text := sampleText(r)
		w.Reset(&packed)
		_, _ = w.Write(text[:min(len(text), 3000)])
		w.Close()
		for range 60 {
			data := slices.Clone(packed.Bytes())
			data[r.IntN(1+r.IntN(len(data)))] ^= 1 << r.IntN(8)
			if r.IntN(4) == 0 {
				data = data[:r.IntN(len(data))]
			}
			checkBlocks(t, data[min(len(data), gzipHeaderBytes):])
			_, wantErr := standardGunzip(data)
			if _, err := readAll(NewGzipReader(data)); (err == nil) != (wantErr == nil) {
				t.Fatalf("%x gave %v, not %v", data, err, wantErr)
			}
		}
	}
}

func FuzzBothWays(f *testing.F) {
	for _, text := range [][]byte{nil, logLines(20)} {
		f.Add(text)
		f.Add(AppendGzip(nil, text))
		f.Add(AppendGzip(nil, text)[gzipHeaderBytes:])
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		checkPacking(t, data)
		checkBlocks(t, data)
		_, _ = readAll(NewGzipReader(data))
		_, _ = readAll(NewZlibReader(data))
	})
}

func logLines(n int) (text []byte) {
	r := rand.New(rand.NewPCG(4, 4))
	for i := range n {
		text = fmt.Appendf(text, `{"@timestamp":"2024-03-01T00:00:%06.3fZ","host":{"name":"web-%d","architecture":"x86_64"},`+
			`"log":{"offset":%d,"file":{"path":"/var/log/access.log"}},"message":"10.0.%d.7 GET /items/%d HTTP/1.1 200 %d curl/8"}`+"\n",
			float64(i)/100, r.IntN(9), i*117, r.IntN(200), r.IntN(5000), r.IntN(90000))
	}
	return text
}

func TestLogsAreAboutAsSmallAsWithTheLibrary(t *testing.T) {
	var theirs bytes.Buffer
	text := logLines(2000)
	w, _ := library.NewWriterLevel(&theirs, 1)
	_, _ = w.Write(text)
	w.Close()
	if ours := len(AppendGzip(nil, text)); ours > theirs.Len()*105/100 {
		t.Errorf("%d bytes, beside %d", ours, theirs.Len())
	}
}

func BenchmarkBesideTheLibrary(b *testing.B) {
	text := logLines(5000)
	packed := AppendGzip(nil, text)
	var out bytes.Buffer
	var r library.Reader
	w, _ := library.NewWriterLevel(nil, 1)
	for _, c := range []struct {
		name string
		run  func()
	}{
		{"pack/ours", func() { packed = AppendGzip(packed[:0], text) }},
		{"pack/library", func() { out.Reset(); w.Reset(&out); _, _ = w.Write(text); w.Close() }},
		{"unpack/ours", func() { r := NewGzipReader(packed); _, _ = io.ReadFull(r, text); r.Release() }},
		{"unpack/library", func() { _ = r.Reset(bytes.NewReader(packed)); _, _ = io.ReadFull(&r, text) }},
	} {
		b.Run(c.name, func(b *testing.B) {
			b.SetBytes(int64(len(text)))
			for b.Loop() {
				c.run()
			}
		})
	}
}
