package fluentbit

import (
	"slices"
	"strings"

	"github.com/sluice/sluice/internal/graph"
)

func httpOutput(s *section) component {
	c := s.component("output-http").set("url", s.url("127.0.0.1", "80", s.passed("uri", "/").Text)).network()
	c.set("http_method", s.choice("http_method", "post", "put")).pass("proxy", "proxy").passBasicAuth().set("cookies", false)
	c.passSeconds("request_timeout", "http.response_timeout").passSeconds("socket_timeout", "http.read_idle_timeout")
	if graph.Find(c.Options, "socket_timeout") == nil {
		c.set("socket_timeout", 0)
	}
	s.ignore("an answer is logged only with an error", "log_response_payload")
	if s.text("compress", "") != "" {
		c.set("http_compression", true).set("compression_format", s.choice("compress", "gzip", "zstd", "snappy"))
	}

	contentType := textAt(s.at, c.passHTTPBody())
	var headers []graph.Entry
	for _, h := range s.headers(s.flag("allow_duplicated_headers", true)) {
		if strings.EqualFold(h.Key, "Content-Type") {
			contentType = h.Value
		} else {
			headers = append(headers, h)
		}
	}
	if name := s.text("header_tag", ""); name != "" {
		headers = setEntry(headers, name, textAt(s.place("header_tag"), "%{[@metadata][tag]}"))
	}
	return c.set("content_type", contentType).setHash("headers", headers).passOAuth2().passHTTPSigning("")
}

// passHTTPBody translates the options that make the body, and returns its content type.
func (c component) passHTTPBody() (contentType string) {
	s := c.from
	format := s.choice("format", "json", "json_lines", "json_stream", "msgpack", "gelf")
	if format != "gelf" {
		s.ignore("it is only for the format gelf", "gelf_*")
	}
	var codec component
	switch format {
	case "gelf":
		s.ignore("the format gelf has its own time", "json_date_key", "json_date_format")
		contentType, codec = "application/json", s.gelfCodec("\n")
	case "json", "json_stream":
		contentType, codec = "application/json", s.jsonCodec("json_stream")
	case "json_lines":
		contentType, codec = "application/x-ndjson", s.jsonCodec(format)
	case "msgpack":
		contentType, codec = "application/msgpack", s.jsonCodec(format)
	}
	if s.text("body_key", "")+s.text("headers_key", "") != "" {
		if s.need("body_key") && s.need("headers_key") {
			c.set("format", "message").passField("body_field", "body_key").passField("headers_field", "headers_key")
		}
		return contentType
	}
	c.set("format", "encoded").set("encoder", codec)
	if format == "json" {
		c.set("separator", ",").set("envelope", "[%{events}]")
	}
	return contentType
}

func (c component) passOAuth2() component {
	s := c.from
	if !s.flag("oauth2.enable", false) {
		s.ignore("oauth2.enable is off", "oauth2.*")
		return c
	}
	s.need("oauth2.token_url")
	for _, name := range []string{"token_url", "client_id", "client_secret", "scope", "audience", "resource"} {
		c.pass("oauth2_"+name, "oauth2."+name)
	}
	s.refuse("use a client secret, with the oauth2.auth_method basic or post", "oauth2.jwt_*")
	s.ignore("Sluice times and names its requests for tokens itself", "oauth2.refresh_skew_seconds", "oauth2.timeout", "oauth2.connect_timeout", "oauth2.user_agent")
	return c.passChoice("oauth2_auth_method", "oauth2.auth_method", "basic", "post")
}

// passHTTPSigning needs aws_service to be written, unless the plugin has a usual one.
func (c component) passHTTPSigning(usualService string) component {
	s := c.from
	if !s.flag("aws_auth", false) {
		s.ignore("aws_auth is off", "aws_service", "aws_region", "aws_profile", "aws_role_arn", "aws_external_id", "aws_sts_endpoint")
		return c
	}
	if usualService == "" {
		s.need("aws_service")
	}
	s.need("aws_region")
	c.set("aws_service", s.passed("aws_service", usualService)).pass("aws_region", "aws_region").pass("aws_profile", "aws_profile")
	return c.pass("role_arn", "aws_role_arn").pass("role_external_id", "aws_external_id").passAddress("sts_endpoint", "aws_sts_endpoint")
}

func (c component) passBasicAuth() component {
	password := c.from.passed("http_passwd", "")
	if c.from.text("http_user", "") != "" {
		c.pass("user", "http_user").set("password", password)
	}
	return c
}

func (c component) passGzip() component {
	if c.from.text("compress", "") != "" {
		c.set("http_compression", c.from.choice("compress", "gzip", "off", "none") == "gzip")
	}
	return c
}

// headers returns the section's headers. The values of one name are joined, or else the last counts.
func (s *section) headers(join bool) (headers []graph.Entry) {
	for _, h := range s.namedValues("header") {
		i := slices.IndexFunc(headers, func(earlier graph.Entry) bool { return strings.EqualFold(earlier.Key, h.Key) })
		switch {
		case i < 0:
			headers = append(headers, h)
		case join:
			headers[i].Value.Text += ", " + h.Value.Text
		default:
			headers[i] = h
		}
	}
	return headers
}
