package tlsconfig

import (
	"crypto/ecdsa"
	"encoding/asn1"
	"encoding/pem"
	"errors"
	"testing"

	"software.sslmate.com/src/go-pkcs12"

	"github.com/sluice/sluice/internal/net/tlsconfig/tlstest"
)

// oldKey digs the key, encrypted with 3DES, out of a store.
func oldKey(t *testing.T, cert *tlstest.Cert, password string) []byte {
	der, err := pkcs12.LegacyDES.Encode(cert.TLS.PrivateKey, cert.TLS.Leaf, nil, password)
	if err != nil {
		t.Fatal(err)
	}
	for _, child := range []int{1, 1, 0, 0, 1, 1, 0, 0, 0, 1, 0} {
		var v asn1.RawValue
		_, _ = asn1.Unmarshal(der, &v)
		rest := v.Bytes
		for range child + 1 {
			if rest, err = asn1.Unmarshal(rest, &v); err != nil {
				t.Fatal(err)
			}
		}
		der = v.FullBytes
	}
	return der
}

func TestAKeyEncryptedTheOldWay(t *testing.T) {
	cert := tlstest.NewCA(t).Issue("a")
	for _, password := range []string{"pw", "żółć, and then longer than one block of the hash"} {
		var b bundle
		block := &pem.Block{Type: "ENCRYPTED PRIVATE KEY", Bytes: oldKey(t, cert, password)}
		if err := b.addBlock(block, source{withKeys: true, keyPassword: "wrong"}); !errors.Is(err, errKeyPassword) {
			t.Errorf("with a wrong passphrase: %v", err)
		}
		if err := b.addBlock(block, source{withKeys: true, keyPassword: password}); err != nil || !cert.TLS.PrivateKey.(*ecdsa.PrivateKey).Equal(b.keys[0]) {
			t.Error("not the key:", err)
		}
	}
}
