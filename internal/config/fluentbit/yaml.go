package fluentbit

import (
	"cmp"
	"slices"
	"strings"
	"unicode"

	"github.com/sluice/sluice/internal/config/yaml"
	"github.com/sluice/sluice/internal/graph"
	"github.com/sluice/sluice/internal/spelling"
	"github.com/sluice/sluice/plugin"
)

var yamlSections = []string{
	"service", "pipeline", "includes", "env", "parsers", "multiline_parsers",
	"plugins", "upstream_servers", "customs", "stream_processor", "extensions",
}

// IsYAML reports whether the first key of a text is one that Fluent Bit's YAML starts with.
func IsYAML(text string) bool {
	for line := range strings.Lines(text) {
		line = strings.Trim(line, blanks)
		if line != "" && line[0] != '#' && line != "---" {
			key, _, found := strings.Cut(line, ":")
			return found && slices.Contains(yamlSections, strings.ToLower(key))
		}
	}
	return false
}

func (d *document) yaml(f File) {
	documents, problems := yaml.ParseAsWritten(f.Name, f.Text, d.Limits)
	d.problems = append(d.problems, problems...)
	if problems.Errors() > 0 {
		d.incomplete = true
		return
	}
	for _, root := range documents {
		d.yamlDocument(root, f)
	}
}

func (d *document) yamlDocument(root graph.Value, f File) {
	for _, e := range d.mapping(graph.Entry{Key: "a config", Value: root}) {
		switch strings.ToLower(e.Key) {
		case "service":
			d.fill(d.service, e)
		case "env":
			d.env(e)
		case "includes":
			for _, name := range d.list(e) {
				d.include(name, f, true)
			}
		case "pipeline":
			d.pipeline(e)
		case "parsers":
			d.parsers = append(d.parsers, d.sections("parser", e)...)
		case "multiline_parsers":
			d.multilineParsers = append(d.multilineParsers, d.sections("multiline_parser", e)...)
		case "plugins", "upstream_servers", "customs", "stream_processor", "extensions":
			if len(e.Value.Items)+len(e.Value.Entries) > 0 {
				d.unsupported(e.Pos, "the section "+e.Key)
			}
		default:
			d.unknownSection(e)
		}
	}
}

// unknownSection warns of a section that Fluent Bit passes over, which is one of plain keys and
// values. Any other is an error, and so is one that looks misspelt.
func (d *document) unknownSection(e graph.Entry) {
	isPlain := e.Value.Kind == graph.Map && !slices.ContainsFunc(e.Value.Entries, func(e graph.Entry) bool { return e.Value.Kind >= graph.List })
	if isPlain && spelling.Nearest(e.Key, yamlSections) == "" {
		d.problems.Warnf(plugin.CodeIgnored, e.Pos, "there is no section %q, so as in Fluent Bit it is ignored", e.Key).Hintf("remove it")
		return
	}
	d.fail(e.Pos, "there is no section %q", e.Key).
		Hintf("%s", spelling.Hint(e.Key, yamlSections, "inputs, filters and outputs go under pipeline"))
}

// env reads a mapping of variables, or a list in which each has a name and a value or a uri.
func (d *document) env(env graph.Entry) {
	if env.Value.Kind != graph.List {
		for _, variable := range d.mapping(env) {
			d.define(variable.Key, d.scalar(variable))
		}
		return
	}
	for _, item := range env.Value.Items {
		s := d.newSection("variable", item.Pos)
		s.properties = d.mapping(graph.Entry{Key: "each of env", Value: item})
		name, named := s.one("name")
		if !named && len(s.properties) == 1 {
			d.define(s.properties[0].Key, d.scalar(s.properties[0]))
			continue
		}
		value, _ := s.one("value")
		if uri, written := s.one("uri"); written {
			value = uri
		}
		if s.text("refresh_interval", "0") != "0" {
			s.refuse("remove it, and restart Sluice when the file changes", "refresh_interval")
		}
		if s.need("name") {
			d.define(name.Text, value)
		}
		s.finish("a variable")
	}
}

func (d *document) pipeline(pipeline graph.Entry) {
	for _, e := range d.mapping(pipeline) {
		switch strings.ToLower(e.Key) {
		case "inputs":
			d.inputs = append(d.inputs, d.sections("input", e)...)
		case "filters":
			d.filters = append(d.filters, d.sections("filter", e)...)
		case "outputs":
			d.outputs = append(d.outputs, d.sections("output", e)...)
		default:
			d.fail(e.Pos, "a pipeline has no %q", e.Key).
				Hintf("%s", spelling.Hint(e.Key, []string{"inputs", "filters", "outputs"}, "it has inputs, filters and outputs"))
		}
	}
}

func (d *document) sections(kind string, list graph.Entry) []*section {
	var sections []*section
	for _, item := range d.list(list) {
		s := d.newSection(kind, item.Pos)
		d.fill(s, graph.Entry{Key: "each of " + list.Key, Value: item})
		sections = append(sections, s)
	}
	return sections
}

func (d *document) fill(s *section, from graph.Entry) {
	for _, e := range d.mapping(from) {
		e.Key = snakeCase(e.Key)
		switch strings.ToLower(e.Key) {
		case "processors":
			s.processors = append(s.processors, d.processors(e)...)
		case "shards":
			s.shards = append(s.shards, d.sections("output", e)...)
		case "routes":
			d.problems.Errorf(plugin.CodeUnsupported, e.Pos, "routes are not supported").
				Hintf("give the records new tags with the filter rewrite_tag, and each output a match")
		default:
			if s.kind != "processor" && s.kind != "rule" {
				e.Value = trimmed(e.Value)
			}
			s.add(e)
		}
	}
}

// trimmed returns a value without the blanks round it, such as the newline that ends a block of
// text, unless it has nothing else.
func trimmed(v graph.Value) graph.Value {
	v.Text = cmp.Or(strings.Trim(v.Text, blanks), v.Text)
	return v
}

func (d *document) processors(bySignal graph.Entry) []*section {
	var processors []*section
	for _, e := range d.mapping(bySignal) {
		if strings.EqualFold(e.Key, "logs") {
			processors = append(processors, d.sections("processor", e)...)
		} else {
			d.fail(e.Pos, "Sluice has no processors of %s", e.Key).Hintf("it carries only logs; list their processors under logs")
		}
	}
	return processors
}

// snakeCase respells a key that is in camel case, such as readFromHead.
func snakeCase(key string) string {
	if key == "" || key[0] < 'a' || strings.Contains(key, "_") {
		return key
	}
	var out strings.Builder
	for _, r := range key {
		if unicode.IsUpper(r) {
			out.WriteByte('_')
		}
		out.WriteRune(unicode.ToLower(r))
	}
	return out.String()
}

func (d *document) mapping(e graph.Entry) []graph.Entry {
	if e.Value.Kind != graph.Map && e.Value.Kind != graph.Null {
		d.fail(e.Value.Pos, "%s is a mapping", e.Key).Hintf("write key: value on each line")
	}
	return e.Value.Entries
}

func (d *document) list(e graph.Entry) []graph.Value {
	if e.Value.Kind != graph.List && e.Value.Kind != graph.Null {
		d.fail(e.Value.Pos, "%s is a list", e.Key).Hintf("start each item with a dash")
	}
	return e.Value.Items
}

func (d *document) scalar(e graph.Entry) graph.Value {
	if e.Value.Kind >= graph.List {
		d.fail(e.Value.Pos, "%s takes one value", e.Key).Hintf("put text that starts with [ or { in quotes")
	}
	return e.Value
}
