package tlsconfig

import (
	"crypto/tls"
	"fmt"
	"regexp"
	"slices"
	"strings"
)

func (s Settings) setProtocols(c *tls.Config) error {
	var versions []uint16
	for _, name := range s.Protocols {
		at := slices.Index([]string{"TLSv1", "TLSv1.1", "TLSv1.2", "TLSv1.3"}, name)
		if at < 0 {
			return failf("ssl_supported_protocols", "%q is not a protocol; use TLSv1.1, TLSv1.2 or TLSv1.3", name)
		}
		versions = append(versions, tls.VersionTLS10+uint16(at))
	}
	if len(versions) == 0 {
		return nil
	}
	c.MinVersion, c.MaxVersion = slices.Min(versions), slices.Max(versions)
	AlsoVerify(c, func(state tls.ConnectionState) error { // the list may have a gap
		if !slices.Contains(versions, state.Version) {
			return fmt.Errorf("%s is not among the supported protocols", tls.VersionName(state.Version))
		}
		return nil
	})
	return nil
}

// setCipherSuites also narrows the versions to those that have a suite in the list.
func (s Settings) setCipherSuites(c *tls.Config) error {
	const option, suitesOf13 = "ssl_cipher_suites", 3
	if len(s.CipherSuites) == 0 {
		return nil
	}
	known := slices.Concat(tls.CipherSuites(), tls.InsecureCipherSuites())
	wellFormed := regexp.MustCompile(`^(TLS|SSL)_(\w+_WITH_\w+|AES_128_CCM\w*)_(SHA|SHA256|SHA384|MD5)$|_SCSV$`)
	var lacking []string
	modern := map[uint16]bool{}
	for _, written := range s.CipherSuites {
		name := ianaName(strings.ToUpper(written))
		switch at := slices.IndexFunc(known, func(k *tls.CipherSuite) bool { return k.Name == name }); {
		case at >= 0 && known[at].SupportedVersions[0] == tls.VersionTLS13:
			modern[known[at].ID] = true
		case at >= 0:
			c.CipherSuites = append(c.CipherSuites, known[at].ID)
		case wellFormed.MatchString(name):
			lacking = append(lacking, written)
		default:
			return failf(option, "%q is not a cipher suite; use a name such as TLS_ECDHE_RSA_WITH_AES_128_GCM_SHA256", written)
		}
	}
	if len(modern) == 0 {
		c.MaxVersion = min(c.MaxVersion, tls.VersionTLS12)
	}
	if len(c.CipherSuites) == 0 {
		c.MinVersion = tls.VersionTLS13
	}
	if c.MinVersion > c.MaxVersion {
		return failf(option, "Sluice has none of these cipher suites for the supported protocols")
	}
	if s.Warn != nil && len(lacking) > 0 {
		s.Warn(failf(option, "Sluice does not have %s; the other cipher suites are used", strings.Join(lacking, ", ")))
	}
	if s.Warn != nil && c.MaxVersion == tls.VersionTLS13 && len(modern) < suitesOf13 {
		s.Warn(failf(option, "listing one cipher suite of TLS 1.3 turns on all three"))
	}
	return nil
}

// ianaName translates a name in OpenSSL's style, such as ECDHE-RSA-AES128-GCM-SHA256.
func ianaName(name string) string {
	if !strings.Contains(name, "-") {
		return name
	}
	exchange := "RSA"
	if parts := strings.SplitN(name, "-", 3); len(parts) == 3 && strings.Contains(parts[0], "DH") {
		exchange, name = parts[0]+"_"+parts[1], parts[2]
	}
	return "TLS_" + exchange + "_WITH_" + strings.NewReplacer(
		"AES128-GCM", "AES_128_GCM", "AES256-GCM", "AES_256_GCM", "AES128", "AES_128_CBC", "AES256", "AES_256_CBC",
		"CHACHA20-POLY1305", "CHACHA20_POLY1305_SHA256", "DES-CBC3", "3DES_EDE_CBC", "-", "_",
	).Replace(name)
}
