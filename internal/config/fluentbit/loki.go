package fluentbit

import (
	"slices"
	"strings"

	"github.com/sluice/sluice/internal/graph"
	"github.com/sluice/sluice/internal/lang/record"
	"github.com/sluice/sluice/plugin"
)

func lokiOutput(s *section) component {
	c := s.component("output-loki").set("url", s.url("127.0.0.1", "3100", s.passed("uri", "/loki/api/v1/push").Text)).network()
	c.set("record_accessors", true).set("default_job", "fluent-bit")
	c.set("max_labels", 0).set("max_label_values", 0).set("max_label_length", 0) // Fluent Bit leaves the limits to Loki
	c.set("line_format", s.choice("line_format", "json", "key_value")).pass("label_map", "label_map_path")
	c.passBasicAuth().passGzip().pass("bearer_token", "bearer_token").setHash("headers", s.headers(true))
	s.ignore("limits.decompressed_bytes bounds an answer", "buffer_size")
	s.ignore("only the records of a tenant that failed are sent again", "tenant_id_key_error_handling")

	if strings.EqualFold(s.text("drop_single_key", ""), "raw") {
		c.set("drop_single_key", "raw")
	} else if s.flag("drop_single_key", false) {
		c.set("drop_single_key", "on")
	}
	var tenants []graph.Value
	if key, written := s.one("tenant_id_key"); written {
		tenants = append(tenants, s.accessorOf(key))
	}
	c.setList("tenant_id", append(tenants, s.written("tenant_id")...))
	if s.flag("auto_kubernetes_labels", false) {
		c.set("labels_from", "[kubernetes][labels]")
	}

	labels, metadata := s.lokiPairs("labels", "label_keys"), s.lokiPairs("structured_metadata")
	var hashes, omitted []graph.Value
	for _, item := range s.expandedList("structured_metadata_map_keys") {
		hashes = append(hashes, fieldOf(item))
	}
	for _, item := range s.expandedList("remove_keys") {
		omitted = append(omitted, fieldOf(item))
	}
	for _, pair := range slices.Concat(labels, metadata) {
		accessors, _ := record.ParseTemplate(pair.Value.Text).Reads()
		if isAccessor(pair.Value.Text) && len(accessors) > 0 {
			omitted = append(omitted, fieldAt(pair.Pos, accessors[0]))
		}
	}
	c.setHash("labels", labels).setHash("metadata", metadata)
	return c.setList("metadata_from", hashes).setList("omit_fields", append(omitted, hashes...))
}

// lokiPairs reads lists of name=value and of accessors, which are named after their keys.
func (s *section) lokiPairs(keys ...string) (pairs []graph.Entry) {
	for _, key := range keys {
		for _, item := range s.expandedList(key) {
			name, value, found := strings.Cut(item.Text, "=")
			if isAccessor(item.Text) {
				accessor, _ := record.ParseAccessor(item.Text)
				name, value = strings.Join(accessor.Keys(), "_"), item.Text
			} else if !found || name == "" || value == "" {
				s.problems.Errorf(plugin.CodeInvalidOption, item.Pos, "%s takes items such as job=web, pod=$kubernetes['pod_name'] or $level, and not %q", key, item.Text)
				continue
			}
			pairs = setEntry(pairs, strings.TrimSpace(name), textAt(item.Pos, strings.TrimSpace(value)))
		}
	}
	return pairs
}

// expandedList is commaList where a variable may stand for whole items. Any other variable stays a reference.
func (s *section) expandedList(key string) (items []graph.Value) {
	for _, item := range s.commaList(key) {
		if !strings.HasPrefix(item.Text, "${") {
			items = append(items, item)
			continue
		}
		expanded, _ := s.Variables.Expand(item.Text) // every reference has a default
		for text := range strings.SplitSeq(expanded, ",") {
			if text = strings.TrimSpace(text); text != "" {
				items = append(items, textAt(item.Pos, text))
			}
		}
	}
	return items
}

func isAccessor(text string) bool {
	return strings.HasPrefix(text, "$") && !strings.HasPrefix(text, "${")
}
