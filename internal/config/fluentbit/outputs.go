package fluentbit

import (
	"strings"

	"github.com/sluice/sluice/internal/graph"
)

func nullOutput(s *section) component {
	s.ignore("nothing is written", "format", "json_date_key", "json_date_format")
	return s.component("output-null")
}

func stdoutOutput(s *section) component {
	format := s.choice("format", "msgpack", "json", "json_lines", "json_stream")
	switch format {
	case "msgpack":
		format = "printed"
	case "json_stream":
		format = "json_lines" // Fluent Bit ends each chunk with a newline
	}
	return s.component("output-stdout").set("codec", s.jsonCodec(format))
}

func fileOutput(s *section) component {
	format := s.choice("format", "out_file", "plain", "csv", "ltsv", "template", "msgpack", "json")
	if format == "out_file" || format == "json" {
		format = "tagged"
	}
	codec := s.component("codec-record").set("format", format).pass("template", "template").passFlag("csv_column_names", "csv_column_names")
	codec.passDelimiter("delimiter").passDelimiter("label_delimiter")
	c := s.component("output-record_file").pass("path", "path").pass("file", "file").set("codec", codec)
	c.passFlag("enable_strftime", "enable_strftime").pass("fallback_path", "fallback_path").pass("filename_failure", "fallback_file")
	if s.choice("on_missing_field", "error", "drop", "fallback") == "fallback" {
		c.set("on_missing_field", "fallback")
	}
	s.flag("mkdir", true) // missing folders are always created
	s.ignore("Sluice writes any number of files, and closes those that are idle", "max_dynamic_files", "on_limit_reached")
	s.refuse("rotate the files with logrotate, which Sluice follows, or put a date in File with enable_strftime", "rotate")
	s.ignore("rotate is off", "rotate_*")
	return c
}

// passDelimiter is pass for a delimiter, which is written as its name.
func (c component) passDelimiter(key string) component {
	named, isName := map[string]string{"tab": "\t", `\t`: "\t", "space": " ", "comma": ","}[strings.ToLower(c.from.text(key, ""))]
	if isName {
		return c.set(key, named)
	}
	c.from.ignore("as in Fluent Bit, it takes only tab, space or comma", key)
	return c
}

// socketOutput translates what the tcp and udp outputs share. The first format is the default.
func (s *section) socketOutput(name string, formats ...string) component {
	format := s.choice("format", formats...)
	if s.text("raw_message_key", "") != "" {
		format = "value"
	}
	return s.sender(name, "5170").set("codec", s.jsonCodec(format).pass("value_key", "raw_message_key"))
}

// sender returns an output with a host and a port.
func (s *section) sender(name, port string) component {
	return s.component("output-"+name).set("host", s.passed("host", "127.0.0.1")).set("port", s.passed("port", port))
}

func tcpOutput(s *section) component {
	return s.socketOutput("tcp", "msgpack", "json", "json_lines", "json_stream").secured()
}

func udpOutput(s *section) component {
	return s.socketOutput("udp", "json_lines", "json", "json_stream", "msgpack").unsecured()
}

func forwardOutput(s *section) component {
	c := s.component("output-forward").set("host", []graph.Value{s.passed("host", "127.0.0.1")}).set("port", s.passed("port", "24224")).secured()
	c.set("record_tag", s.passed("tag", "$TAG")).set("require_ack_response", s.flag("require_ack_response", false))
	for _, key := range []string{"shared_key", "self_hostname", "username", "password", "unix_path"} {
		c.pass(key, key)
	}
	c.passFlag("time_as_integer", "time_as_integer").passFlag("empty_shared_key", "empty_shared_key")
	forFluentd := s.flag("fluentd_compat", false)
	c.set("send_metadata", s.flag("retain_metadata_in_forward_mode", true) && !forFluentd)
	s.flag("send_options", true) // they are always sent
	if compression := s.choice("compress", "text", "none", "gzip", "zstd"); compression != "text" {
		c.set("compress", compression)
	}
	s.refuse("list the nodes as the shards of a sharded output", "upstream")
	return c.setHash("options", s.namedValues("add_option"))
}
