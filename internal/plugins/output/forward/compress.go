package forward

import (
	"bytes"
	"io"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"
)

// packer compresses the chunks of one connection, all in one format.
type packer struct {
	writer interface {
		io.WriteCloser
		Reset(io.Writer)
	}
	packed bytes.Buffer
}

// compress returns bytes that are valid until the next call.
func (p *packer) compress(format string, entries []byte) (_ []byte, err error) {
	switch {
	case p.writer != nil:
	case format == "zstd":
		p.writer, err = zstd.NewWriter(nil, zstd.WithEncoderLevel(zstd.SpeedFastest), zstd.WithEncoderConcurrency(1), zstd.WithWindowSize(maxChunk))
	default:
		p.writer, err = gzip.NewWriterLevel(nil, gzip.BestSpeed)
	}
	if err != nil {
		return nil, err
	}
	p.packed.Reset()
	p.writer.Reset(&p.packed)
	if _, err = p.writer.Write(entries); err == nil {
		err = p.writer.Close()
	}
	return p.packed.Bytes(), err
}
