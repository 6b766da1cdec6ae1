package syslog

import (
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/sluice/sluice/internal/net/tlsconfig"
	"github.com/sluice/sluice/plugin"
)

// TLS are the options of the protocol ssl-tcp.
type TLS struct {
	Verify       bool          `opt:"ssl_verify" default:"true" help:"Check that an authority vouches for the server's certificate, and that it names host."`
	Authorities  []plugin.File `opt:"ssl_certificate_authorities" alias:"ssl_cacert" help:"PEM files, or folders of them, with authorities besides the system's."`
	Certificate  plugin.File   `opt:"ssl_certificate" alias:"ssl_cert" help:"A PEM file with the certificate to present."`
	Key          plugin.File   `opt:"ssl_key" help:"A PEM file with the certificate's key."`
	Passphrase   plugin.Secret `opt:"ssl_key_passphrase" help:"The passphrase of an encrypted key."`
	CRLPath      plugin.File   `opt:"ssl_crl_path,advanced" help:"A PEM file with revocation lists, for ssl_verify."`
	CRLCheck     string        `opt:"ssl_crl_check,advanced" default:"leaf" enum:"leaf,chain" help:"Which certificates need a current list that does not revoke them."`
	CipherSuites []string      `opt:"ssl_cipher_suites,advanced" help:"The cipher suites to allow."`
	Protocols    []string      `opt:"ssl_supported_protocols,advanced" enum:"TLSv1.1,TLSv1.2,TLSv1.3" help:"The versions of TLS to allow; by default 1.2 and 1.3."`
}

func (o TLS) config(env *plugin.Env, protocol string) *tls.Config {
	if protocol != "ssl-tcp" {
		if env.IsSet("ssl_verify") && o.Verify || o.Certificate != "" || len(o.Authorities) > 0 {
			env.Warnf(plugin.CodeIgnored, env.At("protocol"), "the ssl options have no effect over %s", protocol).Hintf("set protocol to ssl-tcp")
		}
		return nil
	}
	s := tlsconfig.Settings{
		Certificate: string(o.Certificate), Key: string(o.Key), KeyPassphrase: string(o.Passphrase),
		SystemRoots: true, Protocols: o.Protocols, CipherSuites: o.CipherSuites,
		Warn: func(e *tlsconfig.Error) { env.Warnf(plugin.CodeSuspicious, env.At(e.Option), "%v", e) },
	}
	for _, path := range o.Authorities {
		s.Authorities = append(s.Authorities, filesOf(string(path))...)
	}
	if !o.Verify {
		s.Verification = "none"
	}
	config, err := s.Client()
	if wrong, ok := errors.AsType[*tlsconfig.Error](err); ok {
		env.Errorf(plugin.CodeInvalidOption, env.At(wrong.Option), "%v", wrong)
		return nil
	}
	if o.CRLPath == "" && env.IsSet("ssl_crl_check") {
		env.Errorf(plugin.CodeMissingOption, env.At("ssl_crl_check"), "ssl_crl_check needs ssl_crl_path")
	}
	if o.CRLPath != "" && o.Verify {
		lists, err := readRevocations(string(o.CRLPath))
		if err != nil {
			env.Errorf(plugin.CodeInvalidOption, env.At("ssl_crl_path"), "ssl_crl_path: %v", err)
		}
		tlsconfig.AlsoVerify(config, func(s tls.ConnectionState) error { return lists.check(s.VerifiedChains[0], o.CRLCheck == "chain") })
	}
	return config
}

// filesOf returns path, or if that is a folder, the certificate files in it.
func filesOf(path string) (files []string) {
	entries, err := os.ReadDir(path)
	if err != nil {
		return []string{path}
	}
	for _, entry := range entries {
		if slices.Contains([]string{".pem", ".crt", ".0"}, filepath.Ext(entry.Name())) {
			files = append(files, filepath.Join(path, entry.Name()))
		}
	}
	return files
}

type revocations []*x509.RevocationList

func readRevocations(path string) (lists revocations, err error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	for block, rest := pem.Decode(data); block != nil; block, rest = pem.Decode(rest) {
		list, err := x509.ParseRevocationList(block.Bytes)
		if err != nil {
			return nil, err
		}
		lists = append(lists, list)
	}
	if len(lists) == 0 {
		return nil, errors.New("the file holds no revocation list in PEM")
	}
	return lists, nil
}

func (lists revocations) check(chain []*x509.Certificate, whole bool) error {
	for i := 0; i+1 < len(chain) && (whole || i == 0); i++ {
		covered := false
		for _, list := range lists {
			if list.CheckSignatureFrom(chain[i+1]) != nil {
				continue
			}
			covered = covered || list.NextUpdate.IsZero() || time.Now().Before(list.NextUpdate)
			for _, revoked := range list.RevokedCertificateEntries {
				if revoked.SerialNumber.Cmp(chain[i].SerialNumber) == 0 {
					return fmt.Errorf("the certificate of %q is revoked", chain[i].Subject)
				}
			}
		}
		if !covered {
			return fmt.Errorf("ssl_crl_path holds no current list from %q", chain[i+1].Subject)
		}
	}
	return nil
}
