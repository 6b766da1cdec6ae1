package fluentbit

import "github.com/sluice/sluice/internal/graph"

// settings translates the service section.
func (d *document) settings() []graph.Entry {
	s := d.service
	c := s.component("").pass("pipeline.shutdown_timeout", "grace")
	level := s.choice("log_level", "info", "off", "error", "warn", "warning", "debug", "trace")
	switch level {
	case "off":
		level = "fatal"
	case "warning":
		level = "warn"
	}
	c.set("log.level", level)
	s.entries("storage.path", "storage.type", "storage.inherit") // see queueOf
	s.entries("multiline_buffer_limit")                          // see passMultilineLimit
	s.entries("scheduler.base", "scheduler.cap")                 // see translateOutput
	s.flag("hot_reload", true)                                   // SIGHUP always reloads
	s.ignore("records are sent as soon as they are read", "flush", "flush.*")
	s.ignore("the disk queue always syncs and checks what it stores, and reads it back within limits.memory",
		"storage.sync", "storage.checksum", "storage.backlog.*", "storage.max_chunks_up", "storage.trim_files", "storage.metrics")
	s.ignore("it tunes Fluent Bit's own runtime", "coro_stack_size", "windows.maxstdio", "enable_chunk_trace", "hot_reload.*", "dns.*")
	s.refuse("let systemd or the container runtime keep Sluice in the background", "daemon")
	s.refuse("Sluice serves its own API", "http_server", "health_check")
	s.finish("the service section")
	return c.Options
}

// queueOf returns the queue of an input. It has one worker, so that records keep their order.
func queueOf(s *section) component {
	storage := "memory"
	if s.service.flag("storage.inherit", false) {
		storage = s.service.choice("storage.type", "memory", "filesystem", "memrb")
	}
	limit := s.size("mem_buf_limit")
	if s.choice("storage.type", storage, "memory", "filesystem", "memrb") == "filesystem" {
		queue := s.component("queue-persisted").set("workers", 1)
		if path := s.service.passed("storage.path", ""); path.Text != "" {
			queue.set("path", path)
		}
		return queue
	}
	queue := s.component("queue-memory").set("workers", 1)
	if limit > 0 {
		queue.set("max_bytes", limit)
	}
	return queue
}
