package tlsconfig

import (
	"cmp"
	"crypto/tls"
	"errors"
	"strings"
	"time"

	"github.com/sluice/sluice/internal/load"
	"github.com/sluice/sluice/plugin"
)

// Common are the options of both ends of a connection.
type Common struct {
	SSLEnabled                *bool         `opt:"ssl_enabled" alias:"ssl,ssl_enable" help:"Whether to use TLS."`
	SSLCertificate            plugin.File   `opt:"ssl_certificate" alias:"ssl_cert,client_cert" help:"A PEM file with the certificate to present, and its chain."`
	SSLKey                    plugin.File   `opt:"ssl_key" alias:"client_key" help:"A PEM file with the certificate's key: PKCS8, PKCS1 or EC, encrypted or not."`
	SSLKeyPassphrase          plugin.Secret `opt:"ssl_key_passphrase" help:"The passphrase of an encrypted key."`
	SSLExtraChainCerts        []plugin.File `opt:"ssl_extra_chain_certs,advanced" help:"PEM files with more certificates of the chain."`
	SSLCertificateAuthorities []plugin.File `opt:"ssl_certificate_authorities" alias:"cacert,ssl_cacert,ca_file" help:"PEM files with the authorities that vouch for the other end."`
	SSLKeystorePath           plugin.File   `opt:"ssl_keystore_path" alias:"keystore" help:"A PKCS12 or JKS store with the certificate and its key, in place of ssl_certificate."`
	SSLKeystorePassword       plugin.Secret `opt:"ssl_keystore_password" alias:"keystore_password" help:"The key store's password."`
	SSLKeystoreType           string        `opt:"ssl_keystore_type,advanced" alias:"keystore_type" enum:"pkcs12,jks,PKCS12,JKS" help:"Not needed: the store's content tells its format."`
	SSLTruststorePath         plugin.File   `opt:"ssl_truststore_path" alias:"truststore" help:"A PKCS12 or JKS store with the authorities that vouch for the other end."`
	SSLTruststorePassword     plugin.Secret `opt:"ssl_truststore_password" alias:"truststore_password" help:"The trust store's password."`
	SSLTruststoreType         string        `opt:"ssl_truststore_type,advanced" alias:"truststore_type" enum:"pkcs12,jks,PKCS12,JKS" help:"Not needed: the store's content tells its format."`
	SSLSupportedProtocols     []string      `opt:"ssl_supported_protocols,advanced" enum:"TLSv1.1,TLSv1.2,TLSv1.3" help:"The versions of TLS to allow; by default 1.2 and 1.3."`
	SSLCipherSuites           []string      `opt:"ssl_cipher_suites,advanced" alias:"cipher_suites" help:"The cipher suites to allow, by IANA or OpenSSL name. The three of TLS 1.3 are on or off together."`
}

// Verifying are the options with which a client checks a server.
type Verifying struct {
	SSLVerificationMode        string `opt:"ssl_verification_mode" enum:"full,certificate,none" help:"How the server is checked: full (the default), certificate (any host name will do) or none."`
	SSLCertificateVerification *bool  `opt:"ssl_certificate_verification,advanced" deprecated:"write ssl_verification_mode" help:"false is ssl_verification_mode none."`
}

// Authenticating are the options with which a server checks clients.
type Authenticating struct {
	SSLClientAuthentication string        `opt:"ssl_client_authentication" enum:"none,optional,required" help:"Whether clients present a certificate that one of the authorities signed."`
	SSLVerifyMode           string        `opt:"ssl_verify_mode,advanced" alias:"verify_mode" enum:"none,peer,force_peer" deprecated:"write ssl_client_authentication" help:"peer is ssl_client_authentication optional, and force_peer is required."`
	SSLHandshakeTimeout     time.Duration `opt:"ssl_handshake_timeout,advanced" unit:"ms" default:"10000" min:"0" help:"How long a client's handshake may take. A bare number is milliseconds."`
	TLSMinVersion           float64       `opt:"tls_min_version,advanced" min:"1" max:"1.3" deprecated:"write ssl_supported_protocols" help:"The oldest version of TLS to allow."`
	TLSMaxVersion           float64       `opt:"tls_max_version,advanced" min:"1" max:"1.3" deprecated:"write ssl_supported_protocols" help:"The newest version of TLS to allow."`
}

