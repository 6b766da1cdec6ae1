package monitor

import (
	"fmt"
	"time"
)

// Cause says what limits a queue, and what to do about it.
type Cause struct {
	// Bottleneck is Workers or Inputs.
	Bottleneck string
	Kind       Kind
	// Pipeline, Vertex and Shard say where the wait ends, behind any queues, links between pipelines
	// and sharded outputs. Vertex is empty if the workers have had no work.
	Pipeline, Vertex, Shard string
	Advice                  string
	// Fault says that something is failing, and not just slow.
	Fault bool

	// core is the advice as it was given where the cause lies. via lists the pipelines that the cause
	// was followed through, so that it cannot go round a ring for ever.
	core string
	via  []string
	// partlyRejected marks an output that delivers some events and rejects many.
	partlyRejected bool
}

// The two bottlenecks.
const (
	Workers = "workers"
	Inputs  = "inputs"
)

// Kind is the sort of a cause, as a word that programs can rely on.
type Kind string

// The kinds of cause. docs/bottleneck.md explains each.
const (
	Idle            Kind = "idle"
	CaughtUp        Kind = "caught_up"
	Stopped         Kind = "stopped"
	OverrunInput    Kind = "input_overrun"
	Upstream        Kind = "upstream"
	FailingInput    Kind = "input_failing"
	CPUBound        Kind = "cpu"
	SerialFilter    Kind = "serial"
	SlowFilter      Kind = "slow_filter"
	FailingFilter   Kind = "filter_failing"
	Holding         Kind = "holding"
	SlowOutput      Kind = "slow_output"
	Throttled       Kind = "throttled"
	Flaky           Kind = "flaky"
	Silent          Kind = "silent"
	FailingOutput   Kind = "output_failing"
	Rejected        Kind = "rejected"
	NoReceiver      Kind = "no_receiver"
	SlowShard       Kind = "slow_shard"
	EjectedShard    Kind = "shard_ejected"
	HotKey          Kind = "hot_key"
	MemorySpent     Kind = "memory"
	DeadLettersHeld Kind = "dead_letters"
	SlowStore       Kind = "slow_store"
	BrokenStore     Kind = "store_failing"
	GroupBehind     Kind = "group_behind"
)

// holdsUp reports whether the cause is something below the queue that limits it now.
func (c *Cause) holdsUp() bool { return c.Bottleneck == Workers && c.Kind != CaughtUp }

// urgency ranks the causes of queues that have the same colour.
func (c *Cause) urgency() int {
	switch {
	case c.Fault:
		return 3
	case c.holdsUp():
		return 2
	case c.Kind != Idle:
		return 1
	}
	return 0
}

// seenFrom returns the cause as a queue of the given pipeline reports it, after the given lead.
func (c Cause) seenFrom(pipeline, lead string) Cause {
	c.Advice = lead + c.core
	if c.Pipeline != pipeline {
		c.Advice = fmt.Sprintf("%sThe cause is in the pipeline %s. %s", lead, c.Pipeline, c.core)
	}
	return c
}

// asFault returns the cause marked as a failure.
func (c Cause) asFault() Cause {
	c.Fault = true
	return c
}

// blame returns a cause that lies in a vertex of this pipeline, or in none if vertex is negative.
func (l *Layout) blame(kind Kind, vertex int, format string, args ...any) Cause {
	advice := fmt.Sprintf(format, args...)
	c := Cause{Bottleneck: Workers, Kind: kind, Pipeline: l.Pipeline, Advice: advice, core: advice}
	if vertex >= 0 {
		c.Vertex = l.Vertices[vertex].ID
	}
	return c
}

// spoken rounds a time to about two digits.
func spoken(d time.Duration) time.Duration {
	for _, unit := range []time.Duration{time.Second, 100 * time.Millisecond, 10 * time.Millisecond, time.Millisecond} {
		if d >= 10*unit {
			return d.Round(unit)
		}
	}
	return d.Round(100 * time.Microsecond)
}
