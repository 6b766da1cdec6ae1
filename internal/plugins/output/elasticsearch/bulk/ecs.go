package bulk

import (
	"maps"
	"strings"
)

// schema maps the fields of the Elastic Common Schema. It lists keywords too: a field that is left
// out takes the type of its first value, and one odd event then has the usual ones refused.
//
// A method that takes "at" maps a group of fields that ECS uses in several places, and at lists
// those places.
type schema struct {
	properties
	keyword, long, date, ip, boolean object
	// stored is kept in the source only, and searchable is a keyword with its words in .text.
	stored, searchable object
	// These depend on the server. A searchableWildcard has its words in .text.
	text, wildcard, searchableWildcard, flattened object
}

// ecsMappings returns the mappings of ECS 1.12 if mode is "v1", and otherwise those of ECS 8.0.
func ecsMappings(mode string, server Server) object {
	s := newSchema(server)
	s.events()
	s.machines()
	s.networks()
	s.programs()
	s.threats()
	if mode == "v1" {
		s.user("host.user")
		s.add(s.stored, "log", "original")
		s.add(s.long, "process process.parent", "ppid")
		s.add(typed("integer"), "log", "origin.file.line")
	} else {
		s.cloud("cloud.origin cloud.target")
		s.service("service.origin service.target")
		s.add(s.keyword, "faas", "execution trigger.type trigger.request_id")
		s.add(s.boolean, "faas", "coldstart")
		s.add(typed("nested"), "faas", "trigger")
	}
	return object{"properties": s.properties, "date_detection": false, "dynamic_templates": []object{
		{"strings_as_keywords": object{"match_mapping_type": "string", "mapping": s.keyword}},
	}}
}

func newSchema(server Server) *schema {
	keyword := object{"type": "keyword", "ignore_above": 1024}
	s := &schema{
		properties: properties{}, keyword: keyword, long: typed("long"), date: typed("date"), ip: typed("ip"), boolean: typed("boolean"),
		stored: object{"type": "keyword", "index": false, "doc_values": false},
		text:   unscoredText(), wildcard: keyword, flattened: typed("object"),
	}
	if server.hasLogTypes() {
		s.text, s.wildcard, s.flattened = typed("match_only_text"), typed("wildcard"), typed("flattened")
	}
	s.searchable, s.searchableWildcard = s.withWords(s.keyword), s.withWords(s.wildcard)
	return s
}

func (s *schema) withWords(exact object) object {
	both := maps.Clone(exact)
	both["fields"] = object{"text": s.text}
	return both
}

// below returns the list of the places called name within each of the places in at.
func below(at, name string) string {
	return strings.ReplaceAll(at, " ", "."+name+" ") + "." + name
}

// events maps what describes the event itself, and what made it.
func (s *schema) events() {
	s.add(s.date, "", "@timestamp")
	s.add(s.text, "", "message error.message")
	s.add(typed("object"), "", "labels log.syslog")
	s.add(s.keyword, "", "tags ecs.version trace.id transaction.id span.id")
	s.add(s.keyword, "data_stream", "type dataset namespace")
	s.add(s.keyword, "agent", "id ephemeral_id name type version build.original")

	s.add(s.stored, "event", "original")
	s.add(s.keyword, "event", "id code hash kind category type action outcome reason module dataset provider")
	s.add(s.keyword, "event", "reference url timezone agent_id_status")
	s.add(s.date, "event", "created ingested start end")
	s.add(s.long, "event", "duration sequence severity")
	s.add(typed("float"), "event", "risk_score risk_score_norm")

	s.add(s.keyword, "log", "level logger file.path origin.file.name origin.function syslog.facility.name syslog.severity.name")
	s.add(s.long, "log", "origin.file.line syslog.priority syslog.facility.code syslog.severity.code")
	s.add(s.keyword, "error", "id code type")
	s.add(s.searchableWildcard, "error", "stack_trace")

	s.add(s.keyword, "related", "hosts user hash")
	s.add(s.ip, "related", "ip")
	s.add(s.keyword, "organization", "id")
	s.add(s.searchable, "organization", "name")
	s.add(s.keyword, "group", "id name domain")
	s.user("user user.effective user.target user.changes")
	s.service("service")
}

func (s *schema) user(at string) {
	s.add(s.keyword, at, "id domain email hash roles group.id group.name group.domain")
	s.add(s.searchable, at, "name full_name")
}

