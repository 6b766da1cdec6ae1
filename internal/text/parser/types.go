package parser

import (
	"fmt"
	"slices"
	"strings"

	"github.com/sluice/sluice/event"
	"github.com/sluice/sluice/internal/lang/record"
)

// IsType reports whether a word, in any letter case, is one of the types that a parser gives.
func IsType(word string) bool {
	return slices.Contains([]string{"integer", "float", "bool", "hex", "string"}, strings.ToLower(word))
}

func (p *Parser) setTypes(d definition) error {
	if p.format == "json" { // as in Fluent Bit
		return nil
	}
	for pair := range strings.FieldsSeq(d.text("types")) {
		key, kind, _ := strings.Cut(pair, ":")
		kind = strings.ToLower(kind)
		if !IsType(kind) {
			return fmt.Errorf("in its types, %q is not a key, a colon, and integer, float, bool, hex or string", pair)
		}
		if p.types == nil {
			p.types = map[string]string{}
		}
		p.types[key] = kind
	}
	return nil
}

func (p *Parser) convert(a *event.Arena, fields *event.Object) {
	if p.types == nil {
		return
	}
	for _, f := range fields.Fields() {
		if kind := p.types[f.Key]; kind != "" {
			fields.Set(a, f.Key, typed(f.Value.Text(), kind))
		}
	}
}

// typed returns the value that text starts with. Text that starts with none stays text.
func typed(text, kind string) event.Value {
	number := strings.TrimLeft(text, " +-")
	if kind == "float" {
		number = strings.TrimPrefix(number, ".")
	}
	isNumber := number != "" && isDigit(number[0])
	switch {
	case kind == "integer" && isNumber:
		return event.ToInt(record.BeforeUnderscore(text))
	case kind == "float" && isNumber:
		return event.Float(event.ToFloat(record.BeforeUnderscore(text)))
	case kind == "bool" && (strings.EqualFold(text, "true") || strings.EqualFold(text, "false")):
		return event.Bool(strings.EqualFold(text, "true"))
	case kind == "hex":
		if n, ok := record.LeadingHex(text); ok {
			return n
		}
	}
	return event.String(text)
}

func isDigit(c byte) bool { return '0' <= c && c <= '9' }
