package aggregate

import (
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/sluice/sluice/internal/event"
	"github.com/sluice/sluice/internal/graph"
	"github.com/sluice/sluice/internal/plugin/plugintest"
	"github.com/sluice/sluice/internal/store/storetest"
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

func load(t *testing.T, filters ...string) (*chain, graph.Problems) {
	var vertices []*graph.Vertex
	for _, o := range filters {
		vertices = append(vertices, plugintest.Vertex(t, Spec(), o))
	}
	var problems graph.Problems
	instances := plugintest.Loader(t, Spec()).LoadAll(vertices, &problems)
	if problems.Errors() > 0 {
		return nil, problems
	}
	c := &chain{t: t, first: instances[vertices[0]].Plugin.(*filter)}
	for _, v := range vertices {
		c.workers = append(c.workers, plugintest.NewWorker(t, instances[v]))
	}
	return c, problems
}

func start(t *testing.T, filters ...string) *chain {
	c, problems := load(t, filters...)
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

func TestMapsFiles(t *testing.T) {
	fixture, err := os.ReadFile("testdata/maps-v1")
	if err != nil {
		t.Fatal(err)
	}
	for content, want := range map[string]string{string(fixture): "", "\x04\x08{\x00": "cannot read Logstash's", string(fixture[:len(fixture)-1]): "damaged"} {
		path := filepath.Join(t.TempDir(), "maps")
		if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
		c, _ := load(t, options(count+"; event.set('l', map['l'])", `,"aggregate_maps_path":`+strconv.Quote(path)))
		err := c.first.Start(t.Context())
		if _, gone := os.Stat(path); (err == nil) != (want == "") || (gone != nil) != (want == "") || err != nil && !strings.Contains(err.Error(), want) {
			t.Errorf("want %q: %v, %v", want, err, gone)
		}
		if err == nil {
			c.send(0, `{"id":"a"}`, `{"id":"a","n":3,"l":["é",1.5,null]}`)
		}
	}
}

func TestMapsFileIsPrivateAndLeavesNothingBehind(t *testing.T) {
	dir := t.TempDir()
	path := filepath.Join(dir, "maps")
	begin := func() *chain { return start(t, options(count, `,"aggregate_maps_path":`+strconv.Quote(path))) }
	c := begin()
	c.send(0, `{"id":"a"}`, `{"id":"a","n":1}`)
	if err := os.WriteFile(path+".tmp", nil, 0o644); err != nil {
		t.Fatal(err)
	}
	c.stop()
	if info, err := os.Stat(path); err != nil || info.Mode().Perm() != 0o600 {
		t.Errorf("%v, %v", info, err)
	}
	c = begin()
	if err := os.MkdirAll(filepath.Join(path, "in the way"), 0o700); err != nil {
		t.Fatal(err)
	}
	err := c.first.Close()
	if left, _ := os.ReadDir(dir); err == nil || len(left) != 1 {
		t.Errorf("%v, and the folder holds %v", err, left)
	}
}

func TestPowerLossUndoesNeitherSavingNorRemovingTheMaps(t *testing.T) {
	dir, fs := t.TempDir(), storetest.New()
	if err := fs.MkdirAll(dir); err != nil {
		t.Fatal(err)
	}
	for _, run := range []struct {
		n     string
		stops bool
	}{{"1", true}, {"2", false}, {"1", false}} {
		c, _ := load(t, options(count, `,"aggregate_maps_path":`+strconv.Quote(filepath.Join(dir, "maps"))))
		c.first.store.fs = fs
		if err := c.first.Start(t.Context()); err != nil {
			t.Fatal(err)
		}
		if c.send(0, `{"id":"a"}`, `{"id":"a","n":`+run.n+`}`); run.stops {
			c.stop()
		}
		fs = fs.PowerLoss(0)
	}
}

func TestProblems(t *testing.T) {
	for want, filters := range map[string][]string{
		"must refer to a field":    {`{"task_id":"id","code":""}`},
		"must not be above":        {options("", `,"timeout":5,"inactivity_timeout":6`)},
		"sets the timeout options": {options("", `,"timeout":5`), options("", `,"timeout_tags":["t"]`)},
		"only one filter":          {options("", `,"aggregate_maps_path":"a"`), options("", `,"aggregate_maps_path":"b"`)},
	} {
		_, problems := load(t, filters...)
		plugintest.WantProblem(t, problems, graph.CodeInvalidOption, want)
	}
}
