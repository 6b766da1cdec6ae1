package bulk

import "strings"

// properties gathers the mappings of fields, which it names with dots.
type properties object

// add maps each of the fields below each of the parents. Both are lists with spaces between, and
// no parents means the top level.
func (p properties) add(mapping object, parents, fields string) {
	for parent := range strings.SplitSeq(parents, " ") {
		for field := range strings.FieldsSeq(fields) {
			level, keys := object(p), strings.Split(strings.TrimPrefix(parent+"."+field, "."), ".")
			for _, key := range keys[:len(keys)-1] {
				level = child(child(level, key), "properties")
			}
			level[keys[len(keys)-1]] = mapping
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

// ecsMappings makes strings keywords, and lists the fields of the Elastic Common Schema for which
// that, or the type of the first value seen, would be wrong.
func ecsMappings() object {
	const (
		ends      = "client server source destination"
		located   = ends + " host observer"
		processes = "process process.parent"
		users     = "user user.changes user.effective user.target client.user server.user source.user destination.user"
		systems   = "host.os observer.os user_agent.os"
		signed    = "dll.code_signature file.code_signature process.code_signature process.parent.code_signature"
		x509s     = "file.x509 tls.client.x509 tls.server.x509"
	)
	p := properties{}
	long, date, ip, boolean := typed("long"), typed("date"), typed("ip"), typed("boolean")
	keyword := object{"type": "keyword", "ignore_above": 1024}
	searchable := object{"type": "keyword", "ignore_above": 1024, "fields": object{"text": unscoredText()}}

	p.add(unscoredText(), "", "message error.message")
	p.add(date, "", "@timestamp package.installed")
	p.add(typed("geo_point"), located, "geo.location")
	p.add(ip, located, "ip")
	p.add(ip, "", "dns.resolved_ip network.forwarded_ip related.ip")

	p.add(ip, ends, "nat.ip")
	p.add(long, ends, "port nat.port bytes packets as.number")
	p.add(searchable, ends, "as.organization.name")

	p.add(date, "event", "created start end ingested")
	p.add(long, "event", "duration sequence severity")
	p.add(typed("float"), "event", "risk_score risk_score_norm")

	p.add(long, "http.request http.response", "bytes body.bytes")
	p.add(searchable, "http.request http.response", "body.content")
	p.add(long, "", "http.response.status_code url.port network.bytes network.packets dns.answers.ttl package.size")
	p.add(searchable, "", "url.full url.original user_agent.original error.stack_trace organization.name vulnerability.description")
	p.add(long, "log", "origin.file.line syslog.priority syslog.facility.code syslog.severity.code")

	p.add(long, processes, "pid pgid thread.id args_count exit_code uptime")
	p.add(date, processes, "start end")
	p.add(searchable, processes, "name title executable command_line working_directory")

	p.add(long, "file", "size")
	p.add(date, "file", "created accessed ctime mtime")
	p.add(searchable, "file", "path target_path")
	p.add(boolean, signed, "exists trusted valid")
	p.add(date, signed, "timestamp")

	p.add(boolean, "", "tls.established tls.resumed faas.coldstart")
	p.add(date, x509s+" tls.client tls.server", "not_before not_after")
	p.add(long, x509s, "public_key_size public_key_exponent")

	p.add(long, "host", "uptime disk.read.bytes disk.write.bytes")
	p.add(long, "host.network.ingress host.network.egress", "bytes packets")
	p.add(object{"type": "scaled_float", "scaling_factor": 1000}, "host", "cpu.usage")
	p.add(typed("float"), "vulnerability.score", "base temporal environmental")
	p.add(searchable, users, "name full_name")
	p.add(searchable, systems, "name full")

	// Keywords that often arrive as numbers.
	p.add(keyword, users, "id group.id")
	p.add(keyword, located, "geo.postal_code")
	p.add(keyword, "event error", "id code")
	p.add(keyword, "file", "uid gid inode mode")
	p.add(keyword, "agent host group rule dns service container organization trace span transaction network.vlan cloud.account", "id")
	p.add(keyword, systems+" http tls rule service observer package user_agent", "version")
	p.add(keyword, "network", "iana_number")

	return object{"properties": p, "date_detection": false, "dynamic_templates": []object{
		{"strings_as_keywords": object{"match_mapping_type": "string", "mapping": keyword}},
	}}
}
