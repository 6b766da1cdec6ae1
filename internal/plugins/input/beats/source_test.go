package beats

import (
	"bytes"
	"errors"
	"io"
	"math/rand/v2"
	"strings"
	"testing"
	"testing/iotest"
)

func TestWhatASourceHandsOutIsNeverOverwritten(t *testing.T) {
	wire := make([]byte, 2<<20)
	_, _ = rand.NewChaCha8([32]byte{}).Read(wire)
	for name, arrive := range map[string]func(io.Reader) io.Reader{
		"in halves": iotest.HalfReader, "by the byte": iotest.OneByteReader, "with the end": iotest.DataErrReader,
		"at once": func(r io.Reader) io.Reader { return r },
	} {
		random := rand.New(rand.NewPCG(1, 2))
		s := source{r: arrive(bytes.NewReader(wire))}
		var pieces [][]byte
		for left := len(wire); left > 0; {
			piece, err := s.take(min(left, random.IntN(1<<random.IntN(20))))
			if err != nil {
				t.Fatalf("%s: %v with %d bytes left", name, err, left)
			}
			pieces, left = append(pieces, piece), left-len(piece)
		}
		if _, err := s.take(1); !errors.Is(err, io.EOF) || !bytes.Equal(bytes.Join(pieces, nil), wire) {
			t.Errorf("%s: the pieces are not the stream, or its end is %v", name, err)
		}
	}
}

func TestASilentSourceHoldsASmallSlab(t *testing.T) {
	const burst = 3 * largeSlab
	s := source{r: strings.NewReader(strings.Repeat("x", burst))}
	for range burst / 64 {
		if _, err := s.take(64); err != nil {
			t.Fatal(err)
		}
	}
	busy := s.size
	if _, _ = s.take(1); busy != largeSlab || s.size != smallSlab {
		t.Errorf("a slab of %d bytes in the burst, and of %d after it", busy, s.size)
	}
}
