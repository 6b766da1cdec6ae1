package parser

import "github.com/sluice/sluice/event"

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
	return all
}
