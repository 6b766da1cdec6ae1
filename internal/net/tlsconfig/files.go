package tlsconfig

import (
	"bytes"
	"cmp"
	"crypto"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/pavlo-v-chernykh/keystore-go/v4"
	"github.com/youmark/pkcs8"
	"software.sslmate.com/src/go-pkcs12"
)

var (
	errStorePassword = errors.New("the password is wrong or missing")
	errKeyPassword   = errors.New("the key is encrypted, and its passphrase is wrong or missing")
)

// bundle is what one file holds.
type bundle struct {
	keys  []crypto.PrivateKey
	certs []*x509.Certificate
}

// source is a file, and the options to blame for what is wrong with it.
type source struct {
	option, path             string
	passwordOption, password string
	keyPassword              string
	withKeys                 bool
}

func (s source) read() (bundle, error) {
	var b bundle
	data, err := os.ReadFile(s.path)
	switch {
	case err != nil:
		return b, &Error{s.option, err}
	case bytes.HasPrefix(data, []byte{0xFE, 0xED, 0xFE, 0xED}):
		err = b.addJKS(data, s)
	case bytes.Contains(data, []byte("-----BEGIN ")):
		err = b.addPEM(data, s)
	case b.addCertificate(data) == nil:
	default:
		err = b.addPKCS12(data, s)
	}
	option := s.option
	if errors.Is(err, errStorePassword) || errors.Is(err, errKeyPassword) {
		option = cmp.Or(s.passwordOption, option)
	}
	if err != nil {
		return b, failf(option, "cannot read %s: %w", s.path, err)
	}
	return b, nil
}

func (s source) certificates() ([]*x509.Certificate, error) {
	b, err := s.read()
	if err == nil && len(b.certs) == 0 {
		return nil, failf(s.option, "%s holds no certificate", s.path)
	}
	return b.certs, err
}

func (b *bundle) addCertificate(der []byte) error {
	c, err := x509.ParseCertificate(der)
	if err == nil {
		b.certs = append(b.certs, c)
	}
	return err
}

func (b *bundle) addKey(der []byte) error {
	key, err := x509.ParsePKCS8PrivateKey(der)
	if err != nil {
		key, err = x509.ParsePKCS1PrivateKey(der)
	}
	if err != nil {
		key, err = x509.ParseECPrivateKey(der)
	}
	if err != nil {
		return errors.New("the key is not an RSA, ECDSA or Ed25519 key")
	}
	b.keys = append(b.keys, key)
	return nil
}

func (b *bundle) addPEM(data []byte, s source) error {
	for block, rest := pem.Decode(data); block != nil; block, rest = pem.Decode(rest) {
		if err := b.addBlock(block, s); err != nil {
			return err
		}
	}
	return nil
}

func (b *bundle) addBlock(block *pem.Block, s source) error {
	switch {
	case block.Type == "CERTIFICATE":
		return b.addCertificate(block.Bytes)
	case !s.withKeys || !strings.HasSuffix(block.Type, "PRIVATE KEY"):
		return nil
	case block.Type == "ENCRYPTED PRIVATE KEY":
		key, err := pkcs8.ParsePKCS8PrivateKey(block.Bytes, []byte(s.keyPassword))
		if err == nil {
			b.keys = append(b.keys, key)
			return nil
		}
		if strings.Contains(err.Error(), "only PBES2") {
			if err = b.addOldKey(block.Bytes, s.keyPassword); err == nil || errors.Is(err, errKeyPassword) {
				return err
			}
		}
		if s.keyPassword == "" || strings.Contains(err.Error(), "incorrect password") {
			return errKeyPassword
		}
		return fmt.Errorf("%w; encrypt the key again with `openssl pkcs8 -topk8 -v2 aes-256-cbc`", err)
	case block.Headers["DEK-Info"] != "":
		der, err := x509.DecryptPEMBlock(block, []byte(s.keyPassword)) //nolint:staticcheck // such keys are in use, and are only read
		if err != nil || b.addKey(der) != nil {
			return errKeyPassword
		}
		return nil
	}
	return b.addKey(block.Bytes)
}

// addPKCS12 tries the library's three readers, each of which takes only some layouts.
func (b *bundle) addPKCS12(data []byte, s source) error {
	key, first, others, err := pkcs12.DecodeChain(data, s.password)
	if err == nil {
		b.keys, b.certs = []crypto.PrivateKey{key}, append([]*x509.Certificate{first}, others...)
		return nil
	}
	if errors.Is(err, pkcs12.ErrIncorrectPassword) {
		return errStorePassword
	}
	if certs, err := pkcs12.DecodeTrustStore(data, s.password); err == nil {
		b.certs = certs
		return nil
	}
	blocks, failure := pkcs12.ToPEM(data, s.password) //nolint:staticcheck // the only reader of a store with several keys
	if failure != nil {
		return fmt.Errorf("it is not PEM, JKS, or PKCS12 that Sluice reads (%.100s)", err.Error())
	}
	for _, block := range blocks {
		if err := b.addBlock(block, s); err != nil {
			return err
		}
	}
	return nil
}

func (b *bundle) addJKS(data []byte, s source) error {
	store := keystore.New(keystore.WithOrderedAliases())
	if err := store.Load(bytes.NewReader(data), []byte(s.password)); err != nil {
		if !strings.Contains(err.Error(), "invalid digest") {
			return err
		}
		if s.password != "" { // without one, Java too reads a store unchecked
			return errStorePassword
		}
	}
	for _, alias := range store.Aliases() {
		chain, _ := store.GetPrivateKeyEntryCertificateChain(alias) // fails for an entry of the other kind
		if trusted, err := store.GetTrustedCertificateEntry(alias); err == nil {
			chain = append(chain, trusted.Certificate)
		} else if s.withKeys {
			entry, err := store.GetPrivateKeyEntry(alias, []byte(s.keyPassword))
			if err != nil {
				return errKeyPassword
			}
			if err := b.addKey(entry.PrivateKey); err != nil {
				return err
			}
		}
		for _, c := range chain {
			if err := b.addCertificate(c.Content); err != nil {
				return fmt.Errorf("entry %s: %w", alias, err)
			}
		}
	}
	return nil
}

// pair returns a key with its certificate first. Of several, it prefers one that is no authority's.
func (b bundle) pair() (tls.Certificate, bool) {
	var pair tls.Certificate
	for _, key := range b.keys {
		signer, ok := key.(crypto.Signer)
		if !ok {
			continue
		}
		public := signer.Public().(interface{ Equal(crypto.PublicKey) bool })
		at := slices.IndexFunc(b.certs, func(c *x509.Certificate) bool { return public.Equal(c.PublicKey) })
		if at >= 0 && (pair.Leaf == nil || pair.Leaf.IsCA && !b.certs[at].IsCA) {
			pair.PrivateKey, pair.Leaf = key, b.certs[at]
		}
	}
	if pair.Leaf == nil {
		return pair, false
	}
	for chain := []*x509.Certificate{pair.Leaf}; len(pair.Certificate) < len(chain); {
		last := chain[len(pair.Certificate)]
		pair.Certificate = append(pair.Certificate, last.Raw)
		for _, c := range b.certs {
			if bytes.Equal(c.RawSubject, last.RawIssuer) && !slices.ContainsFunc(chain, c.Equal) {
				chain = append(chain, c)
			}
		}
	}
	return pair, true
}
