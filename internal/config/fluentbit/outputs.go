package fluentbit

func nullOutput(s *section) component { return s.component("output-null") }

func stdoutOutput(s *section) component {
	codec := s.jsonCodec(s.choice("format", "json_lines", "json_stream"))
	return s.component("output-stdout").set("codec", codec)
}

func fileOutput(s *section) component {
	path := s.passed("path", ".")
	path.Text += "/" + s.passed("file", "%{[@metadata][tag]}").Text
	return s.component("output-file").set("path", path).set("codec", s.component("codec-record").set("format", "tagged"))
}
