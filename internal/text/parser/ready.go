package parser

import (
	"strings"

	"github.com/sluice/sluice/event"
)

// ReadyMade returns the definitions of the parsers that need none. They have the names and give the
// fields of those that come with Fluent Bit.
func ReadyMade() map[string]event.Value {
	all := map[string]event.Value{}
	define := func(name, format string, pairs ...string) {
		d := new(event.Object)
		pairs = append([]string{"name", name, "format", format}, pairs...)
		for i := 0; i < len(pairs); i += 2 {
			d.Set(nil, pairs[i], event.String(pairs[i+1]))
		}
		all[name] = d.Value()
	}
	word := func(name string) string { return `(?<` + name + `>[^ ]*)` }
	quoted := func(name string) string { return `"(?<` + name + `>[^"]*)"` }
	each := func(field func(name string) string, names string) (pattern string) {
		for name := range strings.FieldsSeq(names) {
			pattern += " " + field(name)
		}
		return pattern
	}
	const (
		webTime, isoTime, bsdTime = "%d/%b/%Y:%H:%M:%S %z", "%Y-%m-%dT%H:%M:%S.%L", "%b %d %H:%M:%S"
		priority, bsdStamp        = `^<(?<pri>\d+)>`, `(?<time>[^ ]* {1,2}[^ ]* [^ ]*) `
		program                   = `(?<ident>[\w/.-]*)(?:\[(?<pid>\d+)\])?(?:[^:]*:)? *(?<message>.*)$`
	)
	request := func(path string) string {
		return word("user") + ` \[(?<time>[^\]]*)\] "(?<method>\S+)(?: +(?<path>` + path + `)(?: +\S*)?)?" ` + word("code") + ` ` + word("size")
	}
	visitor := `(?: ` + quoted("referer") + ` ` + quoted("agent") + `)`
	define("json", "json", "time_format", webTime)
	define("logfmt", "logfmt")
	define("docker", "json", "time_format", isoTime, "time_keep", "true")
	define("cri", "regex", "time_format", isoTime+"%z", "time_keep", "true",
		"regex", `^(?<time>[^ ]+) (?<stream>std(?:out|err)) `+word("logtag")+` (?<message>.*)$`)
	define("apache", "regex", "time_format", webTime, "regex", `^`+word("host")+` [^ ]* `+request(`[^"]*?`)+visitor+`?$`)
	define("apache2", "regex", "time_format", webTime,
		"regex", `^`+word("host")+` [^ ]* `+request(`[^ ]*`)+`(?: `+quoted("referer")+` "(?<agent>.*)")?$`)
	define("nginx", "regex", "time_format", webTime, "regex", `^`+word("remote")+` `+word("host")+` `+request(`[^"]*?`)+visitor)
	define("apache_error", "regex", "regex",
		`^\[[^ ]* (?<time>[^\]]*)\] \[(?<level>[^\]]*)\](?: \[pid (?<pid>[^\]]*)\])?(?: \[client (?<client>[^\]]*)\])? (?<message>.*)$`)
	define("syslog-rfc3164", "regex", "time_format", bsdTime, "time_keep", "true", "regex", priority+bsdStamp+word("host")+` `+program)
	define("syslog-rfc3164-local", "regex", "time_format", bsdTime, "time_keep", "true", "regex", priority+bsdStamp+program)
	define("syslog-rfc5424", "regex", "time_format", isoTime+"%z", "time_keep", "true", "regex",
		priority+`1 `+word("time")+` `+word("host")+` `+word("ident")+` `+word("pid")+` `+word("msgid")+` (?<extradata>\[.*?\]|-) (?<message>.+)$`)
	define("docker-daemon", "regex", "time_format", isoTime, "time_keep", "true",
		"regex", `time=`+quoted("time")+` level=`+word("level")+` msg="(?<msg>[^ ].*)"`)
	define("mongodb", "regex", "time_format", isoTime, "time_keep", "true", "regex",
		`^`+word("time")+`\s+(?<severity>\w)\s+(?<component>[^ ]+)\s+\[(?<context>[^\]]+)\]\s+(?<message>.*?) *(?<ms>\d+)?(?::?ms)?$`)
	define("k8s-nginx-ingress", "regex", "time_format", webTime, "regex", `^`+word("host")+` - `+request(`[^"]*?`)+visitor+
		each(word, "request_length request_time")+` \[`+word("proxy_upstream_name")+`\](?: \[`+word("proxy_alternative_upstream_name")+`\])?`+
		each(word, "upstream_addr upstream_response_length upstream_response_time upstream_status reg_id"))
	const envoyStart = `^\[(?<start_time>[^\]]*)\] "(?<method>\S+)(?: +(?<path>[^"]*?)(?: +\S*)?)? (?<protocol>\S+)"`
	envoyCounts := each(word, "bytes_received bytes_sent duration x_envoy_upstream_service_time")
	define("envoy", "regex", "time_key", "start_time", "time_format", isoTime+"%z", "time_keep", "true", "regex",
		envoyStart+each(word, "code response_flags")+envoyCounts+each(quoted, "x_forwarded_for user_agent request_id authority upstream_host"))
	define("istio-envoy-proxy", "regex", "time_key", "start_time", "time_format", isoTime+"%z", "time_keep", "true", "regex",
		envoyStart+each(word, "response_code response_flags response_code_details connection_termination_details")+
			each(quoted, "upstream_transport_failure_reason")+envoyCounts+each(quoted, "x_forwarded_for user_agent x_request_id authority upstream_host")+
			each(word, "upstream_cluster upstream_local_address downstream_local_address downstream_remote_address requested_server_name route_name")+`$`)
	const label = `[a-z0-9](?:[-a-z0-9]*[a-z0-9])?`
	define("kube-custom", "regex", "regex",
		`(?<tag>[^.]+)?\.?(?<pod_name>`+label+`(?:\.`+label+`)*)_(?<namespace_name>[^_]+)_(?<container_name>.+)-(?<docker_id>[a-z0-9]{64})\.log$`)
	return all
}
