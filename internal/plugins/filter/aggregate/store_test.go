package aggregate

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"testing/synctest"
	"time"

	"github.com/sluice/sluice/event"
	"github.com/sluice/sluice/internal/budget"
	"github.com/sluice/sluice/internal/eventops"
	"github.com/sluice/sluice/internal/graph"
	"github.com/sluice/sluice/internal/load/loadtest"
	"github.com/sluice/sluice/internal/plugins/input/stdin"
	"github.com/sluice/sluice/internal/store/storetest"
	"github.com/sluice/sluice/plugin"
	"github.com/sluice/sluice/plugin/plugintest"
)

// machine runs one pipeline after another on a disk that can fail.
type machine struct {
	*chain
	t      *testing.T
	fs     *storetest.FS
	input  string
	budget *budget.Budget
	cancel context.CancelFunc
}

func newMachine(t *testing.T) *machine { return &machine{t: t, fs: storetest.New(), input: "http"} }

func (m *machine) boot(filters ...string) *machine {
	m.t.Helper()
	l := plugintest.NewLoader(m.t, Spec())
	l.Host.DataDir, loadtest.Of(l).Host.Budget = "/data", m.budget
	loadtest.Of(l).Catalog = append(loadtest.Of(l).Catalog, stdin.Spec())
	loadtest.Of(l).LoadAll([]*graph.Vertex{{ID: "in", Component: "input-" + m.input}}, new(plugin.Problems))
	c, problems := loadWith(m.t, l, filters...)
	if c == nil {
		m.t.Fatal(problems)
	}
	c.first.store.home.fs = m.fs
	ctx, cancel := context.WithCancel(context.Background())
	if err := c.first.Start(ctx); err != nil {
		m.t.Fatal(err)
	}
	m.t.Cleanup(func() { cancel(); _ = c.first.Close() })
	m.chain, m.cancel = c, cancel
	return m
}

// end is the end of the input, and terminate a stop.
func (m *machine) end() {
	for _, w := range m.workers {
		w.Flush(true)
	}
	m.stop()
}

func (m *machine) terminate() { m.cancel(); m.end() }

func (m *machine) crash() { m.fs = m.fs.PowerLoss(0) }

// offer passes events that a sender waits for to a filter. It ends those that came in, and returns the new ones.
func (m *machine) offer(filter int, in ...string) (acked chan error, made []*event.Event) {
	events, acked := plugintest.Events(m.t, in...), make(chan error, 1)
	event.BindAwaited(events, func(err error) { acked <- err })
	for _, e := range m.workers[filter].Run(slices.Clone(events)) {
		if slices.Contains(events, e) {
			eventops.Release([]*event.Event{e}, nil)
		} else {
			made = append(made, e)
		}
	}
	return acked, made
}

func (m *machine) acknowledge(filter int, in ...string) []*event.Event {
	m.t.Helper()
	acked, made := m.offer(filter, in...)
	if err := <-acked; err != nil {
		m.t.Fatal(err)
	}
	return made
}

func (m *machine) sync() {
	m.t.Helper()
	if err := m.first.store.keeper.commit(); err != nil {
		m.t.Fatal(err)
	}
}

func values(events []*event.Event, key string) (all []string) {
	for _, e := range events {
		all = append(all, field(e, key).Text())
	}
	return all
}

