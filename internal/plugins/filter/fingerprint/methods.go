package fingerprint

import (
	"crypto/hmac"
	"crypto/md5"
	"crypto/sha1"
	"crypto/sha256"
	"crypto/sha512"
	"encoding/base64"
	"encoding/binary"
	"encoding/hex"
	"errors"
	"fmt"
	"hash"
	"math"
	"math/big"
	"strings"
	"unicode"

	"github.com/twmb/murmur3"

	"github.com/sluice/sluice/event"
	"github.com/sluice/sluice/internal/net/ipaddr"
	"github.com/sluice/sluice/plugin"
)

// newDigest returns nil for a method that is not a cryptographic hash.
func newDigest(method string, key *plugin.Secret) hash.Hash {
	create, ok := map[string]func() hash.Hash{
		"SHA1": sha1.New, "SHA256": sha256.New, "SHA384": sha512.New384, "SHA512": sha512.New, "MD5": md5.New,
	}[method]
	switch {
	case !ok:
		return nil
	case key != nil:
		return hmac.New(create, []byte(*key))
	}
	return create()
}

// ofValue hashes the text of v, except that Murmur takes the bytes of an integer.
func (f *filter) ofValue(a *event.Arena, v event.Value) (event.Value, error) {
	n, integer := v.Int()
	narrow := integer && n == int64(int32(n))
	if v.Kind() == event.KindBigInt {
		n, integer = int64(new(big.Int).And(v.BigInt(), new(big.Int).SetUint64(math.MaxUint64)).Uint64()), true
	}
	switch {
	case narrow && f.Method == "MURMUR3_128":
		f.text = binary.LittleEndian.AppendUint32(f.text[:0], uint32(n))
	case integer && strings.HasPrefix(f.Method, "MURMUR3"):
		f.text = binary.LittleEndian.AppendUint64(f.text[:0], uint64(n))
	default:
		f.text = appendCanonical(f.text[:0], v)
	}
	return f.ofText(a)
}

// ofText returns the fingerprint of f.text.
func (f *filter) ofText(a *event.Arena) (event.Value, error) {
	switch f.Method {
	case "MURMUR3":
		return event.Int(int64(murmur3.Sum32(f.text))), nil
	case "MURMUR3_128":
		const seed = 2
		low, high := murmur3.SeedSum128(seed, seed, f.text)
		f.sum = binary.LittleEndian.AppendUint64(binary.LittleEndian.AppendUint64(f.sum[:0], low), high)
	case "IPV4_NETWORK":
		p, ok := ipaddr.Parse(string(f.text))
		if !ok {
			return event.Null(), errors.New("the value is not an IP address")
		}
		p, err := p.Addr().Prefix(f.prefixLength)
		return event.String(p.Addr().String()), err
	default:
		f.digest.Reset()
		f.digest.Write(f.text)
		f.sum = f.digest.Sum(f.sum[:0])
	}
	if f.Base64 {
		f.spelled = base64.StdEncoding.AppendEncode(f.spelled[:0], f.sum)
	} else {
		f.spelled = hex.AppendEncode(f.spelled[:0], f.sum)
	}
	return event.String(a.Text(f.spelled)), nil
}

func punctuation(v event.Value) (event.Value, error) {
	text, ok := v.Str()
	if !ok {
		return v, fmt.Errorf("the value is of type %s, not a string", v.Kind())
	}
	return event.String(strings.Map(func(r rune) rune {
		if unicode.IsPunct(r) || unicode.IsSymbol(r) {
			return r
		}
		return -1
	}, text)), nil
}