func (s *schema) service(at string) {
	s.add(s.keyword, at, "id ephemeral_id name type version environment state address node.name")
}

// machines maps where things run.
func (s *schema) machines() {
	const systems = "host.os observer.os user_agent.os"
	s.add(s.keyword, systems, "type family platform version kernel")
	s.add(s.searchable, systems, "name full")
	s.add(s.keyword, "host observer", "name hostname type mac")
	s.add(s.ip, "host observer", "ip")
	s.geo("host.geo observer.geo")

	s.add(s.keyword, "host", "id domain architecture")
	s.add(s.long, "host", "uptime disk.read.bytes disk.write.bytes")
	s.add(s.long, "host.network.ingress host.network.egress", "bytes packets")
	s.add(object{"type": "scaled_float", "scaling_factor": 1000}, "host", "cpu.usage")

	s.add(s.keyword, "observer", "vendor product version serial_number")
	s.add(typed("object"), "observer", "ingress egress")
	s.add(s.keyword, "observer.ingress observer.egress", "zone interface.id interface.name interface.alias vlan.id vlan.name")

	s.add(s.keyword, "container", "id name runtime image.name image.tag")
	s.add(typed("object"), "container", "labels")
	s.add(s.keyword, "orchestrator", "type api_version organization namespace resource.name resource.type cluster.name cluster.url cluster.version")
	s.cloud("cloud")
}

func (s *schema) cloud(at string) {
	s.add(s.keyword, at, "provider region availability_zone machine.type service.name")
	s.add(s.keyword, at, "account.id account.name project.id project.name instance.id instance.name")
}

func (s *schema) geo(at string) {
	s.add(typed("geo_point"), at, "location")
	s.add(s.keyword, at, "name timezone postal_code city_name region_name region_iso_code")
	s.add(s.keyword, at, "country_name country_iso_code continent_name continent_code")
}

const domainParts = "subdomain registered_domain top_level_domain"

// networks maps connections and their protocols.
func (s *schema) networks() {
	const ends = "source destination client server"
	s.add(s.keyword, ends, "address mac domain "+domainParts)
	s.add(s.ip, ends, "ip nat.ip")
	s.add(s.long, ends, "port nat.port bytes packets")
	s.autonomousSystem(below(ends, "as"))
	s.geo(below(ends, "geo"))
	s.user(below(ends, "user"))

	s.add(s.keyword, "network", "name type transport iana_number protocol application direction community_id")
	s.add(s.keyword, "network.vlan network.inner.vlan", "id name")
	s.add(typed("object"), "", "network.inner dns.answers")
	s.add(s.long, "", "network.bytes network.packets dns.answers.ttl http.response.status_code")
	s.add(s.ip, "", "network.forwarded_ip dns.resolved_ip")

	s.add(s.keyword, "dns", "id type op_code response_code header_flags answers.data")
	s.add(s.keyword, "dns.question dns.answers", "name type class")
	s.add(s.keyword, "dns.question", domainParts)

	s.add(s.keyword, "http", "version request.id request.method request.referrer request.mime_type response.mime_type")
	s.add(s.long, "http.request http.response", "bytes body.bytes")
	s.add(s.searchableWildcard, "http.request http.response", "body.content")
	s.add(s.keyword, "user_agent", "name version device.name")
	s.add(s.searchable, "user_agent", "original")
	s.url("url")

	const peers = "tls.client tls.server"
	s.add(s.keyword, "tls", "version version_protocol next_protocol cipher curve")
	s.add(s.keyword, "tls", "client.server_name client.supported_ciphers client.ja3 server.ja3s")
	s.add(s.boolean, "tls", "established resumed")
	s.add(s.keyword, peers, "subject issuer certificate certificate_chain hash.md5 hash.sha1 hash.sha256")
	s.add(s.date, peers, "not_before not_after")
	s.certificate(below(peers, "x509"))
}

func (s *schema) autonomousSystem(at string) {
	s.add(s.long, at, "number")
	s.add(s.searchable, at, "organization.name")
}

func (s *schema) url(at string) {
	s.add(s.keyword, at, "scheme username password extension query fragment domain "+domainParts)
	s.add(s.long, at, "port")
	s.add(s.wildcard, at, "path")
	s.add(s.searchableWildcard, at, "original full")
}

