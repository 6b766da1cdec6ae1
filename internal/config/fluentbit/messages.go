package fluentbit

import (
	"fmt"

	"github.com/sluice/sluice/internal/graph"
)

// These outputs are a format of the record codec, sent by an output that Sluice has anyway.

// parts returns the values of those parts that are written. pattern makes a part's key of its name.
func (s *section) parts(pattern string, names ...string) (parts []graph.Entry) {
	for _, name := range names {
		for _, v := range s.written(fmt.Sprintf(pattern, name)) {
			parts = setEntry(parts, name, v)
		}
	}
	return parts
}

// gelfCodec returns the codec whose messages end in separator.
func (s *section) gelfCodec(separator string) component {
	keys := s.parts("gelf_%s_key", "short_message", "full_message", "host", "timestamp", "level")
	return s.component("codec-record").set("format", "gelf").set("separator", separator).setHash("keys", keys)
}

// overMode returns the tcp or udp output that the Mode asks for.
func (s *section) overMode(port string) (c component, isStream bool) {
	mode := s.choice("mode", "udp", "tcp", "tls")
	if mode == "udp" {
		return s.sender("udp", port).unsecured(), false
	}
	if mode == "tls" {
		s.assumeTLS()
	}
	return s.sender("tcp", port).secured(), true
}

// assumeTLS makes On the default of tls.
func (s *section) assumeTLS() {
	if _, written := s.one("tls"); !written {
		s.add(graph.Entry{Key: "tls", Value: textAt(s.at, "on"), Pos: s.at})
	}
}

func gelfOutput(s *section) component {
	c, isStream := s.overMode("12201")
	s.ignore("messages are compressed over UDP, and only there", "compress")
	if isStream {
		s.ignore("it is only for Mode udp", "packet_size")
		return c.set("codec", s.gelfCodec("\x00").pass("tag_key", "gelf_tag_key"))
	}
	c.Component = "output-gelf"
	return c.pass("chunksize", "packet_size").set("encoder", s.gelfCodec("").pass("tag_key", "gelf_tag_key"))
}

func syslogOutput(s *section) component {
	c, isStream := s.overMode("514")
	codec := s.component("codec-record").set("format", s.choice("syslog_format", "rfc5424", "rfc3164"))
	if !isStream {
		codec.set("separator", "")
	}
	codec.setHash("keys", s.parts("syslog_%s_key", "message", "severity", "facility", "hostname", "appname", "procid", "msgid"))
	codec.setHash("presets", s.parts("syslog_%s_preset", "severity", "facility", "hostname", "appname", "procid", "msgid"))
	codec.passAll("structured_keys", "syslog_sd_key").passFlag("long_names", "allow_longer_sd_id")
	if most := s.size("syslog_maxsize"); most > 0 {
		codec.set("max_bytes", most)
	}
	return c.set("codec", codec)
}

// jsonPoster returns an http output that posts a batch of JSON items in an envelope.
func (s *section) jsonPoster(url graph.Value, codec component, envelope string) component {
	c := s.component("output-http").set("url", url).set("http_method", "post").set("cookies", false).network()
	return c.set("format", "encoded").set("encoder", codec).set("separator", ",").set("envelope", envelope).set("content_type", "application/json")
}

func datadogOutput(s *section) component {
	codec := s.component("codec-record").set("format", "datadog").set("date_key", s.passed("json_date_key", "timestamp"))
	codec.setHash("keys", setEntry(nil, "message", s.passed("dd_message_key", "log")))
	presets := s.parts("dd_%s", "service", "hostname")
	for _, part := range s.parts("dd_%s", "source", "tags") {
		presets = setEntry(presets, "dd"+part.Key, part.Value)
	}
	codec.setHash("presets", presets)
	if key := s.passed("tag_key", "tagkey"); s.flag("include_tag_key", false) {
		codec.set("tag_key", key)
	}
	port := "80"
	if s.flag("tls", false) {
		port = "443"
	}
	s.need("apikey")
	s.refuse("write the container's details into a key ddtags, with a filter", "provider")
	c := s.jsonPoster(s.url("http-intake.logs.datadoghq.com", port, "/api/v2/logs"), codec, "[%{events}]").pass("proxy", "proxy")
	c.set("http_compression", s.choice("compress", "false", "off", "none", "gzip") == "gzip")
	return c.setHash("headers", setEntry(s.headers(true), "DD-API-KEY", s.passed("apikey", "")))
}

func newRelicOutput(s *section) component {
	const envelope = `[{"common":{"attributes":{"plugin":{"type":"Fluent Bit"}}},"logs":[%{events}]}]`
	header, key := "X-License-Key", "license_key"
	if s.text("api_key", "") != "" && s.text("license_key", "") == "" {
		header, key = "X-Insert-Key", "api_key"
	}
	s.need(key)
	s.assumeTLS()
	s.ignore("Base_URI names the server", "host", "port")
	c := s.jsonPoster(s.passed("base_uri", "https://log-api.newrelic.com/log/v1"), s.component("codec-record").set("format", "newrelic"), envelope)
	c.set("http_compression", s.choice("compress", "gzip", "false", "off", "none") == "gzip")
	return c.setHash("headers", setEntry(nil, header, s.passed(key, "")))
}
