package fluentbit

import (
	"strings"

	"github.com/sluice/sluice/internal/graph"
)

// source is a translated input, and the filters that make records of its events.
type source struct {
	input   component
	filters []component
}

func inputs() map[string]func(*section) source {
	return map[string]func(*section) source{"dummy": dummyInput, "stdin": stdinInput, "tail": tailInput}
}

// decoded is the field into which an input's codec puts an object, out of the way of Logstash's rules.
const decoded = "record"

func (s *section) input(name string) component {
	return s.component("input-"+name).set("ecs_compatibility", "disabled")
}

// toRecord returns the filter that makes a tagged record of a field.
func (s *section) toRecord(field string) component {
	return s.component("filter-record").set("source", field).set("tag", s.passed("tag", s.instance))
}

func stdinInput(s *section) source {
	in := s.input("stdin").set("codec", s.component("codec-json_lines").set("target", decoded))
	return source{in, []component{s.toRecord(decoded)}}
}

func dummyInput(s *section) source {
	in := s.input("generator").set("message", s.passed("dummy", `{"message":"dummy"}`)).pass("count", "samples")
	in.set("codec", s.component("codec-json").set("target", decoded))
	return source{in, []component{s.toRecord(decoded)}}
}

func tailInput(s *section) source {
	s.need("path")
	var paths []graph.Value
	list := s.passed("path", "")
	for path := range strings.SplitSeq(list.Text, ",") {
		paths = append(paths, graph.Value{Kind: graph.String, Text: strings.TrimSpace(path), Pos: list.Pos})
	}
	in := s.input("file").set("path", paths)
	if s.flag("read_from_head", false) {
		in.set("start_position", "beginning")
	}
	return source{in, []component{s.toRecord("message").pass("key", "key")}}
}
