package fluentbit

func nullOutput(s *section) component { return s.component("output-null") }

func stdoutOutput(s *section) component {
	codec := s.component("codec-record").set("format", s.choice("format", "json_lines"))
	codec.pass("date_key", "json_date_key").set("date_format", s.choice("json_date_format", "double", "iso8601"))
	return s.component("output-stdout").set("codec", codec)
}

func fileOutput(s *section) component {
	path := s.passed("path", ".")
	path.Text += "/" + s.passed("file", "%{[@metadata][tag]}").Text
	return s.component("output-file").set("path", path).set("codec", s.component("codec-record").set("format", "tagged"))
}
