package tlsconfig_test

import (
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/sluice/sluice/internal/net/tlsconfig"
	"github.com/sluice/sluice/internal/net/tlsconfig/tlstest"
	"github.com/sluice/sluice/plugin"
	"github.com/sluice/sluice/plugin/plugintest"
)

// holder is a plugin that only carries the configuration out of the loader.
type holder struct {
	plugin.Output
	config *tls.Config
}

var (
	client = plugin.DefineOutput("client", "", func(o tlsconfig.Client, env *plugin.Env) (plugin.Output, error) {
		return holder{config: o.Config(env, true)}, nil
	})
	server = plugin.DefineOutput("server", "", func(o tlsconfig.Server, env *plugin.Env) (plugin.Output, error) {
		return holder{config: o.Config(env)}, nil
	})
)

func load(t *testing.T, spec plugin.Spec, options string) *tls.Config {
	t.Helper()
	return plugintest.Start(t, plugintest.NewLoader(t, spec), "{"+options+"}").Plugin.(holder).config
}

func handshake(t *testing.T, c, s *tls.Config) (tls.ConnectionState, error) {
	l, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer l.Close()
	served := make(chan error)
	go func() {
		conn, err := l.Accept()
		if err == nil {
			defer conn.Close()
			err = tls.Server(conn, s).Handshake()
		}
		served <- err
	}()
	conn, err := tls.Dial("tcp", l.Addr().String(), c)
	if err = errors.Join(err, <-served); conn == nil {
		return tls.ConnectionState{}, err
	}
	defer conn.Close()
	return conn.ConnectionState(), err
}

func pair(c *tlstest.Cert) string {
	return fmt.Sprintf(`"ssl_certificate":%q,"ssl_key":%q`, c.File, c.KeyFile)
}

func TestMutualTLSFromEveryFormat(t *testing.T) {
	ca := tlstest.NewCA(t)
	c, stranger := ca.Issue("a"), tlstest.NewCA(t).Issue("b")
	der, _ := x509.MarshalPKCS8PrivateKey(c.TLS.PrivateKey)
	block, _ := x509.EncryptPEMBlock(rand.Reader, "EC PRIVATE KEY", der, []byte("pw"), x509.PEMCipherAES256) //nolint:staticcheck // the old format is the point
	legacy := filepath.Join(t.TempDir(), "key")
	if err := os.WriteFile(legacy, pem.EncodeToMemory(block), 0o600); err != nil {
		t.Fatal(err)
	}
	for name, options := range map[string]string{
		"PEM":             pair(c) + fmt.Sprintf(`,"ssl_certificate_authorities":[%q]`, ca.File),
		"encrypted PKCS8": fmt.Sprintf(`"ssl_cert":%q,"ssl_key":%q,"ssl_key_passphrase":"pw","cacert":%q`, c.File, c.EncryptedKey("pw"), ca.File),
		"encrypted PEM":   fmt.Sprintf(`"client_cert":%q,"client_key":%q,"ssl_key_passphrase":"pw","ca_file":%q`, c.File, legacy, ca.File),
		"PKCS12":          fmt.Sprintf(`"ssl_keystore_path":%q,"ssl_keystore_password":"pw","ssl_truststore_path":%q,"ssl_truststore_password":"pw"`, c.PKCS12("pw"), ca.PKCS12("pw")),
		"JKS":             fmt.Sprintf(`"keystore":%q,"keystore_password":"secret","keystore_type":"JKS","truststore":%q`, c.JKS("secret"), ca.JKS("secret")),
	} {
		t.Run(name, func(t *testing.T) {
			s := load(t, server, options+`,"ssl":true,"ssl_verify_mode":"force_peer"`)
			if _, err := handshake(t, load(t, client, options), s); err != nil {
				t.Error(err)
			}
			for _, cert := range []*tlstest.Cert{nil, stranger} {
				if _, err := handshake(t, ca.Client(cert), s); err == nil {
					t.Error("the server took a client without a trusted certificate")
				}
			}
		})
	}
}

func TestVerificationModes(t *testing.T) {
	ca := tlstest.NewCA(t)
	servers := []*tlstest.Cert{ca.Issue("right"), ca.Issue("misnamed", "other.test"), tlstest.NewCA(t).Issue("stranger")}
	for option, accepted := range map[string]int{
		`"ssl_verification_mode":"full"`: 1, `"ssl_enabled":true`: 1, `"ssl_verification_mode":"certificate"`: 2,
		`"ssl_verification_mode":"none"`: 3, `"ssl_certificate_verification":false`: 3,
	} {
		for i, cert := range servers {
			_, err := handshake(t, load(t, client, fmt.Sprintf(`%s,"cacert":%q`, option, ca.File)), &tls.Config{Certificates: []tls.Certificate{cert.TLS}})
			if (err == nil) != (i < accepted) {
				t.Errorf("%s with %s: %v", option, cert.TLS.Leaf.Subject, err)
			}
		}
	}
}

