package elastic

import (
	"cmp"
	"crypto/sha256"
	"crypto/tls"
	"crypto/x509"
	"encoding/base64"
	"encoding/hex"
	"errors"
	"slices"
	"strings"

	"github.com/sluice/sluice/plugin"
)

// Cloud are the ways to find and trust a cluster that only Elasticsearch has.
type Cloud struct {
	APIKey       plugin.Secret `opt:"api_key" help:"An API key, as id:key or in its encoded form. It needs TLS."`
	CloudID      string        `opt:"cloud_id" help:"The id of an Elastic Cloud deployment, in place of hosts."`
	CloudAuth    plugin.Secret `opt:"cloud_auth" help:"user:password, in place of those two options."`
	Fingerprints []string      `opt:"ca_trusted_fingerprint" help:"SHA-256 fingerprints of authorities to trust when the server presents them."`
}

const oneAuthentication = "keep one of user and password, cloud_auth and api_key"

// Basic returns the Authorization header for a user and password.
func Basic(user, password string) string {
	return "Basic " + base64.StdEncoding.EncodeToString([]byte(user+":"+password))
}

func (o Cloud) authorization(env *plugin.Env, secure bool) string {
	if o.CloudAuth != "" {
		user, password, _ := strings.Cut(string(o.CloudAuth), ":")
		if user == "" || password == "" {
			env.Errorf(plugin.CodeInvalidOption, env.At("cloud_auth"), "cloud_auth is not of the form user:password")
		}
		if o.APIKey != "" {
			env.Errorf(plugin.CodeInvalidOption, env.At("api_key"), "there is more than one kind of authentication").Hintf(oneAuthentication)
		}
		return Basic(user, password)
	}
	key := strings.TrimSpace(string(o.APIKey))
	if key == "" {
		return ""
	}
	if !secure {
		env.Errorf(plugin.CodeInvalidOption, env.At("api_key"), "api_key needs TLS").Hintf("write https:// before the hosts, or set ssl_enabled")
	}
	if strings.Count(key, ":") == 1 {
		key = base64.StdEncoding.EncodeToString([]byte(key))
	} else if _, err := base64.StdEncoding.DecodeString(key); err != nil && !strings.HasPrefix(key, "essu_") {
		env.Errorf(plugin.CodeInvalidOption, env.At("api_key"), "api_key is neither id:key nor an encoded key")
	}
	return "ApiKey " + key
}

// cloudHost reads "label:base64(domain[:port]$elasticsearch[:port]$kibana)".
func cloudHost(id string) (string, error) {
	encoded := strings.NewReplacer("+", "-", "/", "_", "=", "").Replace(id[strings.LastIndexByte(id, ':')+1:])
	decoded, err := base64.RawURLEncoding.DecodeString(encoded)
	parts := strings.Split(string(decoded), "$")
	if err != nil || len(parts) < 3 || parts[0] == "" || parts[1] == "" || parts[1] == "undefined" {
		return "", errors.New("it does not name a deployment; copy it again from the deployment's page")
	}
	domain, domainPort, _ := strings.Cut(parts[0], ":")
	name, port, _ := strings.Cut(parts[1], ":")
	return name + "." + domain + ":" + cmp.Or(port, domainPort, "443"), nil
}

type pin = [sha256.Size]byte

func (o Cloud) pins(env *plugin.Env) (pins []pin) {
	for _, text := range o.Fingerprints {
		sum, err := hex.DecodeString(strings.ReplaceAll(text, ":", ""))
		if err != nil || len(sum) != sha256.Size {
			env.Errorf(plugin.CodeInvalidOption, env.Within("ca_trusted_fingerprint", text), "ca_trusted_fingerprint takes 64 hexadecimal digits, not %q", text)
			continue
		}
		pins = append(pins, pin(sum))
	}
	return pins
}

// pinnedVerifier checks a server against the pinned certificates that it presents, or else roots.
func pinnedVerifier(host string, roots *x509.CertPool, pins []pin) func(tls.ConnectionState) error {
	return func(state tls.ConnectionState) error {
		if len(state.PeerCertificates) == 0 {
			return errors.New("the server sent no certificate")
		}
		pinned, presented := x509.NewCertPool(), x509.NewCertPool()
		for _, c := range state.PeerCertificates {
			presented.AddCert(c)
			if slices.Contains(pins, sha256.Sum256(c.Raw)) {
				pinned.AddCert(c)
			}
		}
		options := x509.VerifyOptions{DNSName: host, Roots: pinned, Intermediates: presented}
		_, err := state.PeerCertificates[0].Verify(options)
		if err != nil {
			options.Roots = roots
			_, err = state.PeerCertificates[0].Verify(options)
		}
		return err
	}
}
