package secrets

import (
	"bytes"
	"crypto/aes"
	"crypto/cipher"
	"crypto/des"
	"crypto/pbkdf2"
	"crypto/sha1"
	"crypto/sha256"
	"crypto/x509/pkix"
	"encoding/asn1"
	"errors"
	"fmt"
	"slices"
)

// This file reads the secret bags of a PKCS #12 store (RFC 7292) as Java writes them. The library
// that reads our TLS stores knows only keys and certificates.

const (
	oidData         = "1.2.840.113549.1.7.1"
	oidSecretBag    = "1.2.840.113549.1.12.10.1.5"
	oidFriendlyName = "1.2.840.113549.1.9.20"
	oidTripleDES    = "1.2.840.113549.1.12.1.3"
	oidPBES2        = "1.2.840.113549.1.5.13"
	oidHMACSHA256   = "1.2.840.113549.2.9"
	oidAES256       = "2.16.840.1.101.3.4.1.42"

	// maxRounds is Java's own limit.
	maxRounds = 5_000_000
)

var (
	errDamaged  = errors.New("it is not a Logstash keystore, or it is damaged")
	errPassword = errors.New("the password is wrong")
)

// typed is a value that says what it is. Only a bag has attributes.
type typed struct {
	Type       asn1.ObjectIdentifier
	Value      asn1.RawValue `asn1:"tag:0"`
	Attributes []struct {
		Type   asn1.ObjectIdentifier
		Values asn1.RawValue
	} `asn1:"set,optional"`
}

// open decodes a value that is wrapped in an octet string.
func (t typed) open(into any) error {
	var der []byte
	if err := decode(t.Value.Bytes, &der); err != nil {
		return err
	}
	return decode(der, into)
}

func decode(der []byte, into any) error {
	if _, err := asn1.Unmarshal(der, into); err != nil {
		return errDamaged
	}
	return nil
}

// sealed is one secret, still encrypted.
type sealed struct {
	Algorithm pkix.AlgorithmIdentifier
	Data      []byte
}

// readBags returns the secrets of a store by their names, and the bytes that follow the store.
func readBags(file []byte) (secrets map[string]sealed, rest []byte, err error) {
	var store struct {
		Version int
		Content typed
	}
	var contents []typed
	rest, err = asn1.Unmarshal(file, &store)
	if err != nil || store.Content.open(&contents) != nil {
		return nil, nil, errDamaged
	}
	secrets = map[string]sealed{}
	for _, content := range contents {
		if content.Type.String() != oidData {
			continue
		}
		var bags []typed
		if err := content.open(&bags); err != nil {
			return nil, nil, err
		}
		for _, bag := range bags {
			if bag.Type.String() != oidSecretBag {
				continue
			}
			var inner typed
			var secret sealed
			if decode(bag.Value.Bytes, &inner) != nil || inner.open(&secret) != nil {
				return nil, nil, errDamaged
			}
			secrets[bag.name()] = secret
		}
	}
	return secrets, rest, nil
}

func (t typed) name() (name string) {
	for _, attribute := range t.Attributes {
		if attribute.Type.String() == oidFriendlyName {
			_ = decode(attribute.Values.Bytes, &name) // a bag without a name is never asked for
		}
	}
	return name
}

// open decrypts the secret. The password must be ASCII.
func (s sealed) open(password string) ([]byte, error) {
	var block cipher.Block
	var iv []byte
	var err error
	switch s.Algorithm.Algorithm.String() {
	case oidPBES2: // Java 11.0.12 and later
		block, iv, err = newAES(s.Algorithm.Parameters.FullBytes, password)
	case oidTripleDES:
		block, iv, err = newTripleDES(s.Algorithm.Parameters.FullBytes, password)
	default:
		err = unknownEncryption(s.Algorithm)
	}
	if err != nil {
		return nil, err
	}
	if len(iv) != block.BlockSize() || len(s.Data)%len(iv) != 0 {
		return nil, errDamaged
	}
	plain := make([]byte, len(s.Data))
	cipher.NewCBCDecrypter(block, iv).CryptBlocks(plain, s.Data)
	var key struct {
		Version   int
		Algorithm pkix.AlgorithmIdentifier
		Bytes     []byte
	}
	if decode(plain, &key) != nil { // which passes over the padding
		return nil, errPassword
	}
	return key.Bytes, nil
}

func unknownEncryption(a pkix.AlgorithmIdentifier) error {
	return fmt.Errorf("it is encrypted with the algorithm %s, which Sluice does not have", a.Algorithm)
}

type derivation struct {
	Salt   []byte
	Rounds int
	Length int                      `asn1:"optional"`
	Hash   pkix.AlgorithmIdentifier `asn1:"optional"`
}

func readDerivation(der []byte) (d derivation, err error) {
	if decode(der, &d) != nil || len(d.Salt) == 0 || d.Rounds < 1 || d.Rounds > maxRounds {
		return d, errDamaged
	}
	return d, nil
}

func newAES(parameters []byte, password string) (block cipher.Block, iv []byte, err error) {
	var scheme struct{ Derivation, Cipher pkix.AlgorithmIdentifier }
	if err := decode(parameters, &scheme); err != nil {
		return nil, nil, err
	}
	d, err := readDerivation(scheme.Derivation.Parameters.FullBytes)
	switch {
	case err != nil:
		return nil, nil, err
	case d.Hash.Algorithm.String() != oidHMACSHA256:
		return nil, nil, unknownEncryption(d.Hash)
	case scheme.Cipher.Algorithm.String() != oidAES256:
		return nil, nil, unknownEncryption(scheme.Cipher)
	}
	key, err := pbkdf2.Key(sha256.New, password, d.Salt, d.Rounds, 32)
	if err != nil {
		return nil, nil, err
	}
	block, err = aes.NewCipher(key)
	return block, scheme.Cipher.Parameters.Bytes, err
}

func newTripleDES(parameters []byte, password string) (block cipher.Block, iv []byte, err error) {
	const forKey, forIV = 1, 2
	d, err := readDerivation(parameters)
	if err != nil {
		return nil, nil, err
	}
	block, err = des.NewTripleDESCipher(d.derive(forKey, password, 3*des.BlockSize))
	return block, d.derive(forIV, password, des.BlockSize), err
}

// derive is the key derivation of RFC 7292, appendix B.2, with SHA-1.
func (d derivation) derive(purpose byte, password string, length int) (key []byte) {
	const size = sha1.BlockSize
	fill := func(b []byte) []byte { return bytes.Repeat(b, size)[:(len(b)+size-1)/size*size] }
	var wide []byte
	for _, c := range []byte(password + "\x00") {
		wide = append(wide, 0, c)
	}
	input := slices.Concat(fill(d.Salt), fill(wide))
	for len(key) < length {
		sum := sha1.Sum(slices.Concat(fill([]byte{purpose}), input))
		for range d.Rounds - 1 {
			sum = sha1.Sum(sum[:])
		}
		key = append(key, sum[:]...)
		addend := fill(sum[:])
		for block := range slices.Chunk(input, size) {
			carry := 1
			for i := size - 1; i >= 0; i-- {
				carry += int(block[i]) + int(addend[i])
				block[i], carry = byte(carry), carry>>8
			}
		}
	}
	return key[:length]
}