func (s *schema) certificate(at string) {
	s.add(s.keyword, at, "version_number serial_number alternative_names signature_algorithm public_key_algorithm public_key_curve")
	s.add(s.date, at, "not_before not_after")
	s.add(s.long, at, "public_key_size")
	s.add(object{"type": "long", "index": false, "doc_values": false}, at, "public_key_exponent")
	s.add(s.keyword, below(at, "subject")+" "+below(at, "issuer"),
		"distinguished_name common_name organizational_unit organization locality state_or_province country")
}

// programs maps processes, files and packages.
func (s *schema) programs() {
	const processes = "process process.parent"
	s.add(s.keyword, processes, "entity_id args thread.name")
	s.add(s.long, processes, "pid pgid thread.id args_count exit_code uptime")
	s.add(s.date, processes, "start end")
	s.add(s.searchable, processes, "name title executable working_directory")
	s.add(s.searchableWildcard, processes, "command_line")
	s.add(s.keyword, "dll", "name path")
	s.executable(processes + " dll")
	s.elf(below(processes, "elf"))

	s.add(s.keyword, "package", "name version build_version type architecture description license path install_scope checksum reference")
	s.add(s.long, "package", "size")
	s.add(s.date, "package", "installed")
	s.file("file")
	s.registry("registry")
}

func (s *schema) file(at string) {
	s.add(s.keyword, at, "name extension directory fork_name type mime_type device inode mode attributes owner uid group gid")
	s.add(object{"type": "keyword", "ignore_above": 1}, at, "drive_letter")
	s.add(s.searchable, at, "path target_path")
	s.add(s.long, at, "size")
	s.add(s.date, at, "created accessed ctime mtime")
	s.executable(at)
	s.elf(below(at, "elf"))
	s.certificate(below(at, "x509"))
}

func (s *schema) executable(at string) {
	signatures := below(at, "code_signature")
	s.add(s.keyword, signatures, "subject_name signing_id team_id digest_algorithm status")
	s.add(s.boolean, signatures, "exists valid trusted")
	s.add(s.date, signatures, "timestamp")
	s.add(s.keyword, below(at, "hash"), "md5 sha1 sha256 sha512 ssdeep")
	s.add(s.keyword, below(at, "pe"), "company product description original_file_name file_version architecture imphash")
}

func (s *schema) elf(at string) {
	s.add(s.keyword, at, "architecture cpu_type byte_order shared_libraries telfhash segments.type segments.sections")
	s.add(s.date, at, "creation_date")
	s.add(s.flattened, at, "imports exports")
	s.add(typed("nested"), at, "sections segments")
	s.add(s.keyword, below(at, "header"), "class data type version object_version os_abi abi_version")
	s.add(s.long, below(at, "header"), "entrypoint")
	s.add(s.keyword, below(at, "sections"), "name type flags physical_offset")
	s.add(s.long, below(at, "sections"), "physical_size virtual_size virtual_address entropy chi2")
}

func (s *schema) registry(at string) {
	s.add(s.keyword, at, "hive key value path data.type data.bytes")
	s.add(s.wildcard, at, "data.strings")
}

// threats maps what security tools report.
func (s *schema) threats() {
	s.add(s.keyword, "rule", "id uuid name version ruleset category description author license reference")
	s.add(s.keyword, "vulnerability", "id report_id category classification enumeration severity reference scanner.vendor score.version")
	s.add(s.searchable, "vulnerability", "description")
	s.add(typed("float"), "vulnerability.score", "base temporal environmental")

	const techniques = "threat.technique threat.technique.subtechnique"
	s.add(s.keyword, "threat", "framework group.alias software.alias software.type software.platforms")
	s.add(s.keyword, "threat.group threat.software threat.tactic", "id name reference")
	s.add(s.keyword, techniques, "id reference")
	s.add(s.searchable, techniques, "name")
	s.add(typed("nested"), "threat", "enrichments")
	s.add(typed("object"), "threat.enrichments", "indicator")
	s.add(s.keyword, "threat.enrichments.matched", "id index type field atomic")

	const indicators = "threat.indicator threat.enrichments.indicator"
	s.add(s.keyword, indicators, "type provider confidence description reference email.address marking.tlp")
	s.add(s.date, indicators, "first_seen last_seen modified_at")
	s.add(s.ip, indicators, "ip")
	s.add(s.long, indicators, "port sightings scanner_stats")
	s.autonomousSystem(below(indicators, "as"))
	s.geo(below(indicators, "geo"))
	s.url(below(indicators, "url"))
	s.file(below(indicators, "file"))
	s.registry(below(indicators, "registry"))
	s.certificate(below(indicators, "x509"))
}
