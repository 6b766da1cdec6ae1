// Package avrodata converts between Avro's binary encoding and the values of events, for the avro codec
// and the kafka input's schema registry.
package avrodata

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"math"
	"math/big"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/google/uuid"
	"github.com/twmb/avro"
	"golang.org/x/text/encoding/charmap"

	"github.com/sluice/sluice/event"
)

// TagFailure marks an event whose message holds data that could not be decoded.
const TagFailure = "_avroparsefailure"

// Schema is safe for concurrent use.
type Schema struct {
	schema *avro.Schema
	// places has the order in which the schema first names each field.
	places map[string]int
	plain  bool
}

// Parse reads a schema whose logical types become times, decimals and the like.
func Parse(text string) (*Schema, error) { return parse([]string{text}, false) }

// ParsePlain reads the last of the texts, which may use the types of those before it. Its values are
// as Java prints them: a logical type is the type under it, and each byte is one character.
func ParsePlain(texts []string) (*Schema, error) { return parse(texts, true) }

const logicalTypes = `date time-millis time-micros timestamp-millis timestamp-micros timestamp-nanos
	local-timestamp-millis local-timestamp-micros local-timestamp-nanos uuid decimal big-decimal duration`

func parse(texts []string, plain bool) (_ *Schema, err error) {
	s := &Schema{places: map[string]int{}, plain: plain}
	var options []avro.SchemaOpt
	if plain {
		for name := range strings.FieldsSeq(logicalTypes) {
			options = append(options, avro.CustomType{LogicalType: name}) // with no functions, it turns the type off
		}
	}
	var named avro.SchemaCache
	for _, text := range texts {
		if s.schema, err = named.Parse(text, options...); err != nil {
			return nil, err
		}
	}
	s.place(s.schema.Root())
	return s, nil
}

func (s *Schema) place(node *avro.SchemaNode) {
	if node == nil {
		return
	}
	for _, field := range node.Fields {
		if s.places[field.Name] == 0 {
			s.places[field.Name] = len(s.places) + 1
		}
	}
	for i := range node.Fields {
		s.place(&node.Fields[i].Type)
	}
	for i := range node.Branches {
		s.place(&node.Branches[i])
	}
	s.place(node.Items)
	s.place(node.Values)
}

// Decode returns the value that is the whole of data, which may be nested so deep.
func (s *Schema) Decode(a *event.Arena, data []byte, nesting int) (event.Value, error) {
	var decoded any
	rest, err := s.schema.Decode(data, &decoded)
	if err != nil {
		return event.Null(), err
	}
	if len(rest) > 0 {
		return event.Null(), fmt.Errorf("%d bytes follow the value, so it was written with another schema", len(rest))
	}
	if depth(decoded) > nesting {
		return event.Null(), errors.New("the value is nested deeper than limits.nesting")
	}
	return s.value(a, decoded), nil
}

func depth(v any) int {
	deepest := 0
	switch v := v.(type) {
	case map[string]any:
		for _, item := range v {
			deepest = max(deepest, depth(item))
		}
	case []any:
		for _, item := range v {
			deepest = max(deepest, depth(item))
		}
	default:
		return 0
	}
	return deepest + 1
}

func (s *Schema) value(a *event.Arena, v any) event.Value {
	switch v := v.(type) {
	case nil:
		return event.Null()
	case bool:
		return event.Bool(v)
	case int32:
		return event.Int(int64(v))
	case int64:
		return event.Int(v)
	case float32:
		shortest, _ := strconv.ParseFloat(strconv.FormatFloat(float64(v), 'g', -1, 32), 64)
		return float(shortest)
	case float64:
		return float(v)
	case string:
		return event.String(strings.ToValidUTF8(v, "\uFFFD"))
	case []byte:
		return s.bytes(v)
	case [16]byte:
		return event.String(uuid.UUID(v).String())
	case time.Time:
		return event.Time(v)
	case time.Duration:
		return event.String(time.Time{}.Add(v).Format("15:04:05.999999"))
	case *big.Rat:
		digits, _ := v.FloatPrec()
		decimal, _ := event.Decimal(v.FloatString(digits))
		return decimal
	case []any:
		items := make([]event.Value, len(v))
		for i, item := range v {
			items[i] = s.value(a, item)
		}
		return a.Array(items...)
	case map[string]any:
		return s.object(a, v)
	case fmt.Stringer:
		return event.String(v.String())
	}
	return event.String(fmt.Sprint(v))
}

// float gives what JSON has no number for as Java's word for it.
func float(f float64) event.Value {
	if math.IsNaN(f) || math.IsInf(f, 0) {
		return event.String(strings.NewReplacer("+", "", "Inf", "Infinity").Replace(fmt.Sprint(f)))
	}
	return event.Float(f)
}

// bytes gives a character for each byte, which loses nothing, unless they may be read as the text that they are.
func (s *Schema) bytes(b []byte) event.Value {
	if s.plain || !utf8.Valid(b) {
		b, _ = charmap.ISO8859_1.NewDecoder().Bytes(b) // every byte has a character
	}
	return event.String(string(b))
}

func (s *Schema) object(a *event.Arena, fields map[string]any) event.Value {
	o := a.Object(len(fields))
	inOrder := func(x, y string) int { return cmp.Or(s.places[x]-s.places[y], cmp.Compare(x, y)) }
	for _, key := range slices.SortedFunc(maps.Keys(fields), inOrder) {
		o.Set(a, strings.ToValidUTF8(key, "\uFFFD"), s.value(a, fields[key]))
	}
	return o.Value()
}

// Append appends a value. It leaves out the fields that the schema lacks.
func (s *Schema) Append(dst []byte, v event.Value) ([]byte, error) {
	return s.schema.AppendEncode(dst, native(v))
}

func native(v event.Value) any {
	switch v.Kind() {
	case event.KindNull:
		return nil
	case event.KindBool:
		return v.Bool()
	case event.KindFloat:
		return v.Float()
	case event.KindTime:
		t, _ := v.Time()
		return t.UTC()
	case event.KindArray:
		items := make([]any, len(v.Items()))
		for i, item := range v.Items() {
			items[i] = native(item)
		}
		return items
	case event.KindObject:
		fields := make(map[string]any, v.Object().Len())
		for _, f := range v.Object().Fields() {
			fields[f.Key] = native(f.Value)
		}
		return fields
	case event.KindInt:
		n, _ := v.Int()
		return n
	}
	if v.IsNumber() {
		return json.Number(v.AppendJSON(nil))
	}
	return v.Text()
}
