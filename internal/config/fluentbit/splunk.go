package fluentbit

import "github.com/sluice/sluice/internal/graph"

func splunkOutput(s *section) component {
	c := s.component("output-splunk_hec").set("url", s.url("127.0.0.1", "8088", "")).network().set("record_accessors", true)
	c.pass("token", "splunk_token").passBasicAuth().passGzip().pass("channel", "channel")
	c.pass("event", "event_key").pass("host", "event_host").pass("source", "event_source")
	c.setList("index", s.written("event_index_key", "event_index"))
	c.setList("sourcetype", s.written("event_sourcetype_key", "event_sourcetype"))
	c.passFlag("auto_extract_timestamp", "auto_extract_timestamp").set("envelope", !s.flag("splunk_send_raw", false))
	s.ignore("the start of Splunk's answer is in the error", "http_buffer_size", "http_debug_bad_request")

	var fields []graph.Entry
	for _, field := range s.namedValues("event_field") {
		fields = setEntry(fields, field.Key, s.accessorOf(field.Value))
	}
	return c.setHash("fields", fields)
}
