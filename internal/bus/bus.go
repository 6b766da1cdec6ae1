// Package bus carries events between the pipelines of one process.
package bus

import (
	"errors"
	"fmt"
	"sync"

	"github.com/sluice/sluice/event"
	"github.com/sluice/sluice/plugin"
)

// Bus maps addresses to the inputs that listen on them. It is safe for concurrent use, and the
// zero Bus is ready.
type Bus struct {
	listeners sync.Map // of *listener, by address
}

type listener struct {
	sink plugin.Sink
	// pushes counts those under way, which stopping waits for. None begins once stopped is set.
	pushes  sync.WaitGroup
	mu      sync.Mutex
	stopped bool
}

// enter counts a push, unless the listener has stopped.
func (l *listener) enter() bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	if !l.stopped {
		l.pushes.Add(1)
	}
	return !l.stopped
}

// ErrNoListener says that no running pipeline has the address.
var ErrNoListener = errors.New("no running pipeline listens on the address")

// Listen sends the address's events to sink, until stop returns.
func (b *Bus) Listen(address string, sink plugin.Sink) (stop func(), err error) {
	l := &listener{sink: sink}
	if _, taken := b.listeners.LoadOrStore(address, l); taken {
		return nil, fmt.Errorf("another pipeline listens on the address %q", address)
	}
	return func() {
		b.listeners.Delete(address)
		l.mu.Lock()
		l.stopped = true
		l.mu.Unlock()
		l.pushes.Wait()
	}, nil
}

// Listening reports whether the address has a listener just now.
func (b *Bus) Listening(address string) bool {
	_, ok := b.listeners.Load(address)
	return ok
}

// Push gives the listener the events that produce makes, and waits for room. If there is no
// listener it does not call produce.
func (b *Bus) Push(address string, produce func() []*event.Event) error {
	found, _ := b.listeners.Load(address)
	l, ok := found.(*listener)
	if !ok || !l.enter() {
		return fmt.Errorf("%w %q", ErrNoListener, address)
	}
	defer l.pushes.Done()
	_ = l.sink.Push(produce()) // what it cannot take, it spills or reports through the acknowledgement
	return nil
}
