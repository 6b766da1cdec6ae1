package api

import (
	"crypto/tls"
	"errors"
	"fmt"
	"log/slog"
	"strings"

	"github.com/sluice/sluice/internal/config/settings"
	"github.com/sluice/sluice/internal/net/tlsconfig"
	"github.com/sluice/sluice/plugin"
)

// tlsConfig returns nil if api.ssl.enabled is off, or after an error.
func tlsConfig(s *settings.Settings, log *slog.Logger, problems *plugin.Problems) *tls.Config {
	if !s.SSLEnabled {
		warnIgnored(s, problems, "api.ssl.", "api.ssl.enabled is false")
		return nil
	}
	if keystore := s.SSLKeystorePath != ""; keystore == (s.SSLCertificate != "") || keystore == (s.SSLKey != "") {
		problems.Errorf(plugin.CodeMissingOption, at(s, "api.ssl.enabled"), "api.ssl.enabled needs either api.ssl.keystore.path, or api.ssl.certificate and api.ssl.key")
		return nil
	}
	var protocols []string
	for _, written := range s.SSLProtocols {
		protocols = append(protocols, strings.Split(strings.ReplaceAll(written, " ", ""), ",")...) // a flag gives one text
	}
	config, err := tlsconfig.Settings{
		Keystore: string(s.SSLKeystorePath), KeystorePassword: string(s.SSLKeystorePassword),
		Certificate: string(s.SSLCertificate), Key: string(s.SSLKey), Protocols: protocols, Log: log,
	}.Server()
	if wrong, ok := errors.AsType[*tlsconfig.Error](err); ok {
		ours := strings.NewReplacer("ssl_keystore_", "api.ssl.keystore.", "ssl_key_passphrase", "api.ssl.key", "ssl_", "api.ssl.")
		err = fmt.Errorf("%s: %w", ours.Replace(wrong.Option), err)
	}
	if err != nil {
		problems.Errorf(plugin.CodeInvalidOption, at(s, "api.ssl.enabled"), "%v", err)
	}
	return config
}
