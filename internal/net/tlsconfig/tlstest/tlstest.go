// Package tlstest makes authorities, certificates and stores for tests, in a temporary folder.
// Its paths use forward slashes, so they can go into JSON and configs as they are.
package tlstest

import (
	"bytes"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"net"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/pavlo-v-chernykh/keystore-go/v4"
	"github.com/youmark/pkcs8"
	"software.sslmate.com/src/go-pkcs12"
)

// CA is a certificate authority.
type CA struct {
	// File is its certificate as PEM.
	File string
	Pool *x509.CertPool

	t    testing.TB
	dir  string
	cert *x509.Certificate
	key  *ecdsa.PrivateKey
}

// Cert is a certificate that serves for a server and for a client.
type Cert struct {
	// File and KeyFile are PEM.
	File, KeyFile string
	TLS           tls.Certificate

	ca *CA
}

// NewCA returns a new authority.
func NewCA(t testing.TB) *CA {
	t.Helper()
	ca := &CA{t: t, dir: t.TempDir(), Pool: x509.NewCertPool()}
	ca.cert, ca.key = ca.sign(&x509.Certificate{
		Subject: pkix.Name{CommonName: "Test CA"}, IsCA: true, BasicConstraintsValid: true, KeyUsage: x509.KeyUsageCertSign,
	})
	ca.Pool.AddCert(ca.cert)
	ca.File = ca.writePEM("CERTIFICATE", ca.cert.Raw)
	return ca
}

// Issue returns a certificate whose subject is CN=name. Without hosts it is valid for loopback.
func (ca *CA) Issue(name string, hosts ...string) *Cert {
	template := &x509.Certificate{
		Subject: pkix.Name{CommonName: name}, KeyUsage: x509.KeyUsageDigitalSignature,
		ExtKeyUsage: []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth, x509.ExtKeyUsageClientAuth},
	}
	if len(hosts) == 0 {
		hosts = []string{"localhost", "127.0.0.1", "::1"}
	}
	for _, host := range hosts {
		if ip := net.ParseIP(host); ip != nil {
			template.IPAddresses = append(template.IPAddresses, ip)
		} else {
			template.DNSNames = append(template.DNSNames, host)
		}
	}
	cert, key := ca.sign(template)
	return &Cert{
		File: ca.writePEM("CERTIFICATE", cert.Raw), KeyFile: ca.writePEM("PRIVATE KEY", ca.must(x509.MarshalPKCS8PrivateKey(key))),
		TLS: tls.Certificate{Certificate: [][]byte{cert.Raw}, PrivateKey: key, Leaf: cert}, ca: ca,
	}
}

// Client returns the configuration of a client that trusts ca and presents cert, which may be nil.
func (ca *CA) Client(cert *Cert) *tls.Config {
	c := &tls.Config{RootCAs: ca.Pool}
	if cert != nil {
		c.GetClientCertificate = func(*tls.CertificateRequestInfo) (*tls.Certificate, error) { return &cert.TLS, nil }
	}
	return c
}

// Server returns the configuration of a loopback server. With mutual it requires a certificate from ca.
func (ca *CA) Server(mutual bool) *tls.Config {
	c := &tls.Config{Certificates: []tls.Certificate{ca.Issue("server").TLS}}
	if mutual {
		c.ClientAuth, c.ClientCAs = tls.RequireAndVerifyClientCert, ca.Pool
	}
	return c
}

// PKCS12 writes a trust store that holds ca, and returns its path.
func (ca *CA) PKCS12(password string) string {
	return ca.write("*.p12", ca.must(pkcs12.Modern2023.EncodeTrustStore([]*x509.Certificate{ca.cert}, password)))
}

// JKS writes a trust store that holds ca, and returns its path.
func (ca *CA) JKS(password string) string {
	store := keystore.New()
	ca.check(store.SetTrustedCertificateEntry("ca", keystore.TrustedCertificateEntry{CreationTime: time.Now(), Certificate: stored(ca.cert)}))
	return ca.writeJKS(store, password)
}

// PKCS12 writes a key store that holds c and its chain, and returns its path.
func (c *Cert) PKCS12(password string) string {
	return c.ca.write("*.p12", c.ca.must(pkcs12.Modern2023.Encode(c.TLS.PrivateKey, c.TLS.Leaf, []*x509.Certificate{c.ca.cert}, password)))
}

// JKS writes a key store that holds c and its chain, and returns its path.
func (c *Cert) JKS(password string) string {
	store := keystore.New()
	c.ca.check(store.SetPrivateKeyEntry("key", keystore.PrivateKeyEntry{
		CreationTime: time.Now(), PrivateKey: c.ca.must(x509.MarshalPKCS8PrivateKey(c.TLS.PrivateKey)),
		CertificateChain: []keystore.Certificate{stored(c.TLS.Leaf), stored(c.ca.cert)},
	}, []byte(password)))
	return c.ca.writeJKS(store, password)
}

// EncryptedKey writes the key as encrypted PKCS8, and returns its path.
func (c *Cert) EncryptedKey(passphrase string) string {
	return c.ca.writePEM("ENCRYPTED PRIVATE KEY", c.ca.must(pkcs8.MarshalPrivateKey(c.TLS.PrivateKey, []byte(passphrase), nil)))
}

func stored(c *x509.Certificate) keystore.Certificate {
	return keystore.Certificate{Type: "X.509", Content: c.Raw}
}

func (ca *CA) sign(template *x509.Certificate) (*x509.Certificate, *ecdsa.PrivateKey) {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	ca.check(err)
	template.NotBefore, template.NotAfter = time.Now().Add(-time.Hour), time.Now().Add(24*time.Hour)
	parent, signer := ca.cert, ca.key
	if parent == nil {
		parent, signer = template, key
	}
	cert, err := x509.ParseCertificate(ca.must(x509.CreateCertificate(rand.Reader, template, parent, key.Public(), signer)))
	ca.check(err)
	return cert, key
}

func (ca *CA) writeJKS(store keystore.KeyStore, password string) string {
	var data bytes.Buffer
	ca.check(store.Store(&data, []byte(password)))
	return ca.write("*.jks", data.Bytes())
}

func (ca *CA) writePEM(kind string, der []byte) string {
	return ca.write("*.pem", pem.EncodeToMemory(&pem.Block{Type: kind, Bytes: der}))
}

func (ca *CA) write(pattern string, data []byte) string {
	f, err := os.CreateTemp(ca.dir, pattern)
	ca.check(err)
	_, err = f.Write(data)
	ca.check(err)
	ca.check(f.Close())
	return filepath.ToSlash(f.Name())
}

func (ca *CA) must(data []byte, err error) []byte {
	ca.check(err)
	return data
}

func (ca *CA) check(err error) {
	if err != nil {
		ca.t.Fatal(err)
	}
}
