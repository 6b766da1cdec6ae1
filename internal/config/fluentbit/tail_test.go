package fluentbit

import (
	"strings"
	"testing"

	"github.com/sluice/sluice/internal/graph"
	"github.com/sluice/sluice/internal/load"
)

func TestTailOptions(t *testing.T) {
	const rest = `; [OUTPUT]; Name null; [MULTILINE_PARSER]; name own; type regex; flush_timeout 500; rule "start_state" "/^\"a b/" "start_state"`
	for written, want := range map[string]string{
		"Exclude_Path *.gz, *.zip":                          `"exclude_path":["*.gz","*.zip"]`,
		"Ignore_Older 2d; Ignore_Active_Older_Files On":     `"ignore_older":"172800","close_older":"172800"`,
		"Refresh_Interval 0.5; Rotate_Wait 30":              `"refresh_interval":"0.5","rotate_wait":"30"`,
		"Skip_Long_Lines On":                                `"long_lines":"skip","max_line_bytes":32766`,
		"Buffer_Max_Size 1M; Truncate_Long_Lines On":        `"long_lines":"cut","max_line_bytes":999999`,
		"Generic.Encoding Win1251":                          `"charset":"CP1251"`,
		"Multiline On; Parser_Firstline cri; Parser_1 json": `"first_line_parser":"cri","line_parsers":["json"]`,
		"multiline.parser docker, own":                      `["docker",{"type":"regex","flush_timeout":"500 ms","rules":[["start_state","/^\"a b/","start_state"]]}]`,
		"multiline.parser jaba":                             `did you mean`,
		"Multiline On":                                      `needs the option parser_firstline`,
		"Rotate_Wait soon":                                  `rotate_wait takes a time`,
		"multiline.parser cri; Parser json":                 `the option Parser is ignored`,
	} {
		g, problems := parseText(classic("[INPUT]; Name tail; Path a.log; " + written + rest))
		got := string(load.ValueOf(graph.Value{Kind: graph.Map, Entries: g.Vertices[0].Options}).AppendJSON(nil))
		if len(problems) > 0 {
			got = problems[0].String()
		}
		if !strings.Contains(got, want) {
			t.Errorf("%s\ngives %s\nwant %s", written, got, want)
		}
	}
}