func TestProtocolsAndCipherSuites(t *testing.T) {
	ca := tlstest.NewCA(t)
	base := pair(ca.Issue("a")) + `,"ssl_enabled":true,`
	for option, want := range map[string]string{
		`"ssl_supported_protocols":["TLSv1.2"]`:                          "TLS 1.2",
		`"tls_max_version":1.2`:                                          "TLS 1.2",
		`"ssl_supported_protocols":["TLSv1.1","TLSv1.3"]`:                "TLS 1.3",
		`"ssl_cipher_suites":["ECDHE-ECDSA-AES256-GCM-SHA384"]`:          "TLS 1.2 TLS_ECDHE_ECDSA_WITH_AES_256_GCM_SHA384",
		`"cipher_suites":["tls_ecdhe_ecdsa_with_aes_128_cbc_sha"]`:       "TLS 1.2 TLS_ECDHE_ECDSA_WITH_AES_128_CBC_SHA",
		`"ssl_cipher_suites":["TLS_AES_256_GCM_SHA384","AES256-SHA256"]`: "TLS 1.3",
	} {
		s := load(t, server, base+option)
		state, err := handshake(t, ca.Client(nil), s)
		if got := tls.VersionName(state.Version) + " " + tls.CipherSuiteName(state.CipherSuite); err != nil || !strings.HasPrefix(got, want) {
			t.Errorf("%s: got %s, %v", option, got, err)
		}
		old := ca.Client(nil)
		old.MaxVersion = tls.VersionTLS12
		if _, err := handshake(t, old, s); (err == nil) == (want == "TLS 1.3") {
			t.Errorf("%s with a client of TLS 1.2: %v", option, err)
		}
	}
}

func TestProblemsNameTheOption(t *testing.T) {
	ca := tlstest.NewCA(t)
	c := ca.Issue("a")
	for options, want := range map[string]string{
		`"ssl_cipher_suites":[]`:                                                                                      "needs ssl_certificate and ssl_key",
		fmt.Sprintf(`"ssl_certificate":%q`, c.File):                                                                   "set ssl_key",
		fmt.Sprintf(`"ssl_certificate":%q,"ssl_key":%q`, c.File, ca.Issue("b").KeyFile):                               "does not belong",
		fmt.Sprintf(`"ssl_certificate":%q,"ssl_key":%q`, c.KeyFile, c.KeyFile):                                        "holds no certificate",
		fmt.Sprintf(`"ssl_certificate":%q,"ssl_key":%q,"ssl_key_passphrase":"hunter2"`, c.File, c.EncryptedKey("pw")): "ssl_key_passphrase: ",
		fmt.Sprintf(`"keystore":%q,"keystore_password":"hunter2"`, c.PKCS12("pw")):                                    "ssl_keystore_password: ",
		fmt.Sprintf(`"keystore":%q,"keystore_password":"hunter2"`, c.JKS("secret")):                                   "ssl_keystore_password: ",
		`"keystore":"tlsconfig.go.missing"`:                                                                           "no such file",
		`"keystore":"protocols.go"`:                                                                                   "is not PEM, JKS",
		pair(c) + `,"ssl_client_authentication":"required"`:                                                           "no authority",
		pair(c) + fmt.Sprintf(`,"cacert":%q`, ca.File):                                                                "not asked for a certificate",
		pair(c) + `,"ssl_cipher_suites":["strong"]`:                                                                   "not a cipher suite",
		pair(c) + `,"ssl_client_authentication":"none","ssl_verify_mode":"peer"`:                                      "contradicts",
		pair(c) + `,"ssl_cipher_suites":["TLS_DHE_RSA_WITH_AES_128_GCM_SHA256"]`:                                      "none of these",
	} {
		problems := plugintest.Problems(t, plugintest.NewLoader(t, server), `{"ssl_enabled":true,`+options+"}")
		if text := fmt.Sprint(problems); problems.Errors() == 0 || !strings.Contains(text, want) || strings.Contains(text, "hunter2") {
			t.Errorf("%s: want %q in %s", options, want, text)
		}
	}
	plugintest.WantProblem(t, plugintest.Problems(t, plugintest.NewLoader(t, server), "{"+pair(c)+"}"), plugin.CodeIgnored, "while TLS is off")
}
