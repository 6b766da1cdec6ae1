package fluentbit

import (
	"cmp"
	"strconv"
	"strings"
	"time"

	"github.com/sluice/sluice/internal/graph"
)

func s3Output(s *section) component {
	s.need("bucket")
	c := s.component("output-s3").pass("bucket", "bucket").set("codec", s.s3Codec()).set("validate_credentials_on_root_bucket", false)
	c.set("key_format", s.passed("s3_key_format", "/fluent-bit-logs/$TAG/%Y/%m/%d/%H/%M/%S"))
	c.pass("key_tag_delimiters", "s3_key_format_tag_delimiters").passFlag("static_key", "static_file_path")
	c.passChoice("encoding", "compression", "none", "gzip").pass("content_type", "content_type").pass("storage_class", "storage_class")
	c.set("canned_acl", s.passed("canned_acl", "none"))

	c.set("size_file", cmp.Or(s.size("total_file_size"), 100_000_000)).set("time_file", s.uploadTimeout().Minutes())
	if limit := s.size("store_dir_limit_size"); limit > 0 {
		c.set("spool_max_bytes", limit)
	}
	if s.flag("preserve_data_ordering", true) {
		c.set("upload_workers_count", 1)
	}
	s.ignore("each object is uploaded in one request", "use_put_object", "upload_chunk_size")
	s.ignore("objects wait under path.data; let Fluent Bit upload what it has left there", "store_dir")
	s.ignore("an object stays on disk until it is uploaded", "auto_retry_requests", "retry_exhausted_action", "quarantine_dir_limit_size")
	s.ignore("it is only for the files of Fluent Bit's blob input", "blob_database_file", "part_*", "file_delivery_attempt_limit", "upload_part*", "authorization_endpoint_*")

	checksum := "when_required"
	if s.flag("send_content_md5", false) {
		checksum = "when_supported" // SHA-256 serves Object Lock as MD5 does
	}
	settings := setEntry(nil, "request_checksum_calculation", textAt(s.at, checksum))
	if s.text("endpoint", "") != "" {
		settings = setEntry(settings, "force_path_style", textAt(s.at, "true"))
	}
	if s.text("profile", "") != "" {
		settings = setEntry(settings, "profile", s.passed("profile", ""))
	}
	if !s.flag("tls.verify", true) {
		settings = setEntry(settings, "ssl_verify_peer", textAt(s.place("tls.verify"), "false"))
	}
	if s.text("tls.ca_file", "") != "" {
		settings = setEntry(settings, "ssl_ca_bundle", s.passed("tls.ca_file", ""))
	}
	s.ignore("the endpoint says whether to use TLS", "tls")
	s.ignore("it tunes connections, which Sluice manages itself", "net.keepalive*", "net.connect_timeout*", "net.io_timeout", "net.dns.*", "net.max_worker_connections")
	c.setHash("additional_settings", settings).pass("region", "region").pass("role_arn", "role_arn").pass("role_external_id", "external_id")
	return c.passAddress("endpoint", "endpoint").passAddress("sts_endpoint", "sts_endpoint")
}

func (s *section) s3Codec() component {
	s.choice("format", "json_lines", "json")
	if s.text("log_key", "") != "" {
		s.ignore("with log_key, no time is written", "json_date_key", "json_date_format")
		return s.component("codec-record").set("format", "value").pass("value_key", "log_key")
	}
	codec := s.jsonCodec("json_lines")
	if s.text("json_date_format", "") == "" {
		graph.Find(codec.Options, "date_format").Value.Text = "iso8601"
	}
	return codec
}

// uploadTimeout reads a number of seconds, or of the unit that follows it: s, m, h or d.
func (s *section) uploadTimeout() time.Duration {
	const fallback = 10 * time.Minute
	text := strings.ToLower(s.text("upload_timeout", "10m"))
	number := strings.TrimRight(text, "smhd")
	unit := map[string]time.Duration{"": time.Second, "s": time.Second, "m": time.Minute, "h": time.Hour, "d": 24 * time.Hour}[text[len(number):]]
	n, err := strconv.ParseUint(number, 10, 20)
	if err != nil || n == 0 || unit == 0 || float64(n)*unit.Hours() > 24*365 {
		s.invalid("upload_timeout", "a time, such as 30s or 10m")
		return fallback
	}
	return time.Duration(n) * unit
}
