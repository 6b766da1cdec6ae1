package fluentbit

import (
	"cmp"
	"strings"

	"github.com/sluice/sluice/internal/graph"
	"github.com/sluice/sluice/internal/lang/record"
)

const onlyLogs = "Sluice carries only logs"

func opentelemetryInput(s *section) component {
	s.refuse(onlyLogs+"; send traces and profiles elsewhere", "raw_traces", "profiles_support", "encode_profiles_as_log")
	s.ignore("it has no effect in Fluent Bit either", "tag_key")
	s.ignore("Sluice always serves HTTP/2 as well, and keeps requests within limits.memory", "http2", "buffer_chunk_size", "http_server.*")
	s.refuse("Sluice does not validate tokens; have senders present a client certificate", "oauth2.validate")
	s.ignore("it counts only with oauth2.validate", "oauth2.issuer", "oauth2.jwks_*", "oauth2.allowed_*")
	tag := s.instance
	if s.flag("tag_from_uri", true) {
		tag = "v1_logs"
	}
	in := s.input("opentelemetry").set("format", "fluent_bit").set("tag", s.passed("tag", tag))
	in.set("host", s.passed("listen", s.passed("host", "0.0.0.0").Text)).pass("port", "port")
	in.set("response_code", s.passed("successful_response_code", "201"))
	in.pass("body_key", "logs_body_key").pass("metadata_key", "logs_metadata_key")
	if size := s.size("buffer_max_size"); size > 0 {
		in.set("max_content_length", size)
	}
	return in.passFlag("ssl_enabled", "tls").network()
}

func opentelemetryOutput(s *section) component {
	s.ignore(onlyLogs, "add_label", "metrics_uri", "traces_uri", "profiles_uri", "grpc_metrics_uri", "grpc_traces_uri", "grpc_profiles_uri")
	s.ignore("it has no effect in Fluent Bit either", "logs_metadata_key", "logs_resource_metadata_key", "logs_instrumentation_scope_metadata_key")
	s.ignore("Sluice logs the answer to a request that fails, and no other", "log_response_payload")
	s.ignore("Sluice uses HTTP/2 for gRPC, and otherwise HTTP/1.1", "http2")
	s.ignore("a request may have any number of resources and scopes", "logs_max_resources", "logs_max_scopes")
	c := s.component("output-opentelemetry").set("format", "fluent_bit").set("endpoint", s.url("127.0.0.1", "80", ""))
	if s.flag("grpc", false) {
		s.entries("logs_uri")
		c.set("protocol", "grpc").pass("path", "grpc_logs_uri")
	} else {
		s.entries("grpc_logs_uri")
		c.pass("path", "logs_uri")
	}
	c.set("compression", s.choice("compress", "none", "gzip", "zstd")).pass("max_records", "batch_size").pass("proxy", "proxy")
	c.passBasicAuth().passOAuth2().passHTTPSigning("logs")
	c.passAll("body_keys", "logs_body_key").passFlag("body_key_attributes", "logs_body_key_attributes")
	return c.setHash("headers", c.from.namedValues("header")).passRecordKeys().network()
}

// passRecordKeys passes on the options that say where a log record's parts are.
func (c component) passRecordKeys() component {
	keys := graph.Value{Kind: graph.Map, Pos: c.Pos}
	for _, name := range []string{
		"observed_timestamp_metadata", "timestamp_metadata", "trace_flags_metadata", "attributes_metadata",
		"trace_id_metadata", "span_id_metadata", "severity_text_metadata", "severity_number_metadata",
		"trace_id_message", "span_id_message", "severity_text_message", "severity_number_message",
	} {
		key := "logs_" + name + "_key"
		if v := c.from.passed(key, ""); v.Text != "" {
			keys.Entries = append(keys.Entries, graph.Entry{Key: key, Value: v, Pos: v.Pos})
		}
	}
	return c.set("record_keys", keys)
}

// opentelemetryEnvelope changes nothing, since any record can have a resource and a scope.
func opentelemetryEnvelope(s *section) component { return s.component("filter-record_modifier") }

// passOTelContext is passContext for the contexts of OpenTelemetry, and reports whether the section
// names one. Two of them imply the key.
func (c component) passOTelContext() bool {
	place, found := map[string][2]string{
		"otel_resource_attributes": {"[@metadata][resource][attributes]"},
		"otel_scope_attributes":    {"[@metadata][scope][attributes]"},
		"otel_scope_name":          {"[@metadata][scope]", "name"},
		"otel_scope_version":       {"[@metadata][scope]", "version"},
		"otel_log_attributes":      {record.AttributesField + "[otlp][attributes]"},
	}[strings.ToLower(c.from.text("context", ""))]
	if !found {
		return false
	}
	c.set("context", place[0])
	implied, written := place[1], c.from.text("key", "")
	if written == "" && implied != "" {
		c.set("key", implied)
	} else if !strings.EqualFold(written, cmp.Or(implied, written)) {
		c.from.invalid("key", "only "+implied+" in this context")
	}
	return true
}