func storeScenarios(t *testing.T, suffix string) {
	counts := options(count+suffix, "")
	t.Run("a stop keeps maps, and costs nothing before it", func(t *testing.T) {
		m := newMachine(t).boot(counts)
		m.send(0, `{"id":1}`, `{"id":1,"n":1}`)
		if m.sync(); m.fs.Syncs() > 0 {
			t.Error("events that nobody acknowledges were synced")
		}
		m.terminate()
		m.boot(options("x = 1"+suffix, ""), counts).send(1, `{"id":1}`, `{"id":1,"n":2}`)
	})
	t.Run("a power loss keeps what was acknowledged", func(t *testing.T) {
		m := newMachine(t)
		for range 3 {
			m.boot(counts).acknowledge(0, `{"id":1}`, `{"id":2}`, `{"id":1}`)
			m.acknowledge(0, `{"id":1}`)
			m.crash()
		}
		m.boot(counts).send(0, `{"id":1}`, `{"id":1,"n":10}`)
	})
	t.Run("a pushed map is kept until its event has ended", func(t *testing.T) {
		o := options(count+"; event.cancel"+suffix, `,"push_previous_map_as_event":true`)
		m := newMachine(t).boot(o)
		m.acknowledge(0, `{"id":1}`)
		m.acknowledge(0, `{"id":1}`, `{"id":2}`, `{"id":3}`)
		m.crash()
		again := m.boot(o).workers[0].Flush(false)
		if got := values(again, "n"); !slices.Equal(got, []string{"2", "1"}) {
			t.Fatal(got)
		}
		eventops.Release(again[:1], errors.New("given up"))
		eventops.Release(again[1:], nil)
		m.sync()
		m.crash()
		if got := values(m.boot(o).workers[0].Flush(false), "n"); !slices.Equal(got, []string{"2"}) {
			t.Fatal(got)
		}
	})
	t.Run("an ended task is kept until its last event has ended", func(t *testing.T) {
		both := []string{counts, options(count+suffix, `,"map_action":"update","end_of_task":true`)}
		m := newMachine(t).boot(both...)
		acked, _ := m.offer(0, `{"id":1}`)
		m.send(1, `{"id":1}`, `{"id":1,"n":2}`)
		if err := <-acked; err != nil {
			t.Error(err)
		}
		m.crash()
		m.boot(both...).acknowledge(1, `{"id":1}`)
		if m.workers[1].Matched != 1 {
			t.Error("the repeated event found no map")
		}
		m.sync()
		m.crash()
		m.boot(both...).send(1, `{"id":1}`, `{"id":1}`)
	})
	t.Run("keys keep their types", func(t *testing.T) {
		o := options("map[200] ||= 0; map[200] += 1; map['200'] = 7; event.set('n', map[200])"+suffix, "")
		m := newMachine(t).boot(o)
		m.send(0, `{"id":1}`, `{"id":1,"n":1}`)
		m.terminate()
		m.boot(o).send(0, `{"id":1}`, `{"id":1,"n":2}`)
	})
	t.Run("the oldest maps make room", func(t *testing.T) {
		m := newMachine(t)
		m.budget = budget.New(2 << 20)
		m.boot(options("map['text'] = event.get('text'); event.cancel"+suffix, `,"push_map_as_event_on_timeout":true,"timeout_task_id_field":"id"`))
		var ids []string
		for id := range 300 {
			ids = append(ids, values(m.workers[0].Run(plugintest.Events(t, fmt.Sprintf(`{"id":%d,"text":"%010000d"}`, id, 0))), "id")...)
		}
		held, early := m.budget.Report().Held, m.first.Drops()["expired_early"]
		if held > 1<<20 || held < 1<<19 || len(ids) < 200 || ids[0] != "0" || int(early) != len(ids) || len(ids)+m.first.group.order.Len() != 300 {
			t.Errorf("%d bytes held, %d maps pushed, %d counted", held, len(ids), early)
		}
		if m.terminate(); m.budget.Report().Held != 0 {
			t.Error(m.budget.Report())
		}
	})
}

func TestRunsThatAreNotRelatedShareNoMaps(t *testing.T) {
	counts := options(count, "")
	m := newMachine(t).boot(counts)
	m.acknowledge(0, `{"id":1}`)
	m.end()
	m.boot(counts).send(0, `{"id":1}`, `{"id":1,"n":1}`)
	server := *m
	m.boot(counts).acknowledge(0, `{"id":1}`, `{"id":1}`) // beside the server
	m.end()
	server.terminate()
	m.boot(options("x = 1; "+count, "")).send(0, `{"id":1}`, `{"id":1,"n":1}`)
	m.end()
	m.input = "stdin"
	m.boot(counts).send(0, `{"id":1}`, `{"id":1,"n":1}`)
	m.end()
	m.input = "beats"
	m.boot(counts).send(0, `{"id":1}`, `{"id":1,"n":2}`)
}

func TestMapsOutlastTheRemovalOfTheirFilter(t *testing.T) {
	other := `{"task_id":"%{other}","code":"map['x'] = 1"}`
	m := newMachine(t).boot(other, options(count, ""))
	m.acknowledge(1, `{"id":1}`)
	m.terminate()
	m.boot(other).acknowledge(0, `{"other":1}`)
	m.end()
	m.boot(other, options(count, "")).send(1, `{"id":1}`, `{"id":1,"n":2}`)
}

func TestARestartKeepsTheDeadline(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		o := options(count, `,"timeout":100,"push_map_as_event_on_timeout":true`)
		m := newMachine(t).boot(o)
		m.acknowledge(0, `{"id":1}`)
		time.Sleep(60 * time.Second)
		m.terminate()
		time.Sleep(39 * time.Second)
		early := len(m.boot(o).workers[0].Flush(false))
		time.Sleep(2 * time.Second)
		if due := len(m.workers[0].Flush(false)); early != 0 || due != 1 {
			t.Error(early, due)
		}
	})
}

