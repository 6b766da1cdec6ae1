package fluentbit

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/sluice/sluice/internal/graph"
	"github.com/sluice/sluice/internal/load"
)

// tailBuffer is the default of Buffer_Max_Size.
const tailBuffer = 32768

func tailInput(s *section) component {
	s.need("path")
	in := s.component("input-tail").set("path", s.commaList("path")).set("tag", s.passed("tag", s.instance))
	if excluded := s.commaList("exclude_path"); excluded != nil {
		in.set("exclude_path", excluded)
	}
	for _, key := range []string{"db", "tag_regex", "key", "path_key", "offset_key"} {
		in.pass(key, key)
	}
	for _, key := range []string{"read_from_head", "read_newly_discovered_files_from_head", "exit_on_eof", "skip_empty_lines"} {
		in.passFlag(key, key)
	}
	in.passSeconds("refresh_interval", "refresh_interval").passSeconds("rotate_wait", "rotate_wait").passSeconds("ignore_older", "ignore_older")
	if s.flag("ignore_active_older_files", false) {
		in.passSeconds("close_older", "ignore_older")
	}
	tailLines(in)
	tailJoining(in)
	s.ignore("Sluice keeps its own checkpoints beside the database, and knows a file by its content",
		"db.sync", "db.locking", "db.journal_mode", "db.compare_filename")
	s.ignore("Sluice decides by itself how to watch and read files", "inotify_watcher", "watcher_interval", "progress_check_interval*",
		"static_batch_size", "event_batch_size", "file_cache_advise", "windows.path_encoding")
	return in
}

// tailLines translates the options on the length and the encoding of lines.
func tailLines(in component) {
	s := in.from
	buffer := s.size("buffer_max_size")
	if buffer == 0 {
		buffer = max(s.size("buffer_chunk_size"), tailBuffer)
	}
	s.size("buffer_chunk_size")
	skips := s.flag("skip_long_lines", false)
	if s.flag("truncate_long_lines", false) {
		in.set("long_lines", "cut").set("max_line_bytes", max(buffer-1, 1))
	} else if skips {
		in.set("long_lines", "skip").set("max_line_bytes", max(buffer-2, 1)) // its buffer also holds the newline and a NUL
	}
	encoding := strings.ToLower(s.text("generic.encoding", s.text("unicode.encoding", "auto")))
	switch encoding {
	case "auto": // a byte order mark always counts
	case "shiftjis":
		in.set("charset", "Shift_JIS")
	case "uhc":
		in.set("charset", "CP949")
	default:
		if page, found := strings.CutPrefix(encoding, "win"); found && !strings.HasPrefix(page, "dows") {
			encoding = "CP" + page
		}
		in.set("charset", encoding)
	}
}

// tailJoining translates the parsers, of which multiline.parser takes the place of all others.
func tailJoining(in component) {
	s := in.from
	docker, old := s.flag("docker_mode", false), s.flag("multiline", false)
	switch parsers := s.multilineParserList(); {
	case parsers != nil:
		in.set("multiline_parsers", parsers).passMultilineLimit("multiline_max_bytes")
	case docker && old:
		s.invalid("docker_mode", "Off when Multiline is On")
	case docker:
		in.set("docker_mode", true).passParser("parser", "parser").passParser("first_line_parser", "docker_mode_parser")
		in.passSeconds("flush_timeout", "docker_mode_flush")
	case old:
		s.need("parser_firstline")
		in.passParser("first_line_parser", "parser_firstline").passSeconds("flush_timeout", "multiline_flush")
		var further []graph.Value
		for _, e := range s.entries("parser_*") {
			if !isKey(e.Key, "parser_firstline") {
				further = append(further, s.parser(s.scalar(e)))
			}
		}
		if further != nil {
			in.set("line_parsers", further)
		}
	default:
		in.passParser("parser", "parser")
	}
	for _, key := range []string{"parser", "parser_*", "docker_mode_parser", "docker_mode_flush", "multiline_flush"} {
		if !slices.Contains(s.asked, key) {
			s.ignore("as in Fluent Bit, it has no effect with these settings of multiline.parser, Multiline and Docker_Mode", key)
		}
	}
}

// passParser gives the component the parser that a key names, if that is written.
func (c component) passParser(option, key string) component {
	if name, written := c.from.one(key); written {
		c.set(option, c.from.parser(name))
	}
	return c
}

// commaList returns the items of a key that may be repeated, and in which commas separate more.
func (s *section) commaList(key string) (items []graph.Value) {
	for _, list := range s.all(key) {
		for item := range strings.SplitSeq(s.respell(list).Text, ",") {
			if text := strings.TrimSpace(item); text != "" {
				items = append(items, graph.Value{Kind: graph.String, Text: text, Pos: list.Pos})
			}
		}
	}
	return items
}

// passSeconds is pass for a time, such as 30, 5m or 1d.
func (c component) passSeconds(option, key string) component {
	text := strings.ToLower(c.from.text(key, ""))
	if text == "" {
		return c
	}
	length, err := load.ParseDuration(text, time.Second)
	if err != nil || length < 0 {
		c.from.invalid(key, "a time, such as 30, 5m, 2h or 1d")
	}
	return c.set(option, fmt.Sprint(length.Seconds()))
}
