package yaml

import (
	"encoding/json"
	"errors"
	"strings"
	"unicode/utf8"

	"go.yaml.in/yaml/v3"

	"github.com/sluice/sluice/internal/lang/cond"
	"github.com/sluice/sluice/plugin"
)

// json reads the file if it is JSON or is named so. The YAML library would refuse some valid
// JSON, such as surrogate pairs and long keys.
func (r *reader) json() (roots []*yaml.Node, isJSON bool) {
	named := strings.HasSuffix(strings.ToLower(r.name), ".json")
	text := strings.TrimSpace(r.text)
	if text == "" || !named && text[0] != '{' {
		return nil, false
	}
	if bad, ok := errors.AsType[*json.SyntaxError](json.Unmarshal([]byte(r.text), new(json.RawMessage))); ok {
		if named {
			r.explainJSON(bad)
		}
		return nil, named
	}
	s := jsonScanner{text: r.text, decoder: json.NewDecoder(strings.NewReader(r.text)), at: plugin.Pos{Line: 1, Column: 1}}
	s.decoder.UseNumber()
	return []*yaml.Node{s.node()}, true
}

func (r *reader) explainJSON(bad *json.SyntaxError) {
	r.Failed = true
	offset := max(0, min(int(bad.Offset), len(r.text))-1)
	before := strings.TrimRight(r.text[:offset], " \t\r\n")
	start := plugin.Pos{File: r.name, Line: 1, Column: 1}
	at := start.Advance(r.text[:offset])
	c, _ := utf8.DecodeRuneInString(r.text[offset:])
	switch {
	case strings.Contains(bad.Error(), "max depth"):
		r.tooDeep(at)
	case strings.Contains(bad.Error(), "unexpected end"):
		r.syntax(at, "the JSON ends too soon").Hintf("close each quote, [ and {")
	case cond.IsCurlyQuote(c) || c == '\'':
		r.syntax(at, "JSON has no curly or single quotes").Hintf(`use a straight double quote: "`)
	case cond.IsOddSpace(c):
		r.syntax(at, "a non-breaking or invisible space (%U) is not white space to JSON", c).Hintf("replace it with a plain space")
	case (c == '}' || c == ']') && strings.HasSuffix(before, ","):
		r.syntax(start.Advance(before[:len(before)-1]), "JSON allows no comma before %c", c).Hintf("remove it")
	case (c == '/' || c == '#') && !strings.Contains(bad.Error(), "in string"):
		r.syntax(at, "JSON has no comments").Hintf("remove it, or write the graph as YAML")
	default:
		r.syntax(at, "invalid JSON: %v", bad)
	}
}

// jsonScanner turns valid JSON into nodes with positions.
type jsonScanner struct {
	text    string
	decoder *json.Decoder
	// at is the place of offset.
	offset int
	at     plugin.Pos
}

// node returns the next value, or nil at the end of a list or object.
func (s *jsonScanner) node() *yaml.Node {
	start := len(s.text) - len(strings.TrimLeft(s.text[s.decoder.InputOffset():], " \t\r\n,:"))
	s.at, s.offset = s.at.Advance(s.text[s.offset:start]), start
	n := &yaml.Node{Kind: yaml.ScalarNode, Line: s.at.Line, Column: s.at.Column}
	token, err := s.decoder.Token()
	if err != nil {
		return nil
	}
	switch token := token.(type) {
	case json.Delim:
		switch token {
		case '{':
			n.Kind = yaml.MappingNode
		case '[':
			n.Kind = yaml.SequenceNode
		default:
			return nil
		}
		for child := s.node(); child != nil; child = s.node() {
			n.Content = append(n.Content, child)
		}
	case string:
		n.Value, n.Style = token, yaml.DoubleQuotedStyle
	case json.Number:
		n.Value, n.Style, n.Tag = token.String(), yaml.TaggedStyle, "!!int"
		if strings.ContainsAny(n.Value, ".eE") {
			n.Tag = "!!float"
		}
	default:
		n.Value = s.text[start:s.decoder.InputOffset()]
	}
	return n
}
