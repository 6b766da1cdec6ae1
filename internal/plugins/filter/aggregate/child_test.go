//go:build services

package aggregate

import (
	"path/filepath"
	"strconv"
	"testing"

	"github.com/sluice/sluice/plugin/plugintest"
)

func TestOnRealRuby(t *testing.T) { scenarios(t, "; object_id") }

func TestMapMetaAndNewEvents(t *testing.T) {
	plugintest.Filter(t, Spec(),
		plugintest.Case{Name: "timeout of 0",
			Options: options(count+"; map['@timestamp'] = event.timestamp; map['of'] = map_meta.task_id; map_meta.timeout = 0 if event.get('last')",
				`,"push_map_as_event_on_timeout":true`),
			In:   []string{`{"id":1}`, `{"id":1,"last":1}`, `{"id":1}`},
			Want: []string{`{"id":1,"n":1}`, `{"id":1,"last":1,"n":2}`, `{"n":2,"of":"1"}`, `{"id":1,"n":1}`}},
		plugintest.Case{Name: "new event", Options: options("new_event_block.call(event.clone)", ""), In: []string{`{"id":1}`}, Want: []string{`{"id":1}`, `{"id":1}`}},
	)
}

// Either runtime reads what the other has stored.
func TestRubyObjectsSurviveARestart(t *testing.T) {
	const code = `(map[:seen] ||= Set.new) << event.get('v'); map[1] ||= [Time.at(5, 123456789, :nsec).utc, event.timestamp, BigDecimal('1.5'), 'é']
		at, stamp, amount, text = map[1]
		event.set('n', map[:seen].size) if at.nsec == 123456789 && at.utc? && stamp.year > 2000 && amount == 1.5 && text == 'é'`
	path := `,"aggregate_maps_path":` + strconv.Quote(filepath.Join(t.TempDir(), "maps"))
	for i, runtime := range []string{"", "; object_id", "", ""} {
		c, v := start(t, options(code+runtime, path)), strconv.Itoa(i+1)
		c.send(0, `{"id":1,"v":`+v+`}`, `{"id":1,"v":`+v+`,"n":`+v+`}`)
		c.stop()
	}
}

func TestAcknowledgedMapsSurviveACrashOfRuby(t *testing.T) {
	m := newMachine(t).boot(options("exit!(1) if event.get('crash'); "+count, ""))
	m.acknowledge(0, `{"id":1}`, `{"id":2}`)
	m.acknowledge(0, `{"id":1}`, `{"id":1,"crash":1}`, `{"id":1}`)
	m.send(0, `{"id":1}`, `{"id":1,"n":4}`)
	m.send(0, `{"id":2}`, `{"id":2,"n":2}`)
}
