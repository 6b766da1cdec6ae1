package fluentbit

import (
	"strings"

	"github.com/sluice/sluice/internal/graph"
)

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
