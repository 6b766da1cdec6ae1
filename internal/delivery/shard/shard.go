// Package shard spreads events over several outputs, and routes round those that are unwell.
//
// A Group is an output like any other. Its one attempt offers each event to each shard at most
// once; what no shard took goes back to the Sender, which holds it and pushes back. What a
// Group knows of a shard's health comes from the outcomes of real events and uploads, and for an
// idle spare from its Prober. It neither starts nor closes its shards.
//
// The N places that take traffic are slots. Each has an owner and, while the owner is unwell, a
// spare that stands in with the owner's name and weight.
package shard

import (
	"cmp"
	"context"
	"log/slog"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/cespare/xxhash/v2"

	"github.com/sluice/sluice/event"
	"github.com/sluice/sluice/internal/delivery"
	"github.com/sluice/sluice/internal/monitor"
	"github.com/sluice/sluice/plugin"
)

// Shard is one output of a Group.
type Shard struct {
	// ID names it in stats and logs, as "parent/shard". Keys are hashed with what follows the first
	// slash, so renaming the parent moves none.
	ID     string
	Output plugin.Output
	// Retries holds the attempts and waits that the user has written.
	Retries plugin.Policy
	// Weight is its share of the traffic; 0 means 1.
	Weight int
}

// Strategy is how a shard is chosen.
type Strategy string

// The strategies. All but Hash keep a batch together.
const (
	RoundRobin  Strategy = "round_robin"
	Random      Strategy = "random"
	LeastLoaded Strategy = "least_loaded"
	// Failover has one active shard, whatever Options.Active says.
	Failover Strategy = "failover"
	Hash     Strategy = "hash"
)

// Options configure a Group. The zero Options are round robin over every shard.
type Options struct {
	Strategy Strategy
	// Key is what Hash hashes. With KeepAffinity, a key waits for its own shard however unwell.
	Key          event.Template
	KeepAffinity bool
	// Active is how many shards take traffic; the others are spares. 0 means all.
	Active int
	// SpreadBy, if not empty, is a name whose hash picks the active shards instead of their order.
	SpreadBy string
	// Timeout is the deadline of one attempt on a shard whose own Policy has no shorter one. 0 means
	// 30 s, or none for a shard that has shards of its own.
	Timeout time.Duration
	// OneDestination says that the shards are doors to the same place, such as the hosts of one
	// cluster. Where order is kept, it is then kept across them all, not only within each.
	OneDestination bool
	// Log hears of ejections and recoveries. It may be nil.
	Log *slog.Logger
}

const defaultTimeout = 30 * time.Second

// Group is a plugin.Output, plugin.Policied, delivery.Tunable and monitor.Sharded. An output that
// wraps one embeds it, and passes on the Results of Send.
type Group struct {
	options Options
	members []*member // in written order
	slots   []*slot
	spares  []*member
	even    bool // every slot has the same weight

	// room is what a plain output starts with.
	room    int
	ordered bool

	stopProbes context.CancelFunc // nil before Start
	probes     sync.WaitGroup

	mu      sync.Mutex // guards what follows, and what changes in members and slots
	waiting []*request
	timer   *time.Timer
	scratch []candidate
}

type slot struct {
	name           string
	weight         float64
	owner, standIn *member
}

// New returns a group of the shards, of which there must be at least one, and at least o.Active.
func New(shards []Shard, o Options) *Group {
	o.Strategy = cmp.Or(o.Strategy, RoundRobin)
	o.Log = cmp.Or(o.Log, slog.New(slog.DiscardHandler))
	o.Active = cmp.Or(o.Active, len(shards))
	if o.Strategy == Failover {
		o.Active = 1
	}
	g := &Group{options: o, even: true, room: delivery.UntunedRoom}
	for _, s := range shards {
		g.members = append(g.members, g.newMember(s))
	}
	ranked := slices.Clone(g.members)
	if o.SpreadBy != "" {
		rank := func(m *member) uint64 { return xxhash.Sum64String(o.SpreadBy + "\x00" + m.name()) }
		slices.SortStableFunc(ranked, func(a, b *member) int { return cmp.Compare(rank(b), rank(a)) })
	}
	for _, m := range ranked[:o.Active] {
		m.slot = &slot{name: m.name(), weight: float64(max(m.Weight, 1)), owner: m}
		g.slots = append(g.slots, m.slot)
		g.even = g.even && m.slot.weight == g.slots[0].weight
	}
	g.spares = ranked[o.Active:]
	return g
}

func (g *Group) newMember(s Shard) *member {
	m := &member{Shard: s, Driver: delivery.NewDriver(s.Output, s.Retries)}
	_, nested := s.Output.(delivery.Tunable)
	timeout := cmp.Or(g.options.Timeout, defaultTimeout)
	if nested && g.options.Timeout == 0 && m.Policy.Timeout < 0 {
		timeout = 0
	} else if p, ok := s.Output.(plugin.Policied); ok && p.Policy().Timeout > 0 {
		timeout = min(timeout, m.Policy.Timeout)
	}
	m.Policy.Timeout = timeout
	if !nested { // or else it judges its shards itself
		for _, u := range delivery.UploadsOf(s.Output) {
			u.Judge = func(outcome error) { g.judgeUpload(m, outcome) }
		}
	}
	return m
}

func (m *member) name() string { return m.ID[strings.IndexByte(m.ID, '/')+1:] }

// Policy asks for the sum of the shards' room, and for no deadline beyond theirs. It is Local
// if they all are, though it uses a worker only for a shard that is idle enough and keeping up.
func (g *Group) Policy() plugin.Policy {
	p := plugin.Policy{Timeout: -1, Local: g.options.Strategy != Hash}
	for _, m := range g.members {
		p.InFlight += max(m.Policy.InFlight, 1)
		p.Local = p.Local && m.Policy.Local && m.Policy.InFlight == 0
	}
	return p
}

// Shards returns the state of each shard in written order, each followed by its own shards.
func (g *Group) Shards() []monitor.Shard {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.refresh(time.Now())
	var shards []monitor.Shard
	for _, m := range g.members {
		s := monitor.Shard{ID: m.ID, State: m.describe(), Out: m.out, Failures: m.failures, Keyed: g.options.Strategy == Hash, Traffic: m.Traffic()}
		if m.lastError != nil {
			s.LastError = m.lastError.Error()
		}
		shards = append(shards, s)
		if nested, ok := m.Output.(monitor.Sharded); ok {
			shards = append(shards, nested.Shards()...)
		}
	}
	return shards
}
