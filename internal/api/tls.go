package api

import (
	"crypto/tls"
	"errors"
	"fmt"
	"log/slog"
	"strings"

	"github.com/sluice/sluice/internal/config/settings"
	"github.com/sluice/sluice/internal/plugin/tlsconfig"
)

// tlsConfig returns nil if api.ssl.enabled is off.
func tlsConfig(s *settings.Settings, log *slog.Logger) (*tls.Config, error) {
	if !s.SSLEnabled {
		warnIgnored(s, log, "api.ssl.", "api.ssl.enabled is false")
		return nil, nil
	}
	if keystore := s.SSLKeystorePath != ""; keystore == (s.SSLCertificate != "") || keystore == (s.SSLKey != "") {
		return nil, errors.New("api.ssl.enabled needs either api.ssl.keystore.path, or api.ssl.certificate and api.ssl.key")
	}
	var protocols []string
	for _, written := range s.SSLProtocols {
		protocols = append(protocols, strings.Split(strings.ReplaceAll(written, " ", ""), ",")...) // a flag gives one text
	}
	config, err := tlsconfig.Settings{
		Keystore: string(s.SSLKeystorePath), KeystorePassword: string(s.SSLKeystorePassword),
		Certificate: string(s.SSLCertificate), Key: string(s.SSLKey), Protocols: protocols,
	}.Server()
	if wrong, ok := errors.AsType[*tlsconfig.Error](err); ok {
		ours := strings.NewReplacer("ssl_keystore_", "api.ssl.keystore.", "ssl_key_passphrase", "api.ssl.key", "ssl_", "api.ssl.")
		return nil, fmt.Errorf("%s: %w", ours.Replace(wrong.Option), err)
	}
	return config, err
}