// Client is embedded by a plugin that connects.
type Client struct {
	Common
	Verifying
}

// Server is embedded by a plugin that listens.
type Server struct {
	Common
	Authenticating
}

// Either is embedded by a plugin whose mode decides whether it connects or listens.
type Either struct {
	Common
	Verifying
	Authenticating
	SSLVerify *bool `opt:"ssl_verify,advanced" deprecated:"write ssl_client_authentication for a server, or ssl_verification_mode for a client" help:"Whether the other end's certificate is checked."`
}

// Config returns the client's configuration, or nil if TLS is off or a problem went to env.
// enabled is what holds where ssl_enabled is not written.
func (o Client) Config(env *plugin.Env, enabled bool) *tls.Config {
	return o.config(env, enabled, false)
}

func (o Client) config(env *plugin.Env, enabled, systemRoots bool) *tls.Config {
	if !o.enabled(env, enabled) {
		return nil
	}
	s := o.settings(env)
	s.Verification, s.SystemRoots = o.SSLVerificationMode, systemRoots
	if old := o.SSLCertificateVerification; old != nil {
		s.Verification = settle(env, "ssl_verification_mode", s.Verification, "ssl_certificate_verification", pick(*old, "full", "none"))
	}
	c, err := s.Client()
	report(env, err)
	return c
}

// Config returns the server's configuration, or nil if TLS is off or a problem went to env.
func (o Server) Config(env *plugin.Env) *tls.Config {
	if o.SSLEnabled != nil && *o.SSLEnabled && o.trusts() && o.SSLClientAuthentication == "" && o.SSLVerifyMode == "" {
		option := pick(o.SSLTruststorePath != "", "ssl_truststore_path", "ssl_certificate_authorities")
		env.Errorf(plugin.CodeInvalidOption, env.At(option), "%s is set, but clients are not asked for a certificate", option).
			Hintf("set ssl_client_authentication to required, optional or none")
	}
	return o.config(env, "none")
}

func (o Server) config(env *plugin.Env, authentication string) *tls.Config {
	if !o.enabled(env, false) {
		return nil
	}
	s, mode := o.settings(env), o.SSLClientAuthentication
	if old := o.SSLVerifyMode; old != "" {
		mode = settle(env, "ssl_client_authentication", mode, "ssl_verify_mode", strings.NewReplacer("force_peer", "required", "peer", "optional").Replace(old))
	}
	s.ClientAuthentication = cmp.Or(mode, authentication)
	switch {
	case s.ClientAuthentication == "none" || o.trusts():
	case s.Keystore != "": // as in Logstash, it is the trust store too
		s.Truststore, s.TruststorePassword = s.Keystore, s.KeystorePassword
	case mode != "":
		env.Errorf(plugin.CodeMissingOption, env.At("ssl_client_authentication"), "no authority is named to vouch for the clients' certificates").
			Hintf("set ssl_certificate_authorities or ssl_truststore_path")
	default:
		env.Warnf(plugin.CodeSuspicious, env.At("ssl_enabled"), "clients need a certificate, and any authority that this machine trusts will do").
			Hintf("set ssl_certificate_authorities, or set ssl_client_authentication to none")
	}
	if o.TLSMinVersion != 0 || o.TLSMaxVersion != 0 {
		s.Protocols = o.protocolRange(env)
	}
	c, err := s.Server()
	report(env, err)
	return c
}

func (o Server) protocolRange(env *plugin.Env) (names []string) {
	most := cmp.Or(o.TLSMaxVersion, 1.3)
	least := cmp.Or(o.TLSMinVersion, min(1.2, most))
	for i, version := range []float64{1, 1.1, 1.2, 1.3} {
		if least <= version && version <= most {
			names = append(names, []string{"TLSv1", "TLSv1.1", "TLSv1.2", "TLSv1.3"}[i])
		}
	}
	if len(o.SSLSupportedProtocols) > 0 || len(names) == 0 {
		env.Errorf(plugin.CodeInvalidOption, env.At(pick(o.TLSMinVersion != 0, "tls_min_version", "tls_max_version")), "the options for the versions of TLS conflict").
			Hintf("keep only ssl_supported_protocols")
	}
	return names
}

