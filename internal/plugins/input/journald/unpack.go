package journald

import (
	"bytes"
	"errors"
	"fmt"
	"io"

	"github.com/klauspost/compress/zstd"
	"github.com/pierrec/lz4/v4"
	"github.com/ulikunitz/xz"
)

// The flags of a data object.
const (
	packedXZ = 1 << iota
	packedLZ4
	packedZstd
)

// unpacker undoes the compression of large fields.
type unpacker struct {
	limit uint64
	zstd  *zstd.Decoder // made on first use; it starts no goroutine
}

func (u *unpacker) unpack(flags byte, data []byte) ([]byte, error) {
	switch flags {
	case 0:
		return data, nil
	case packedZstd:
		return u.fromZstd(data)
	case packedLZ4:
		return u.fromLZ4(data)
	case packedXZ:
		return u.fromXZ(data)
	}
	return nil, fmt.Errorf("its compression %#x is unknown", flags)
}

func (u *unpacker) fromZstd(data []byte) (plain []byte, err error) {
	if u.zstd == nil {
		if u.zstd, err = zstd.NewReader(nil, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxMemory(u.limit)); err != nil {
			return nil, err
		}
	}
	plain, err = u.zstd.DecodeAll(data, nil)
	if errors.Is(err, zstd.ErrDecoderSizeExceeded) || errors.Is(err, zstd.ErrWindowSizeExceeded) {
		return nil, errTooLarge
	}
	return plain, err
}

// fromLZ4 reads the unpacked size, and then one block.
func (u *unpacker) fromLZ4(data []byte) ([]byte, error) {
	if len(data) < 8 {
		return nil, io.ErrUnexpectedEOF
	}
	if number(data, 0) > u.limit {
		return nil, errTooLarge
	}
	plain := make([]byte, number(data, 0))
	n, err := lz4.UncompressBlock(data[8:], plain)
	return plain[:n], err
}

func (u *unpacker) fromXZ(data []byte) ([]byte, error) {
	r, err := xz.ReaderConfig{DictCap: 8 << 20}.NewReader(bytes.NewReader(data)) // systemd has used no larger dictionary
	if err != nil {
		return nil, err
	}
	plain, err := io.ReadAll(io.LimitReader(r, int64(u.limit)+1))
	if uint64(len(plain)) > u.limit {
		return nil, errTooLarge
	}
	return plain, err
}
