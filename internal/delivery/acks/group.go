package acks

import (
	"sync"

	"github.com/sluice/sluice/event"
)

// Group joins the acknowledgements of the parts of one message.
type Group struct {
	mu    sync.Mutex
	open  int
	err   error
	ended func(error)
}

// NewGroup returns a group that calls ended, which must not block, with the first failure or nil,
// once it is closed and all its parts have ended.
func NewGroup(ended func(error)) *Group { return &Group{open: 1, ended: ended} }

// Add adds a part, and returns its acknowledgement.
func (g *Group) Add() func(error) {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.open++
	return g.done
}

// Bind adds a part, whose sender waits. Call it before pushing the events.
func (g *Group) Bind(events []*event.Event) { event.BindAwaited(events, g.Add()) }

// Close says that there are no more parts, and why not if some are missing.
func (g *Group) Close(err error) { g.done(err) }

func (g *Group) done(err error) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.err == nil {
		g.err = err
	}
	g.open--
	if g.open == 0 {
		g.ended(g.err)
	}
}
