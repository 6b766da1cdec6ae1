package e2e

import (
	"bytes"
	"strings"
	"testing"

	"github.com/prometheus/common/expfmt"
	"github.com/prometheus/common/model"
)

func TestCheckWarnsOfASecretThatSurvivesInTheOriginal(t *testing.T) {
	const mask = `mutate { gsub => ["message", "pin=\d+", "pin=*"] }`
	for filter, warns := range map[string]bool{
		mask:                                  true,
		`redact { fields => ["message"] }`:    true,
		`kv { remove_field => ["password"] }`: true,
		`fingerprint { source => "message" target => "message" }`:             true,
		mask + ` if [message] { mutate { remove_field => ["[event]"] } }`:     true,
		mask + ` mutate { remove_field => ["[event][original]"] }`:            false,
		mask + ` if [event][original] { mutate { remove_field => "event" } }`: false,
		`mutate { remove_field => "event" } ` + mask:                          false,
		mask + ` redact { }`:                              false,
		`mutate { gsub => ["message", "[\r\n\\]+", ""] }`: false,
	} {
		for _, ecs := range []string{"v8", "disabled"} {
			config := "input { stdin { } } filter { " + filter + " } output { stdout { } }"
			out, err := command(t, "check", "-e", config, "--pipeline.ecs_compatibility", ecs).CombinedOutput()
			if got := strings.Contains(string(out), "is still in [event][original]"); err != nil || got != (warns && ecs == "v8") {
				t.Errorf("%s, with ECS %s: %v\n%s", filter, ecs, err, out)
			}
		}
	}
}

func TestCountsOfEventsAreServedToPrometheus(t *testing.T) {
	d := startDaemon(t, "-e", `input { heartbeat { interval => 1000 message => 'say "\x' } generator { count => 3 message => "0.3" } }
		filter { measure { id => c name => "lines" labels => { "text" => "message" } } measure { id => h name => "took" kind => histogram value => "message" } }
		output { null { } }`)
	api := d.apiURL()
	d.until("the events are counted", func() bool { return metric(api, `took_count\{.*\}`) == 3 })
	parser := expfmt.NewTextParser(model.LegacyValidation)
	families, err := parser.TextToMetricFamilies(bytes.NewReader(fetched(api + "/metrics")))
	if err != nil || len(families["lines_total"].GetMetric()) == 0 || len(families["took"].GetMetric()[0].GetHistogram().GetBucket()) != 12 {
		t.Errorf("%v: %v, %v", err, families["lines_total"], families["took"])
	}
}
