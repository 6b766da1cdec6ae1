package tlsconfig

import (
	"cmp"
	"crypto/tls"
	"crypto/x509"
)

func (s Settings) keystore() source {
	return source{
		option: "ssl_keystore_path", path: s.Keystore, passwordOption: "ssl_keystore_password", password: s.KeystorePassword,
		keyPassword: cmp.Or(s.KeyPassphrase, s.KeystorePassword), withKeys: true,
	}
}

// identity returns the certificate to present, if there is one.
func (s Settings) identity() ([]tls.Certificate, error) {
	from := source{option: "ssl_key", path: s.Key, passwordOption: "ssl_key_passphrase", password: s.KeyPassphrase, keyPassword: s.KeyPassphrase, withKeys: true}
	var others []source
	switch {
	case s.Keystore != "" && (s.Certificate != "" || s.Key != ""):
		return nil, failf("ssl_keystore_path", "give either a key store, or a certificate and its key, not both")
	case s.Keystore != "":
		from = s.keystore()
	case s.Certificate == "" && s.Key == "":
		return nil, nil
	case s.Key == "":
		return nil, failf("ssl_certificate", "a certificate needs its key; set ssl_key")
	case s.Certificate == "":
		return nil, failf("ssl_key", "a key needs its certificate; set ssl_certificate")
	default:
		others = append(others, source{option: "ssl_certificate", path: s.Certificate})
	}
	b, err := from.read()
	if err != nil {
		return nil, err
	}
	if len(b.keys) == 0 {
		return nil, failf(from.option, "%s holds no private key", from.path)
	}
	if s.Keystore == "" {
		b.certs = nil
	}
	for _, path := range s.ExtraChain {
		others = append(others, source{option: "ssl_extra_chain_certs", path: path})
	}
	for _, other := range others {
		certs, err := other.certificates()
		if err != nil {
			return nil, err
		}
		b.certs = append(b.certs, certs...)
	}
	pair, ok := b.pair()
	if !ok {
		return nil, failf(from.option, "the key in %s does not belong to the certificate", from.path)
	}
	return []tls.Certificate{pair}, nil
}

// pool returns the authorities to trust, or nil for the system's.
func (s Settings) pool() (*x509.CertPool, error) {
	var sources []source
	for _, path := range s.Authorities {
		sources = append(sources, source{option: "ssl_certificate_authorities", path: path})
	}
	if s.Truststore != "" {
		sources = append(sources, source{option: "ssl_truststore_path", path: s.Truststore, passwordOption: "ssl_truststore_password", password: s.TruststorePassword})
	}
	if len(sources) == 0 {
		return nil, nil
	}
	pool := x509.NewCertPool()
	if s.SystemRoots {
		if system, err := x509.SystemCertPool(); err == nil {
			pool = system
		}
	}
	for _, from := range sources {
		certs, err := from.certificates()
		if err != nil {
			return nil, err
		}
		for _, c := range certs {
			pool.AddCert(c)
		}
	}
	return pool, nil
}
