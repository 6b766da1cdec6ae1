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

	"github.com/sluice/sluice/event"
	"github.com/sluice/sluice/internal/cli/screen"
	"github.com/sluice/sluice/internal/delivery/dlq"
	"github.com/sluice/sluice/internal/engine"
	"github.com/sluice/sluice/internal/graph"
	"github.com/sluice/sluice/internal/store"
	"github.com/sluice/sluice/plugin"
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

	// left counts the chosen letters that no output or queue refused, and that stay in the store.
	left int64

	mu   sync.Mutex
	done []uint64      // the letters that have ended, and are still in the store
	due  chan struct{} // has a value when done has grown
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
	// A disk queue would take the letters out of the store before they are delivered.
	s.QueueType = "memory"
	size, err := q.store.Size()
	if err != nil {
		return err
	}
	if size == 0 && q.ids == nil {
		fmt.Fprintln(a.stderr, "no dead letters in", q.store.Dir)
		return nil
	}
	lock, err := q.store.LockReplay()
	if errors.Is(err, store.ErrLocked) {
		return fmt.Errorf("another replay is sending these dead letters; wait for it to end: %w", err)
	}
	if err != nil {
		return err
	}
	defer lock.Close()
	r := &replay{app: a, query: q, heirs: map[string]*graph.Vertex{}, due: make(chan struct{}, 1)}
	l.graph, err = r.plan(l.graph)
	if err != nil {
		return err
	}
	if r.left > 0 {
		fmt.Fprintf(a.stderr, "leaving %s that no output refused; read those with the dead_letter_queue input\n", screen.Count(r.left, "dead letter"))
	}
	if len(r.heirs) == 0 {
		fmt.Fprintln(a.stderr, "no dead letters to replay in", q.store.Dir)
		return nil
	}
	a.catalog = append(a.catalog, plugin.DefineInput("replay", "", func(_ struct{}, env *plugin.Env) (plugin.Input, error) {
		return replayInput{r, strings.TrimPrefix(env.ID, replayPrefix)}, nil
	}))
	log := newLogger(a.secrets.Hiding(a.stderr), s.LogLevel, s.LogFormat)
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
	err = r.run(p)
	totals := p.Totals()
	fmt.Fprintf(a.stderr, "delivered %s; %d refused again\n", screen.Count(totals.Out, "dead letter"), totals.Dead)
	if err == nil && (totals.Dead > 0 || ctx.Err() != nil) {
		return errReported
	}
	return err
}

// run removes each letter from the store as soon as it has ended, so that a replay that is killed
// repeats only those that were in flight. It stops sending if it cannot do that.
func (r *replay) run(p *engine.Pipeline) error {
	ran := make(chan error, 1)
	go func() { ran <- p.Run() }()
	for {
		select {
		case err := <-ran:
			return errors.Join(err, r.query.store.Purge(context.Background(), r.takeDone()))
		case <-r.due:
			if err := r.query.store.Remove(context.Background(), r.takeDone()); err != nil {
				p.Abandon()
				return errors.Join(fmt.Errorf("cannot remove the letters that were delivered: %w", err), <-ran)
			}
		}
	}
}

func (r *replay) ended(id uint64) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.done = append(r.done, id)
	select {
	case r.due <- struct{}{}:
	default:
	}
}

func (r *replay) takeDone() []uint64 {
	r.mu.Lock()
	defer r.mu.Unlock()
	done := r.done
	r.done = nil
	return done
}

// plan returns the graph that replays the chosen letters.
func (r *replay) plan(config *graph.Graph) (*graph.Graph, error) {
	g := new(graph.Graph)
	return g, r.app.eachLetter(r.query, func(letters []dlq.Letter) error {
		for _, l := range letters {
			r.last = l.ID
			if r.heirs[l.Vertex] != nil {
				continue
			}
			if kind := (&graph.Vertex{Component: l.Component}).Kind(); kind != plugin.KindOutput && kind != plugin.KindQueue {
				r.left++
				continue
			}
			heir := config.Heir(l.Vertex, l.Component, func(*graph.Vertex) bool { return true })
			if heir == nil {
				return fmt.Errorf("dead letter %d is for the %s %q, which the config does not have; give that id to the output that should take it", l.ID, l.Component, l.Vertex)
			}
			r.heirs[l.Vertex] = heir
			if !slices.ContainsFunc(g.Vertices, func(v *graph.Vertex) bool { return v.ID == heir.ID }) {
				input := &graph.Vertex{ID: replayPrefix + heir.ID, Component: "input-replay", To: []graph.Ref{{ID: heir.ID}}}
				g.Vertices = append(g.Vertices, input, asEnd(heir))
			}
		}
		return nil
	})
}

// asEnd returns a vertex at which the graph may end. A Kafka queue then only writes to its topic,
// and the running pipelines go on from there.
func asEnd(v *graph.Vertex) *graph.Vertex {
	if v.Kind() != plugin.KindQueue {
		return v
	}
	end := *v
	end.To = nil
	end.Options = slices.DeleteFunc(slices.Clone(v.Options), func(e graph.Entry) bool { return e.Key == "role" })
	end.Options = append(end.Options, graph.Entry{Key: "role", Value: graph.Value{Kind: graph.String, Text: "produce"}})
	return &end
}

type replayInput struct {
	*replay
	output string
}

// Recycles implements dlq.Recycler, so that a replay works on a store that is full.
func (replayInput) Recycles(*event.Event) bool { return true }

func (in replayInput) Run(_ context.Context, sink plugin.Sink) error {
	return in.app.eachLetter(in.query, func(letters []dlq.Letter) error {
		var events []*event.Event
		for _, l := range letters {
			heir := in.heirs[l.Vertex]
			if l.ID > in.last || heir == nil || heir.ID != in.output {
				continue
			}
			events = append(events, l.Event)
			event.Bind(events[len(events)-1:], true, func(err error) {
				if err == nil {
					in.ended(l.ID)
				}
			})
		}
		return sink.Push(events)
	})
}
