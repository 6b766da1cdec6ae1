package fluentbit

import (
	"strings"

	"github.com/sluice/sluice/internal/graph"
	"github.com/sluice/sluice/plugin"
)

func cloudwatchOutput(s *section) component {
	c := s.component("output-cloudwatch_logs").set("record_accessors", true)
	s.need("region")
	s.need("log_group_name")
	c.setList("log_group_name", s.written("log_group_template", "log_group_name"))

	streams := s.written("log_stream_template", "log_stream_name")
	named, prefix := s.text("log_stream_name", "") != "", s.written("log_stream_prefix")
	switch {
	case named == (prefix != nil):
		s.incomplete = true
		s.problems.Errorf(plugin.CodeInvalidOption, s.place("log_stream_prefix"), "this output needs either log_stream_name or log_stream_prefix")
	case !named:
		streams = append(streams, textAt(prefix[0].Pos, prefix[0].Text+"$TAG"))
	}
	c.setList("log_stream_name", streams).passField("message_field", "log_key").pass("log_format", "log_format")

	c.set("auto_create_group", s.flag("auto_create_group", false)).pass("log_retention_days", "log_retention_days")
	if s.text("log_group_class", "") != "" {
		c.set("log_group_class", strings.ToUpper(s.choice("log_group_class", "standard", "infrequent_access")))
	}
	s.ignore("Sluice retries and names its requests itself", "auto_retry_requests", "extra_user_agent")
	s.ignore("it is only for the records of Fluent Bit's cpu and mem inputs", "metric_namespace", "metric_dimensions")
	s.refuse("switch it off; the logs then arrive without a link to their service", "add_entity")

	c.pass("region", "region").pass("role_arn", "role_arn").pass("role_external_id", "external_id")
	if profile := s.written("profile"); profile != nil {
		c.setHash("additional_settings", []graph.Entry{{Key: "profile", Value: profile[0], Pos: profile[0].Pos}})
	}
	return c.passAddress("endpoint", "endpoint").passAddress("sts_endpoint", "sts_endpoint")
}