// ClientConfig is Client.Config, with TLS off by default. As in Logstash's tcp plugins, the
// authorities add to the system's.
func (o Either) ClientConfig(env *plugin.Env) *tls.Config {
	refuse(env, "client", "ssl_verification_mode", "ssl_client_authentication", "ssl_verify_mode", "tls_min_version", "tls_max_version")
	if o.SSLVerify != nil {
		o.SSLVerificationMode = settle(env, "ssl_verification_mode", o.SSLVerificationMode, "ssl_verify", pick(*o.SSLVerify, "full", "none"))
	}
	return Client{o.Common, o.Verifying}.config(env, false, true)
}

// ServerConfig is Server.Config. authentication holds where ssl_client_authentication is not written.
func (o Either) ServerConfig(env *plugin.Env, authentication string) *tls.Config {
	refuse(env, "server", "ssl_client_authentication", "ssl_verification_mode", "ssl_certificate_verification")
	if o.SSLVerify != nil {
		authentication = settle(env, "ssl_client_authentication", o.SSLClientAuthentication, "ssl_verify", pick(*o.SSLVerify, "required", "none"))
	}
	return Server{o.Common, o.Authenticating}.config(env, authentication)
}

func refuse(env *plugin.Env, mode, instead string, options ...string) {
	for _, option := range options {
		if env.IsSet(option) {
			env.Errorf(plugin.CodeInvalidOption, env.At(option), "%s does not apply in %s mode", option, mode).Hintf("a %s checks the other end with %s", mode, instead)
		}
	}
}

func (o Common) trusts() bool {
	return len(o.SSLCertificateAuthorities) > 0 || o.SSLTruststorePath != ""
}

// enabled warns of options that do nothing because TLS is off.
func (o Common) enabled(env *plugin.Env, byDefault bool) bool {
	if o.SSLEnabled != nil {
		byDefault = *o.SSLEnabled
	}
	if byDefault {
		return true
	}
	for _, option := range load.Describe[Either]() {
		if option.Name != "ssl_enabled" && env.IsSet(option.Name) {
			env.Warnf(plugin.CodeIgnored, env.At(option.Name), "%s has no effect while TLS is off", option.Name).Hintf("set ssl_enabled to true")
		}
	}
	return false
}

func (o Common) settings(env *plugin.Env) Settings {
	return Settings{
		Certificate: string(o.SSLCertificate), Key: string(o.SSLKey), KeyPassphrase: string(o.SSLKeyPassphrase),
		ExtraChain: paths(o.SSLExtraChainCerts), Authorities: paths(o.SSLCertificateAuthorities),
		Keystore: string(o.SSLKeystorePath), KeystorePassword: string(o.SSLKeystorePassword),
		Truststore: string(o.SSLTruststorePath), TruststorePassword: string(o.SSLTruststorePassword),
		Protocols: o.SSLSupportedProtocols, CipherSuites: o.SSLCipherSuites, Log: env.Log,
		Warn: func(e *Error) { env.Warnf(plugin.CodeSuspicious, env.At(e.Option), "%s: %v", e.Option, e) },
	}
}

func paths(files []plugin.File) (names []string) {
	for _, f := range files {
		names = append(names, string(f))
	}
	return names
}

// settle returns the value of an older option, which must agree with the current one if both are set.
func settle(env *plugin.Env, option, value, older, olderValue string) string {
	if value != "" && value != olderValue {
		env.Errorf(plugin.CodeInvalidOption, env.At(older), "%s contradicts %s", older, option).Hintf("keep only %s", option)
	}
	return olderValue
}

func pick(condition bool, yes, no string) string {
	if condition {
		return yes
	}
	return no
}

func report(env *plugin.Env, err error) {
	if e, ok := errors.AsType[*Error](err); ok {
		env.Errorf(plugin.CodeInvalidOption, env.At(e.Option), "%s: %v", e.Option, e)
	}
}
