package engine

import (
	"errors"
	"fmt"
	"slices"

	"github.com/sluice/sluice/internal/load"
	"github.com/sluice/sluice/internal/private"
	"github.com/sluice/sluice/plugin"
)

// Start opens the stores and ports of every component, inputs last, without waiting on any
// destination. After an error nothing is left open; otherwise the caller must call Run.
func (p *Pipeline) Start() error {
	for _, n := range p.Nodes {
		if n.kind == plugin.KindOutput {
			n.Sender = p.newSender(n)
		}
		if n.Remote() {
			n.Stage.Remote.Attach(p.exits(n))
		}
	}
	var started []*load.Instance
	for _, in := range p.startOrder(func(n *Node) bool { return n.inherited }) {
		if in.Starter != nil {
			if err := in.Starter.Start(p.stopping); err != nil {
				p.abandon() // so that Retire leaves none of its closed inputs to a successor
				return errors.Join(describe(in, err), closeAll(started))
			}
		}
		started = append(started, in)
	}
	return nil
}

// startOrder lists the components from the bottom up, shards before their parents.
func (p *Pipeline) startOrder(skip func(*Node) bool) []*load.Instance {
	var order []*load.Instance
	var add func(in *load.Instance)
	add = func(in *load.Instance) {
		for _, shard := range in.Shards {
			add(shard)
		}
		order = append(order, in)
	}
	for _, inputs := range []bool{false, true} {
		for _, n := range slices.Backward(p.Nodes) {
			if inputs == (n.kind == plugin.KindInput) && !skip(n) {
				add(n.Instance)
			}
		}
	}
	return order
}

// closeAll closes components in the reverse of the order that they started in.
func closeAll(started []*load.Instance) (err error) {
	for _, in := range slices.Backward(started) {
		if in.Closer != nil {
			_, failure := private.Guard(in.Closer.Close)
			err = errors.Join(err, describe(in, failure))
		}
	}
	return err
}

// describe names the component that err came from.
func describe(in *load.Instance, err error) error {
	if err == nil {
		return nil
	}
	if in.Vertex.Pos.Line == 0 {
		return fmt.Errorf("%s: %w", in.ID, err)
	}
	return fmt.Errorf("%s: %s: %w", in.Vertex.Pos, in.ID, err)
}

// upstream returns the stages, and all those above them.
func upstream(stages []*Stage) []*Stage {
	all := slices.Clone(stages)
	for i := 0; i < len(all); i++ {
		for _, st := range all[i].Node.above {
			if !slices.Contains(all, st) {
				all = append(all, st)
			}
		}
	}
	return all
}
