package fluentbit

// source is a translated input, and the filters that make records of its events.
type source struct {
	input   component
	filters []component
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
