package fluentbit

import (
	"os"
	"path/filepath"
	"strings"

	"github.com/sluice/sluice/internal/graph"
	"github.com/sluice/sluice/internal/text/textfile"
)

func luaFilter(s *section) component {
	c := s.component("filter-lua").pass("call", "call").pass("code", "code")
	source := s.text("code", "")
	if script := s.passed("script", ""); script.Text != "" {
		path := s.text("script", "")
		if _, err := os.Stat(path); err != nil && !filepath.IsAbs(path) {
			path, script.Text = filepath.Join(filepath.Dir(s.main.Name), path), filepath.Join(filepath.Dir(s.main.Name), script.Text)
		}
		c.set("script", script)
		source, _ = textfile.Read(path) // the filter reports a file that cannot be read
	}
	if strings.Contains(source, "FLB_ENV") { // the variables may be secrets, so no other script gets them
		c.setHash("variables", s.definedVariables(s.at))
	}
	for _, option := range []string{"type_int_key", "type_array_key"} {
		var keys []graph.Value
		for _, written := range s.all(option) {
			for key := range strings.FieldsSeq(s.expand(written)) {
				keys = append(keys, graph.Value{Kind: graph.String, Text: key, Pos: written.Pos})
			}
		}
		if keys != nil {
			c.set(option, keys)
		}
	}
	if !s.flag("protected_mode", true) {
		s.ignore("an error in a script never stops Sluice", "protected_mode")
	}
	return c.passFlag("time_as_table", "time_as_table").passFlag("enable_flb_null", "enable_flb_null").
		pass("timeout", "timeout").pass("max_memory", "max_memory")
}
