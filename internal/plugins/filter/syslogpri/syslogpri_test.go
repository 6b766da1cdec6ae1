package syslogpri

import (
	"testing"

	"github.com/sluice/sluice/plugin/plugintest"
)

func TestSyslogPri(t *testing.T) {
	plugintest.Filter(t, Spec(),
		plugintest.One("text", `{}`, `{"syslog_pri":["165x"]}`,
			`{"syslog_pri":["165x"],"syslog_facility":"local4","syslog_facility_code":20,"syslog_severity":"notice","syslog_severity_code":5}`),
		plugintest.One("missing, with ECS", `{"ecs_compatibility":"v8","use_labels":false}`, `{}`, `{"log":{"syslog":{"facility":{"code":1},"severity":{"code":5}}}}`),
		plugintest.One("no such facility", `{"remove_field":"syslog_pri"}`, `{"syslog_pri":192}`,
			`{"syslog_facility_code":24,"syslog_severity_code":0,"tags":["_syslogpriparsefailure"]}`),
		plugintest.One("no number", `{}`, `{"syslog_pri":{}}`, `{"syslog_pri":{},"tags":["_filterfailure"]}`),
	)
}
