package bulk

import (
	"maps"
	"strings"
)

// properties gathers the mappings of fields, which it names with dots.
type properties object

// add maps each of the fields below each of the parents. Both are lists with spaces between, and
// no parents means the top level.
func (p properties) add(mapping object, parents, fields string) {
	for parent := range strings.SplitSeq(parents, " ") {
		for field := range strings.FieldsSeq(fields) {
			node := object{"properties": object(p)}
			for key := range strings.SplitSeq(strings.TrimPrefix(parent+"."+field, "."), ".") {
				node = child(child(node, "properties"), key)
			}
			maps.Copy(node, mapping)
		}
	}
}

func typed(name string) object { return object{"type": name} }

func unscoredText() object { return object{"type": "text", "norms": false} }

// legacyMappings makes every string searchable, with an exact .keyword beside all but message.
func legacyMappings() object {
	p := properties{}
	p.add(typed("date"), "", "@timestamp")
	p.add(typed("keyword"), "", "@version")
	p.add(typed("ip"), "geoip", "ip")
	p.add(typed("geo_point"), "geoip", "location")
	p.add(typed("half_float"), "geoip", "latitude longitude")
	both := unscoredText()
	both["fields"] = object{"keyword": object{"type": "keyword", "ignore_above": 256}}
	return object{"properties": p, "dynamic_templates": []object{
		{"message_as_text": object{"match_mapping_type": "string", "path_match": "message", "mapping": unscoredText()}},
		{"strings_as_text_and_keyword": object{"match_mapping_type": "string", "mapping": both}},
	}}
}
