package aggregate

import (
	"path/filepath"
	"slices"
	"strconv"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/sluice/sluice/event"
	"github.com/sluice/sluice/plugin"
	"github.com/sluice/sluice/plugin/plugintest"
)

const count = "map['n'] ||= 0; map['n'] += 1; event.set('n', map['n'])"

func options(code, more string) string {
	return `{"task_id":"%{id}","code":` + strconv.Quote(code) + more + `}`
}

// chain is the aggregate filters of one pipeline, one after the other.
type chain struct {
	t       *testing.T
	workers []*plugintest.Worker
	first   *filter
}

func loaded(t *testing.T, filters ...string) (*chain, plugin.Problems) {
	return loadWith(t, plugintest.NewLoader(t, Spec()), filters...)
}

func loadWith(t *testing.T, l *plugintest.Loader, filters ...string) (*chain, plugin.Problems) {
	instances, problems := plugintest.Load(t, l, filters...)
	if instances == nil {
		return nil, problems
	}
	c := &chain{t: t, first: instances[0].Plugin.(*filter)}
	for _, in := range instances {
		c.workers = append(c.workers, plugintest.NewWorker(t, in))
	}
	return c, problems
}

func start(t *testing.T, filters ...string) *chain {
	c, problems := loaded(t, filters...)
	if c == nil {
		t.Fatal(problems)
	}
	if err := c.first.Start(t.Context()); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(c.stop)
	return c
}

func (c *chain) stop() {
	if err := c.first.Close(); err != nil {
		c.t.Error(err)
	}
}

// send passes one event to one of the filters.
func (c *chain) send(filter int, in string, want ...string) {
	c.t.Helper()
	plugintest.WantEvents(c.t, c.workers[filter].Run(plugintest.Events(c.t, in)), want...)
}

// The scenarios run on both runtimes: suffix is added to the code.
func scenarios(t *testing.T, suffix string) {
	const pin = `,"timeout_code":"event.set('@timestamp', event.remove('t'))"`
	const keep = "; map['t'] = event.get('@timestamp')"
	late := `"@timestamp":"2021-03-04T05:07:08.000Z"`
	plugintest.Filter(t, Spec(),
		plugintest.Case{Name: "counts", Options: options(count+suffix, `,"add_tag":"ok"`),
			In:   []string{`{"id":1}`, `{"id":2}`, `{}`, `{"id":1}`},
			Want: []string{`{"id":1,"n":1,"tags":["ok"]}`, `{"id":2,"n":1,"tags":["ok"]}`, `{}`, `{"id":1,"n":2,"tags":["ok"]}`}},
		plugintest.One("exception", options("map['n'] += 1"+suffix, `,"add_tag":"ok"`), `{"id":1}`, `{"id":1,"tags":["_aggregateexception"]}`),
		plugintest.Case{Name: "previous map",
			Options: options("map['l'] ||= []; map['l'] << {'v' => event.get('v')}; event.cancel"+keep+suffix,
				`,"push_previous_map_as_event":true,"timeout_task_id_field":"[task][id]","timeout_tags":["of-%{[task][id]}"]`+pin),
			In: []string{`{"id":"a","v":1}`, `{"id":"a","v":2}`, `{"id":"b","v":3}`},
			Want: []string{`{"l":[{"v":1},{"v":2}],"task":{"id":"a"},"tags":["of-a"]}`,
				`{"l":[{"v":3}],"task":{"id":"b"},"tags":["of-b","_aggregatefinalflush"]}`}},
		plugintest.Case{Name: "event time", Options: options(count+keep+suffix, `,"timeout":60,"timeout_timestamp_field":"@timestamp","push_map_as_event_on_timeout":true`+pin),
			In:   []string{`{"id":1}`, `{"id":1}`, `{"id":1,` + late + `}`},
			Want: []string{`{"id":1,"n":1}`, `{"id":1,"n":2}`, `{"id":1,"n":1,` + late + `}`, `{"n":2}`}},
		plugintest.One("no event time", options(count+suffix, `,"timeout_timestamp_field":"t"`), `{"id":1}`, `{"id":1,"tags":["_aggregateexception"]}`),
		plugintest.Case{Name: "timeout_code raises", Options: options("event.cancel"+keep+suffix,
			`,"push_previous_map_as_event":true,"timeout_code":"event.set('@timestamp', event.remove('t')); 1 / 0"`),
			In: []string{`{"id":1}`}, Want: []string{`{"tags":["_aggregateexception","_aggregatefinalflush"]}`}},
	)
	t.Run("across filters", func(t *testing.T) {
		c := start(t, options("map['n'] = 10", `,"map_action":"create"`), options(count+suffix, `,"map_action":"update"`),
			options(count, `,"map_action":"update","end_of_task":true`), `{"task_id":"%{[id]}","code":"event.set('n', map.size)"}`)
		c.send(1, `{"id":1}`, `{"id":1}`)
		c.send(0, `{"id":1}`, `{"id":1}`)
		c.send(1, `{"id":1}`, `{"id":1,"n":11}`)
		c.send(0, `{"id":1}`, `{"id":1}`)
		c.send(3, `{"id":1}`, `{"id":1,"n":0}`)
		c.send(2, `{"id":1}`, `{"id":1,"n":12}`)
		c.send(2, `{"id":1}`, `{"id":1}`)
	})
	t.Run("across workers", func(t *testing.T) {
		c := start(t, slices.Repeat([]string{options(count+suffix, "")}, 4)...)
		var workers sync.WaitGroup
		for _, w := range c.workers {
			workers.Go(func() { w.Run(plugintest.Events(t, slices.Repeat([]string{`{"id":1}`}, 50)...)) })
		}
		workers.Wait()
		c.send(0, `{"id":1}`, `{"id":1,"n":201}`)
	})
	t.Run("stored", func(t *testing.T) { storeScenarios(t, suffix) })
	t.Run("across a restart", func(t *testing.T) {
		path := `,"aggregate_maps_path":` + strconv.Quote(filepath.Join(t.TempDir(), "maps"))
		for i, o := range []string{options(count+suffix, path), options(count, path), options(count+suffix, path)} {
			c := start(t, o)
			c.send(0, `{"id":1}`, `{"id":1,"n":`+strconv.Itoa(i+1)+`}`)
			c.stop()
			start(t, `{"task_id":"%{other}","code":""`+path+`}`).stop()
		}
	})
}

