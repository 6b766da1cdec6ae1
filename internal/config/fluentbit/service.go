package fluentbit

import (
	"net"
	"strings"

	"github.com/sluice/sluice/internal/graph"
)

// settings translates the service section.
func (d *document) settings() []graph.Entry {
	s := d.service
	c := s.component("").pass("pipeline.shutdown_timeout", "grace")
	levels := map[string]string{"off": "fatal", "error": "error", "warn": "warn", "warning": "warn", "info": "info", "debug": "debug", "trace": "trace"}
	if level := levels[strings.ToLower(s.text("log_level", "info"))]; level != "" {
		c.set("log.level", level)
	} else {
		s.ignore("it takes off, error, warn, info, debug or trace, and nothing after that", "log_level")
	}
	s.entries("storage.path", "storage.type", "storage.inherit") // see queueOf
	s.entries("multiline_buffer_limit")                          // see passMultilineLimit
	s.entries("scheduler.base", "scheduler.cap")                 // see translateOutput
	if s.flag("hot_reload", false) {
		c.set("api.fluent_bit.reload", true)
	}
	address := net.JoinHostPort(strings.Trim(s.text("http_listen", "0.0.0.0"), "[]"), s.text("http_port", "2020"))
	if s.flag("http_server", false) {
		c.set("api.fluent_bit.address", address)
	}
	c.passExporter()
	s.flag("health_check", true) // it is always served
	s.ignore("the health endpoints fail when the node is red", "hc_errors_count", "hc_retry_failure_count", "hc_period")
	s.ignore("the log goes to standard error", "log_file")
	s.ignore("Sluice loads no shared libraries, and names any plugin that it lacks", "plugins_file")
	s.ignore("the JSON has the same values either way", "json.escape_unicode")
	s.ignore("what cannot be delivered or read is always kept", "storage.keep.rejected", "storage.rejected.*", "storage.delete_irrecoverable_chunks")
	s.refuse("Sluice has no stream processor", "streams_file", "sp.*")
	s.refuse(`Sluice writes such a number as the text "NaN"`, "json.convert_nan_to_null")
	s.ignore("records are sent as soon as they are read", "flush", "flush.*")
	s.ignore("the disk queue always syncs and checks what it stores, and reads it back within limits.memory",
		"storage.sync", "storage.checksum", "storage.backlog.*", "storage.max_chunks_up", "storage.trim_files", "storage.metrics")
	s.ignore("it tunes Fluent Bit's own runtime", "coro_stack_size", "windows.maxstdio", "enable_chunk_trace", "hot_reload.*", "dns.*")
	if s.flag("daemon", false) {
		s.ignore("Sluice stays in the foreground; let systemd or the container runtime keep it running", "daemon")
	}
	s.refuse("build Sluice with GOFIPS140, and set GODEBUG=fips140=only", "security.fips_mode")
	s.finishLeniently("the service")
	return c.Options
}

// queueOf returns the queue of an input. It has one worker, so that records keep their order.
func queueOf(s *section) component {
	storage := "memory"
	if s.service.flag("storage.inherit", false) {
		storage = s.service.choice("storage.type", "memory", "filesystem", "memrb")
	}
	s.ignore("every input has its own threads, and waits when its queue is full", "threaded", "thread.*", "storage.pause_on_chunks_overlimit")
	limit := s.size("mem_buf_limit")
	if s.choice("storage.type", storage, "memory", "filesystem", "memrb") == "filesystem" {
		queue := s.component("queue-persisted").set("workers", 1)
		if path := s.service.passed("storage.path", ""); path.Text != "" {
			queue.set("path", path)
		}
		var room int64
		for _, output := range s.outputs {
			room = max(room, output.size("storage.total_limit_size"))
		}
		if room > 0 {
			queue.set("max_bytes", room)
		}
		return queue
	}
	queue := s.component("queue-memory").set("workers", 1)
	if limit > 0 {
		queue.set("max_bytes", limit)
	}
	return queue
}
