// Package schema describes graph YAML as a JSON Schema, for editors. It accepts every spelling
// that the loader does, and leaves to `sluice check` what a schema cannot see, such as edges.
package schema

import (
	"encoding/json"
	"slices"
	"strings"

	"github.com/sluice/sluice/internal/cli/reference"
	"github.com/sluice/sluice/internal/graph"
	"github.com/sluice/sluice/internal/load"
	"github.com/sluice/sluice/plugin"
)

type object = map[string]any

func ref(name string) object       { return object{"$ref": "#/definitions/" + name} }
func anyOf(choices ...any) object  { return object{"anyOf": choices} }
func typed(types ...string) object { return object{"type": types} }
func text(pattern string) object   { return object{"type": "string", "pattern": pattern} }
func listOf(item any) object       { return object{"type": "array", "items": item} }

// orListOfOne also accepts a list that holds just the value.
func orListOfOne(value any) object {
	return anyOf(value, object{"type": "array", "items": value, "minItems": 1, "maxItems": 1})
}

// Graph returns the schema, in draft 7, which editors know best. It is ready for encoding/json.
func Graph(catalog load.Catalog) map[string]any {
	definitions := object{
		"variable": text(`\$\{[A-Za-z_.][A-Za-z0-9_.]*(:[^}]*)?\}`),
		"scalar":   typed("string", "number", "boolean"),
		"ids":      anyOf(listOf(ref("scalar")), ref("scalar"), typed("null")),
		"arms":     listOf(object{"type": "array", "items": []any{ref("scalar"), ref("ids")}, "minItems": 2, "maxItems": 2}),
		"hash":     typed("object", "array", "null"),
	}
	var components, outputs []string
	var rules []any
	codecs := object{}
	for _, spec := range reference.Sorted(catalog) {
		name := spec.Component()
		definitions[name] = options(spec)
		if spec.Kind == plugin.KindCodec {
			codecs[spec.Name] = ref(name)
			continue
		}
		components = append(components, name)
		if spec.Kind == plugin.KindOutput {
			outputs = append(outputs, name)
		}
		rules = append(rules, object{
			"if":   object{"properties": object{"component": object{"const": name}}, "required": []string{"component"}},
			"then": shape(spec, definitions[name].(object)["allOf"] != nil),
		})
	}
	definitions["codec"] = anyOf(object{"enum": catalog.Names(plugin.KindCodec)}, ref("variable"), object{
		"type": "object", "minProperties": 1, "maxProperties": 1,
		"properties": codecs, "patternProperties": object{`\$\{`: true}, "additionalProperties": false,
	})
	definitions["component"] = object{"allOf": rules}
	definitions["vertex"], definitions["shard"] = vertex(components), vertex(outputs)
	definitions["shard"].(object)["properties"].(object)["weight"] = object{
		"description": "The shard's share of the traffic.", "type": []string{"integer", "string"}, "minimum": 1, "maximum": 1_000_000, "pattern": `^\+?[0-9]+$`,
	}
	return object{
		"$schema": "http://json-schema.org/draft-07/schema#", "title": "Sluice graph", "type": "object", "required": []string{"graph"},
		"properties":        object{"graph": object{"description": "The vertices, by id.", "type": []string{"object", "null"}, "additionalProperties": ref("vertex")}},
		"patternProperties": object{"^x-": true}, "additionalProperties": false, "definitions": definitions,
	}
}

func vertex(components []string) object {
	return object{
		"type": "object", "required": []string{"component"}, "additionalProperties": false, "allOf": []any{ref("component")},
		"properties": object{
			"component": object{"description": "The kind and name of the plugin.", "enum": components},
			"options":   object{"description": "The plugin's options."},
			"to":        object{"description": "Where events go next: ids, or for a predicate a list of [condition, [ids]]."},
			"shards":    object{"description": "The outputs of a sharded output, by id.", "type": "object", "additionalProperties": ref("shard")},
		},
	}
}

