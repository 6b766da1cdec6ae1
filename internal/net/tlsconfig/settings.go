// Package tlsconfig turns Logstash's TLS options into a *tls.Config.
//
// A plugin embeds Client, Server or Either in its options, and calls its method from the
// constructor. To change one option's tags, declare a field of the same Go name beside the
// embedded struct and copy it over. A component with other option names fills in Settings.
package tlsconfig

import (
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"log/slog"
)

// Settings is a TLS configuration as plain data. A store's format is told from its content:
// PKCS12, JKS or PEM.
type Settings struct {
	// Certificate and Key are PEM files. ExtraChain are more certificates to present.
	Certificate, Key, KeyPassphrase string
	ExtraChain                      []string
	// Keystore replaces Certificate and Key. Its key opens with KeyPassphrase, if that is set.
	Keystore, KeystorePassword string
	// Authorities and Truststore replace the system's authorities, or with SystemRoots add to them.
	Authorities                    []string
	Truststore, TruststorePassword string
	SystemRoots                    bool
	// Protocols are names such as TLSv1.3, and CipherSuites are IANA or OpenSSL names.
	Protocols, CipherSuites []string
	// Verification is a client's check of the server: "full" (or empty), "certificate", which
	// accepts any host name, or "none".
	Verification string
	// ClientAuthentication is what a server asks of clients: "none" (or empty), "optional" or
	// "required".
	ClientAuthentication string
	// Warn, if not nil, is told of what cannot be honoured exactly.
	Warn func(*Error)
	// Log, if not nil, is told when the files are renewed.
	Log *slog.Logger
}

// Error is what is wrong with one setting. It never shows a password.
type Error struct {
	// Option is the setting's current Logstash name, such as ssl_keystore_password.
	Option string
	Err    error
}

func (e *Error) Error() string { return e.Err.Error() }
func (e *Error) Unwrap() error { return e.Err }

func failf(option, format string, args ...any) *Error {
	return &Error{option, fmt.Errorf(format, args...)}
}

// Client reads the files, and returns a client's configuration. A renewed certificate and key are
// used from the next handshake on, but its authorities are fixed. An error is an *Error.
func (s Settings) Client() (*tls.Config, error) {
	c, identity, err := s.common()
	if err != nil {
		return nil, err
	}
	if len(c.Certificates) > 0 {
		c.GetClientCertificate = func(request *tls.CertificateRequestInfo) (*tls.Certificate, error) {
			if pair := &identity.current()[0]; request.SupportsCertificate(pair) == nil {
				return pair, nil
			}
			return new(tls.Certificate), nil
		}
	}
	if c.RootCAs, err = s.pool(); err != nil {
		return nil, err
	}
	switch s.Verification {
	case "", "full":
	case "certificate":
		c.InsecureSkipVerify = true
		AlsoVerify(c, chainVerifier(c.RootCAs))
	case "none":
		c.InsecureSkipVerify = true
	default:
		return nil, failf("ssl_verification_mode", "%q is not a verification mode; use full, certificate or none", s.Verification)
	}
	return c, nil
}

// Server reads the files, and returns a server's configuration. Renewed files are used from the
// next handshake on. An error is an *Error.
func (s Settings) Server() (*tls.Config, error) {
	c, identity, err := s.common()
	if err != nil {
		return nil, err
	}
	if len(c.Certificates) == 0 {
		return nil, failf("ssl_enabled", "a TLS server needs ssl_certificate and ssl_key, or ssl_keystore_path")
	}
	switch s.ClientAuthentication {
	case "", "none":
		s.Authorities, s.Truststore = nil, ""
	case "optional":
		c.ClientAuth = tls.VerifyClientCertIfGiven
	case "required":
		c.ClientAuth = tls.RequireAndVerifyClientCert
	default:
		return nil, failf("ssl_client_authentication", "%q is not a kind of client authentication; use none, optional or required", s.ClientAuthentication)
	}
	authorities, err := s.renewingPool()
	if err != nil {
		return nil, err
	}
	c.GetConfigForClient = func(*tls.ClientHelloInfo) (*tls.Config, error) {
		renewed := c.Clone()
		renewed.Certificates, renewed.ClientCAs = identity.current(), authorities.current()
		return renewed, nil
	}
	return c, nil
}

func (s Settings) common() (*tls.Config, *renewing[[]tls.Certificate], error) {
	c := &tls.Config{MinVersion: tls.VersionTLS12, MaxVersion: tls.VersionTLS13}
	if err := s.setProtocols(c); err != nil {
		return nil, nil, err
	}
	if err := s.setCipherSuites(c); err != nil {
		return nil, nil, err
	}
	identity, err := s.renewingIdentity()
	c.Certificates = identity.value
	return c, identity, err
}

// AlsoVerify adds a check that every connection of c has to pass.
func AlsoVerify(c *tls.Config, check func(tls.ConnectionState) error) {
	earlier := c.VerifyConnection
	c.VerifyConnection = func(state tls.ConnectionState) error {
		if earlier != nil {
			if err := earlier(state); err != nil {
				return err
			}
		}
		return check(state)
	}
}

func chainVerifier(roots *x509.CertPool) func(tls.ConnectionState) error {
	return func(state tls.ConnectionState) error {
		if len(state.PeerCertificates) == 0 {
			return errors.New("the server sent no certificate")
		}
		between := x509.NewCertPool()
		for _, c := range state.PeerCertificates[1:] {
			between.AddCert(c)
		}
		_, err := state.PeerCertificates[0].Verify(x509.VerifyOptions{Roots: roots, Intermediates: between})
		return err
	}
}
