package stream

import (
	"strings"
	"testing"
	"testing/iotest"
)

func TestSmallReadsShareOneSmallBuffer(t *testing.T) {
	var c Chunks
	r := iotest.OneByteReader(strings.NewReader("ab"))
	a, _ := c.Next(r)
	first := &c.buf[0]
	if b, _ := c.Next(r); a != "a" || b != "b" || first != &c.buf[0] || len(c.buf) != minChunk {
		t.Errorf("read %q and %q with a buffer of %d", a, b, len(c.buf))
	}
}

func TestFullReadsGrowAndAreNeverOverwritten(t *testing.T) {
	var c Chunks
	want := strings.Repeat("0123456", 50_000)
	var chunks []string
	for r := strings.NewReader(want); r.Len() > 0; {
		chunk, _ := c.Next(r)
		chunks = append(chunks, chunk)
	}
	if strings.Join(chunks, "") != want || len(chunks[3]) != maxChunk {
		t.Errorf("%d chunks differ from the stream", len(chunks))
	}
}
