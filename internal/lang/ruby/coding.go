package ruby

import (
	"compress/gzip"
	"compress/zlib"
	"encoding/base64"
	"hash/adler32"
	"hash/crc32"
	"io"
	"slices"
	"strings"
)

func appendBase64Lines(dst []byte, text string) []byte {
	const bytesPerLine = 45
	for line := range slices.Chunk([]byte(text), bytesPerLine) {
		dst = append(base64.StdEncoding.AppendEncode(dst, line), '\n')
	}
	return dst
}

// decodeBase64 skips what does not belong, unless it is strict.
func decodeBase64(text string, strict bool) []byte {
	if strict {
		data, err := base64.StdEncoding.Strict().DecodeString(text)
		if err != nil || strings.ContainsAny(text, "\r\n") {
			raise("ArgumentError", "invalid base64")
		}
		return data
	}
	var digits []byte
	for _, c := range []byte(text) {
		if c == '=' && len(digits)%4 >= 2 {
			break
		}
		if digitValue(c) < 36 || c == '+' || c == '/' {
			digits = append(digits, c)
		}
	}
	data, _ := base64.RawStdEncoding.AppendDecode(nil, digits) // a last digit that is alone is dropped
	return data
}

// inflate reads a whole compressed stream.
func inflate(c call, r io.Reader, err error) Value {
	var data []byte
	if err == nil {
		data, err = io.ReadAll(io.LimitReader(r, int64(c.largest)+1))
	}
	if err != nil {
		raise("Zlib::DataError", "%v", err)
	}
	return c.bytes(data)
}

func defineCodings() {
	d := module("Base64")
	text := func(c call) string { return c.scan(toString(c.args[0])) }
	d.static("encode64", 1, 1, func(c call) Value { return c.str(c.text(appendBase64Lines(c.buffer(), text(c)))) })
	d.static("strict_encode64", 1, 1, func(c call) Value { return c.str(c.text(base64.StdEncoding.AppendEncode(c.buffer(), []byte(text(c))))) })
	d.static("urlsafe_encode64", 1, 2, func(c call) Value {
		if !c.flag("padding", true) {
			return c.made(base64.RawURLEncoding.EncodeToString([]byte(text(c))))
		}
		return c.made(base64.URLEncoding.EncodeToString([]byte(text(c))))
	})
	d.static("decode64", 1, 1, func(c call) Value { return c.bytes(decodeBase64(text(c), false)) })
	d.static("strict_decode64", 1, 1, func(c call) Value { return c.bytes(decodeBase64(text(c), true)) })
	d.static("urlsafe_decode64", 1, 1, func(c call) Value {
		digits := strings.NewReplacer("-", "+", "_", "/").Replace(text(c))
		if !strings.HasSuffix(digits, "=") {
			digits += "==="[:-len(digits)&3]
		}
		return c.bytes(decodeBase64(digits, true))
	})

	z := module("Zlib")
	z.static("crc32", 0, 2, func(c call) Value {
		return Int(crc32.Update(uint32(c.intArg(1, 0)), crc32.IEEETable, []byte(c.scan(c.textArg(0, "")))))
	})
	z.static("adler32", 0, 1, func(c call) Value { return Int(adler32.Checksum([]byte(c.scan(c.textArg(0, ""))))) })
	for _, each := range []definer[Value]{z, module("Zlib::Inflate")} {
		each.static("inflate", 1, 1, func(c call) Value {
			r, err := zlib.NewReader(strings.NewReader(text(c)))
			return inflate(c, r, err)
		})
	}
	z.static("gunzip", 1, 1, func(c call) Value {
		r, err := gzip.NewReader(strings.NewReader(text(c)))
		return inflate(c, r, err)
	})
}