func TestAStoreThatCannotBeWrittenWithholdsAcknowledgements(t *testing.T) {
	for _, broken := range []storetest.Op{storetest.Write, storetest.Sync} {
		synctest.Test(t, func(t *testing.T) {
			m := newMachine(t).boot(options(count, ""))
			m.acknowledge(0, `{"id":1}`, `{"id":2}`)
			m.fs.Hook(func(op storetest.Op, _ string) error {
				if op == broken {
					return syscall.ENOSPC
				}
				return nil
			})
			acked, _ := m.offer(0, `{"id":1}`)
			time.Sleep(time.Minute)
			if err := m.first.Trouble(); len(acked) > 0 || !errors.Is(err, syscall.ENOSPC) {
				t.Fatal(len(acked), err)
			}
			m.fs.Hook(nil)
			if err := <-acked; err != nil || m.first.Trouble() != nil {
				t.Fatal(err, m.first.Trouble())
			}
			m.crash()
			m.boot(options(count, "")).send(0, `{"id":1}`, `{"id":1,"n":3}`)
			m.send(0, `{"id":2}`, `{"id":2,"n":2}`)
		})
	}
}

func TestTheJournalMatchesAModelThroughPowerLossesAndStaysSmall(t *testing.T) {
	fs, random := storetest.New(), rand.New(rand.NewPCG(1, 2))
	if err := fs.MkdirAll("/d"); err != nil {
		t.Fatal(err)
	}
	model := map[uint64]string{}
	for life := range uint64(4) {
		j, found := journal{fs: fs, path: "/d/maps"}, map[uint64]string{}
		damage, err := j.read(func(key uint64, record []byte) error { found[key] = string(record); return nil })
		if err != nil || damage != nil || fmt.Sprint(found) != fmt.Sprint(model) {
			t.Fatal(life, err, damage, len(found), len(model))
		}
		for n := range 300 {
			key, gone := random.Uint64N(20), 20+random.Uint64N(20)
			model[key] = strings.Repeat(strconv.Itoa(n), 3000)
			c := changes{key: []byte(model[key]), gone % 25: nil}
			if c[key] == nil || gone%25 < 20 {
				delete(model, gone%25)
			}
			if err := j.commit(c); err != nil || j.size > 2*compactAbove {
				t.Fatal(err, j.size)
			}
		}
		fs = fs.PowerLoss(life + 1)
	}
}

func TestMapsFiles(t *testing.T) {
	fixture := func(name string) string {
		data, err := os.ReadFile("testdata/" + name)
		if err != nil {
			t.Fatal(err)
		}
		return string(data)
	}
	first, second := fixture("maps-v1"), fixture("maps-v2")
	for content, want := range map[string]string{
		first: "", second: "", second + second[:50]: "", "junk that is longer than the header of a frame is" + second: "",
		"\x04\x08{\x00": "cannot read Logstash's", first[:len(first)-1]: "damaged",
	} {
		path := filepath.Join(t.TempDir(), "maps")
		if err := os.WriteFile(path, []byte(content), 0o644); err != nil {
			t.Fatal(err)
		}
		c, _ := loaded(t, options(count+"; event.set('l', map['l'])", `,"aggregate_maps_path":`+strconv.Quote(path)))
		err := c.first.Start(t.Context())
		if (err == nil) != (want == "") || err != nil && !strings.Contains(err.Error(), want) {
			t.Fatalf("want %q: %v", want, err)
		}
		if err != nil {
			continue
		}
		c.send(0, `{"id":"a"}`, `{"id":"a","n":3,"l":["é",1.5,null]}`)
		c.stop()
		if info, err := os.Stat(path); err != nil || info.Mode().Perm() != 0o600 {
			t.Errorf("%v, %v", info, err)
		}
	}
}

func TestSettingMapsPathTakesTheMapsAlong(t *testing.T) {
	data := t.TempDir()
	for i, more := range []string{"", `,"aggregate_maps_path":` + strconv.Quote(filepath.Join(t.TempDir(), "maps"))} {
		l := plugintest.NewLoader(t, Spec())
		l.Host.DataDir = data
		c, _ := loadWith(t, l, options(count, more))
		if err := c.first.Start(t.Context()); err != nil {
			t.Fatal(err)
		}
		c.send(0, `{"id":1}`, `{"id":1,"n":`+strconv.Itoa(i+1)+`}`)
		c.stop()
	}
}
