package fluentbit

import (
	"fmt"
	"strings"
	"testing"
)

func TestWrongOptionsOfOutputsOverHTTPAreNamed(t *testing.T) {
	for options, want := range map[string]string{
		"Name loki; Labels job":                            `labels takes items such as`,
		"Name loki; Drop_Single_Key sometimes":             "drop_single_key takes",
		"Name loki; Compress zstd":                         "compress takes",
		"Name splunk; Event_Field alone":                   "event_field takes a name, a space and a value",
		"Name http; Body_Key $b":                           "needs the option headers_key",
		"Name http; AWS_Auth On":                           "needs the option aws_service",
		"Name cloudwatch_logs; Region r; Log_Group_Name g": "either log_stream_name or log_stream_prefix",
		"Name cloudwatch_logs; Add_Entity On":              "add_entity is not supported",
	} {
		_, problems := parseText(classic("[INPUT]; Name stdin; [OUTPUT]; Match *; " + options))
		if problems.Errors() == 0 || !strings.Contains(strings.ToLower(fmt.Sprintf("%+v", problems)), want) {
			t.Errorf("%s gives %+v", options, problems)
		}
	}
}
