package fluentbit

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"
	"time"
)

func (s *section) input(name string) component {
	return s.component("input-"+name).set("ecs_compatibility", "disabled")
}

// recordCodec returns the codec that makes tagged records of what an input reads.
func (s *section) recordCodec(read string) component {
	return s.component("codec-record").set("read", read).set("tag", s.passed("tag", s.instance))
}

// ignoreBuffers covers the options that size what an input reads at once.
func (s *section) ignoreBuffers(keys ...string) {
	s.ignore("Sluice sizes its buffers itself, and takes records up to limits.event_bytes", keys...)
}

// server returns an input that listens on a port.
func (s *section) server(name, port string) component {
	s.ignore("each connection is served on its own", "workers")
	return s.input(name).set("host", s.passed("listen", s.passed("host", "0.0.0.0").Text)).set("port", s.passed("port", port))
}

// secured translates tls and the options of network.
func (c component) secured() component { return c.passFlag("ssl_enabled", "tls").network() }

// unsecured is secured for a transport that has no TLS.
func (c component) unsecured() component {
	c.from.refuse("only TCP has TLS", "tls")
	c.from.component("").network()
	return c
}

// whole returns a whole number that is not negative.
func (s *section) whole(key string, fallback int64) int64 {
	n, err := strconv.ParseInt(s.text(key, fmt.Sprint(fallback)), 10, 64)
	if err != nil || n < 0 {
		s.invalid(key, "a whole number")
		return fallback
	}
	return n
}

func stdinInput(s *section) component {
	s.ignoreBuffers("buffer_size")
	read := "entries"
	if s.text("parser", "") != "" {
		read = "lines"
	}
	return s.input("stdin").set("codec", s.recordCodec(read).passParser("parser", "parser"))
}

func dummyInput(s *section) component {
	in := s.input("dummy").set("codec", s.recordCodec("json"))
	for _, key := range []string{"dummy", "metadata", "samples", "copies", "start_time_sec", "start_time_nsec"} {
		in.pass(key, key)
	}
	interval := s.interval(time.Second / time.Duration(max(s.whole("rate", 1), 1)))
	s.flag("flush_on_startup", true) // the first sample always comes at once
	return in.set("interval", interval.Seconds()).passFlag("fixed_timestamp", "fixed_timestamp")
}

// interval returns the time between the runs of an input.
func (s *section) interval(fallback time.Duration) time.Duration {
	written := time.Duration(s.whole("interval_sec", 0))*time.Second + time.Duration(s.whole("interval_nsec", 0))
	return cmp.Or(written, fallback)
}

func execInput(s *section) component {
	const never = 100 * 365 * 24 * time.Hour
	s.need("command")
	s.ignoreBuffers("buf_size")
	s.refuse("pipe the command into a stdin input, whose end stops Sluice", "exit_after_oneshot", "propagate_exit_code")
	interval := s.interval(time.Second)
	if s.flag("oneshot", false) {
		interval = never
	}
	codec := s.recordCodec("lines").set("text_key", "exec").passParser("parser", "parser")
	return s.input("exec").pass("command", "command").set("interval", interval.Seconds()).set("codec", codec)
}

// socketCodec translates the options that the tcp and udp inputs share.
func (s *section) socketCodec() component {
	s.ignoreBuffers("chunk_size", "buffer_size")
	if s.choice("format", "json", "none") == "json" {
		s.ignore("as in Fluent Bit, it needs Format none", "separator", "parser")
		return s.recordCodec("json").pass("source_address_key", "source_address_key")
	}
	separator := s.passed("separator", "\n")
	separator.Text = strings.NewReplacer(`\n`, "\n", `\r`, "\r", `\t`, "\t", `\\`, `\`).Replace(separator.Text)
	return s.recordCodec("lines").set("separator", separator).passParser("parser", "parser").pass("source_address_key", "source_address_key")
}

func tcpInput(s *section) component {
	return s.server("tcp", "5170").set("codec", s.socketCodec()).secured()
}

func udpInput(s *section) component {
	return s.server("udp", "5170").set("codec", s.socketCodec()).unsecured()
}

func syslogInput(s *section) component {
	s.ignoreBuffers("buffer_chunk_size", "buffer_max_size")
	mode := s.choice("mode", "unix_udp", "unix_tcp", "tcp", "udp")
	read, fallback := "messages", "syslog-rfc5424"
	if strings.HasPrefix(mode, "unix") {
		fallback = "syslog-rfc3164-local"
	}
	if mode == "unix_tcp" {
		read = "syslog"
	}
	name, written := s.one("parser")
	if !written {
		name.Text = fallback
	}
	codec := s.recordCodec(read).set("parser", s.parser(name)).pass("raw_message_key", "raw_message_key").pass("source_address_key", "source_address_key")
	counted := s.choice("format", "newline", "octet_counting") != "newline" // over TCP, each message shows which it is
	var in component
	switch mode {
	case "tcp":
		in = s.server("syslog", "5140").set("transport", "tcp").secured()
	case "udp":
		in = s.server("udp", "5140").unsecured()
		if bytes := s.size("receive_buffer_size"); bytes > 0 {
			in.set("receive_buffer_bytes", bytes)
		}
	default:
		s.need("path")
		in = s.input("unix").pass("path", "path").set("socket_mode", s.passed("unix_perm", "0644")).unsecured()
		if mode == "unix_udp" {
			in.set("mode", "datagram")
		} else if counted {
			s.refuse("end each message with a newline, or use Mode tcp", "format")
		}
	}
	s.ignoreRest("it has no effect in this Mode", "listen", "host", "port", "path", "unix_perm", "receive_buffer_size")
	return in.set("codec", codec)
}

func httpInput(s *section) component {
	s.ignoreBuffers("buffer_chunk_size", "buffer_max_size")
	s.ignore("Sluice tunes its server itself", "http2", "http_server.*")
	s.refuse("put a proxy that checks tokens before Sluice", "oauth2.*")
	in := s.server("record_http", "9880").set("codec", s.recordCodec("items")).secured()
	in.pass("tag_key", "tag_key").pass("response_code", "successful_response_code").passFlag("enable_health_endpoint", "enable_health_endpoint")
	if key := s.passed("remote_addr_key", "REMOTE_ADDR"); s.flag("add_remote_addr", false) {
		in.set("remote_addr_key", key)
	}
	return in.setHash("response_headers", s.namedValues("success_header"))
}

func forwardInput(s *section) component {
	s.ignoreBuffers("buffer_chunk_size", "buffer_max_size")
	in := s.server("forward", "24224").set("records", true).pass("record_tag", "tag").pass("tag_prefix", "tag_prefix").secured()
	in.pass("unix_path", "unix_path").pass("socket_mode", "unix_perm")
	in.pass("shared_key", "shared_key").pass("self_hostname", "self_hostname").passFlag("empty_shared_key", "empty_shared_key")
	return in.setHash("users", s.namedValues("security.users"))
}
