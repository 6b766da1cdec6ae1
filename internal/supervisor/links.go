package supervisor

import (
	"maps"
	"slices"

	"github.com/sluice/sluice/internal/engine"
	"github.com/sluice/sluice/internal/graph"
	"github.com/sluice/sluice/internal/load"
	"github.com/sluice/sluice/internal/spelling"
	"github.com/sluice/sluice/plugin"
)

// eachAddress visits the addresses that a pipeline's inputs listen on, or its outputs send to.
func eachAddress(p *engine.Pipeline, kind plugin.Kind, visit func(address string, in *load.Instance)) {
	var walk func(in *load.Instance)
	walk = func(in *load.Instance) {
		for _, address := range in.Addresses {
			visit(address, in)
		}
		for _, shard := range in.Shards {
			walk(shard)
		}
	}
	for _, n := range p.Nodes {
		if n.Kind() == kind {
			walk(n.Instance)
		}
	}
}

// checkListeners warns of the addresses that are sent to and that nothing listens on.
func (s *Supervisor) checkListeners(problems *plugin.Problems) {
	listeners := s.listeners(nil)
	for _, sl := range s.slots {
		eachAddress(sl.run.pipeline, plugin.KindOutput, func(address string, in *load.Instance) {
			if _, found := listeners[address]; !found {
				problems.Warnf(graph.CodeUnknownID, in.Vertex.Pos, "no pipeline listens on the address %q", address).
					Hintf("%s", spelling.Hint(address, slices.Collect(maps.Keys(listeners)), "its events wait until one in pipelines.yml does"))
			}
		})
	}
}

// listeners returns the id of the pipeline that listens on each address, leaving out one slot.
func (s *Supervisor) listeners(except *slot) map[string]string {
	listeners := map[string]string{}
	for _, sl := range s.slots {
		if sl != except && !sl.run.over() {
			eachAddress(sl.run.pipeline, plugin.KindInput, func(address string, _ *load.Instance) { listeners[address] = sl.id() })
		}
	}
	return listeners
}

// checkAddresses refuses a pipeline for the slot that would listen where another input does.
func (s *Supervisor) checkAddresses(of *slot, next *engine.Pipeline, problems *plugin.Problems) {
	listeners := s.listeners(of)
	eachAddress(next, plugin.KindInput, func(address string, in *load.Instance) {
		if other, taken := listeners[address]; taken {
			problems.Errorf(graph.CodeDuplicateID, in.Vertex.Pos, "the pipeline %s listens on the address %q too", other, address).
				Hintf("give each its own address, and list both in send_to")
		}
		listeners[address] = of.id()
	})
}

// senders returns the slots that send to an address.
func (s *Supervisor) senders(address string) (senders []*slot) {
	for _, sl := range s.slots {
		eachAddress(sl.run.pipeline, plugin.KindOutput, func(to string, _ *load.Instance) {
			if to == address {
				senders = append(senders, sl)
			}
		})
	}
	return senders
}

// upstream returns the running slots whose events can reach the given one.
func (s *Supervisor) upstream(of *slot) (above []*slot) {
	for pending := []*slot{of}; len(pending) > 0; pending = pending[1:] {
		eachAddress(pending[0].run.pipeline, plugin.KindInput, func(address string, _ *load.Instance) {
			for _, sender := range s.senders(address) {
				if !sender.run.over() && !slices.Contains(above, sender) {
					above, pending = append(above, sender), append(pending, sender)
				}
			}
		})
	}
	return above
}

// awaitsSenders reports whether a pipeline above the slot is still running. Those in a ring with
// it do not count, since none of them could go first.
func (s *Supervisor) awaitsSenders(sl *slot) bool {
	return slices.ContainsFunc(s.upstream(sl), func(above *slot) bool { return !slices.Contains(s.upstream(above), sl) })
}

// endUnfedInputs ends each pipeline input whose senders have all finished, so that the process
// can. While a pipeline with no such input keeps it alive, a reload may bring those senders back.
func (s *Supervisor) endUnfedInputs() {
	for _, sl := range s.slots {
		independent := !sl.run.over()
		eachAddress(sl.run.pipeline, plugin.KindInput, func(string, *load.Instance) { independent = false })
		if independent {
			return
		}
	}
	for _, sl := range s.slots {
		for _, n := range sl.run.pipeline.Nodes {
			if n.Addresses != nil && n.Kind() == plugin.KindInput {
				senders := s.senders(n.Addresses[0])
				if senders != nil && !slices.ContainsFunc(senders, func(sender *slot) bool { return !sender.run.over() }) {
					n.EndInput()
				}
			}
		}
	}
}