func TestBuiltIn(t *testing.T) {
	t.Setenv("PATH", "")
	scenarios(t, "")
}

func TestTimeouts(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c := start(t, options(count, ""), options("", `,"timeout":100,"inactivity_timeout":40,"push_map_as_event_on_timeout":true,"timeout_task_id_field":"id"`))
		expect := func(after time.Duration, ids ...string) {
			t.Helper()
			time.Sleep(after * time.Second)
			var got []string
			for _, e := range append(c.workers[0].Flush(false), c.workers[1].Flush(false)...) {
				id, _ := e.Text(event.MustPath("id"))
				got = append(got, id)
			}
			if !slices.Equal(got, ids) {
				t.Errorf("expired %v, want %v", got, ids)
			}
		}
		c.send(0, `{"id":"busy"}`, `{"id":"busy","n":1}`)
		c.send(0, `{"id":"idle"}`, `{"id":"idle","n":1}`)
		expect(39)
		c.send(0, `{"id":"busy"}`, `{"id":"busy","n":2}`)
		expect(39, "idle")
		c.send(0, `{"id":"busy"}`, `{"id":"busy","n":3}`)
		expect(21)
		expect(2, "busy")
	})
}

func TestProblems(t *testing.T) {
	for want, filters := range map[string][]string{
		"must refer to a field":    {`{"task_id":"id","code":""}`},
		"must not be above":        {options("", `,"timeout":5,"inactivity_timeout":6`)},
		"sets the timeout options": {options("", `,"timeout":5`), options("", `,"timeout_tags":["t"]`)},
		"only one filter":          {options("", `,"aggregate_maps_path":"a"`), options("", `,"aggregate_maps_path":"b"`)},
	} {
		_, problems := loaded(t, filters...)
		plugintest.WantProblem(t, problems, plugin.CodeInvalidOption, want)
	}
}