// shape returns what a vertex with this component must be.
func shape(spec plugin.Spec, needsOptions bool) object {
	properties, required := object{"options": ref(spec.Component()), "to": ref("ids"), "shards": false}, []string{}
	switch spec.Kind {
	case plugin.KindPredicate:
		properties["to"] = ref("arms")
	case plugin.KindOutput:
		properties["to"] = object{"type": []string{"array", "null"}, "maxItems": 0}
	}
	if spec.Component() == graph.Sharded {
		properties["shards"], required = true, append(required, "shards")
	}
	if needsOptions {
		required = append(required, "options")
	}
	return object{"properties": properties, "required": required}
}

func options(spec plugin.Spec) object {
	properties := object{}
	all := object{"description": reference.Summary(spec), "type": []string{"object", "null"}, "properties": properties, "additionalProperties": false}
	var required []any
	for _, o := range slices.Concat(load.OptionsOf(spec), load.CommonOptionsOf(spec)) {
		if o.Refused != "" || o.Name == "id" && spec.Kind != plugin.KindCodec {
			continue
		}
		var spellings []any
		for _, name := range append([]string{o.Name}, o.Aliases...) {
			properties[name], spellings = option(o, name), append(spellings, object{"required": []string{name}})
		}
		if o.Required {
			required = append(required, anyOf(spellings...))
		}
	}
	if required != nil {
		all["allOf"], all["type"] = required, "object"
	}
	return all
}

// option describes an option under one of its names.
func option(o load.Option, name string) object {
	if o.Ignored != "" {
		return object{"description": "Ignored: " + o.Ignored, "deprecated": true}
	}
	s := object{}
	switch item, isList := strings.CutPrefix(o.Type, "list of "); {
	case o.Tag("type") != "" || item == "any": // the plugin reads these itself
	case item == "hash" || item == "codec" || strings.HasPrefix(item, "list"):
		if !isList {
			s["allOf"] = []any{ref(item)}
		}
	case isList:
		s = anyOf(listOf(orListOfOne(scalar(o, item))), scalar(o, item), typed("null"))
	default:
		s = orListOfOne(scalar(o, item))
	}
	s["description"] = o.Help + " (" + o.Type + ")"
	if o.Default != "" {
		s["default"] = o.Default
		if strings.HasPrefix(o.Type, "list") {
			s["default"] = strings.Split(o.Default, ",")
		} else if (o.Type == "boolean" || o.Type == "integer" || o.Type == "number") && json.Valid([]byte(o.Default)) {
			s["default"] = json.RawMessage(o.Default)
		}
	}
	if name != o.Name || o.Deprecated != "" {
		s["deprecated"] = true
	}
	return s
}

// scalar describes one value. Any may be written as text, or come from a variable.
func scalar(o load.Option, kind string) object {
	const decimal = `[-+]?([0-9]+\.?[0-9]*|\.[0-9]+)`
	number := typed(kind)
	for tag, keyword := range map[string]string{"min": "minimum", "max": "maximum"} {
		if bound := o.Tag(tag); json.Valid([]byte(bound)) {
			number[keyword] = json.RawMessage(bound)
		}
	}
	switch kind {
	case "boolean":
		return anyOf(object{"enum": []any{true, false, "true", "false"}}, ref("variable"))
	case "integer":
		return anyOf(number, text(`^[-+]?[0-9]+(\.0)?$`), ref("variable"))
	case "number":
		return anyOf(number, text(`^`+decimal+`([eE][-+]?[0-9]+)?$`), ref("variable"))
	case "size":
		return anyOf(object{"type": "number", "minimum": 0}, text(`^\s*`+decimal+`\s*[kmgtpKMGTP]?[iI]?[bB]?\s*$`), ref("variable"))
	case "duration":
		return anyOf(typed("number"), text(`^\s*(`+decimal+`\s*[A-Za-zµμ]*)+\s*$`), ref("variable"))
	}
	if o.Enum == nil || kind != "string" {
		return ref("scalar")
	}
	var values []any
	for _, value := range o.Enum {
		values = append(values, value)
		if value != "null" && json.Valid([]byte(value)) { // true or 1, without quotes
			values = append(values, json.RawMessage(value))
		}
	}
	return anyOf(object{"enum": values}, ref("variable"))
}
