package fluentbit

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/sluice/sluice/internal/graph"
	"github.com/sluice/sluice/plugin"
)

// translateOutput is translate with the options that every output has. usualLimit stands for a
// Retry_Limit that is not written.
func translateOutput(s *section, usualLimit string) (component, bool) {
	s.ignore("Sluice tunes how many requests are in flight", "workers")
	s.size("storage.total_limit_size") // see queueOf
	limit := strings.ToLower(s.text("retry_limit", usualLimit))
	c, found := translate(s, outputTable())
	if !found || slices.Contains([]string{noLimits, "false", "off"}, limit) {
		return c, found
	}
	retries, err := strconv.Atoi(limit)
	switch {
	case limit == "no_retries":
	case err != nil || retries < 1:
		s.problems.Warnf(plugin.CodeSuspicious, s.place("retry_limit"), "as in Fluent Bit, this Retry_Limit is taken for 1").
			Hintf("write a number above 0, no_retries, or False for no limit")
		retries = 1
	}
	return c.set("max_attempts", retries+1).
		set("first_retry_wait", s.service.passed("scheduler.base", "5")).
		set("longest_retry_wait", s.service.passed("scheduler.cap", "2000")), true
}

const noLimits = "no_limits"

// usualRetryLimit returns Fluent Bit's default of one retry. Its kafka and s3 outputs go on retrying
// beyond that by themselves, and a sharded output is there to outlast an outage.
func (s *section) usualRetryLimit() string {
	if slices.Contains([]string{"kafka", "s3", "null", sharded}, s.name()) {
		return noLimits
	}
	return "1"
}

// url returns the URL of an output's Host, Port and TLS, followed by path.
func (s *section) url(host, port, path string) graph.Value {
	url := s.passed("host", host)
	if plain := s.text("host", host); strings.Contains(plain, ":") && !strings.HasPrefix(plain, "[") {
		url.Text = "[" + url.Text + "]"
	}
	scheme := "http://"
	if s.flag("tls", false) {
		scheme = "https://"
	}
	if path != "" && path[0] != '/' && path[0] != '$' {
		path = "/" + path
	}
	url.Text = scheme + url.Text + ":" + s.passed("port", port).Text + path
	return url
}

// network translates the tls.* and net.* options of a client or a server. A component whose address
// is no URL also needs passFlag("ssl_enabled", "tls").
func (c component) network() component {
	s := c.from
	s.ignore("it tunes connections, which Sluice manages itself", "net.keepalive*", "net.tcp_keepalive*", "net.dns.*", "net.backlog", "net.share_port",
		"net.accept_timeout*", "net.connect_timeout*", "net.io_timeout", "net.max_worker_connections", "ipv6", "tls.debug")
	s.refuse("the system's routing chooses the address", "net.source_address")
	s.refuse("name the server in NO_PROXY", "net.proxy_env_ignore")
	if !s.flag("tls", false) {
		s.ignore("tls is off", "tls.verify*", "tls.vhost", "tls.ca_*", "tls.crt_file", "tls.key_*", "tls.min_version", "tls.max_version", "tls.ciphers")
		return c
	}
	c.pass("ssl_certificate", "tls.crt_file").pass("ssl_key", "tls.key_file").pass("ssl_key_passphrase", "tls.key_passwd")
	c.passAll("ssl_certificate_authorities", "tls.ca_file").passVersions()
	isSystemFolder := strings.TrimSuffix(s.text("tls.ca_path", ""), "/") == "/etc/ssl/certs"
	if !isSystemFolder || s.kind == "input" || s.text("tls.ca_file", "") != "" {
		s.refuse("give the certificates in one tls.ca_file, or name their folder in SSL_CERT_DIR", "tls.ca_path")
	}
	s.ignore("Sluice offers only strong ciphers", "tls.ciphers")
	if vhost := s.text("tls.vhost", ""); vhost != s.text("host", "") {
		s.refuse("write that name as the Host", "tls.vhost")
	}
	verify, verifyName := s.flag("tls.verify", true), s.flag("tls.verify_hostname", true)
	switch {
	case s.kind == "input" && s.flag("tls.verify_client_cert", false):
		c.set("ssl_client_authentication", "required")
	case s.kind == "input":
		c.set("ssl_client_authentication", "none")
	case !verify:
		c.set("ssl_verification_mode", "none")
	case !verifyName:
		c.set("ssl_verification_mode", "certificate")
	}
	return c
}

func (c component) passVersions() {
	least, most := c.from.text("tls.min_version", ""), c.from.text("tls.max_version", "")
	if least+most == "" {
		return
	}
	var versions []graph.Value
	for _, version := range []string{"TLSv1.2", "TLSv1.3"} {
		if version >= least && version <= cmp.Or(most, version) {
			versions = append(versions, graph.Value{Kind: graph.String, Text: version, Pos: c.Pos})
		}
	}
	if versions == nil {
		c.from.invalid("tls.max_version", "TLSv1.2 or TLSv1.3, and none below tls.min_version")
	}
	c.set("ssl_supported_protocols", versions)
}

// dated gives the component the options of record.Dated, from json_date_key and json_date_format.
func (c component) dated() component {
	key := c.from.passed("json_date_key", "date")
	if slices.Contains([]string{"false", "off", "no"}, strings.ToLower(c.from.text("json_date_key", ""))) {
		key.Text = "false"
	}
	format := c.from.choice("json_date_format", "double", "iso8601", "java_sql_timestamp", "epoch", "epoch_ms", "epoch_millis", "epoch_milliseconds")
	if strings.HasPrefix(format, "epoch_m") {
		format = "epoch_ms"
	}
	return c.set("date_key", key).set("date_format", format)
}

// jsonCodec returns the codec for one of the JSON formats of records.
func (s *section) jsonCodec(format string) component {
	c := s.component("codec-record").set("format", format).dated()
	if strings.HasPrefix(format, "json") {
		c.set("with_metadata", true)
	}
	return c
}
