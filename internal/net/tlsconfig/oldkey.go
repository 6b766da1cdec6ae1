package tlsconfig

import (
	"bytes"
	"crypto/hmac"
	"crypto/sha1"
	"crypto/x509/pkix"
	"encoding/asn1"
	"encoding/binary"
	"errors"
	"slices"
	"strings"
	"unicode/utf16"

	"software.sslmate.com/src/go-pkcs12"
)

// addOldKey reads a PKCS8 key that is encrypted as in PKCS12, with 3DES or RC2. Java long took no
// other kind, so Logstash's users have them. The library decrypts one only inside a store, and
// this builds that store (RFC 7292).
func (b *bundle) addOldKey(encrypted []byte, password string) error {
	type typed struct {
		Type  asn1.ObjectIdentifier
		Value asn1.RawValue
	}
	type digest struct {
		Algorithm pkix.AlgorithmIdentifier
		Sum       []byte
	}
	type seal struct {
		Digest digest
		Salt   []byte
	}
	type store struct {
		Version int
		Content typed
		Seal    seal
	}
	marshal := func(v any) []byte {
		der, _ := asn1.Marshal(v) // these types always marshal
		return der
	}
	wrap := func(kind asn1.ObjectIdentifier, der []byte) typed {
		return typed{kind, asn1.RawValue{Class: asn1.ClassContextSpecific, IsCompound: true, Bytes: der}}
	}
	data := func(der []byte) typed { return wrap(asn1.ObjectIdentifier{1, 2, 840, 113549, 1, 7, 1}, marshal(der)) }
	key := wrap(asn1.ObjectIdentifier{1, 2, 840, 113549, 1, 12, 10, 1, 2}, encrypted)
	content := marshal([]typed{data(marshal([]typed{key})), data(marshal([]typed{}))})

	// With no salt and one round, the seal's key is one hash over its purpose and the password.
	var wide []byte
	for _, unit := range utf16.Encode([]rune(password + "\x00")) {
		wide = binary.BigEndian.AppendUint16(wide, unit)
	}
	blocks := (len(wide) + sha1.BlockSize - 1) / sha1.BlockSize
	sealKey := sha1.Sum(slices.Concat(bytes.Repeat([]byte{3}, sha1.BlockSize), bytes.Repeat(wide, sha1.BlockSize)[:blocks*sha1.BlockSize]))
	mac := hmac.New(sha1.New, sealKey[:])
	mac.Write(content)
	sum := digest{pkix.AlgorithmIdentifier{Algorithm: asn1.ObjectIdentifier{1, 3, 14, 3, 2, 26}}, mac.Sum(nil)}

	keys, err := pkcs12.ToPEM(marshal(store{3, data(content), seal{Digest: sum}}), password) //nolint:staticcheck // the only reader of a store without a certificate
	if err != nil && strings.Contains(err.Error(), "not supported") {
		return errors.New("the key's encryption is not supported")
	} else if err != nil {
		return errKeyPassword
	}
	return b.addKey(keys[0].Bytes)
}
