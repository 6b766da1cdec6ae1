package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"slices"
	"strings"
	"sync"
	"syscall"

	"github.com/sluice/sluice/internal/delivery/dlq"
	"github.com/sluice/sluice/internal/event"
	"github.com/sluice/sluice/internal/graph"
	"github.com/sluice/sluice/internal/plugin"
)

// replay sends dead letters through a pipeline that has only the config's outputs, each fed by
// an input of its own.
type replay struct {
	app   *app
	query *letterQuery
	// heirs maps each vertex that letters name to the output that takes them.
	heirs map[string]*graph.Vertex
	// last is the newest chosen letter; later ones may be this replay's own failures.
	last uint64

	mu   sync.Mutex
	done []uint64
}

// replayPrefix makes an input's id from that of its output. Its edge names a queue between them.
const replayPrefix = "replay-to-"

func (a *app) replayLetters(q *letterQuery) error {
	l, err := a.load(q.flags)
	if err != nil {
		return err
	}
	s := &l.definition.Settings
	if !s.KeepDeadLetters {
		return errors.New("a replay needs dead_letter_queue.enable, for the letters that are refused again")
	}
	r := &replay{app: a, query: q, heirs: map[string]*graph.Vertex{}}
	if l.graph, err = r.plan(l.graph); err != nil || len(r.heirs) == 0 {
		if err == nil {
			fmt.Fprintln(a.stderr, "no dead letters in", q.store.Dir)
		}
		return err
	}
	a.catalog = append(a.catalog, plugin.DefineInput("replay", "", func(_ struct{}, env *plugin.Env) (plugin.Input, error) {
		return replayInput{r, strings.TrimPrefix(env.ID, replayPrefix)}, nil
	}))
	log := newLogger(a.stderr, s.LogLevel, s.LogFormat)
	p := a.build(l, log)
	if err := a.logProblems(l.report, s.LogFormat, log); err != nil {
		return err
	}
	if err := p.Start(); err != nil {
		return err
	}
	ctx, cancel := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer cancel()
	context.AfterFunc(ctx, p.Abandon) // what was not delivered is still in the store
	err = errors.Join(p.Run(), q.store.Remove(context.Background(), r.done))
	totals := p.Totals()
	fmt.Fprintf(a.stderr, "delivered %s; %d refused again\n", count(totals.Out, "dead letter"), totals.Dead)
	if err == nil && (totals.Dead > 0 || ctx.Err() != nil) {
		return errReported
	}
	return err
}

// plan returns the graph that replays the chosen letters.
func (r *replay) plan(config *graph.Graph) (*graph.Graph, error) {
	g := new(graph.Graph)
	return g, r.app.eachLetter(r.query, func(letters []dlq.Letter) error {
		for _, l := range letters {
			if r.last = l.ID; r.heirs[l.Vertex] != nil {
				continue
			}
			heir := config.Heir(l.Vertex, l.Component, func(*graph.Vertex) bool { return true })
			if heir == nil {
				return fmt.Errorf("dead letter %d is for the %s %q, which the config does not have; give that id to the output that should take it", l.ID, l.Component, l.Vertex)
			}
			if r.heirs[l.Vertex] = heir; !slices.Contains(g.Vertices, heir) {
				g.Vertices = append(g.Vertices, &graph.Vertex{ID: replayPrefix + heir.ID, Component: "input-replay", To: []graph.Ref{{ID: heir.ID}}}, heir)
			}
		}
		return nil
	})
}

type replayInput struct {
	*replay
	output string
}

func (in replayInput) Run(_ context.Context, sink plugin.Sink) error {
	return in.app.eachLetter(in.query, func(letters []dlq.Letter) error {
		var events []*event.Event
		for _, l := range letters {
			if l.ID > in.last || in.heirs[l.Vertex].ID != in.output {
				continue
			}
			events = append(events, l.Event)
			event.Bind(events[len(events)-1:], true, func(err error) {
				in.mu.Lock()
				defer in.mu.Unlock()
				if err == nil {
					in.done = append(in.done, l.ID)
				}
			})
		}
		return sink.Push(events)
	})
}
