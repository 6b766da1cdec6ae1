package api

import (
	"crypto/tls"
	"errors"
	"log/slog"

	"github.com/sluice/sluice/internal/config/settings"
)

// tlsConfig returns nil if api.ssl.enabled is off.
func tlsConfig(s *settings.Settings, log *slog.Logger) (*tls.Config, error) {
	if !s.SSLEnabled {
		warnIgnored(s, log, "api.ssl.", "api.ssl.enabled is false")
		return nil, nil
	}
	return nil, errors.New("api.ssl.enabled is not supported")
}
